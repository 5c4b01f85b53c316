"""One key signs a normal study, one key and the side a recall, and a slip is taken back."""

import sqlite3
from dataclasses import replace

import pytest
from PIL import Image
from pypdf import PdfReader
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.reading import Status, Summary
from mammoviewer.gui.panels.report import deciding, signer
from mammoviewer.gui.panels.report.decision_bar import DecisionBar
from mammoviewer.gui.panels.report.dialogs import FinishDialog
from mammoviewer.gui.panels.report.side_prompt import SidePrompt
from mammoviewer.gui.panels.report.study_form import StudyForm
from mammoviewer.gui.panels.report.templates import TemplatesDialog
from mammoviewer.project.predictions import StoredPrediction, store_prediction
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.reporting.facts import gather
from tests.archive import write_study
from tests.project.samples import BOB, breast

pytestmark = pytest.mark.slow
A, B, C = 1, 5, 9
"""The first image of each study."""
BOX = Outline.box(200, 100, 240, 120)


@pytest.fixture
def room(ui, tmp_path, monkeypatch):
    """Three patients, the first on screen, and a reader whose name is known."""
    monkeypatch.setattr(deciding, "DOUBLE_PRESS_SECONDS", 0)
    ui.app.settings.setValue(f"signature/{ui.session.reader.id}", "Dr Lee")
    for patient in "ABC":
        ui.open(*write_study(tmp_path / patient, patient))
    show(ui, A)
    return ui


def show(ui, image_id):
    ui.app.navigator.open_study(image_id)
    look(ui)


def look(ui):
    for _ in range(2):
        ui.settle()
        ui.window.repaint()


def press(ui, *keys):
    for key in keys:
        ui.key(key)
        look(ui)


def patient(ui):
    return ui.app.navigator.study.patient.id


def stored(ui, image_id=A):
    """The report and the readings by view, as the project's file has them."""
    with Project(ui.session.project.path) as project:
        study, reader = project.studies.of(project.images.get(image_id)), ui.session.reader
        readings = {r.header.label: x for r, x in project.readings.of_study(study, reader)}
        return Reports(project, study.images, reader).get(), readings


def draw(ui, view, kind=Kind.MASS, **descriptors):
    document = ui.app.report.document_of(ui.app.navigator.study.view(view))
    ui.app.editor.add(document, Finding(BOX, kind, descriptors=descriptors))


def repeat(key, marked=True, pause_ms=0):
    """Whether the window keeps a held key from its commands. X11 may not mark it as a repeat."""
    for kind, time in ((QEvent.KeyRelease, 5000), (QEvent.ShortcutOverride, 5000 + pause_ms)):
        event = QKeyEvent(kind, key, Qt.NoModifier, "", marked)
        event.setTimestamp(time)
        event.ignore()
        QApplication.sendEvent(QApplication.focusWidget(), event)
    return event.isAccepted()


def add_density(ui, label, image_ids=range(A, A + 4)):
    for image_id in image_ids:
        result = Prediction("dense-net", "density", 0.8, label)
        store_prediction(ui.session.project, StoredPrediction(image_id, result))
    ui.session.refresh(force=True)
    look(ui)


def pdf_text(ui, monkeypatch):
    offered = []

    def choose(_parent, _title, start, _kinds):
        offered.append(start)
        return str(ui.folder / "out.pdf"), ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", choose)
    press(ui, "Ctrl+P")
    pages = PdfReader(ui.folder / "out.pdf").pages
    return offered[0], " ".join(" ".join(page.extract_text() for page in pages).split())


