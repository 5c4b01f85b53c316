"""Several reports of one CAD, and images that are not the ones that it read."""

import pytest
from pydicom import dcmread, uid
from pydicom.sr.codedict import codes

from mammoviewer.domain.cad import outcome_of
from mammoviewer.exchange.incoming.adding import add_images
from tests.archive import write_study
from tests.dicom_objects import (
    CLUSTER,
    DCM,
    DENSITY,
    Imported,
    cad_finding,
    cad_report,
    code_item,
    num,
    reference,
    saved,
)

COMPOSITION = ("129715009", "SCT", "Breast composition")
CONTEXT = "HAS ACQ CONTEXT"
SQUARE = [(20, 30), (40, 30), (40, 50), (20, 50), (20, 30)]


@pytest.fixture
def paths(tmp_path):
    return write_study(tmp_path / "study")


@pytest.fixture
def images(paths):
    return [dcmread(path) for path in paths]


def read(paths, *documents):
    """Each in an import of its own, after the images."""
    root = paths[0].parents[1]
    files = [saved(each, root / f"{each.SOPInstanceUID}.dcm") for each in documents]
    return Imported(root / "p.mvproj", paths[0].parent, *files)


def later(document):
    document.ContentTime = "130000"
    return document


def raw_of(image):
    raw = dcmread(image.filename)
    raw.SOPClassUID = uid.DigitalMammographyXRayImageStorageForProcessing
    raw.SOPInstanceUID, raw.PresentationIntentType = uid.generate_uid(), "FOR PROCESSING"
    return raw


def describe(document, *items, number=1):
    document.ContentSequence[1].ContentSequence[number - 1].ContentSequence = list(items)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("second", "outcome", "replaced"),
    [
        ({"sought": COMPOSITION}, "1 mark", False),
        ({"sought": COMPOSITION, "failed": (1,)}, "1 mark", False),
        ({"sought": CLUSTER}, "1 mark", False),
        ({"sought": CLUSTER, "failed": (1,)}, "1 mark, PARTLY FAILED", False),
        ({"failed": (1,)}, "1 mark, REPEAT FAILED", False),
        ({"skipped": (1,)}, "1 mark", False),
        ({}, "no marks", True),
    ],
)
def test_a_later_report_replaces_only_what_it_repeats(second, outcome, replaced, order, paths):
    image, other = dcmread(paths[0]), dcmread(paths[1])
    first = cad_report([image], cad_finding(DENSITY, 1, (9, 9)))
    found = read(paths[:1], *[first, later(cad_report([image, other], **second))][::order])
    assert outcome_of(found.result(paths[0]), 0) == outcome
    assert any("replaces" in note for note in found.notes) == replaced
    assert any("repeat failed" in line for line in found.unused) == ("REPEAT" in outcome)


def test_a_repeat_of_one_detection_leaves_the_others_marks(paths, images):
    first = cad_report(images, cad_finding(DENSITY, 1, (9, 9)), cad_finding(CLUSTER, 1, (50, 9)))
    both = cad_report(images, sought=CLUSTER).ContentSequence[3].ContentSequence[0].ContentSequence
    first.ContentSequence[3].ContentSequence[0].ContentSequence.extend(both)
    second = later(cad_report(images, cad_finding(CLUSTER, 1, (70, 9)), sought=CLUSTER))
    marks = read(paths, first, second).result(paths[0]).marks
    assert sorted((mark.x, mark.kind) for mark in marks) == [(9, "mass"), (70, "calcification")]


def test_only_a_search_for_lesions_gives_no_marks(paths, images):
    found = read(paths, cad_report(images, sought=COMPOSITION, skipped=(4,)))
    outcomes = [outcome_of(found.result(path), 0) for path in paths]
    assert outcomes == ["NO LESION SEARCH"] * 3 + ["NOT RUN"]


