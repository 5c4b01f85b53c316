import shutil
import subprocess
from dataclasses import replace

import highdicom as hd
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydicom import dcmread
from pydicom.sr.codedict import codes

from mammoviewer.domain.finding import Basis, Finding, Kind, Origin, Pathology
from mammoviewer.domain.geometry import from_mask
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Prediction
from mammoviewer.domain.reading import Edit, Reader, Status, Summary
from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom.document import write_document
from mammoviewer.exchange.dicom.exporting import save
from mammoviewer.exchange.dicom.graphics import graphics_of, outline_of
from mammoviewer.exchange.dicom.source import SourceImage
from mammoviewer.exchange.incoming.importing import import_source, stage_source
from mammoviewer.exchange.outgoing.dataset import ExportOptions
from mammoviewer.exchange.outgoing.exporting import export
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.imaging.render import render
from mammoviewer.project.predictions import StoredPrediction, predictions_of, store_prediction
from mammoviewer.project.store import Project
from tests.archive import tool, validation_errors, write_study
from tests.projects import opened

ANN = Reader("ann", "Ann Żółć")
RING = Outline.polygon(
    [(10, 10), (100.3, 12), (90, 90), (12, 80)], [[(30, 30), (50, 30), (40, 50)]]
)
TERMS = {"shape": "oval", "margin": "ILL_DEFINED", "assessment": "4A", "subtlety": "3"}
TERMS |= {"nipple_distance": "4.5", "associated": "skin retraction; axillary adenopathy"}
FINDINGS = (
    Finding(RING, Kind.MASS, Pathology.MALIGNANT, Basis.BIOPSY, "é 日本\n\\<b>", descriptors=TERMS),
    Finding(Outline.box(120, 20, 160, 40), Kind.ASYMMETRY, lesion="a"),
    Finding(Outline.ellipse(20, 120, 60, 190), origin=Origin.MODEL, method="outliner"),
    Finding(Outline.point(200.5, 7.25), Kind.CALCIFICATION),
    Finding(
        Outline.polygons([[[(0, 200), (9, 200), (9, 209)]], [[(20, 220), (49, 220), (29, 249)]]])
    ),
    Finding(Outline.ellipse(-15, 250, 40, 290)),
    Finding(None, Kind.CALCIFICATION, descriptors={"distribution": "diffuse"}),
)
kinds = pytest.mark.parametrize("kind", ["seg", "sr", "gsps"])


@pytest.fixture
def image(tmp_path):
    return write_study(tmp_path / "study", PatientName="Yamada^Hanako=山田^花子")[0]


def annotate(path, image, findings=FINDINGS, summary=None, remove=()):
    with Project(path, create=True) as project:
        record = project.images.add(ImageRecord.of_file(image))
        edit = Edit("Draw", findings, remove, summary)
        project.readings.apply(project.readings.get(record.id, ANN), edit)
    return record


def exported(folder, image, kind, findings=FINDINGS, summary=None):
    """The objects' files, in `folder/out` beside a copy of their image."""
    annotate(folder / "a.mvproj", image, findings, summary)
    export(opened(folder / "a.mvproj"), folder / "out", ExportOptions(f"dicom-{kind}"))
    objects = sorted((folder / "out").glob("*.dcm"))
    shutil.copy(image, folder / "out" / "image")
    return objects


def imported(path, *sources):
    for source in sources:
        staged, _ = import_source(source, path)
    with Project(path) as project:
        readings = [x for r in project.images.all() for x in project.readings.of_image(r.id)]
    return readings, [str(unused) for unused in staged.unused]


