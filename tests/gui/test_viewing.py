import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QNativeGestureEvent, QPointingDevice
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mammoviewer as mv
from mammoviewer.gui.panels.viewing.corner_text import CornerText
from mammoviewer.gui.panels.viewing.correcting import CalibrationDialog, SideAndViewDialog
from mammoviewer.gui.panels.viewing.measuring import Measurements
from mammoviewer.gui.panels.viewing.monitors import SecondWindow
from mammoviewer.gui.panels.viewing.view_bar import ViewBar
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.imaging.render import render
from mammoviewer.reading.captions import measurement_caption
from mammoviewer.teaching.demo import add_demo
from tests.gui.driver import MIDDLE, RIGHT
from tests.imaging.files import item, write_dicom, write_stack


def corner_text(ui, viewport=None):
    return [line[0] for line in ui.find(CornerText).top_lines(viewport or ui.viewport)]


def hung(ui):
    return [
        ("prior " if v.slot.prior else "") + (v.document.record.header.label if v.document else "-")
        for v in ui.canvas.viewports
    ]


def write_view(folder, label, name="", shape=(256, 208), **attributes):
    dataset = phantom_dataset(
        draw_phantom(side=label[0], view=label[1:], shape=shape, seed=len(name)).image
    )
    dataset.update(attributes)
    folder.mkdir(exist_ok=True)
    dataset.save_as(folder / f"{label}{name}.dcm", enforce_file_format=True)
    return dataset


@pytest.fixture
def demo(ui):
    add_demo(ui.session.project.path, shape=(256, 208))
    ui.session.refresh()
    ui.app.navigator.resume()
    ui.settle()
    return ui


@pytest.mark.slow
def test_one_to_one_shows_the_rendered_pixels_exactly(ui, data):
    ui.open(data / "dicom/mg/ge_essential_rmlo.dcm")
    ui.key("Q")
    ui.canvas.navigation.centre_on(ui.viewport, 1900, 1700)
    at = ui.viewport.to_screen(1800, 1600).toPoint()
    seen = ui.screen()[at.y() : at.y() + 200, at.x() : at.x() + 200, 0]
    assert np.array_equal(seen, render(ui.document.image)[1600:1800, 1800:2000])


@pytest.mark.slow
def test_one_to_one_means_device_pixels_on_a_scaled_screen(data):
    test = f"{__file__}::test_a_stored_pixel_is_one_device_pixel"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test]
    result = subprocess.run(
        command, env=os.environ | {"QT_SCALE_FACTOR": "1.5"}, capture_output=True
    )
    assert result.returncode == 0, result.stdout.decode()


def test_a_stored_pixel_is_one_device_pixel(ui, tmp_path):
    stripes = np.tile(np.array([60, 200], np.uint8), (300, 150))
    ui.open(write_dicom(tmp_path / "a", stripes, bits=8))
    ui.key("Q")
    screen = ui.screen()[..., 0]
    line = screen[len(screen) // 2]
    assert line[line > 0].tolist() == stripes[0].tolist()


@pytest.mark.slow
def test_contrast_dragged_away_and_back_returns_to_the_stored_look(ui, data):
    ui.open(data / "dicom/derived/crop_explicit.dcm")
    ui.key("T")
    stored = ui.screen().astype(int)
    ui.drag((300, 300), (304, 300), button=RIGHT, screen=True)
    assert 0 < np.abs(ui.screen() - stored).max() <= 2
    ui.drag((304, 300), (300, 300), button=RIGHT, screen=True)
    assert np.array_equal(ui.screen(), stored)
    ui.key("2")
    assert ui.app.commands["view.preset2"].text() == "Harder (table)"
    assert np.abs(ui.screen() - stored).max() > 10


@pytest.mark.slow
def test_inverting_leaves_padding_black(ui):
    ui.open_phantom()
    tissue = ui.colour_at(200, 600)[0]
    ui.key("I")
    assert ui.colour_at(200, 600)[0] == pytest.approx(255 - tissue, abs=1)
    assert ui.colour_at(700, 500) == [0, 0, 0]


def test_zoom_stays_on_the_pointer_and_pan_follows_it(ui):
    ui.open_phantom()
    at, scale = ui.viewport.to_screen(250, 600), ui.viewport.scale
    ui.wheel(5, at)
    assert ui.viewport.scale > 2 * scale
    assert (ui.viewport.to_screen(250, 600) - at).manhattanLength() < 3
    at = ui.viewport.to_screen(250, 600)
    ui.drag((100, 100), (130, 80), button=MIDDLE, screen=True)
    QTest.keyPress(ui.viewport, Qt.Key_Space)
    ui.drag((100, 100), (110, 100), screen=True)
    QTest.keyRelease(ui.viewport, Qt.Key_Space)
    ui.drag((100, 100), (150, 100), screen=True)
    assert ui.viewport.to_screen(250, 600) - at == QPointF(40, -20)
    assert ui.document.look.stretch > 0


@pytest.mark.slow
def test_the_magnifier_shows_while_its_key_is_held(ui):
    ui.open_phantom()
    ui.hover(250, 600)
    plain = ui.screen()
    QTest.keyPress(ui.viewport, Qt.Key_M)
    assert (ui.screen() != plain).mean() > 0.05
    QTest.keyRelease(ui.viewport, Qt.Key_M)
    assert np.array_equal(ui.screen(), plain)


@pytest.mark.slow
def test_tiles_at_one_to_one_cover_the_whole_breast(ui):
    phantom = ui.open_phantom(shape=(2048, 1664))
    seen = np.zeros(phantom.breast.shape, bool)
    ui.key("J")
    while not ui.canvas.navigation.fitted:
        assert ui.viewport.scale == pytest.approx(1)
        x, y = (round(value) for value in ui.viewport.to_image(QPointF()))
        seen[max(y, 0) : y + ui.viewport.height(), max(x, 0) : x + ui.viewport.width()] = True
        ui.key("J")
    assert seen[phantom.breast].all()
    assert not seen.all()


@pytest.mark.slow
def test_a_dropped_folder_opens_despite_its_bad_files(ui, tmp_path):
    write_view(folder := tmp_path / "drop", "LCC")
    (folder / "empty.dcm").touch()
    (folder / "cut.dcm").write_bytes((folder / "LCC.dcm").read_bytes()[:5000])
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(folder)])
    ui.window.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, content, Qt.LeftButton, Qt.NoModifier))
    ui.settle()
    assert ui.document.image.header.label == "LCC"
    (message,) = ui.messages
    assert "empty.dcm: is empty" in message
    assert "cut.dcm: is cut off" in message


