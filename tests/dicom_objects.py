"""Other programs' DICOM objects, built attribute by attribute from PS3.3 and PS3.16."""

import numpy as np
from pydicom import dcmread, uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.pixels import pack_bits
from pydicom.sr.codedict import codes

from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.project.predictions import predictions_of
from mammoviewer.project.store import Project

DCM = codes.DCM
REQUIRED, OPTIONAL, NOT_SHOWN = (codes.cid6034.concepts[name] for name in (
    "PresentationRequiredRenderingDeviceIsExpectedToPresent",
    "PresentationOptionalRenderingDeviceMayPresent",
    "NotForPresentationRenderingDeviceExpectedNotToPresent",
))  # fmt: skip
DENSITY = ("F-01796", "SRT", "Mammography breast density")
CLUSTER = codes.cid6014.CalcificationCluster


def dataset(**attributes):
    made = Dataset()
    made.update(attributes)
    return made


def coded(code):
    return [dataset(CodeValue=code[0], CodingSchemeDesignator=code[1], CodeMeaning=code[2])]


def item(relation, kind, name, *children, **attributes):
    made = dataset(RelationshipType=relation, ValueType=kind, **attributes)
    if name:
        made.ConceptNameCodeSequence = coded(name)
    if children:
        made.ContentSequence = list(children)
    if kind == "CONTAINER":
        made.ContinuityOfContent = "SEPARATE"
    return made


def code_item(relation, name, code, *children):
    return item(relation, "CODE", name, *children, ConceptCodeSequence=coded(code))


def num(relation, name, amount, unit, *children):
    value = dataset(NumericValue=amount, MeasurementUnitsCodeSequence=coded((unit, "UCUM", unit)))
    return item(relation, "NUM", name, *children, MeasuredValueSequence=[value])


def reference(image, **more):
    return dataset(
        ReferencedSOPClassUID=image.SOPClassUID,
        ReferencedSOPInstanceUID=image.SOPInstanceUID,
        **more,
    )


def image_item(relation, image, *children, **more):
    return item(
        relation, "IMAGE", None, *children, ReferencedSOPSequence=[reference(image, **more)]
    )


def link(relation, *path):
    return dataset(RelationshipType=relation, ReferencedContentItemIdentifier=list(path))


def scoord(relation, name, kind, points, *children):
    data = np.ravel(points).astype(float).tolist()
    return item(relation, "SCOORD", name, *children, GraphicType=kind, GraphicData=data)


def new_object(image, sop_class, modality, **attributes):
    """In the image's study."""
    made = dataset(SOPClassUID=sop_class, SOPInstanceUID=uid.generate_uid(), Modality=modality)
    made.update({"SeriesInstanceUID": uid.generate_uid(), "SeriesNumber": 9, "InstanceNumber": 1})
    for keyword in (
        *("PatientName", "PatientID", "PatientBirthDate", "PatientSex", "StudyInstanceUID"),
        *("StudyDate", "StudyTime", "StudyID", "AccessionNumber", "ReferringPhysicianName"),
    ):
        setattr(made, keyword, image.get(keyword))
    made.update({"Manufacturer": "Acme", **attributes})
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return made


def saved(made, path):
    made.save_as(path, enforce_file_format=True)
    return path


def report(images, sop_class, title, *content):
    series = [
        dataset(SeriesInstanceUID=image.SeriesInstanceUID, ReferencedSOPSequence=[reference(image)])
        for image in images
    ]
    study = dataset(StudyInstanceUID=images[0].StudyInstanceUID, ReferencedSeriesSequence=series)
    made = new_object(images[0], sop_class, "SR", ContentDate="20260312", ContentTime="120000")
    made.update(item("", "CONTAINER", title, *content))
    del made.RelationshipType
    made.CompletionFlag, made.VerificationFlag = "COMPLETE", "UNVERIFIED"
    made.ReferencedPerformedProcedureStepSequence, made.PerformedProcedureCodeSequence = [], []
    made.CurrentRequestedProcedureEvidenceSequence = [study]
    return made


def _algorithm():
    return (
        item("HAS PROPERTIES", "TEXT", DCM.AlgorithmName, TextValue="Spotter"),
        item("HAS PROPERTIES", "TEXT", DCM.AlgorithmVersion, TextValue="2.1"),
    )


def intent(code, point=None):
    points = [num("HAS PROPERTIES", DCM.CADOperatingPoint, point, "{1:n}")] if point else []
    return code_item("HAS CONCEPT MOD", DCM.RenderingIntent, code, *points)


def cad_finding(kind, image, centre, *more, outline=None, shown=REQUIRED, point=None, sure=None):
    """TID 4006, on the image of this number in the library."""
    shapes = [(DCM.Center, "POINT", centre), (DCM.Outline, "POLYLINE", outline)]
    content = [intent(shown, point), *_algorithm()]
    content += [num("HAS PROPERTIES", DCM.CertaintyOfFinding, sure, "%")] if sure else []
    content += [
        scoord("HAS PROPERTIES", *shape, link("SELECTED FROM", 1, 2, image))
        for shape in shapes
        if shape[2]
    ]
    return code_item("CONTAINS", DCM.SingleImageFinding, kind, *content, *inferred(*more))


