import subprocess

import pytest
from pydicom import dcmread, uid
from pydicom.sr.codedict import codes

from mammoviewer.domain.cad import outcome_of
from mammoviewer.domain.finding import Kind
from mammoviewer.errors import UserError
from mammoviewer.exchange.pacs import client
from mammoviewer.exchange.pacs.studies import StudyQuery
from mammoviewer.exchange.pacs.transfer import retrieve
from mammoviewer.project.predictions import predictions_of
from mammoviewer.project.store import Project
from tests.archive import orthanc, tool, validation_errors, write_study  # noqa: F401
from tests.dicom_objects import (
    CLUSTER,
    DCM,
    DENSITY,
    NOT_SHOWN,
    OPTIONAL,
    REQUIRED,
    Imported,
    as_stack,
    cad_finding,
    cad_report,
    code_item,
    image_item,
    inferred,
    intent,
    num,
    reference,
    saved,
)

TRIANGLE = [(40, 50), (80, 50), (60, 90), (40, 50)]


@pytest.fixture
def paths(tmp_path):
    return write_study(tmp_path / "study")


@pytest.fixture
def images(paths):
    return [dcmread(path) for path in paths]


def read(paths, document):
    folder = saved(document, paths[0].with_name("cad.dcm")).parent
    return Imported(folder.parent / "p.mvproj", folder)


def full_report(images):
    specks = [cad_finding(codes.cid6014.IndividualCalcification, 1, (x, 200)) for x in (98, 102)]
    mass = code_item(
        "CONTAINS",
        DCM.CompositeFeature,
        codes.cid6017.FocalAsymmetricBreastTissue,
        intent(REQUIRED),
        num("HAS PROPERTIES", DCM.CertaintyOfFeature, 70, "%"),
        *inferred(cad_finding(DENSITY, 2, (11, 12)), cad_finding(DENSITY, 4, (13, 14), sure=40)),
    )
    return cad_report(
        images,
        cad_finding(DENSITY, 1, (60.5, 62), outline=TRIANGLE, sure=85),
        cad_finding(CLUSTER, 1, (100, 200), *specks),
        cad_finding(DENSITY, 1, (150, 150), shown=OPTIONAL, point=2, sure=99),
        cad_finding(DENSITY, 1, (5, 5), shown=NOT_SHOWN),
        mass,
    )


@pytest.mark.slow
def test_the_test_report_is_valid_for_two_other_programs(images, tmp_path):
    path = saved(full_report(images), tmp_path / "cad.dcm")
    assert validation_errors(path) == []
    dump = subprocess.run([tool("dsrdump"), path], capture_output=True, text=True, check=True)
    assert "Mammography CAD SR Document" in dump.stdout and "E:" not in dump.stderr


def test_marks_are_a_models_and_nobodys_findings(paths, images):
    found = read(paths, full_report(images))
    assert (found.readings, found.unused) == ([], [])
    result = found.result(paths[0])
    assert (result.model, result.score) == ("Spotter (CAD)", 0.85)
    assert [(m.x, m.y, m.kind, m.rated and m.score, m.operating_point) for m in result.marks] == [
        (60.5, 62, Kind.MASS, 0.85, 0),
        (100, 200, Kind.CALCIFICATION, False, 0),
        (150, 150, Kind.MASS, 0.99, 2),
    ]
    assert result.marks[0].outline.bounds == (40, 50, 80, 90)
    assert outcome_of(result, 1) == "2 marks, +1 optional"
    assert outcome_of(found.result(paths[2]), 0) == "no marks"
    parts = [found.result(paths[n]).marks[0] for n in (1, 3)]
    assert [(m.x, m.score, m.kind) for m in parts] == [
        (11, 0.7, "asymmetry"),
        (13, 0.4, "asymmetry"),
    ]
    again = Imported(paths[0].parents[1] / "p.mvproj", paths[0].with_name("cad.dcm"))
    assert again.result(paths[0]).marks == result.marks


@pytest.mark.parametrize(("above", "points"), [(NOT_SHOWN, []), (OPTIONAL, [1])])
def test_a_finding_is_shown_no_more_readily_than_its_impression(above, points, paths, images):
    found = read(paths, cad_report(images, cad_finding(DENSITY, 1, (9, 9)), shown=above))
    assert [mark.operating_point for mark in found.result(paths[0]).marks] == points


@pytest.mark.parametrize("failed", [(2,), (1, 2, 3, 4)])
def test_a_failure_is_not_no_marks(failed, paths, images):
    found = read(paths, cad_report(images, failed=failed))
    outcomes = [outcome_of(found.result(path), 0) for path in paths]
    assert outcomes == ["FAILED" if n in failed else "no marks" for n in (1, 2, 3, 4)]


def test_a_failure_without_details_holds_for_every_image(paths, images):
    document = cad_report(images, failed=(1, 2, 3, 4))
    del document.ContentSequence[3].ContentSequence
    assert outcome_of(read(paths, document).result(paths[3]), 0) == "FAILED"


