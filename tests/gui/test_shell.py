import gc
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import ModuleType

import cv2
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractItemView, QApplication, QLabel, QLineEdit, QWidget

from mammoviewer.gui.canvas.painting import draw_tag
from mammoviewer.gui.launch import start
from mammoviewer.gui.panels.help.keys import KeySheet
from mammoviewer.gui.panels.help.palette import Palette
from mammoviewer.gui.panels.viewing.corner_text import CornerText
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom

pytestmark = pytest.mark.slow


def visible_text(window):
    """All that the window's widgets say, tooltips included."""
    texts = [window.windowTitle()]
    for widget in window.findChildren(QWidget):
        if not widget.isVisible():
            continue
        texts.append(widget.toolTip())
        if isinstance(widget, QLineEdit):
            texts.append(widget.displayText())
        elif isinstance(widget, QAbstractItemView) and (model := widget.model()):
            roles = (Qt.DisplayRole, Qt.ToolTipRole)
            rows = (model.index(row, 0) for row in range(model.rowCount(widget.rootIndex())))
            texts += [str(index.data(role)) for index in rows for role in roles]
        elif isinstance(text := widget.property("text") or widget.property("currentText"), str):
            texts.append(text)
    return "\n".join(texts)


def test_an_empty_window_says_what_to_do_and_what_it_is_not(ui):
    text = visible_text(ui.window)
    assert "Drop mammograms" in text
    assert text.count("Not a certified medical device") == 1


def test_every_menu_fits_a_screen_of_768_pixels(ui):
    menus = [action.menu() for action in ui.window.menuBar().actions()]
    rows = {menu.title(): sum(not a.isSeparator() for a in menu.actions()) for menu in menus}
    assert {title: count for title, count in rows.items() if count > 26} == {}


def test_every_command_is_in_a_menu_and_no_key_has_two(ui):
    commands = list(ui.app.commands)
    for command in commands:
        assert command.action in ui.window.menus[command.menu].actions(), command.name
    keys = Counter(key.toString() for command in commands for key in command.action.shortcuts())
    assert [key for key, count in keys.items() if count > 1] == []


def test_the_window_fits_a_projector_with_any_panel(ui):
    ui.open_phantom()
    ui.window.resize(1366, 740)
    for command in ui.app.commands:
        if command.name.startswith("panel."):
            command.action.trigger()
            QApplication.processEvents()
            assert (ui.window.width(), ui.window.height()) == (1366, 740)
            assert not ui.window.panels.currentWidget().horizontalScrollBar().maximum(), (
                command.name
            )
            assert ui.canvas.width() > 1366 / 2


def test_the_palette_finds_and_runs_a_command(ui):
    ui.open_phantom()
    ui.key("Ctrl+K")
    field = ui.window.findChild(Palette).field
    QTest.keyClicks(field, "INVER")
    QTest.keyClick(field, Qt.Key_Return)
    ui.qtbot.waitUntil(lambda: ui.document.look.inverted)


def test_keys_layout_and_settings_are_remembered(ui, launch):
    ui.open_phantom()
    ui.key("T")
    ui.run("panel.preview")
    ui.key("F1")
    sheet = ui.window.findChild(KeySheet)
    sheet.field.setText("invert")
    sheet.rebind(QKeySequence("B"))
    assert "Box" in sheet.outcome.text()
    ui.window.close()
    again = launch()
    again.app.navigator.resume()
    again.settle()
    again.key("B")
    assert again.document.look.inverted
    assert again.window.panels.current == "preview"
    assert not again.app.commands["view.text"].isChecked()


def test_a_message_is_never_read_as_html(ui):
    ui.app.window.warn("<h1>a.dcm</h1>: is empty")
    (line,) = [w for w in ui.window.banner.findChildren(QLabel) if "a.dcm" in w.text()]
    assert line.textFormat() == Qt.PlainText


@pytest.fixture
def labelled(launch, tmp_path):
    """A film with a name in its header, its file name, its project's name and its pixels."""
    ui, image = launch(tmp_path / "Zyxwv.mvproj"), draw_phantom().image
    label = np.zeros(image.shape, np.uint8)
    cv2.putText(label, "ZYXWV", (600, 400), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 255, 4)
    image.pixels[label > 0] = 4095
    dataset = phantom_dataset(image, patient="Zyxwv", date="19991231")
    dataset.save_as(tmp_path / "Zyxwv.dcm", enforce_file_format=True)
    ui.open(tmp_path / "Zyxwv.dcm")
    ui.key("B")
    ui.drag((100, 500), (200, 600))
    ui.app.editor.change(ui.document, ui.findings[0], "Note", note="Zyxwv feels a lump")
    return ui


