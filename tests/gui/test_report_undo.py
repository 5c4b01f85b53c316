"""Report fields take part in Undo and Redo, and what is typed in them is never lost."""

import sqlite3

import pytest
from PySide6.QtTest import QTest

from mammoviewer.domain.finding import Kind
from mammoviewer.gui.panels.report.dialogs import FinishDialog
from mammoviewer.gui.panels.report.finding_form import FindingForm
from mammoviewer.gui.panels.report.study_form import StudyForm
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from tests.archive import write_study
from tests.gui.test_report import draw, type_keys

pytestmark = pytest.mark.slow


@pytest.fixture
def study(ui, tmp_path):
    ui.open(*write_study(tmp_path / "study"))
    return ui


def entries(ui, path=None, image_id=1):
    """As the project's file has them."""
    with Project(path or ui.session.project.path) as project:
        images = project.studies.of(project.images.get(image_id)).images
        report = Reports(project, images, ui.session.reader).get()
    return {name: value for name, value in report.entries.items() if value}


def readings(ui):
    project, reader = ui.session.project, ui.session.reader
    return {r.header.label: project.readings.get(r.id, reader) for r in project.images.all()}


def test_fields_and_drawings_are_undone_and_redone_in_order(study):
    def state():
        summaries = {view: (r.summary, len(r.findings)) for view, r in readings(study).items()}
        return entries(study), summaries

    states = [state()]
    for keys in ("c", None, "5", None):
        if keys:
            study.key("Ctrl+R")
            type_keys("\n\n" * keys.isdigit() + keys)
        else:
            draw(study, "RCC")
        states.append(state())
    assert states[-1][0] == {"R composition": "c", "R assessment": "5"}
    assert readings(study)["RMLO"].summary.assessment == "5"
    for expected in states[-2::-1]:
        study.key("Ctrl+Z")
        assert state() == expected
    assert study.window.findChild(StudyForm).boxes["R assessment"].value == ""
    assert not study.app.commands["edit.undo"].isEnabled()
    for expected in states[1:]:
        study.key("Ctrl+Shift+Z")
        assert state() == expected


@pytest.mark.parametrize("name", ["impression", "indication", "comparison"])
def test_typing_is_undone_from_within_its_field(study, name):
    draw(study, "RCC")
    study.key("Ctrl+R")
    form = study.window.findChild(StudyForm)
    field = form.lines.get(name, form.impression)
    field.setFocus()
    QTest.keyClicks(field, "Stable mass")
    field.selectAll()
    QTest.keyClicks(field, "oops")
    study.key("Ctrl+Z")
    assert entries(study) == {name: "Stable mass"}
    QTest.keyClicks(field, "es")
    study.key("Ctrl+Z")
    study.key("Ctrl+Z")
    assert entries(study) == {} and study.findings
    study.key("Ctrl+Z")
    assert not study.findings
    for _ in range(3):
        study.key("Ctrl+Shift+Z")
    assert entries(study) == {name: "Stable masses"} and study.findings


def test_undo_gives_back_the_clear_that_an_assessment_withdrew(study):
    study.key("Ctrl+0")
    before = readings(study)
    study.key("Ctrl+R")
    type_keys("\n\n\n\n4")
    assert not study.document.reading.summary.clear
    study.key("Ctrl+Z")
    assert readings(study) == before and entries(study) == {}


def test_undo_never_reaches_another_study_or_a_signed_report(study, tmp_path):
    study.key("Ctrl+R")
    type_keys("bb111r")
    study.open(*write_study(tmp_path / "other", "OTHER"))
    assert not study.app.commands["edit.undo"].isEnabled()
    study.app.navigator.open(1)
    study.settle()
    study.key("Ctrl+Z")
    assert "management" not in entries(study)
    study.key("Ctrl+Shift+Z")
    study.run("report.finish")
    dialog = study.window.findChild(FinishDialog)
    QTest.keyClicks(dialog.author, "Dr Lee")
    dialog.sign.click()
    study.settle()
    assert len(entries(study)) == 6 and not study.app.commands["edit.undo"].isEnabled()


def test_a_distance_a_note_and_a_link_are_undone(study):
    draw(study, "RCC", kind=Kind.MASS)
    draw(study, "RMLO")
    before = readings(study)
    study.key("Ctrl+B")
    form = study.window.findChild(FindingForm)
    form.boxes["lesion"].setFocus()
    type_keys("1")
    linked = readings(study)
    assert linked["RCC"].findings[0].lesion
    for panel, field in (("report", form.distance), ("findings", None)):
        study.window.panels.choose(panel)
        (field or study.window.panels[panel].note).setFocus()
        type_keys("4")
        study.key("Ctrl+Z")
        assert readings(study) == linked
        study.key("Ctrl+Shift+Z")
        assert readings(study) != linked
        study.key("Ctrl+Z")
    study.key("Ctrl+Z")
    assert readings(study) == before


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_what_is_entered_in_a_locked_project_outlasts_the_window(launch, tmp_path, lock):
    ui = launch()
    ui.open(*write_study(tmp_path / "study"))
    path = ui.session.project.path
    ui.key("Ctrl+R")
    other = sqlite3.connect(path, isolation_level=None)
    other.execute(f"BEGIN {lock}")
    type_keys("cd")
    ui.key("Ctrl+Z")
    form = ui.window.findChild(StudyForm)
    QTest.keyClicks(form.impression, "Dense")
    assert (form.boxes["R composition"].value, form.boxes["L composition"].value) == ("c", "")
    assert ui.window.close()
    other.close()
    again = launch()
    assert entries(again) == {"R composition": "c", "impression": "Dense"}
    assert [r.summary.density for r in readings(again).values()].count("c") == 2


def test_typing_is_kept_when_another_project_is_opened(study, tmp_path):
    path = study.session.project.path
    study.key("Ctrl+R")
    QTest.keyClicks(study.window.findChild(StudyForm).impression, "Benign")
    study.app.opener.use(Project(tmp_path / "other.mvproj", create=True))
    assert entries(study, path) == {"impression": "Benign"}
