"""Structured reports after TID 1500: a measurement group for each finding."""

from collections.abc import Iterator
from typing import Any

import highdicom as hd
from pydicom.dataset import Dataset
from pydicom.sr.coding import Code

from mammoviewer.domain import measure
from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.outline import Shape
from mammoviewer.domain.reading import Reading, Status
from mammoviewer.domain.wording import title
from mammoviewer.exchange.dicom import classes, codes
from mammoviewer.exchange.dicom.content import attach_finding
from mammoviewer.exchange.dicom.graphics import Graphic, graphics_of, syntax_for
from mammoviewer.exchange.dicom.source import SourceImage, long_text, person_name, short_text

_COMMENT = Code("121106", "DCM", "Comment")
_UNITS = {
    "mm": (Code("mm", "UCUM", "millimeter"), Code("mm2", "UCUM", "square millimeter")),
    "px": (Code("{pixels}", "UCUM", "pixels"), Code("{pixels}", "UCUM", "pixels")),
}


def write_sr(source: SourceImage, reading: Reading) -> Iterator[Dataset]:
    graphics = [graphics_of(f.outline, source.header.shape, slit=True) for f in reading.findings]
    groups = [
        _finding_group(source, label, finding, own)
        for label, (finding, own) in enumerate(zip(reading.findings, graphics, strict=True), 1)
    ]
    groups += _image_groups(source, reading)
    if not groups:
        return
    person = hd.sr.PersonObserverIdentifyingAttributes(person_name(reading.reader.name))
    observer = hd.sr.ObserverContext(hd.sr.CodedConcept("121006", "DCM", "Person"), person)
    report = hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer), Code("71651007", "SCT", "Mammography"), groups
    )
    document = hd.sr.ComprehensiveSR(
        [source.dataset],
        report,
        is_complete=reading.summary.finished,
        transfer_syntax_uid=syntax_for(graphic for own in graphics for graphic in own),
        **source.new_object(9002, "Measurements"),
    )
    document.CodingSchemeIdentificationSequence = [codes.local_scheme()]
    yield document


def _finding_group(source: SourceImage, label: int, finding: Finding, own: list[Graphic]) -> Any:
    image = source.dataset.SOPClassUID, source.dataset.SOPInstanceUID
    frames = [frame] if (frame := source.frame_number(finding.frame)) else None
    # A lesion keeps its tracking UID from view to view.
    identity = (
        (source.header.study_uid, finding.lesion)
        if finding.lesion
        else (source.header.instance_uid, finding.id)
    )
    tracking = hd.sr.TrackingIdentifier(
        codes.tracking_uid(*identity), short_text(f"{label}. {title(finding)}")
    )
    facts: dict[str, Any] = {
        "finding_category": classes.category_code(finding),
        "finding_type": classes.type_code(finding),
        "finding_sites": [_site(source)],
        "measurements": list(_measurements(source, finding)),
        "qualitative_evaluations": [
            hd.sr.QualitativeEvaluation(*pair) for pair in codes.evaluations(finding)
        ],
    }
    if modifier := classes.modifier_code(finding):
        facts["qualitative_evaluations"].append(
            hd.sr.QualitativeEvaluation(classes.CLASS, modifier)
        )
    if finding.origin is Origin.MODEL:
        name = short_text(finding.method) or "model"
        facts["algorithm_id"] = hd.sr.AlgorithmIdentification(name, "unversioned")
    regions = [
        hd.sr.ImageRegion(*graphic, hd.sr.SourceImageForRegion(*image, frames)) for graphic in own
    ]
    group: Any
    if len(regions) > 1:
        group = hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(tracking, regions, **facts)
    elif regions:
        group = hd.sr.PlanarROIMeasurementsAndQualitativeEvaluations(tracking, regions[0], **facts)
    else:
        sources = [hd.sr.SourceImageForMeasurementGroup(*image, frames)]
        group = hd.sr.MeasurementsAndQualitativeEvaluations(
            tracking, source_images=sources, **facts
        )
    if note := long_text(finding.note):
        group[0].ContentSequence.append(hd.sr.TextContentItem(_COMMENT, note, "CONTAINS"))
    attach_finding(group[0], finding, source.header.shape)
    return group


def _measurements(source: SourceImage, finding: Finding) -> Iterator[hd.sr.Measurement]:
    if finding.outline and finding.outline.shape is not Shape.POINT:
        spacing = source.header.spacing
        size = measure.size_of(finding.outline, spacing)
        length, area = _UNITS[measure.unit(spacing)]
        basis = codes.local_code(f"Measured {measure.basis(spacing)}" if spacing else "In pixels")
        for name, value, unit in (
            (Code("103339001", "SCT", "Long axis"), size.long_axis, length),
            (Code("103340004", "SCT", "Short axis"), size.short_axis, length),
            (Code("42798000", "SCT", "Area"), size.area, area),
        ):
            yield hd.sr.Measurement(name, round(value, 2), unit, method=basis)
        mean = measure.mean_value(source.image(finding.frame), finding.outline)
        if mean is not None:
            yield hd.sr.Measurement(
                codes.local_code("Pixel value"),
                round(mean, 2),
                Code("1", "UCUM", "no units"),
                derivation=Code("373098007", "SCT", "Mean"),
            )
    for descriptor in birads().descriptors.values():
        typed = finding.descriptors.get(descriptor.name, "")
        if descriptor.unit and typed.replace(".", "", 1).isdecimal():
            unit = Code(descriptor.unit, "UCUM", descriptor.unit)
            yield hd.sr.Measurement(codes.name_code(descriptor), float(typed), unit)


def _image_groups(source: SourceImage, reading: Reading) -> list[Any]:
    """The group for the image's density, assessment and clear status, if it has any."""
    summary, descriptors = reading.summary, birads().descriptors
    evaluations = [
        hd.sr.QualitativeEvaluation(codes.name_code(descriptor), codes.term_code(descriptor, value))
        for descriptor, value in (
            (descriptors["composition"], summary.density),
            (descriptors["assessment"], summary.assessment),
        )
        if value
    ]
    clear = reading.status is Status.CLEAR
    if not (evaluations or clear):
        return []
    image = source.dataset.SOPClassUID, source.dataset.SOPInstanceUID
    group = hd.sr.MeasurementsAndQualitativeEvaluations(
        hd.sr.TrackingIdentifier(codes.tracking_uid(image[1]), "Whole image"),
        finding_type=codes.NORMAL if clear else codes.WHOLE_IMAGE,
        finding_sites=[_site(source)],
        qualitative_evaluations=evaluations,
        source_images=[hd.sr.SourceImageForMeasurementGroup(*image)],
    )
    return [group]


def _site(source: SourceImage) -> hd.sr.FindingSite:
    return hd.sr.FindingSite(codes.BREAST, codes.SIDES.get(source.header.side or ""))