@pytest.mark.slow
@kinds
def test_objects_of_the_ge_mammogram_are_valid_and_come_back(kind, data, tmp_path):
    summary = Summary(density="c", assessment="4A")
    (path,) = exported(tmp_path, data / "dicom/mg/ge_essential_rmlo.dcm", kind, summary=summary)
    assert validation_errors(path) == []
    assert "FrameOfReferenceUID" not in dcmread(path)
    assert dcmread(path).PatientName == "ANON-1234"
    (reading,), unused = imported(tmp_path / "b.mvproj", path.parent, path.parent, path)
    assert (reading.findings, reading.reader.name, unused) == (FINDINGS, "Ann Żółć (DICOM)", [])
    assert (reading.summary.density, reading.summary.assessment) == ("c", "4A")


@pytest.mark.slow
@kinds
@pytest.mark.parametrize("name", ["hologic_dbt_4frames", "clunie_spacing_calibrated"])
def test_other_real_headers_and_frames(kind, name, data, tmp_path):
    source = data / f"dicom/mg/{name}.dcm"
    frames = (1, 3) if "dbt" in name else (0, 0)
    findings = tuple(Finding(Outline.box(5, 6, 20, 30 + n), frame=n) for n in frames)
    for path in exported(tmp_path, source, kind, findings):
        assert validation_errors(path) == []
        strip(path)
    (reading,), _ = imported(tmp_path / "b.mvproj", tmp_path / "out")
    found = sorted((f.frame, f.outline.bounds) for f in reading.findings)
    assert found == [(f.frame, f.outline.bounds) for f in findings]


def strip(path):
    dataset = dcmread(path)
    dataset.remove_private_tags()
    dataset.save_as(path)


@pytest.mark.slow
@kinds
def test_standard_attributes_alone_give_the_outlines(kind, image, tmp_path):
    (path,) = exported(tmp_path, image, kind)
    assert validation_errors(path) == []
    assert dcmread(path).PatientName == "Yamada^Hanako=山田^花子"
    strip(path)
    (reading,), _ = imported(tmp_path / "b.mvproj", path.parent)
    assert len(reading.findings) == (7 if kind == "sr" else 6)
    for found, drawn in zip(reading.findings, FINDINGS[:6], strict=False):
        assert (found.outline.mask((384, 312)) == drawn.outline.mask((384, 312))).all()
        assert found.origin is Origin.IMPORTED
        assert kind == "gsps" or found.kind is drawn.kind
    if kind != "seg":
        assert [f.outline for f in reading.findings[1:4]] == [f.outline for f in FINDINGS[1:4]]
    if kind == "sr":
        first = reading.findings[0]
        assert (first.descriptors, first.pathology) == (TERMS, Pathology.MALIGNANT)
        assert first.note == FINDINGS[0].note


def test_a_mask_changed_by_another_program_wins_over_our_vertices(image, tmp_path):
    (path,) = exported(tmp_path, image, "seg", FINDINGS[1:2])
    dataset, mask = dcmread(path), np.zeros((384, 312), bool)
    mask[20:40, 120:140] = True
    dataset.PixelData = np.packbits(mask, bitorder="little").tobytes()
    dataset.save_as(path)
    (reading,), _ = imported(tmp_path / "b.mvproj", path.parent)
    assert reading.findings[0].outline.bounds == (120, 20, 140, 40)


@pytest.mark.slow
def test_highdicom_reads_masks_codes_and_millimetres(data, tmp_path):
    source = data / "dicom/mg/clunie_spacing_imager_only.dcm"
    bar = Finding(Outline.box(100, 100, 300, 130), Kind.MASS, descriptors={"margin": "spiculated"})
    (seg,) = exported(tmp_path / "1", source, "seg", (bar,))
    expected = np.zeros((512, 512), bool)
    expected[100:130, 100:300] = True
    assert (hd.seg.segread(seg).pixel_array == expected).all()
    (sr,) = exported(tmp_path / "2", source, "sr", (bar,))
    (group,) = hd.sr.srread(sr).content.get_planar_roi_measurement_groups()
    (axis,) = group.get_measurements(codes.SCT.LongAxis)
    assert (axis.value, axis.unit.value) == (66.67, "mm")
    assert axis.method.meaning == "Measured corrected for magnification"
    assert group.finding_type == codes.SCT.MammographicBreastMass
    (margin,) = group.get_qualitative_evaluations(codes.DCM.Margins)
    assert margin.value == codes.SCT.SpiculatedLesion
    dump = subprocess.run([tool("dsrdump"), sr], capture_output=True, text=True, check=True)
    assert "Spiculated lesion" in dump.stdout and "E:" not in dump.stderr