@pytest.mark.slow
def test_a_changed_file_is_noticed(ui, launch, tmp_path):
    ui.open(write_dicom(tmp_path / "a", [[1, 2]]))
    ui.window.close()
    write_dicom(tmp_path / "a", [[1, 3]])
    again = launch()
    again.app.navigator.resume()
    again.settle()
    assert "has changed" in again.document.problem


@pytest.mark.slow
def test_a_prior_says_so_even_without_corner_text(demo):
    demo.key("T")
    demo.run("hanging.prior_cc")
    demo.settle()
    assert corner_text(demo, demo.canvas.viewports[0]) == ["RCC", "PRIOR 2024-03-05", "SYNTHETIC"]
    assert corner_text(demo, demo.canvas.viewports[2]) == ["LCC", "SYNTHETIC"]


@pytest.mark.slow
def test_page_down_goes_to_another_study(demo):
    study = demo.document.record.header.study_uid
    demo.key("PgDown")
    assert demo.document.record.header.study_uid != study
    assert hung(demo) == ["RCC", "LCC", "RMLO", "LMLO"]


def test_views_hang_back_to_back_at_one_size_and_move_as_mirror_images(ui, tmp_path):
    # These reach the top of the image, so their boxes agree whatever the size of a pixel.
    write_view(tmp_path / "s", "RMLO")
    write_view(tmp_path / "s", "LMLO", shape=(512, 416))
    ui.open(tmp_path / "s")
    right, left = ui.canvas.viewports
    assert right.to_screen(208, 0).x() == pytest.approx(right.width(), abs=1)
    assert left.to_screen(0, 0).x() == 0
    ui.session.activate(right.document)
    ui.wheel(4, right.to_screen(150, 100))
    ui.drag((100, 100), (140, 130), button=MIDDLE, screen=True)
    ui.drag((100, 100), (140, 130), button=RIGHT, screen=True)
    here, there = right.to_screen(208 - 50, 100), left.to_screen(100, 200)
    assert (right.width() - here.x(), here.y()) == pytest.approx((there.x(), there.y()), abs=1.1)
    assert left.document.look == right.document.look != replace(left.document.look, shift=0)


def test_a_double_click_shows_one_view_and_a_pinch_zooms_it(ui, tmp_path):
    for label in ("RCC", "LCC"):
        write_view(tmp_path / "s", label)
    ui.open(tmp_path / "s")
    QTest.mouseDClick(ui.canvas.viewports[1], Qt.LeftButton)
    assert hung(ui) == ["LCC"]
    at, scale, device = QPointF(90, 90), ui.viewport.scale, QPointingDevice.primaryPointingDevice()
    pinch = QNativeGestureEvent(Qt.ZoomNativeGesture, device, 2, at, at, at, 0.5, QPointF())
    QApplication.sendEvent(ui.viewport, pinch)
    assert ui.viewport.scale == pytest.approx(1.5 * scale)


