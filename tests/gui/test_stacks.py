"""Cine, slabs, and the labels of images that are no standard view."""

from dataclasses import replace

import numpy as np
import pytest

from mammoviewer.domain.image import ImageRecord
from mammoviewer.gui.panels.stacks import StackDialog
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.imaging.slab import slab_of
from mammoviewer.project.store import Project
from tests.imaging.files import write_dicom, write_slices, write_stack


def badges(ui):
    return [text for badge in ui.canvas.badges if (text := badge(ui.viewport))]


@pytest.mark.slow
def test_cine_paints_every_frame_in_order_and_turns_at_the_ends(ui, tmp_path):
    ui.open(write_stack(tmp_path / "a.dcm", [3, 0, 2, 1]))
    order, painted = ui.document.record.header.frame_order, []

    def note(painter, viewport):
        if painted[-1:] != [place := order.index(viewport.document.shown_frame)]:
            painted.append(place)

    ui.canvas.add_layer(note, mark=False)
    ui.run("stack.settings")
    ui.find(StackDialog).speed.setValue(60)
    ui.press("Close", ui.find(StackDialog))
    ui.window.activateWindow()
    ui.qtbot.waitUntil(ui.window.isActiveWindow)
    ui.key("Shift+M")
    ui.qtbot.waitUntil(lambda: len(painted) >= 9, timeout=60_000)
    assert painted[:9] == [2, 3, 2, 1, 0, 1, 2, 3, 2]
    assert badges(ui) == ["Cine"]
    ui.key("Shift+M")
    stopped = ui.document.frame
    ui.settle()
    assert (badges(ui), ui.document.frame) == ([], stopped)
    ui.key("Shift+M")
    ui.key("." if stopped != order[-1] else ",")
    ui.settle()
    assert badges(ui) == []
    assert abs(order.index(ui.document.frame) - order.index(stopped)) == 1


@pytest.mark.slow
def test_a_slab_is_painted_and_labelled_while_methods_keep_the_frame(ui, tmp_path):
    write_slices(tmp_path / "in", [0, 2, 4, 6, 8, 10, 12], WindowCenter=1024, WindowWidth=2048)
    ui.open(tmp_path / "in")
    ui.key("Shift+T")
    ui.settle()
    assert badges(ui) == ["SLAB 10 mm: maximum of frames 2 to 6"]
    assert ui.colour_at(24, 32)[0] == pytest.approx(1100 / 2048 * 255, abs=1)
    assert ui.document.image.pixels[0, 0] == 700
    for _ in range(3):
        ui.key(",")
    ui.settle()
    assert badges(ui) == ["SLAB 6 mm: maximum of frames 1 to 3"]
    ui.key("Shift+T")
    assert (badges(ui), ui.colour_at(24, 32)[0]) == ([], pytest.approx(100 / 2048 * 255, abs=1))


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize("padding", [0, 4095])
def test_a_slab_takes_the_brightest_whatever_the_polarity_and_rescale(
    tmp_path, photometric, padding
):
    frames = []
    for seed, intercept in enumerate((0, 0, 100)):
        pixels = np.random.default_rng(seed).integers(500, 3000, (8, 8), np.uint16)
        pixels[seed] = pixels[7] = padding
        stated = {"RescaleIntercept": intercept, "WindowCenter": 2048, "WindowWidth": 4096}
        path = write_dicom(tmp_path / "a", pixels, photometric, PixelPaddingValue=padding, **stated)
        frames.append(read_mammogram(path))
    brightest = np.max([frame.values() for frame in frames], axis=0)
    assert slab_of(frames[0], frames).values() == pytest.approx(brightest)


@pytest.mark.slow
def test_the_window_brings_an_older_projects_headers_up_to_date(ui, tmp_path):
    (file,) = write_slices(tmp_path / "in", [0], ImageType="DERIVED\\PRIMARY\\STEREO_PLUS")
    record = ImageRecord.of_file(file)
    with Project(tmp_path / "old.mvproj", create=True) as project:
        project.images.add(replace(record, header=replace(record.header, kind="", revision=0)))
    ui.open(tmp_path / "old.mvproj")
    assert ui.document.record.header.title == "RCC stereo"


@pytest.mark.slow
def test_partial_views_leave_the_standard_place_empty_and_it_says_why(ui, tmp_path):
    plain = {"ImageType": "ORIGINAL\\PRIMARY\\", "ImagePositionPatient": None}
    write_slices(tmp_path / "in", [0, 1], PartialView="YES", **plain)
    write_slices(tmp_path / "in", [2], ImageLaterality="L", **plain)
    write_slices(tmp_path / "in", [3], ImageLaterality="L", ViewPosition="MLO", **plain)
    ui.open(tmp_path / "in")
    ui.app.navigator.open_study(1)
    slots = {viewport.slot.label: viewport.slot for viewport in ui.canvas.viewports}
    assert (slots["RCC"].record, slots["RCC"].in_parts, slots["LCC"].in_parts) == (
        None,
        True,
        False,
    )


@pytest.mark.slow
def test_a_slab_shows_the_findings_of_its_other_frames(ui, tmp_path):
    def coloured():
        red, _, blue = ui.colour_at(10, 25)
        return red != blue

    ui.open(write_stack(tmp_path / "a", [0, 1, 2]))
    ui.key("B")
    ui.drag((10, 10), (30, 40))
    ui.key(".")
    ui.settle()
    assert not coloured()
    ui.key("Shift+T")
    ui.settle()
    assert coloured()