def test_a_film_without_spacing_is_measured_in_pixels(image, tmp_path):
    dataset = dcmread(image)
    del dataset.ImagerPixelSpacing
    dataset.save_as(image)
    (sr,) = exported(tmp_path, image, "sr", FINDINGS[1:2])
    (group,) = hd.sr.srread(sr).content.get_planar_roi_measurement_groups()
    (axis,) = group.get_measurements(codes.SCT.LongAxis)
    assert (axis.value, axis.unit.value) == (40, "{pixels}")


@pytest.mark.slow
@pytest.mark.parametrize(
    "attributes",
    [
        None,
        {"PatientName": "", "StudyID": None, "PatientBirthDate": "00000000"},
        {"PhotometricInterpretation": "MONOCHROME1", "PresentationLUTShape": "INVERSE"},
        {"VOILUTFunction": "SIGMOID"},
        {"RescaleSlope": 2, "RescaleIntercept": -1000},
        *({"PatientOrientation": way} for way in ("A\\L", "P\\R", "A\\R")),
        *({"PatientOrientation": way} for way in ("L\\P", "R\\P", "L\\A", "R\\A")),
    ],
)
def test_dcmtk_renders_the_presentation_state_as_we_show_the_image(attributes, data, tmp_path):
    source = data / "dicom/mg/ge_essential_rmlo.dcm"
    if attributes:
        source = write_study(tmp_path / "study", **attributes)[0]
    (state,) = exported(tmp_path, source, "gsps", FINDINGS[:1])
    plain, picture = tmp_path / "plain.dcm", tmp_path / "shown.pgm"
    subprocess.run([tool("dcmdjpeg"), source, plain], check=True)
    subprocess.run([tool("dcmp2pgm"), "-p", state, plain, picture], check=True)
    image = read_mammogram(source)
    tissue = image.header.orientation.apply(~image.greyscale.padding[image.pixels])
    difference = np.abs(np.array(Image.open(picture), int) - render(image))
    assert difference[tissue].max() <= 1


def test_other_programs_objects_are_read(data, tmp_path):
    shutil.copytree(data / "dicom/derived", tmp_path / "in", ignore=shutil.ignore_patterns("crop*"))
    (tmp_path / "in").chmod(0o755)
    shutil.copy(data / "dicom/mg/ge_essential_rmlo.dcm", tmp_path / "in")
    (reading,), unused = imported(tmp_path / "b.mvproj", tmp_path / "in", tmp_path / "in")
    found = {finding.method: finding for finding in reading.findings}
    assert (len(reading.findings), unused) == (3, [])
    assert found["DICOM SEG"].outline.bounds == (20, 10, 90, 60)
    assert found["DICOM GSPS"].outline.bounds == (20.5, 10, 90, 60)
    assert found["DICOM SR"].outline.parts[0][0][0].tolist() == [20.5, 10.25]
    assert found["DICOM SR"].kind is Kind.MASS