def test_presentation_mode_hides_identity_everywhere(labelled):
    ui = labelled
    ui.app.window.warn("Zyxwv.txt: is empty")
    a, b = ui.viewport.to_screen(590, 350).toPoint(), ui.viewport.to_screen(800, 410).toPoint()
    assert ui.screen()[a.y() : b.y(), a.x() : b.x()].max() == 255
    assert "Zyxwv" in visible_text(ui.window)
    size = ui.window.hint.font().pointSizeF()
    ui.key("F5")
    ui.settle()
    assert ui.window.hint.font().pointSizeF() > 1.2 * size
    for command in ui.app.commands:
        if command.name.startswith("panel."):
            command.action.trigger()
            ui.settle()
            assert "zyxwv" not in visible_text(ui.window).lower(), command.name
            assert "1999" not in visible_text(ui.window), command.name
    corner = [line[0] for line in ui.find(CornerText).top_lines(ui.viewport)]
    assert corner == ["LMLO", "SYNTHETIC"]
    a, b = ui.viewport.to_screen(590, 350).toPoint(), ui.viewport.to_screen(800, 410).toPoint()
    assert ui.screen()[a.y() : b.y(), a.x() : b.x()].max() == 0


def test_a_figure_does_not_depend_on_who_the_patient_is(labelled, tmp_path):
    ui = labelled

    def save(path):
        ui.window.repaint()
        ui.settle()  # The nipple is found in the background, and the figure shows it.
        ui.app.presenter.save_figure(path)

    save(tmp_path / "a.png")
    save(tmp_path / "a.pdf")
    dataset = phantom_dataset(draw_phantom().image, patient="Other")
    dataset.save_as(tmp_path / "Other.dcm", enforce_file_format=True)
    ui.open(tmp_path / "Other.dcm")
    ui.key("B")
    ui.drag((100, 500), (200, 600))
    save(tmp_path / "b.png")
    a, b = (np.asarray(Image.open(tmp_path / name)) for name in ("a.png", "b.png"))
    assert a.mean() > 10
    assert np.array_equal(a, b)
    (page,) = PdfReader(tmp_path / "a.pdf").pages
    assert np.array_equal(page.images[0].image.convert("RGB"), a)
    assert not ui.session.visibility.presenting


LAUNCH = """
import sys
from PySide6.QtCore import QTimer
from mammoviewer.gui import launch
from mammoviewer.__main__ import main

def start(*arguments, real=launch.start):
    app = real(*arguments)
    def check():
        if app.session.loaded and "pacs.send" in app.commands and not app.jobs.active:
            print(app.session.loaded.record.header.label, {"torch", "sklearn"} & set(sys.modules))
            app.window.close()
    timer = QTimer(app, interval=50)
    timer.timeout.connect(check)
    timer.start()
    return app

launch.start = start
sys.exit(main(sys.argv[1:]))
"""


def test_the_command_opens_the_demo_without_model_libraries():
    result = subprocess.run(
        [sys.executable, "-c", LAUNCH, "--demo"], capture_output=True, text=True, timeout=120
    )
    assert (result.returncode, result.stdout) == (0, "RCC set()\n"), result.stderr


def test_the_panel_of_the_architecture_page_works(labelled, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text("utf-8")
    module = ModuleType("mammoviewer.gui.panels.patient")
    exec(page.split("```python")[1].split("```")[0], vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    labelled.app.install("patient")
    assert "Zyxwv" in labelled.panel("patient").text()
    labelled.key("F5")
    assert labelled.panel("patient").text() == "Image 1"
    assert not labelled.app.commands["patient.file"].isEnabled()


def test_a_key_takes_effect_while_the_panels_are_still_to_come(qtbot, tmp_path):
    phantom_dataset(draw_phantom().image).save_as(tmp_path / "a.dcm", enforce_file_format=True)
    app = start([tmp_path / "a.dcm"], tmp_path / "p.mvproj", False)
    try:
        app.window.activateWindow()
        qtbot.waitUntil(app.window.isActiveWindow)
        assert "teach.present" not in app.commands
        QTest.keyClick(app.window.focusWidget(), Qt.Key_F5)
        assert app.session.visibility.presenting
    finally:
        app.window.close()
        gc.unfreeze()


def test_tags_keep_off_the_corner_text(labelled):
    ui = labelled
    ui.screen()
    corner = ui.viewport.reserved[1].toRect()
    area = np.s_[corner.top() : corner.bottom(), corner.left() : corner.right()]
    before = ui.screen()
    ui.canvas.add_layer(lambda painter, _: draw_tag(painter, corner.topLeft(), "A tag", "#ff0000"))
    after = ui.screen()
    assert (after != before).any() and (after[area] == before[area]).all()