def test_one_key_signs_a_normal_study_and_opens_the_next(room, monkeypatch):
    press(room, "F7")
    report, readings = stored(room)
    assert patient(room) == "B" and not room.messages
    assert report.finished and report.author == "Dr Lee"
    assert report.entries == {
        "R assessment": "1",
        "L assessment": "1",
        "assessment": "1",
        "management": "routine screening",
        "impression": "No mammographic sign of malignancy.",
    }
    assert {x.summary for x in readings.values()} == {Summary(True, True, "", "1")}
    assert repeat(Qt.Key_F7) and repeat(Qt.Key_F7, marked=False)
    assert not repeat(Qt.Key_F7, marked=False, pause_ms=60)
    show(room, A)
    assert report.facts == gather(room.session.project, room.app.report.readings())
    press(room, "F7")
    assert room.messages == ["Not signed as normal: it is signed already."]
    name, text = pdf_text(room, monkeypatch)
    assert name.endswith("_A_2026-03-12.pdf") and text.count("Composition not stated") == 2


def test_the_name_is_asked_once_in_a_dialog_that_names_the_study(room):
    room.app.settings.remove("signature")
    press(room, "F7")
    dialog = room.find(FinishDialog)
    assert "A, 2026-03-12" in dialog.study.text() and not stored(room)[0].finished
    QTest.keyClicks(dialog.author, "Dr Roy")
    dialog.sign.click()
    look(room)
    room.run("report.normal")
    look(room)
    assert [stored(room, study)[0].author for study in (A, B)] == ["Dr Roy"] * 2


def test_a_double_press_signs_one_study(room, monkeypatch):
    monkeypatch.setattr(deciding, "DOUBLE_PRESS_SECONDS", 600)
    room.key("F7")
    press(room, "F7", "F7")
    assert stored(room, A)[0].finished and not stored(room, B)[0].finished
    assert patient(room) == "B"


def test_a_study_that_has_not_been_painted_is_not_signed(room):
    room.app.navigator.open_study(B)
    room.run("report.normal")
    room.run("report.normal")
    look(room)
    assert not stored(room, B)[0].finished


def test_a_view_that_was_never_shown_warns_once(room, tmp_path):
    room.open(write_study(tmp_path / "extra", "A", ImageLaterality="R")[1])
    show(room, B)
    show(room, A)
    assert room.app.navigator.unseen()
    press(room, "F7")
    assert "You have not been shown" in room.messages[0] and not stored(room)[0].finished
    press(room, "F7")
    assert stored(room)[0].finished


def test_a_view_that_failed_to_load_refuses(room):
    room.session.project.images.get(B + 1).path.write_bytes(b"gone")
    room.session.forget_images()
    show(room, B)
    press(room, "F7", "F7")
    assert "Not signed as normal: LCC could not be loaded." in room.messages
    assert not stored(room, B)[0].finished


def test_a_finding_that_is_being_drawn_or_drawn_refuses(room):
    room.run("tool.box")
    room.drag((100, 100), (140, 150), release=False)
    press(room, "F7")
    assert room.messages == ["Not signed as normal: a finding is being drawn."]
    press(room, "Esc")
    draw(room, "LMLO")
    press(room, "F7", "F7")
    assert room.messages == ["Not signed as normal: a finding is drawn on LMLO."]
    assert not stored(room)[0].finished


def test_the_composition_is_the_readers_before_a_models(room):
    add_density(room, "c")
    assert room.find(DecisionBar).source.text() == "Composition c\nfrom a model"
    press(room, "Shift+B")
    assert room.find(DecisionBar).source.text() == "Composition b\nset by you"
    press(room, "Ctrl+Z")
    assert not any(stored(room)[0].entries.values())
    press(room, "Shift+D", "F7")
    report, readings = stored(room)
    assert (report["R composition"], report["L composition"]) == ("d", "d")
    assert not report["R composition source"] and readings["LMLO"].summary.density == "d"


def test_a_models_composition_is_recorded_and_becomes_no_label(room, monkeypatch):
    add_density(room, "c")
    press(room, "F7")
    report, readings = stored(room)
    assert (report["L composition"], report["L composition source"]) == ("c", "model dense-net")
    assert report.facts.saw_model and {x.summary.density for x in readings.values()} == {""}
    show(room, A)
    assert "Proposed by a model (dense-net)" in pdf_text(room, monkeypatch)[1]