@pytest.mark.slow
def test_odd_views_stay_reachable_and_fill_no_other_place(ui, tmp_path):
    folder = tmp_path / "s"
    for label, name in [("RCC", ""), ("RCC", "-again"), ("RMLO", "")]:
        write_view(folder, label, name)
    view = item(CodeValue="399162004", ViewModifierCodeSequence=[item(CodeValue="399163009")])
    write_view(folder, "LCC", "-magnified", ViewCodeSequence=[view])
    ui.open(folder / "RCC.dcm", folder)
    assert hung(ui) == ["RCC", "-", "RMLO", "-"]
    buttons = {action.iconText(): action for action in ui.find(ViewBar).actions()}
    assert {"RCC", "RCC (2)", "LCCM", "RMLO"} <= set(buttons)
    buttons["LCCM"].trigger()
    assert hung(ui) == ["LCCM"]


@pytest.mark.slow
def test_plain_files_hang_by_their_names_with_chest_walls_inward(ui, tmp_path):
    (tmp_path / "s").mkdir()
    for name in ("7_R_CC", "7_L_CC", "8_L_MLO"):
        Image.fromarray(
            render(draw_phantom(view="CC", seed=ord(name[0]) + ord(name[2])).image)
        ).save(tmp_path / f"s/{name}.png")
    ui.open(tmp_path / "s")
    assert hung(ui) == ["RCC", "LCC"]
    assert [viewport.orientation.flip_x for viewport in ui.canvas.viewports] == [True, False]


@pytest.mark.slow
def test_two_monitors_take_half_a_hanging_each(demo):
    demo.run("view.annex")
    windows = [viewport.window() for viewport in demo.canvas.viewports]
    assert windows == [demo.window] * 2 + [demo.find(SecondWindow)] * 2
    assert all(viewport.isVisible() for viewport in demo.canvas.viewports)
    demo.find(SecondWindow).close()
    assert {viewport.window() for viewport in demo.canvas.viewports} == {demo.window}


def test_a_finding_belongs_to_its_frame(ui, tmp_path):
    ui.open(write_stack(tmp_path / "a", [2, 0, 1]))
    ui.key("B")
    ui.drag((10, 10), (30, 30))
    values = []
    for notches in (1, -1, -1):
        ui.wheel(notches)
        ui.settle()
        values.append((ui.document.image.pixels[0, 0], len(ui.document.placed())))
    assert values == [(200, 0), (300, 1), (100, 0)]
    assert "Frame 3 of 3" in corner_text(ui)


def test_calibrating_one_view_leaves_the_others_at_its_scale(ui, tmp_path):
    paths = []
    for side in "RL":
        pixels = draw_phantom(side=side, view="CC", shape=(400, 320)).image.pixels
        paths.append(tmp_path / f"P1_{side}_CC.png")
        Image.fromarray(pixels).save(paths[-1])
    (tmp_path / "t.csv").write_text("image,patient\n" + "".join(f"{p.name},P1\n" for p in paths))
    mv.import_data(tmp_path / "t.csv", ui.session.project.path)
    ui.open(*paths)
    ui.key("R")
    ui.drag((200, 150), (200, 250))
    ui.run("image.calibrate")
    dialog = ui.find(CalibrationDialog)
    dialog.length.setValue(80)
    dialog.ok.click()
    ui.settle()
    one, other = ui.canvas.filled()
    assert [bool(v.document.record.header.spacing) for v in (one, other)].count(True) == 1
    assert one.scale == pytest.approx(other.scale)


def test_rulers_are_in_pixels_until_calibrated(ui, tmp_path):
    def readings():
        spacing = ui.document.record.header.spacing
        return [
            measurement_caption(each, spacing) for each in ui.find(Measurements).of(ui.document)
        ]

    ui.open(write_dicom(tmp_path / "a", np.full((400, 400), 900, np.uint16)))
    ui.key("R")
    ui.drag((50, 50), (170, 210))
    ui.key("A")
    for place in [(300, 100), (300, 300), (200, 200)]:
        ui.click(*place)
    assert readings() == ["200.0 px, not calibrated", "45.0°"]
    ui.run("image.calibrate")
    dialog = ui.find(CalibrationDialog)
    dialog.length.setValue(30)
    dialog.ok.click()
    ui.app.navigator.close()
    ui.app.navigator.resume()
    assert readings() == ["30.0 mm, by your calibration", "45.0°"]


def test_true_size_follows_the_screen(ui):
    ui.open_phantom()
    screen = ui.window.screen()
    ui.app.settings.setValue(f"screens/{screen.name()}", screen.geometry().width() / 4)
    ui.key("W")
    assert (ui.viewport.to_screen(0, 1024) - ui.viewport.to_screen(0, 0)).y() == pytest.approx(960)


def test_a_corrected_side_rehangs_the_image(ui, tmp_path):
    write_view(tmp_path / "s", "RCC")
    write_view(tmp_path / "s", "RCC", "-wrong")
    ui.open(tmp_path / "s")
    ui.run("image.correct")
    dialog = ui.find(SideAndViewDialog)
    dialog.side.setCurrentText("Left")
    dialog.ok.click()
    QApplication.processEvents()
    assert hung(ui) == ["RCC", "LCC"]
