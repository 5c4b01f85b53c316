"""The study's result as a Mammography CAD SR, from the stand-in models."""

import subprocess
from dataclasses import replace

import pytest
from pydicom import dcmread, uid

import mammoviewer as mv
from mammoviewer.__main__ import main
from mammoviewer.domain.cad import outcome_of
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.study_result import MASSES
from mammoviewer.exchange.pacs.transfer import prepare
from mammoviewer.exchange.png import write_png
from mammoviewer.project.predictions import predictions_of
from mammoviewer.project.store import Project
from mammoviewer.reporting.studies import named_study
from tests.archive import tool, validation_errors, write_study
from tests.dicom_objects import Imported, as_stack
from tests.stand_ins import PARTICLES, stand_ins  # noqa: F401

pytestmark = pytest.mark.usefixtures("stand_ins")


@pytest.fixture
def paths(tmp_path):
    return write_study(tmp_path / "scans", "Garnet")


@pytest.fixture
def project(paths, tmp_path):
    with mv.open_project(tmp_path / "p.mvproj", create=True) as opened:
        opened.add_images(paths)
    return tmp_path / "p.mvproj"


def report_of(source, tmp_path):
    mv.assess(source, sr=tmp_path / "sr")
    (path,) = (tmp_path / "sr").iterdir()
    return path


def named(item, meaning):
    """All items of this name below one, in the document's order."""
    for child in item.get("ContentSequence", ()):
        if any(name.CodeMeaning == meaning for name in child.get("ConceptNameCodeSequence", ())):
            yield child
        yield from named(child, meaning)


def values(item, meaning):
    def value(each):
        if each.ValueType == "NUM":
            return float(each.MeasuredValueSequence[0].NumericValue)
        return (
            each.TextValue if each.ValueType == "TEXT" else each.ConceptCodeSequence[0].CodeMeaning
        )

    return [value(each) for each in named(item, meaning)]


def images_of(item):
    links = (child.get("ReferencedContentItemIdentifier") for child in item.ContentSequence)
    return [link[-1] for link in links if link]


@pytest.mark.slow
@pytest.mark.parametrize("blank", [(), (0,), (0, 1, 2, 3)])
def test_it_is_valid_for_two_other_programs(paths, tmp_path, blank):
    for index in blank:
        make_blank(paths[index])
    path = report_of(paths[0].parent, tmp_path)
    assert validation_errors(path) == []
    dump = subprocess.run([tool("dsrdump"), path], capture_output=True, text=True, check=True)
    assert "Mammography CAD SR Document" in dump.stdout and "E:" not in dump.stderr


def make_blank(path):
    image = dcmread(path)
    image.PixelData = bytes(len(image.PixelData))
    image.save_as(path)


def test_it_holds_the_shown_marks_and_each_breasts_values(project, paths, tmp_path):
    report = dcmread(report_of(project, tmp_path))
    assert (report.SOPClassUID, report.PatientID) == (uid.MammographyCADSRStorage, "Garnet")
    assert report.StudyInstanceUID == dcmread(paths[0]).StudyInstanceUID
    (mass,) = named(report, "Composite Feature")
    assert values(mass, "Certainty of Finding") == [80, 80]
    assert [images_of(centre) for centre in named(mass, "Center")] == [[2], [4]]
    assert values(report, "Certainty of Finding") == [80, 80, 60]
    assert values(report, "Number of calcifications") == [3] and values(report, "Long axis") == [
        4.2
    ]
    assert values(report, "Breast composition") == [
        "Scattered fibroglandular densities",
        "Heterogeneously dense",
    ]
    assert values(report, "Breast tissue density") == [25, 25]
    sides = [(values(each, "Laterality"), each) for each in named(report, "Suspicion")]
    assert [side for side, _ in sides] == [["Right breast"], ["Left breast"]]
    assert values(report, "Suspicion") == [0.6, 0.8]
    assert (values(mass, "Algorithm Name")[0], values(mass, "Algorithm Version")[0]) == (
        MASSES,
        f"{mv.__version__}+00000013",
    )
    assert values(report, "Summary of Detections") == ["Succeeded"]


