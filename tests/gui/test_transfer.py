import csv
import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mammoviewer.exchange.outgoing.dataset import ExportOptions
from mammoviewer.exchange.outgoing.exporting import export
from mammoviewer.gui.panels.transfer import import_dialog
from mammoviewer.gui.panels.transfer.export_dialog import ExportDialog
from mammoviewer.gui.panels.transfer.import_dialog import ImportDialog


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "set"
    folder.mkdir()
    for number, name in enumerate("ab"):
        Image.fromarray(np.full((80, 100), 90 + number, np.uint8)).save(folder / f"{name}.png")
    rows = "a.png,malignant,1,2,30,40\nb.png,normal,,,,\ngone.png,benign,1,2,3,4"
    (folder / "manifest.csv").write_text(f"image,pathology,x0,y0,x1,y1\n{rows}")
    return folder


def click(ui, button):
    assert button.isVisible() and button.isEnabled()
    QTest.mouseClick(button, Qt.LeftButton)
    ui.settle()


def enter(ui, field, path):
    field.activateWindow()
    ui.qtbot.waitUntil(field.isActiveWindow)
    QTest.keyClicks(field.edit, str(path))
    QTest.keyClick(field.edit, Qt.Key_Return)
    ui.settle()


def cells(table):
    model = table.model()
    columns = range(model.columnCount())
    return [[model.index(r, c).data() for c in columns] for r in range(model.rowCount())]


def truth(ui):
    project = ui.session.project
    return [r for image in project.images.all() for r in project.readings.of_image(image.id)]


def test_an_opened_folders_truth_is_previewed_and_stored_only_on_import(ui, source):
    ui.open(source)
    dialog = ui.find(ImportDialog)
    assert dialog.format.currentText() == "Recognised: Table" and not ui.messages
    assert [row[-1] for row in cells(dialog.entries)] == ["malignant finding", "clear"]
    assert cells(dialog.problems) == [["manifest.csv, row 4", 'image "gone.png" was not found']]
    assert not truth(ui)
    click(ui, dialog.go)
    assert [reading.status for reading in truth(ui)] == ["findings", "clear"]


def test_a_code_page_is_chosen_and_what_is_not_used_is_listed(ui, source):
    (source / "manifest.csv").write_text("image;label;x;y\na.png;Ödem;5;5", encoding="cp1252")
    (source / "marks.xyz").write_text("1 2 3")
    ui.key("Ctrl+I")
    dialog = ui.find(ImportDialog)
    enter(ui, dialog.source, source)
    assert "is not UTF-8" in dialog.status.text() and not dialog.go.isEnabled()
    QTest.keyClicks(dialog.encoding, "W")
    ui.settle()
    assert [row[-1] for row in cells(dialog.entries)] == ["Ödem", "unread"]
    assert cells(dialog.skipped) == [["File", "marks.xyz"]]
    assert "1 file that may hold annotations was not read" in dialog.status.text()


@pytest.mark.slow
def test_columns_are_mapped_in_the_dialog(ui, source):
    (source / "de.csv").write_text("Studie\nBild;Befund\na.png;malignant")
    ui.key("Ctrl+I")
    dialog = ui.find(ImportDialog)
    enter(ui, dialog.source, source / "de.csv")
    assert dialog.tabs.currentWidget() is dialog.mapping and not dialog.go.isEnabled()
    for field, key in (("image", "Bi"), ("pathology", "Be")):
        QTest.keyClicks(dialog.mapping.boxes[field], key)
        ui.settle()
    click(ui, dialog.go)
    assert truth(ui)[0].findings[0].pathology == "malignant"
    assert ui.document.record.name == "a.png"


@pytest.mark.parametrize("how", ["cancel", "close"])
@pytest.mark.slow
def test_stopping_in_mid_import_adds_nothing(ui, source, monkeypatch, how):
    store, storing, stopped = import_dialog.store_staged, threading.Event(), threading.Event()

    def slow(staged, project, progress):
        def pause(done, text):
            if done:
                storing.set()
                stopped.wait(20)
            progress(done, text)

        return store(staged, project, pause)

    monkeypatch.setattr(import_dialog, "store_staged", slow)
    ui.open(source / "manifest.csv")
    dialog = ui.find(ImportDialog)
    QTest.mouseClick(dialog.go, Qt.LeftButton)
    assert storing.wait(20)
    QTest.mouseClick(dialog.stop, Qt.LeftButton) if how == "cancel" else dialog.close()
    stopped.set()
    ui.settle()
    assert ui.session.project.images.count() == 0
    assert how == "close" or dialog.go.isEnabled()


@pytest.mark.slow
def test_blind_mode_hides_truth_in_the_preview_and_exports_only_ones_own(ui, source):
    ui.session.set_visibility(blind=True)
    ui.open(source)
    dialog = ui.find(ImportDialog)
    shown = [cells(dialog.entries), cells(dialog.problems), dialog.status.text()]
    assert not [word for word in ("malignant", "clear", "finding", "gone") if word in str(shown)]
    click(ui, dialog.go)
    assert "finding" not in ui.window.statusBar().currentMessage()
    ui.run("file.export")
    readers = ui.find(ExportDialog).reader
    assert [readers.itemData(i) for i in range(readers.count())] == [ui.session.reader.id]


@pytest.mark.slow
def test_export_writes_what_was_drawn_and_asks_before_replacing(ui, tmp_path):
    ui.open_phantom(shape=(256, 208))
    ui.run("tool.box")
    ui.drag((20, 100), (40, 120), (60, 140))
    ui.key("Ctrl+E")
    dialog, out = ui.find(ExportDialog), tmp_path / "out"
    enter(ui, dialog.folder, out)
    assert not out.exists()
    click(ui, dialog.go)
    (row,) = csv.DictReader((out / "findings.csv").read_text().splitlines())
    assert float(row["x1"]) == pytest.approx(ui.findings[0].outline.bounds.x1)
    assert dialog.key.isVisible() and not dialog.replace.isVisible()
    dialog.images.setChecked(True)
    click(ui, dialog.go)
    assert "Nothing was written" in dialog.status.text() and not (out / "images").exists()
    click(ui, dialog.replace)
    assert len(list(out.glob("images/*.png"))) == 1


@pytest.mark.slow
def test_truth_is_not_previewed_in_presentation_mode(ui, source):
    ui.key("F5")
    ui.open(source)
    assert not ui.window.findChildren(ImportDialog) and not truth(ui)
    assert "Leave presentation mode" in ui.window.statusBar().currentMessage()


@pytest.mark.slow
def test_dicom_objects_in_an_opened_folder_bring_their_findings(ui, tmp_path):
    ui.open_phantom(shape=(256, 208))
    ui.run("tool.box")
    ui.drag((20, 100), (40, 120), (60, 140))
    drawn, image = ui.findings[0].outline, ui.document.record.path
    export(ui.session.project, tmp_path / "study", ExportOptions("dicom-seg"))
    (tmp_path / "study" / "image.dcm").write_bytes(image.read_bytes())
    ui.app.opener.open_project(tmp_path / "other.mvproj", create=True)
    ui.open(tmp_path / "study")
    assert [reading.findings[0].outline for reading in truth(ui)] == [drawn] and not ui.messages