@pytest.mark.parametrize("hide", ["blind", "models", "bar"])
def test_a_composition_that_is_not_on_screen_is_not_signed(room, hide):
    if hide == "blind":
        room.run("readers.blind")
    add_density(room, "c")
    if hide == "models":
        room.app.predictions.set_shown(False)
    elif hide == "bar":
        room.find(DecisionBar).hide()
    look(room)
    press(room, "F7")
    report = stored(room)[0]
    assert report.finished and not report["R composition"]


def test_a_priors_report_gives_the_composition_unless_blind_to_its_reader(room, tmp_path):
    room.open(*write_study(tmp_path / "old", "A", "20240102"))
    project = room.session.project
    prior = project.studies.priors(project.studies.of(project.images.get(A)))[0]
    project.readers.add(BOB)
    reports = Reports(project, prior.images, BOB)
    reports.enter({"R composition": "b", "L composition": "c"})
    reports.finish(gather(project, project.readings.of_study(prior, BOB)), "Bob")
    show(room, B)
    show(room, A)
    bar = room.find(DecisionBar)
    room.run("readers.blind")
    assert bar.source.text() == "Composition\nnot stated"
    room.run("readers.blind")
    look(room)
    assert bar.source.text() == "R: b, prior, 2024-01-02\nL: c, prior, 2024-01-02"
    press(room, "F7")
    report = stored(room)[0]
    assert (report["L composition"], report["L composition source"]) == ("c", "prior 2024-01-02")
    assert report["comparison"].startswith("Prior study of 2024-01-02")


def test_a_recall_takes_one_key_and_the_side(room):
    tool = room.canvas.tool
    press(room, "F8", "Esc")
    assert not stored(room)[0].finished and room.find(SidePrompt).isHidden()
    assert room.viewport.hasFocus()
    press(room, "F8", "F7")
    assert not stored(room)[0].finished
    press(room, "F8", "L")
    assert repeat(Qt.Key_L)
    report, readings = stored(room)
    assert patient(room) == "B" and room.canvas.tool is tool
    assert [report[name] for name in ("R assessment", "L assessment", "assessment")] == list("100")
    assert report["management"] == "additional imaging"
    assert report["impression"] == "Recall for assessment of the left breast."
    assert readings["RCC"].summary == Summary(True, True, "", "1")
    assert readings["LCC"].summary == Summary(False, True, "", "0")
    assert room.find(DecisionBar).last.text().endswith("signed recall left")
    press(room, "F8", "B")
    assert stored(room, B)[0]["impression"] == "Recall for assessment of both breasts."


def test_a_recall_points_out_the_other_side_and_what_a_finding_lacks(room):
    draw(room, "RCC", Kind.UNSPECIFIED, quadrant="upper outer", clock="2")
    press(room, "F8", "L")
    assert "finding in the right breast, which is not recalled" in room.messages[0]
    press(room, "Return")
    assert "has no type" in room.messages[0] and "2 o'clock in the right" in room.messages[0]
    assert not stored(room)[0].finished
    press(room, "R")
    report, readings = stored(room)
    assert (report["R assessment"], report["L assessment"]) == ("0", "1")
    assert len(report.facts.lesions) == 1 and readings["RMLO"].status is Status.UNREAD


