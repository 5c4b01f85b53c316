"""A key or a drag changes only what the reader meant it for."""

from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
)

from mammoviewer.domain.reading import Status
from mammoviewer.gui.app import window
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.gui.panels.report.dialogs import FinishDialog
from mammoviewer.project import backups
from mammoviewer.project.reports import Reports
from tests.archive import write_study

pytestmark = pytest.mark.slow


@pytest.fixture
def two(ui, tmp_path):
    """Patient A is open, and B is next."""
    for patient in "AB":
        ui.open(*write_study(tmp_path / patient, patient))
    ui.key("PgUp")
    ui.settle()
    assert patient_shown(ui) == "A"
    return ui


def patient_shown(ui):
    return ui.document.record.header.patient_id


def type_keys(ui, text):
    for letter in text:
        ui.key(letter)


def entries(ui, patient):
    project = ui.session.project
    images = project.images.of_patient(patient)
    return Reports(project, images, ui.session.reader).get().entries


def statuses(ui, patient):
    project = ui.session.project
    found = {"R": set(), "L": set()}
    for image in project.images.of_patient(patient):
        found[image.header.side].add(project.readings.get(image.id, ui.session.reader).status)
    return found["R"], found["L"]


def assess(ui, keys):
    ui.key("Ctrl+R")
    type_keys(ui, keys)
    ui.viewport.setFocus()


def sign(ui):
    ui.run("report.finish")
    dialog = ui.window.findChild(FinishDialog)
    dialog.author.setText("Dr Lee")
    dialog.sign.click()
    ui.settle()
    ui.window.activateWindow()
    ui.qtbot.waitUntil(ui.window.isActiveWindow)


def draw_box(ui):
    ui.key("B")
    ui.drag((100, 100), (200, 200))
    return ui.findings[0]


def press(ui, title):
    ui.settle()
    buttons = ui.window.banner.findChildren(QPushButton)
    next(each for each in buttons if each.text() == title and each.isVisible()).click()


def click_last_row(ui):
    rows = ui.find(Worklist).rows
    place = rows.visualRect(rows.model().index(rows.model().rowCount() - 1, 0)).center()
    QTest.mouseClick(rows.viewport(), Qt.LeftButton, pos=place)


ROUTES = {
    "page down": lambda ui: ui.key("PgDown"),
    "done and next": lambda ui: ui.key("Ctrl+G"),
    "list": click_last_row,
    "another dialog": lambda ui: ui.app.navigator.open(5),
}


@pytest.mark.parametrize("route", ROUTES)
def test_keys_for_one_report_do_not_reach_the_next(two, route):
    two.key("Ctrl+R")
    type_keys(two, "cc")
    ROUTES[route](two)
    two.settle()
    assert patient_shown(two) == "B" and QApplication.focusWidget() is two.viewport
    two.key("1")
    assert entries(two, "A") == {"R composition": "c", "L composition": "c"}
    assert entries(two, "B") == {}


def test_an_open_list_of_terms_closes_with_its_case(two):
    two.key("Ctrl+R")
    QApplication.focusWidget().showPopup()
    assert QApplication.activePopupWidget()
    two.app.navigator.next_study()
    assert QApplication.activePopupWidget() is None


def test_arrows_go_on_through_the_list_once_the_image_has_the_focus(two):
    click_last_row(two)
    last = two.document.record.id
    for _ in range(4):
        two.key("Up")
    assert patient_shown(two) == "A"
    for _ in range(4):
        two.key("Down")
    assert two.document.record.id == last


def test_a_case_takes_its_banners_along_and_the_project_keeps_its_own(two, tmp_path):
    (tmp_path / "junk.dcm").write_bytes(b"junk")
    two.open(tmp_path / "junk.dcm")
    two.run("report.finish")
    assert len(two.messages) == 2
    two.key("PgDown")
    assert len(two.messages) == 1 and "junk.dcm" in two.messages[0]
    two.app.opener.open_project(tmp_path / "other.mvproj", create=True)
    assert two.messages == []


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("key", ["Ctrl+G", "Ctrl+D"])
def test_done_does_not_call_a_recalled_breast_clear(two, key, signed):
    assess(two, "cc010a")
    if signed:
        sign(two)
    two.key(key)
    assert statuses(two, "A") == ({Status.UNREAD}, {Status.CLEAR})
    assert two.session.project.readings.get(1, two.session.reader).summary.finished


def test_a_recalled_breast_cannot_be_ticked_as_clear(two):
    assess(two, "cc000a")
    two.key("Ctrl+0")
    assert two.document.reading.status is Status.UNREAD and "category 0" in two.messages[0]