@pytest.mark.slow
def test_our_reader_gets_each_shown_mark_once_and_no_finding(paths, tmp_path):
    path = report_of(paths[0].parent, tmp_path)
    found = Imported(tmp_path / "new.mvproj", paths[0].parent, path)
    results = [found.result(each) for each in paths]
    assert found.readings == [] and {result.model for result in results} == {"MammoViewer (CAD)"}
    assert [[(m.x, m.y, m.score, m.kind) for m in result.marks] for result in results] == [
        [(105, 205, 0.6, Kind.CALCIFICATION)],
        [(60, 90, 0.8, Kind.MASS)],
        [],
        [(60, 90, 0.8, Kind.MASS)],
    ]
    assert {*map(tuple, results[0].marks[0].outline.parts[0][0])} == set(PARTICLES)
    assert results[1].marks[0].radius == 12 and outcome_of(results[2], 0) == "no marks"


def test_a_project_that_holds_the_result_gains_no_second_copy(project, tmp_path):
    found = Imported(project, report_of(project, tmp_path))
    assert "already holds" in found.notes[0] and found.readings == []
    assert "cad" not in {each.prediction.task for own in found.results.values() for each in own}


def test_a_refused_view_failed_and_a_stack_was_not_attempted(paths, tmp_path):
    make_blank(paths[0])
    as_stack(paths[2], [0, 1, 2])
    path = report_of(paths[0].parent, tmp_path)
    report = dcmread(path)
    assert values(report, "Summary of Detections") == ["Partially Succeeded"]
    assert "Right breast: no result." in values(report, "Impression Description")[0]
    found = Imported(tmp_path / "new.mvproj", paths[0].parent, path)
    outcomes = [outcome_of(found.result(each), 0) for each in paths]
    assert outcomes[:2] == ["FAILED", "1 mark"] and "NOT RUN" in outcomes[2]


@pytest.mark.slow
def test_export_and_sending_need_a_result_that_still_holds(project, paths, tmp_path):
    with pytest.raises(mv.UserError, match="no result for its study"):
        mv.export_data(project, tmp_path / "out", "dicom-cad")
    mv.assess(project)
    with mv.open_project(project) as opened:
        opened.add_images(write_study(tmp_path / "scans", "Opal")[0])
        opened.add_finding(paths[0], reader="Ann", box=(1, 1, 9, 9))
        opened.mark_clear(paths[0], reader="Bea")
    done = mv.export_data(project, tmp_path / "out", "dicom-cad")
    assert done.images == 4 and len(done.problems) == len([*tmp_path.glob("out/*.dcm")]) == 1
    with Project(project) as store:
        study, _ = named_study(store, "Garnet", "Ann")
        (sent,) = prepare(store, study, ["cad"], None, tmp_path)
        assert sent.sop_class == uid.MammographyCADSRStorage
        record = store.images.get(1)
        store.images.update(replace(record, header=replace(record.header, side="L")))
        with pytest.raises(mv.UserError, match="sides or views have changed"):
            prepare(
                store,
                named_study(store, "Garnet", "Ann")[0],
                ["cad"],
                None,
                tmp_path,
            )


@pytest.mark.slow
def test_only_maps_that_someone_asked_for_are_exported(project, tmp_path):
    mv.assess(project)
    with Project(project) as store:
        assert any(stored.prediction.maps for stored in predictions_of(store, 1))
    with pytest.raises(mv.UserError, match="no model maps"):
        mv.export_data(project, tmp_path / "maps", "dicom-maps")
    list(mv.load_model(MASSES).predict_all(project))
    mv.export_data(project, tmp_path / "maps", "dicom-maps")
    assert len([*tmp_path.glob("maps/*.dcm")]) == 4


@pytest.mark.slow
def test_the_command_replaces_its_own_reports_and_names_a_study_with_none(paths, tmp_path, capsys):
    write_png(
        paths[0].with_name("x_LCC.png"), (mv.read_image(paths[1]).values * 255).astype("uint8")
    )
    command = ["assess", paths[0].parent, "-o", tmp_path / "out.csv", "--sr", tmp_path / "sr"]
    assert [main([*map(str, command)]) for _ in range(2)] == [0, 0]
    said, (path,) = capsys.readouterr(), (tmp_path / "sr").iterdir()
    assert "1 CAD report" in said.out and "x_LCC.png: is not DICOM" in said.err
    assert "Garnet" not in path.name
    path.write_text("my notes")
    assert main([*map(str, command)]) == 1 and path.read_text() == "my notes"