def test_a_slip_is_taken_back_and_stays_in_the_history(room, monkeypatch):
    press(room, "Shift+B")
    draft, readings = stored(room)
    press(room, "F7")
    room.press("Take back")
    look(room)
    report, restored = stored(room)
    assert patient(room) == "A" and restored == readings
    assert replace(report, withdrawn=()) == draft
    assert room.document.reading == readings[room.document.record.header.label]
    press(room, "Shift+F7")
    assert "no signature to take back" in room.messages[0]
    press(room, "F8", "R")
    show(room, A)
    press(room, "Ctrl+R")
    assert "BI-RADS 1: negative; routine screening" in room.find(StudyForm).withdrawn.text()
    take_back = room.find(DecisionBar)._take_back
    assert take_back.isVisible()
    text = pdf_text(room, monkeypatch)[1]
    assert "WITHDRAWN SIGNATURES" in text and "and taken back on" in text
    look(room)
    assert not take_back.isVisible()
    press(room, "Shift+F7")
    assert any("has been saved or sent" in message for message in room.messages)
    assert stored(room)[0]["assessment"] == "0"


def test_a_blind_signature_is_not_taken_back_once_others_were_shown(room):
    room.run("readers.blind")
    add_density(room, "c")
    press(room, "F7", "Shift+F7")
    assert not stored(room)[0].finished and not stored(room)[1]["RCC"].summary.saw_model
    press(room, "F7")
    show(room, A)
    press(room, "Shift+F7")
    assert "This blind reading is done" in room.messages[0] and stored(room)[0].finished


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_project_signs_late_or_not_at_all(room, qtbot, monkeypatch, lock):
    other = sqlite3.connect(room.session.project.path, isolation_level=None)
    other.execute(f"BEGIN {lock}")
    monkeypatch.setattr(signer, "WAIT_SECONDS", 0)
    room.key("F7")
    qtbot.waitUntil(lambda: any("is not signed: " in text for text in room.messages))
    other.execute("ROLLBACK")
    report, readings = stored(room)
    assert patient(room) == "A" and not report.entries
    assert {x.summary for x in readings.values()} == {Summary()}
    other.execute(f"BEGIN {lock}")
    monkeypatch.setattr(signer, "WAIT_SECONDS", 600)
    room.key("F7")
    assert patient(room) == "A"
    other.close()
    qtbot.waitUntil(lambda: patient(room) == "B")
    assert stored(room)[0].finished and not room.messages


@pytest.mark.parametrize("leave", ["study", "window"])
def test_a_decision_that_waits_for_its_pictures_is_not_lost_by_leaving(room, leave):
    draw(room, "RCC")
    room.key("F8")
    room.key("R")
    assert not stored(room)[0].finished
    if leave == "study":
        show(room, C)
        assert patient(room) == "C"
    else:
        assert room.window.close()
    assert len(stored(room)[0].facts.lesions) == 1


def test_the_study_tab_follows_from_the_breasts_and_can_be_changed(room):
    press(room, "Ctrl+R", "b", "b", "1", "b")
    boxes = room.find(StudyForm).boxes
    assert (boxes["assessment"].value, boxes["management"].value) == ("4B", "tissue diagnosis")
    metrics = boxes["assessment"].fontMetrics()
    for box in boxes.values():
        area = box.text_area()
        needed = metrics.boundingRect(area, Qt.TextWordWrap, box.currentText())
        assert needed.width() <= area.width() and needed.height() <= area.height()
    press(room, "0", "p", "Ctrl+Shift+R")
    room.find(FinishDialog).sign.click()
    look(room)
    report, readings = stored(room)
    assert (report["assessment"], report["management"]) == ("0", "comparison with prior studies")
    assert readings["RCC"].status is Status.CLEAR and readings["LCC"].summary.finished
    assert patient(room) == "A"


def test_an_edited_template_is_kept_and_signed_as_text(room):
    room.run("report.templates")
    dialog = room.find(TemplatesDialog)
    dialog.text.setPlainText("{date.__class__}")
    assert not dialog.save.isEnabled() and "is not a placeholder" in dialog.problem.text()
    dialog.text.setPlainText("<b>Clear</b> on {date}, $x; composition {composition}.")
    dialog.save.click()
    room.run("report.normal")
    look(room)
    words = "<b>Clear</b> on 2026-03-12, $x; composition not stated."
    assert stored(room)[0]["impression"] == words
    room.run("report.assess")
    menu = room.find(StudyForm).template.menu()
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    assert stored(room, B)[0]["impression"] == words