def test_a_recall_withdraws_an_earlier_clear(two):
    two.key("Ctrl+D")
    assert statuses(two, "A") == ({Status.CLEAR}, {Status.CLEAR})
    assess(two, "cc144t")
    assert statuses(two, "A") == ({Status.CLEAR}, {Status.UNREAD})


def test_undoing_a_mistyped_recall_brings_the_clear_back(two):
    two.key("Ctrl+D")
    assess(two, "cc0")
    assert statuses(two, "A") == ({Status.UNREAD}, {Status.CLEAR})
    two.key("Ctrl+Z")
    assert statuses(two, "A") == ({Status.CLEAR}, {Status.CLEAR})


def test_a_first_drag_only_selects(two):
    finding = draw_box(two)
    two.key("Esc")
    two.drag((150, 150), (170, 190))
    assert two.findings == (finding,) and two.document.selected == finding
    two.drag((150, 150), (170, 190))
    assert two.findings[0].outline.bounds == pytest.approx((120, 140, 220, 240))


def test_a_drag_in_another_view_does_not_move_what_was_selected_there(two):
    finding, first = draw_box(two), two.viewport
    two.click(50, 50, viewport=next(v for v in two.canvas.filled() if v is not first))
    two.drag((150, 150), (170, 190), viewport=first)
    assert two.findings == (finding,)


def test_a_signed_study_changes_only_once_it_is_unlocked(two):
    finding = draw_box(two)
    assess(two, "cc444t")
    sign(two)
    two.drag((150, 150), (170, 190))
    two.drag((200, 200), (240, 240))
    for key in ("Del", "Ctrl+Z", "O"):
        two.key(key)
    two.click(30, 30)
    two.key("V")
    assert two.findings == (finding,) and "signed" in two.messages[0]
    press(two, "Unlock")
    two.drag((150, 150), (150, 150), (170, 190))
    two.drag((150, 150), (170, 190))
    moved = two.findings
    assert moved != (finding,)
    image_id = two.document.record.id
    two.key("PgDown")
    two.app.navigator.open(image_id, finding.id)
    two.settle()
    two.key("Del")
    assert two.findings == moved


def test_enter_after_a_search_for_a_key_changes_none(ui):
    ui.run("help.keys")
    field = ui.window.findChild(QDialog).findChild(QLineEdit)
    QTest.keyClicks(field, "undo")
    QTest.keyClick(field, Qt.Key_Return)
    assert ui.app.commands.key_of("edit.undo") == "Ctrl+Z"


@pytest.mark.parametrize("command", ["upkeep.backups", "readers.history", "readers.settle"])
def test_a_dialog_that_changes_data_has_no_button_that_enter_presses_unasked(two, command):
    backups.back_up(two.session.project.path)
    two.run(command)
    two.settle()
    dialog = next(each for each in two.window.findChildren(QDialog) if each.isVisible())
    assert [b.text() for b in dialog.findChildren(QPushButton) if b.isDefault()] == []


def test_enter_presses_the_button_that_has_the_focus(two, qtbot):
    assess(two, "cc111r")
    two.run("report.finish")
    dialog = two.window.findChild(FinishDialog)
    dialog.author.setText("Dr Lee")
    qtbot.waitUntil(dialog.isActiveWindow)
    cancel = next(b for b in dialog.findChildren(QPushButton) if b.text() == "Cancel")
    cancel.setFocus()
    with qtbot.waitSignal(dialog.rejected):
        QTest.keyClick(cancel, Qt.Key_Return)


def test_the_rest_of_a_sentence_gives_the_next_patient_no_commands(two, monkeypatch):
    ui, now = two, [100.0]
    monkeypatch.setattr(window, "time", SimpleNamespace(monotonic=lambda: now[0]))
    ui.key("Ctrl+R")
    (impression,) = [w for w in ui.window.panels.findChildren(QPlainTextEdit) if w.isVisible()]
    impression.setFocus()
    QTest.keyClicks(impression, "For ")
    ui.window.notify("About A")
    ui.key("PgDown")
    ui.settle()
    tool = ui.canvas.tool
    type_keys(ui, "biopsy")
    ui.settle()
    ui.key("Return")
    assert patient_shown(ui) == "B" and ui.canvas.tool is tool and not ui.findings
    assert not entries(ui, "B") and not ui.window.statusBar().currentMessage()
    now[0] += 1
    ui.key("B")
    assert ui.canvas.tool is not tool


def test_a_study_is_clear_again_once_a_mistyped_assessment_is_mended(two):
    two.key("Ctrl+D")
    assess(two, "bb110a")
    assert statuses(two, "A") == ({Status.UNREAD}, {Status.UNREAD})
    assess(two, "bb111r")
    assert entries(two, "A")["management"] == "routine screening"
    two.key("Ctrl+G")
    assert statuses(two, "A") == ({Status.CLEAR}, {Status.CLEAR})