@pytest.mark.parametrize("kind", ["BINARY", "LABELMAP"])
def test_highdicoms_segments_on_a_size_that_is_no_multiple_of_eight(kind, image, tmp_path):
    source = dcmread(image)
    source.set_pixel_data(source.pixel_array[:101, :99].copy(), "MONOCHROME2", 12)
    source.save_as(image)
    labels = np.zeros((101, 99), np.uint8)
    labels[10:20, 30:45], labels[60:101, 0:7] = 1, 2
    segments = [
        hd.seg.SegmentDescription(n, f"s{n}", codes.SCT.Tissue, codes.SCT.Mass, "MANUAL")
        for n in (1, 2)
    ]
    seg = hd.seg.Segmentation([source], labels, kind, segments, hd.UID(), 2, hd.UID(), 1, *"abcd")
    seg.save_as(image.with_name("seg.dcm"))
    (reading,), _ = imported(tmp_path / "b.mvproj", image.parent)
    found = [(f.note, f.kind, f.outline.bounds) for f in reading.findings]
    assert found == [("s1", Kind.MASS, (30, 10, 45, 20)), ("s2", Kind.MASS, (0, 60, 7, 101))]


def test_objects_without_their_image_and_damaged_ones_cost_only_themselves(data, image, tmp_path):
    (path,) = exported(tmp_path, image, "seg")
    for stranger in (data / "dicom/objects").iterdir():
        shutil.copy(stranger, path.parent)
    (path.parent / "cut.dcm").write_bytes(path.read_bytes()[:-5000])
    (reading,), unused = imported(tmp_path / "b.mvproj", path.parent)
    assert reading.findings == FINDINGS
    assert "cut.dcm: is damaged or cut off" in unused
    assert sum("its image is neither here nor in the project" in line for line in unused) == 3


@pytest.mark.slow
@kinds
def test_an_object_cut_anywhere_gives_all_its_findings_or_a_message(kind, image, tmp_path):
    (path,) = exported(tmp_path, image, kind)
    whole = path.read_bytes()
    for length in np.linspace(140, len(whole) - 1, 25).astype(int):
        path.write_bytes(whole[:length])
        staged = stage_source(path.parent, tmp_path / "none.mvproj")
        found = [len(s.findings) for e in staged.entries.values() for s in e.annotations.values()]
        assert found == [len(FINDINGS)] or (not found and staged.unused), length


@kinds
def test_sloppy_headers_do_not_stop_an_export(kind, tmp_path):
    sloppy = {"StudyID": "x" * 30, "StudyTime": "25:00", "PatientSex": "Female"}
    sloppy |= {"StudyInstanceUID": "1.02.3", "ReferringPhysicianName": "A\\B", "StudyDate": "0"}
    image = write_study(tmp_path / "study", **sloppy)[0]
    exported(tmp_path, image, kind, FINDINGS[:1])
    (reading,), _ = imported(tmp_path / "b.mvproj", tmp_path / "out")
    assert reading.findings == FINDINGS[:1]


def test_files_that_share_a_uid_are_told_apart_or_refused(image, tmp_path):
    (path,) = exported(tmp_path, image, "sr", FINDINGS[:1])
    twin = dcmread(image)
    twin.PixelData = twin.pixel_array[::-1].tobytes()
    twin.save_as(path.parent / "a twin.dcm")
    (reading,), _ = imported(tmp_path / "b.mvproj", path.parent)
    with Project(tmp_path / "b.mvproj") as project:
        assert project.images.get(reading.image_id).name == "image"
    strip(path)
    readings, (line,) = imported(tmp_path / "c.mvproj", path.parent)
    assert not readings and "share a UID" in line


@pytest.mark.slow
def test_only_the_latest_export_of_a_reading_counts(image, tmp_path):
    exported(tmp_path, image, "seg", FINDINGS[:2])
    imported(tmp_path / "early.mvproj", tmp_path / "out")
    moved = replace(FINDINGS[0], outline=RING.moved(5, 5))
    annotate(tmp_path / "a.mvproj", image, (moved,), remove=(FINDINGS[1].id,))
    export(
        opened(tmp_path / "a.mvproj"), tmp_path / "out" / "a later one", ExportOptions("dicom-sr")
    )
    for name in ("early", "fresh", "a"):
        (reading,), _ = imported(tmp_path / f"{name}.mvproj", tmp_path / "out")
        assert reading.findings == (moved,)