def test_marks_without_a_place_are_named_and_never_read_as_no_marks(paths, images):
    found = read(paths, cad_report(images, cad_finding(DENSITY, 9, (9, 9))))
    assert "has no usable place" in found.unused[0]
    assert outcome_of(found.result(paths[0]), 0) == "SOME MARKS HAVE NO PLACE"
    found = read(paths, cad_report(images, cad_finding(DENSITY, 1, (9000, 9))))
    assert "1 mark outside" in found.unused[0]
    assert outcome_of(found.result(paths[0]), 0) == "MARKS CANNOT BE PLACED"


@pytest.mark.parametrize(
    ("preserved", "way", "centre", "bounds"),
    [
        ("YES", None, (60, 62), (40, 50, 80, 90)),
        ("REORIENTED_ONLY", ["A", "L"], (252, 62), (232, 50, 272, 90)),
        ("REORIENTED_ONLY", ["R", "P"], (62, 324), (50, 304, 90, 344)),
        ("REORIENTED_ONLY", None, None, None),
        ("NO", None, None, None),
    ],
)
def test_marks_follow_source_image_sequence(preserved, way, centre, bounds, paths, images):
    raw = dcmread(paths[0])
    raw.SOPClassUID = uid.DigitalMammographyXRayImageStorageForProcessing
    raw.SOPInstanceUID = uid.generate_uid()
    assert images[0].PatientOrientation == ["P", "L"]
    source = reference(raw, SpatialLocationsPreserved=preserved, PatientOrientation=way)
    images[0].SourceImageSequence = [source]
    saved(images[0], paths[0])
    project = paths[0].parents[1] / "p.mvproj"
    document = cad_report([raw], cad_finding(DENSITY, 1, (60, 62), outline=TRIANGLE))
    found = Imported(project, paths[0].parent, saved(document, project.with_name("cad.dcm")))
    result = found.result(paths[0])
    if centre:
        assert [((m.x, m.y), m.outline.bounds) for m in result.marks] == [(centre, bounds)]
        assert found.unused == []
    else:
        assert outcome_of(result, 0) == "MARKS CANNOT BE PLACED"
        assert "cannot be placed" in found.unused[0]
    assert found.results[paths[1].name] == []


def test_a_report_of_another_patient_or_without_its_images_is_refused(paths, images, tmp_path):
    document = full_report(images)
    (tmp_path / "alone").mkdir()
    with pytest.raises(UserError, match="neither here nor in the project"):
        Imported(tmp_path / "q.mvproj", saved(document, tmp_path / "alone/cad.dcm"))
    document.PatientID = "P2"
    found = read(paths, document)
    assert not any(found.results.values()) and "is of patient" in found.unused[0]


def test_the_later_report_of_one_cad_counts(paths, images):
    later = cad_report(images, cad_finding(DENSITY, 1, (9, 9)))
    later.ContentTime = "130000"
    read(paths, later)
    found = read(paths, cad_report(images, failed=(1, 2, 3, 4)))
    assert outcome_of(found.result(paths[0]), 0) == "1 mark"
    assert "later report" in found.notes[0]


def test_a_mark_in_a_stack_lies_on_its_frame(paths):
    stack = as_stack(paths[0], range(5))
    document = cad_report([stack], cad_finding(DENSITY, 1, (9, 9)))
    entry = image_item("CONTAINS", stack, ReferencedFrameNumber=5)
    document.ContentSequence[1].ContentSequence = [entry]
    results = {s.frame: s.prediction for s in read(paths, document).results[paths[0].name]}
    assert {frame: len(result.marks) for frame, result in results.items()} == {2: 0, 4: 1}
    assert outcome_of(results[2], 0) == "marked frames: 5"


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["dimse", "move", "web"])
def test_a_report_comes_from_a_pacs_with_its_study_or_after_it(protocol, orthanc, tmp_path):  # noqa: F811
    paths, server = write_study(tmp_path / "study", protocol), getattr(orthanc, protocol)
    orthanc.put(paths)
    (study,) = client.find(server, StudyQuery(patient_id=protocol)).studies
    retrieve(server, study, tmp_path / "early.mvproj")
    orthanc.put([saved(full_report([dcmread(path) for path in paths]), tmp_path / "cad.dcm")])
    (study,) = client.find(server, StudyQuery(patient_id=protocol)).studies
    for path in (tmp_path / "early.mvproj", tmp_path / "late.mvproj"):
        assert retrieve(server, study, path).problems == []
        with Project(path) as project:
            marks = {
                record.header.label: len(stored.prediction.marks)
                for record in project.images.all()
                for stored in predictions_of(project, record.id)
            }
        assert marks == {"RCC": 3, "LCC": 1, "RMLO": 0, "LMLO": 1}