def test_a_breast_that_lacks_a_view_is_pointed_out_once(room, tmp_path):
    room.open(*write_study(tmp_path / "D", "D")[:3])
    show(room, C + 4)
    press(room, "F7")
    assert "has no LMLO" in room.messages[0] and not stored(room, C + 4)[0].finished
    press(room, "F7")
    assert stored(room, C + 4)[0].finished


def test_the_end_of_the_list_leads_back_to_a_study_that_was_passed_over(room):
    press(room, "PgDown", "F7", "F7")
    assert (
        patient(room) == "A" and [bool(stored(room, i)[0].finished) for i in (B, C)] == [True] * 2
    )


def test_a_finding_drawn_on_the_prior_is_pointed_out(room, tmp_path):
    room.open(*write_study(tmp_path / "old", "A", "20220101"))
    show(room, A)
    press(room, "Home", "B")
    room.drag((200, 100), (240, 140))
    press(room, "F7")
    assert "Only the prior" in room.messages[0] and "prior of 2022-01-01" in room.messages[0]
    assert not stored(room)[0].finished


def test_a_doubled_key_does_not_overrule_a_warning_or_reach_a_tool(room, monkeypatch):
    draw(room, "RCC")
    monkeypatch.setattr(deciding, "DOUBLE_PRESS_SECONDS", 1000)
    press(room, "F8", "L", "L")
    assert "not recalled" in room.messages[0] and not stored(room)[0].finished
    press(room, "R", "R")
    assert stored(room)[0]["R assessment"] == "0" and room.canvas.tool is room.canvas.default_tool


def test_a_view_that_was_cut_off_refuses_normal_but_allows_a_recall(room, tmp_path):
    paths = write_study(tmp_path / "D", "D")
    whole = paths[1].read_bytes()
    paths[1].write_bytes(whole[: len(whole) // 2])
    room.open(tmp_path / "D")
    look(room)
    press(room, "F7", "F7")
    assert "LCC could not be loaded" in room.messages[-1] and not stored(room, C + 4)[0].finished
    press(room, "F8", "L", "L")
    assert stored(room, C + 4)[0].facts.views == "RCC, RMLO, LMLO; no LCC"


@pytest.mark.parametrize("drawn_ahead", [False, True])
def test_a_study_whose_file_has_gone_can_be_recalled(room, drawn_ahead):
    if drawn_ahead:
        show(room, B)
        pictures, study = room.session.findChild(signer.Signer), room.app.report.readings()
        room.qtbot.waitUntil(lambda: pictures._facts(study) is not None)
        room.app.navigator.open_study(A)
    room.session.project.images.get(B).path.unlink()
    room.session.loader.clear()
    show(room, B)
    press(room, "F8", "R", "R")
    assert stored(room, B)[0].facts.views.startswith("RCC (could not be opened), LCC")


def test_typing_goes_on_after_a_template(room):
    press(room, "Ctrl+R")
    menu = room.find(StudyForm).template.menu()
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    QTest.keyClicks(QApplication.focusWidget(), " hi")
    assert room.app.report.report()["impression"].endswith("malignancy. hi")


def test_a_report_on_pictures_is_named_after_the_file_in_its_header(ui, tmp_path, monkeypatch):
    (folder := tmp_path / "pictures").mkdir()
    for seed, name in enumerate(("case7_L_CC", "case7_R_CC")):
        Image.fromarray(breast(seed)).save(folder / f"{name}.png")
    ui.open(folder)
    look(ui)
    offered, text = pdf_text(ui, monkeypatch)
    assert len(ui.app.navigator.study.images) == 2
    assert "case7_R_CC" in text and "case7-R-CC" in offered