def inferred(*findings):
    for finding in findings:
        finding.RelationshipType = "INFERRED FROM"
    return findings


def cad_report(images, *findings, failed=(), shown=REQUIRED, sought=DENSITY, skipped=()):
    """TID 4000. `failed` has the numbers of the images on which the detection failed.

    It did not run on those in `skipped`.
    """
    library = [image_item("CONTAINS", image) for image in images]
    title = ("111034", "DCM", "Individual Impression/Recommendation")
    impressions = [item("INFERRED FROM", "CONTAINER", title, intent(shown), f) for f in findings]
    worked = [number for number in range(1, len(images) + 1) if number not in (*failed, *skipped)]
    runs = []
    for name, numbers in ((DCM.SuccessfulDetections, worked), (DCM.FailedDetections, failed)):
        on = [link("HAS PROPERTIES", 1, 2, number) for number in numbers]
        run = code_item("CONTAINS", DCM.DetectionPerformed, sought, *_algorithm(), *on)
        runs += [item("INFERRED FROM", "CONTAINER", name, run)] if on else []
    status = DCM.Succeeded if not failed else DCM.PartiallySucceeded if worked else DCM.Failed
    summary = (111241 if not failed else 111243 if worked else 111245) + bool(findings)
    (summary,) = (code for code in codes.cid6047.concepts.values() if code.value == str(summary))
    language = DCM.LanguageOfContentItemAndDescendants
    made = report(
        images,
        uid.MammographyCADSRStorage,
        DCM.MammographyCADReport,
        code_item("HAS CONCEPT MOD", language, ("en", "RFC5646", "English")),
        item("CONTAINS", "CONTAINER", DCM.ImageLibrary, *library),
        code_item("CONTAINS", DCM.CADProcessingAndFindingsSummary, summary, *impressions),
        code_item("CONTAINS", DCM.SummaryOfDetections, status, *runs),
        code_item("CONTAINS", DCM.SummaryOfAnalyses, DCM.NotAttempted),
    )
    made.ContentTemplateSequence = [dataset(MappingResource="DCMR", TemplateIdentifier="4000")]
    return made


def presentation_state(images, *vois, **attributes):
    series = [
        dataset(SeriesInstanceUID=each.SeriesInstanceUID, ReferencedImageSequence=[reference(each)])
        for each in images
    ]
    area = dataset(
        DisplayedAreaTopLeftHandCorner=[1, 1],
        DisplayedAreaBottomRightHandCorner=[images[0].Columns, images[0].Rows],
        PresentationSizeMode="SCALE TO FIT",
        PresentationPixelAspectRatio=[1, 1],
    )
    state = new_object(images[0], uid.GrayscaleSoftcopyPresentationStateStorage, "PR")
    state.ContentLabel, state.ContentDescription = "SAVED", "For Mrs Garnet"
    state.PresentationCreationDate, state.PresentationCreationTime = "20260312", "120000"
    state.ReferencedSeriesSequence, state.DisplayedAreaSelectionSequence = series, [area]
    if vois:
        state.SoftcopyVOILUTSequence = list(vois)
    if "PresentationLUTSequence" not in attributes:
        state.PresentationLUTShape = "IDENTITY"
    state.update(attributes)
    return state


def add_overlay(holder, mask, kind="G", origin=(1, 1), group=0x6000, first_frame=None):
    for element, vr, value in (
        (0x10, "US", mask.shape[-2]),
        (0x11, "US", mask.shape[-1]),
        (0x40, "CS", kind),
        (0x50, "SS", list(origin)),
        (0x100, "US", 1),
        (0x102, "US", 0),
        (0x1500, "LO", "Garnet"),
        (0x3000, "OW", pack_bits(mask.astype(np.uint8).ravel())),
    ):
        holder.add_new((group, element), vr, value)
    if first_frame:
        holder.add_new((group, 0x15), "IS", len(mask))
        holder.add_new((group, 0x51), "US", first_frame)
    return holder


def as_stack(path, depths):
    """Make the image a stack whose frames lie at these depths."""
    image = dcmread(path)
    image.set_pixel_data(np.stack([image.pixel_array] * len(depths)), "MONOCHROME2", 12)
    image.PerFrameFunctionalGroupsSequence = [position(depth) for depth in depths]
    return dcmread(saved(image, path))


def position(depth):
    return dataset(PlanePositionSequence=[dataset(ImagePositionPatient=[0, 0, depth])])


class Imported:
    """What a project holds after these imports, and what the last of them said."""

    def __init__(self, path, *sources):
        for source in sources:
            staged, self.outcome = import_source(source, path)
        self.unused, self.notes = [str(each) for each in staged.unused], staged.notes
        with Project(path) as project:
            self.records = {record.name: record for record in project.images.all()}
            ids = {name: record.id for name, record in self.records.items()}
            self.readings = [x for n in ids.values() for x in project.readings.of_image(n)]
            self.results = {name: predictions_of(project, n) for name, n in ids.items()}
        self.findings = [finding for reading in self.readings for finding in reading.findings]
        self.boxes = sorted(tuple(f.outline.bounds) for f in self.findings if f.outline)

    def result(self, path):
        (stored,) = self.results[path.name]
        return stored.prediction
