"""The label scheme and a pack's rules in the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

import mammoviewer as mv
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.pack_rules import ModelUse, PackRules
from mammoviewer.domain.reading import Status
from mammoviewer.domain.scheme import Attribute
from mammoviewer.exchange.scheme_file import read_scheme
from mammoviewer.gui.panels.labels.class_keys import key_owner
from mammoviewer.gui.panels.labels.dialog import SchemeDialog
from mammoviewer.gui.panels.readers.packs import InstructionsDialog, PackDialog
from mammoviewer.project.pack_rules import rules_of
from tests.project.own_labels import SCHEME, rename
from tests.projects import opened

CYST, NIPPLE = SCHEME.named("cyst"), SCHEME.named("nipple")


@pytest.fixture
def drawing(ui):
    ui.open_phantom()
    ui.session.project.labels.put(SCHEME)
    ui.session.refresh(force=True)
    ui.run("tool.box")
    return ui


def editor(ui):
    ui.run("labels.edit")
    ui.settle()
    return ui.find(SchemeDialog)


def choose(box, text):
    box.setCurrentIndex(index := box.findData(text))
    box.activated.emit(index)


def test_no_command_has_a_key_that_classes_get(ui):
    assert [each.key for each in SCHEME.classes if key_owner(ui.app.commands, each.key)] == []


def test_a_key_sets_the_class_which_has_its_colour_and_attributes(drawing):
    ui, panel = drawing, drawing.panel("findings")
    ui.drag((100, 100), (200, 200))
    ui.key(CYST.key)
    choose(panel.attributes.fields["grade"], "high")
    QTest.keyClicks(panel.attributes.fields["remark"], "thin wall")
    ui.session.select(ui.document, None)
    assert ui.findings[0].descriptors == {"grade": "high", "remark": "thin wall"}
    assert panel.list.item(0).text() == "1   Cyst"
    assert (ui.screen() == list(bytes.fromhex(CYST.colour[1:]))).all(axis=2).any()
    ui.run("edit.next")
    ui.key("Alt+1")
    assert (ui.findings[0].class_name, ui.findings[0].descriptors) == ("mass", {})
    rename(ui.session.project, "cyst", "oil cyst")
    ui.session.refresh(force=True)
    ui.run("edit.undo")
    assert (ui.findings[0].label, ui.findings[0].descriptors["grade"]) == ("oil cyst", "high")


@pytest.mark.parametrize("key_first", [True, False])
def test_drawing_anatomy_keeps_a_reading_clear(drawing, key_first):
    drawing.run("edit.clear")
    if key_first:
        drawing.key(NIPPLE.key)
    drawing.drag((100, 100), (200, 200))
    if not key_first:
        drawing.key(NIPPLE.key)
    stored = drawing.session.project.readings.get(1, drawing.session.reader)
    assert (stored.status, stored.findings[0].label) == (Status.CLEAR, "nipple")


def test_a_command_that_is_given_a_class_key_keeps_it(drawing):
    drawing.app.commands.rebind("tool.ellipse", QKeySequence(CYST.key))
    drawing.settle()
    drawing.key(CYST.key)
    assert drawing.canvas.tool.name == "ellipse"


def test_the_editor_adds_a_class_and_refuses_a_commands_key(ui, tmp_path, monkeypatch):
    dialog = editor(ui)
    ui.press("Add anatomy", dialog)
    QTest.keyClicks(dialog.form.name, "Clip")
    dialog.form.attributes.item(0, 0).setText("maker")
    dialog.form.attributes.item(0, 1).setText("A; B")
    QTest.keyClick(dialog.form.key, Qt.Key_V)
    ui.press("Apply", dialog)
    assert "Select and edit" in dialog.problem.text() and not ui.session.scheme.named("clip")
    dialog.form.key.setKeySequence(QKeySequence("Shift+Q"))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "s.json"), ""))
    ui.press("Save as…", dialog)
    ui.press("Apply", dialog)
    ui.settle()
    clip = ui.session.scheme.named("clip")
    assert (clip.kind, clip.key, clip.other_names) == (Kind.ANATOMY, "Shift+Q", ())
    assert clip.attributes == (Attribute("maker", ("A", "B")),)
    assert read_scheme(tmp_path / "s.json") == ui.session.project.labels.scheme()


def test_the_editor_renames_a_class_in_use_and_does_not_lose_it(drawing, tmp_path, monkeypatch):
    ui = drawing
    ui.key(CYST.key)
    ui.drag((100, 100), (200, 200))
    dialog = editor(ui)
    (file := tmp_path / "other.json").write_text('{"classes": ["clip"]}')
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(file), ""))
    ui.press("Load…", dialog)
    ui.press("Apply", dialog)
    ui.settle()
    assert "class of 1 finding" in dialog.problem.text() and ui.session.scheme == SCHEME
    dialog.close()
    dialog = editor(ui)
    dialog.list.setCurrentRow(SCHEME.classes.index(CYST))
    ui.press("Remove", dialog)
    assert "Findings have this class" in dialog.problem.text()
    QTest.keyClicks(dialog.form.name, "ic mass")
    ui.press("Apply", dialog)
    ui.settle()
    assert ui.findings[0].label == ui.session.drawn_class.name == "cystic mass"


def test_the_dialog_gives_a_pack_its_rules(drawing, tmp_path, monkeypatch):
    drawing.run("readers.pack")
    dialog = drawing.find(PackDialog)
    QTest.keyClicks(dialog.name, "Ann")
    QTest.keyClicks(dialog.instructions, "Mark cysts.")
    choose(dialog.models, "always")
    dialog.rereading.click()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(tmp_path / "a"), ""))
    dialog.ok.click()
    drawing.settle()
    rules = rules_of(opened(tmp_path / "a" / "reading.mvproj"))
    assert rules == PackRules("Mark cysts.", ModelUse.ALWAYS, True, False)


def in_pack(ui, tmp_path, **rules):
    ui.open(mv.write_pack(ui.session.project.path, tmp_path / "ann", reader="Ann", **rules))
    dialog = ui.find(InstructionsDialog)
    text = dialog.text.toPlainText()
    dialog.close()
    ui.window.activateWindow()
    ui.app.navigator.open(1)
    ui.settle()
    return text


def test_a_strict_pack_shows_its_instructions_and_holds_to_its_rules(drawing, tmp_path):
    ui, rules = drawing, {"models": "never", "tools": False, "rereading": False}
    ui.run("view.particles")
    assert in_pack(ui, tmp_path, instructions="<b>Cysts</b>", **rules) == "<b>Cysts</b>"
    ui.run("cases.done")
    ui.settle()
    forbidden = ("models.run", "assist.detect", "preview.toggle", "view.particles", "readers.again")
    assert [name for name in forbidden if ui.app.commands[name].isEnabled()] == []
    assert not ui.app.commands["view.particles"].isChecked()
    assert not ui.panel("preview").isEnabled()
    ui.run("tool.box")
    ui.drag((100, 100), (200, 200))
    assert ui.findings == () and "allows no re-reading" in ui.messages[-1]
    ui.run("readers.instructions")
    assert ui.find(InstructionsDialog).isVisible()


def test_a_pack_may_allow_models_before_an_image_is_done(drawing, tmp_path):
    in_pack(drawing, tmp_path, models="always")
    assert drawing.app.commands["assist.detect"].isEnabled()
    assert not drawing.app.commands["readers.agreement"].isEnabled()
