import sqlite3

import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Reader, Role
from mammoviewer.gui.panels.report.dialogs import AddendumDialog, FinishDialog
from mammoviewer.gui.panels.report.finding_form import FindingForm
from mammoviewer.gui.panels.report.study_form import StudyForm
from mammoviewer.project.reports import Reports
from mammoviewer.reporting.facts import gather
from tests.archive import write_study

pytestmark = pytest.mark.slow


@pytest.fixture
def study(ui, tmp_path):
    ui.open(*write_study(tmp_path / "study"))
    return ui


def type_keys(text):
    """Each key goes to whatever has the focus by then, past the window's shortcuts."""
    for letter in text:
        QTest.keyClick(QApplication.focusWidget(), Qt.Key_Return if letter == "\n" else letter)


def draw(ui, view, **facts):
    record = next(r for r in ui.app.navigator.study.images if r.header.label == view)
    ui.app.navigator.steps.show_image(record, alone=True)
    ui.settle()
    ui.app.editor.add(ui.document, Finding(Outline.box(200, 100, 240, 120), **facts))


def stored(ui):
    return ui.app.report.reports.get()


def test_one_key_for_each_descriptor(study):
    draw(study, "RCC")
    tool = study.canvas.tool
    study.key("Ctrl+B")
    type_keys("mishb10p4,5\nsa")
    (finding,) = study.findings
    assert finding.kind is Kind.MASS and finding.edition == "BI-RADS fifth edition"
    assert finding.descriptors == {
        "shape": "irregular",
        "margin": "spiculated",
        "density": "high",
        "assessment": "4B",
        "quadrant": "upper outer",
        "clock": "10",
        "depth": "posterior",
        "nipple_distance": "4.5",
        "associated": "skin retraction; axillary adenopathy",
    }
    assert study.canvas.tool is tool and not study.document.look.inverted
    study.key("Del")
    assert "associated" not in study.findings[0].descriptors
    study.key("Esc")
    assert study.viewport.hasFocus()
    study.key("Ctrl+Z")
    assert study.findings == (finding,)
    assert study.session.project.readings.of_image(study.document.record.id)[0].findings == (
        finding,
    )


def test_imported_terms_are_shown_and_survive_other_edits(study):
    draw(study, "RCC", kind=Kind.MASS, descriptors={"shape": "LOBULATED", "subtlety": "3"})
    study.key("Ctrl+B")
    assert study.window.findChild(FindingForm).boxes["shape"].currentText() == "LOBULATED"
    type_keys("\n\nc")
    expected = {"shape": "LOBULATED", "subtlety": "3", "margin": "circumscribed"}
    assert study.findings[0].descriptors == expected
    study.key("Ctrl+B")
    type_keys("c")
    assert study.findings[0].descriptors == {"shape": "LOBULATED", "subtlety": "3"}


def test_a_lesion_is_linked_to_a_view_of_the_same_breast_that_is_not_hung(study):
    draw(study, "LCC")
    draw(study, "RCC", kind=Kind.MASS)
    draw(study, "RMLO")
    study.key("Ctrl+B")
    box = study.window.findChild(FindingForm).boxes["lesion"]
    assert [term.words for term in box.descriptor.terms] == ["RCC 1, mass"]
    box.setFocus()
    type_keys("1")
    found = {r.header.label: x.findings for r, x in study.app.report.readings()}
    assert found["RCC"][0].lesion == found["RMLO"][0].lesion != found["LCC"][0].lesion
    assert found["RMLO"][0].kind is Kind.MASS and box.currentText() == "RCC 1, mass"