@pytest.mark.parametrize("private", [True, False])
def test_a_clear_reading_travels_in_a_report(private, image, tmp_path):
    (path,) = exported(tmp_path, image, "sr", (), Summary(clear=True, density="b"))
    assert validation_errors(path) == []
    if not private:
        strip(path)
    (reading,), _ = imported(tmp_path / "b.mvproj", path.parent)
    assert (reading.status, reading.summary.density) == (Status.CLEAR, "b")


@pytest.mark.slow
@kinds
def test_long_outlines_and_many_findings(kind, image, tmp_path):
    angle = np.linspace(0, 2 * np.pi, 9000, endpoint=False)
    long = Finding(Outline.polygon(np.column_stack([np.cos(angle), np.sin(angle)]) * 90 + 150))
    findings = (long, *(Finding(Outline.point(n * 5, 9)) for n in range(17)))
    exported(tmp_path, image, kind, findings)
    (reading,), _ = imported(tmp_path / "b.mvproj", tmp_path / "out")
    assert {f.id: f for f in reading.findings} == {f.id: f for f in findings}


def test_a_plain_image_is_refused_in_plain_words(tmp_path):
    Image.fromarray(np.zeros((300, 300), np.uint8)).save(tmp_path / "film.png")
    with pytest.raises(UserError, match=r"no image could be exported: film\.png is not DICOM"):
        exported(tmp_path, tmp_path / "film.png", "seg")


def test_a_models_map_travels_as_a_fractional_segmentation(data, tmp_path):
    source, path = data / "dicom/mg/ge_essential_rmlo.dcm", tmp_path / "a.mvproj"
    record = annotate(path, source, FINDINGS[1:2])
    values = np.linspace(0.2, 1, 20 * 40, dtype=np.float32).reshape(20, 40)
    said = Prediction("fcm", "malignancy", maps=(Map("Membership", Box(120, 20, 160, 40), values),))
    with Project(path) as project:
        finding = FINDINGS[1]
        store_prediction(project, StoredPrediction(record.id, said, finding.id, finding.outline))
        stale = StoredPrediction(record.id, replace(said, model="old"), finding.id, RING)
        store_prediction(project, stale)
    export(opened(path), tmp_path / "out", ExportOptions("dicom-maps"))
    (file,) = (tmp_path / "out").glob("*.dcm")
    assert validation_errors(file) == []
    seg = hd.seg.segread(file)
    assert seg.SegmentSequence[0].SegmentAlgorithmType == "AUTOMATIC"
    assert np.abs(seg.pixel_array[20:40, 120:160] / 255 - values).max() < 0.003
    assert np.count_nonzero(seg.pixel_array) == values.size
    readings, _ = imported(tmp_path / "b.mvproj", source, file)
    with Project(tmp_path / "b.mvproj") as project:
        (stored,) = predictions_of(project, project.images.all()[0].id)
    (back,) = stored.prediction.maps
    assert not readings, "a model's map is nobody's finding"
    assert back.box == (120, 20, 160, 40) and np.abs(back.values - values).max() < 0.003


def test_a_pdf_is_encapsulated(data, tmp_path):
    source = SourceImage(ImageRecord.of_file(data / "dicom/mg/ge_essential_rmlo.dcm"))
    (path,) = save(iter([write_document(source, b"%PDF-1.4 odd.")]), tmp_path, "report")
    assert validation_errors(path) == []
    subprocess.run([tool("dcm2pdf"), path, tmp_path / "back.pdf"], check=True)
    assert (tmp_path / "back.pdf").read_bytes() == b"%PDF-1.4 odd."


@given(st.integers(0, 10_000), st.booleans())
def test_any_mask_survives_as_graphics(seed, slit):
    mask = np.random.default_rng(seed).random((6, 7)).repeat(2, 0).repeat(2, 1) < 0.7
    back = outline_of(graphics_of(from_mask(mask), mask.shape, slit=slit))
    assert (back.mask(mask.shape) == mask).all()