def test_a_prior_in_the_library_gets_no_result(paths, images):
    prior = write_study(paths[0].parent, date="20240101")[0]
    found = read(paths, cad_report([*images, dcmread(prior)], skipped=(5,)))
    assert found.results[prior.name] == [] and found.unused == []


@pytest.mark.parametrize(
    ("spacing", "unit", "own", "preserved", "scale"),
    [
        (200, "um", {}, None, 2),
        (0.05, "mm", {}, None, 0.5),
        (100, "um", {}, None, 1),
        (93, "um", {"EstimatedRadiographicMagnificationFactor": 1.073}, None, 1),
        (200, "um", {"EstimatedRadiographicMagnificationFactor": 1.073}, None, None),
        (93, "um", {}, None, None),
        (200, "um", {}, "YES", None),
    ],
)
def test_marks_are_scaled_only_where_that_is_certain(spacing, unit, own, preserved, scale, paths):
    image = dcmread(paths[0])
    raw = raw_of(image)
    source = reference(raw, SpatialLocationsPreserved=preserved)
    image.update({"ImagerPixelSpacing": [0.1, 0.1], "SourceImageSequence": [source], **own})
    saved(image, paths[0])
    document = cad_report([raw], cad_finding(DENSITY, 1, (30, 40), outline=SQUARE))
    names = (("111026", "DCM", "Horizontal"), ("111066", "DCM", "Vertical"))
    describe(document, *(num(CONTEXT, name, spacing, unit) for name in names))
    found = read(paths, document)
    result = found.result(paths[0])
    if scale:
        (mark,) = result.marks
        place = (mark.x, mark.y, mark.radius, *mark.outline.bounds)
        assert place == pytest.approx([scale * each for each in (30, 40, 10, 20, 30, 40, 50)])
    else:
        assert outcome_of(result, 0) == "MARKS CANNOT BE PLACED"
        assert "on the RCC" in found.unused[0] and "pixel size" in found.unused[0]


def test_a_view_that_names_no_source_says_that_its_marks_cannot_be_placed(paths, images):
    document = cad_report([raw_of(images[3])], cad_finding(DENSITY, 1, (30, 40)))
    side = code_item(CONTEXT, DCM.ImageLaterality, ("T-04030", "SRT", "Left breast"))
    describe(
        document,
        side,
        code_item(CONTEXT, DCM.ImageView, codes.cid4014.MedioLateralObliqueProjection),
    )
    found = read(paths, document)
    assert [len(found.results[path.name]) for path in paths] == [0, 0, 0, 1]
    assert outcome_of(found.result(paths[3]), 0) == "MARKS CANNOT BE PLACED"


@pytest.mark.parametrize("opened", [False, True])
@pytest.mark.parametrize("listed", [False, True])
def test_an_image_that_arrives_later_gets_its_marks(opened, listed, paths, images, tmp_path):
    raw, early, project = raw_of(images[0]), tmp_path / "early", tmp_path / "p.mvproj"
    images[0].SourceImageSequence = [reference(raw, SpatialLocationsPreserved="YES")]
    saved(images[0], paths[0])
    early.mkdir()
    saved(raw, early / "raw.dcm")
    library = [raw, images[0]] if listed else [raw]
    document = cad_report(library, cad_finding(DENSITY, 1, (30, 40)), skipped=(2,))
    saved(document, early / "cad.dcm")
    Imported(project, early)
    if opened:
        add_images(project, [paths[0].parent])
    found = Imported(project, early / "raw.dcm" if opened else paths[0].parent)
    assert [(mark.x, mark.y) for mark in found.result(paths[0]).marks] == [(30, 40)]
    assert found.results[paths[1].name] == []


def test_a_wrong_patient_is_named_once_with_the_reports_folder(paths, images, tmp_path):
    document = cad_report(images)
    document.PatientID = "P2"
    saved(document, paths[0].with_name("cad.dcm"))
    (line,) = Imported(tmp_path / "p.mvproj", tmp_path).unused
    assert line.startswith("study/cad.dcm, the report of Spotter (CAD): is of patient")