def test_from_draft_to_addendum_and_pdf(study, tmp_path, qtbot, monkeypatch):
    draw(study, "RCC", kind=Kind.MASS)
    study.run("report.finish")
    assert "lacks the right breast's composition" in study.messages[0]
    type_keys("cc512tSee biopsy")
    study.run("report.finish")
    dialog = study.window.findChild(FinishDialog)
    assert "overall assessment is 2, but the right breast is 5" in dialog.doubts.text()
    assert not dialog.sign.isEnabled()
    QTest.keyClicks(dialog.author, "Dr Lee")
    dialog.sign.click()
    study.settle()
    report, form = stored(study), study.window.findChild(StudyForm)
    assert (report.author, report["impression"], report["R assessment"]) == (
        "Dr Lee",
        "See biopsy",
        "5",
    )
    assert report.finished and not form.boxes["assessment"].isEnabled()
    summaries = [(x.summary.density, x.summary.assessment) for _, x in study.app.report.readings()]
    assert sorted(summaries) == [("c", "1"), ("c", "1"), ("c", "5"), ("c", "5")]

    assert not form.outdated.isVisible()
    study.run("report.unlock")
    study.run("edit.delete")
    assert form.outdated.isVisible() and stored(study) == report
    study.run("report.addendum")
    dialog = study.window.findChild(AddendumDialog)
    QTest.keyClicks(dialog.text, "Overall should read 5.")
    QTest.keyClick(dialog.boxes["assessment"], "5")
    dialog.sign.click()
    assert "Now BI-RADS 5" in form.state.text()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "r"), ""))
    study.run("report.pdf")
    asked = []
    monkeypatch.setattr("mammoviewer.gui.app.file_dialogs.confirm", lambda *a: asked.append(a[1]))
    study.run("report.pdf")
    assert asked == ["r.pdf exists already. Replace it?"]
    text = " ".join(" ".join(p.extract_text() for p in PdfReader(tmp_path / "r.pdf").pages).split())
    assert "Overall should read 5." in text and "1. Mass, right breast" in text


def test_typing_stays_with_its_study_and_survives_closing(launch, tmp_path):
    ui = launch()
    for patient in ("A", "B"):
        ui.open(*write_study(tmp_path / patient, patient))
    ui.key("Ctrl+R")
    form = ui.window.findChild(StudyForm)
    QTest.keyClicks(form.impression, "about B")
    ui.app.navigator.open(1)
    assert form.impression.toPlainText() == ""
    QTest.keyClicks(form.impression, "about A")
    ui.window.close()
    again = launch()
    for image_id, words in ((1, "about A"), (5, "about B")):
        again.app.navigator.open(image_id)
        assert stored(again).entries == {"impression": words}


def test_an_entry_that_cannot_be_stored_is_kept_and_stored_later(study):
    other = sqlite3.connect(study.session.project.path, isolation_level=None)
    study.key("Ctrl+R")
    box = study.window.findChild(StudyForm).boxes["assessment"]
    other.execute("BEGIN IMMEDIATE")
    QTest.keyClick(box, "3")
    assert any("not in test.mvproj yet" in text for text in study.messages) and box.value == "3"
    other.close()
    study.session.refresh()
    assert stored(study)["assessment"] == "3"
    assert not study.messages


def test_a_quiz_attempt_has_no_report_and_sends_nothing(study):
    study.key("Ctrl+R")
    study.session.use_reader(Reader("attempt", "Learner", Role.LEARNER))
    assert not study.window.findChild(StudyForm).fields.isVisible()
    for name in ("report.assess", "report.pdf", "pacs.send"):
        assert not study.app.commands[name].isEnabled()


def test_presenting_hides_free_text_and_whatever_names_the_patient(study):
    study.key("Ctrl+R")
    form = study.window.findChild(StudyForm)
    assert form.impression.isVisible()
    study.key("F5")
    assert not form.impression.isVisible() and form.boxes["assessment"].isVisible()
    for name in ("report.pdf", "report.finish", "pacs.search", "pacs.send"):
        assert not study.app.commands[name].isEnabled()


def test_the_study_tab_says_that_there_are_two_signed_reports(study):
    session, own = study.session, study.app.report.readings()
    facts = gather(session.project, own)
    study.run("report.finish")
    notice = study.window.findChild(StudyForm).earlier
    assert not notice.isVisible()
    for record in own.study.images[:2]:
        Reports(session.project, [record], session.reader).finish(facts, "Ann")
    study.app.report.changed.emit()
    assert notice.isVisible() and "has 2 signed reports" in notice.text()
