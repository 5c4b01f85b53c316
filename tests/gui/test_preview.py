import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mammoviewer.domain.finding import Origin
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.gui.panels.preview.gallery import GalleryDialog
from mammoviewer.gui.panels.preview.panel import PreviewPanel
from mammoviewer.gui.panels.preview.state import LivePreview
from mammoviewer.gui.panels.viewing.corner_text import CornerText
from tests.gui.driver import RIGHT


@pytest.fixture
def ui(ui):
    ui.truth = Outline.polygon(ui.open_phantom(density=0.1).rings[0])
    ui.box = ui.truth.bounds.grown(25)
    ui.preview, ui.controls = ui.find(LivePreview), ui.find(PreviewPanel)
    ui.key("B")
    ui.drag(ui.box[:2], ui.box[2:])
    return ui


def labels(ui):
    return " ".join(line[0] for line in ui.find(CornerText).top_lines(ui.viewport))


def test_enter_accepts_the_region_and_undo_brings_the_box_back(ui):
    ui.key("Y")
    ui.key("Return")
    ui.settle()
    (finding,) = ui.findings
    assert (finding.origin, finding.method) == (Origin.THRESHOLD, "lh-xww + otsu")
    assert finding.outline.bounds == pytest.approx(ui.truth.bounds, abs=4)
    assert not ui.preview.active
    ui.key("Ctrl+Z")
    assert ui.findings[0].outline.shape is Shape.BOX


def test_the_readers_window_does_not_change_the_region(ui):
    ui.key("Y")
    before = ui.preview.result.region[0]
    ui.drag((50, 50), (200, 180), button=RIGHT, screen=True)
    ui.key("I")
    ui.preview.change()
    assert np.array_equal(ui.preview.result.region[0], before)


def test_a_slider_changes_the_roi_and_nothing_outside_it(ui):
    ui.run("enhancer.lh-xww")
    ui.settle()
    x, y = ui.box.x0 + 15, ui.box.y0 + 15
    inside, outside = ui.colour_at(x, y), ui.colour_at(100, 800)
    ui.controls.enhancer_form.controls["crossover"].slider.setValue(0)
    assert ui.colour_at(x, y)[0] > inside[0]
    assert ui.colour_at(100, 800) == outside
    assert not ui.preview.auto
    ui.controls.auto.setChecked(False)
    ui.controls.auto.click()
    assert ui.colour_at(x, y) == inside


def test_the_preview_follows_a_drag(ui):
    ui.key("Y")
    x, y = ui.box.centre
    ui.drag((x, y), (x - 60, y - 200), release=False)
    assert ui.preview.result.region[1].centre == pytest.approx((x - 60, y - 200), abs=1)


def test_the_wipe_shows_the_original_on_its_left_and_can_be_dragged(ui):
    (x, y), near = ui.box.centre, (ui.box.x0 + 12, ui.box.y0 + 30)
    original = ui.colour_at(*near)
    ui.run("enhancer.lh-con")
    ui.key("Shift+Y")
    assert ui.colour_at(*near) == original
    ui.drag((x, y), (ui.box.x0, y))
    assert ui.colour_at(*near)[0] < original[0]
    assert ui.findings[0].outline.bounds == pytest.approx(ui.box)


def test_dragging_in_the_histogram_sets_the_threshold(ui):
    ui.key("Y")
    areas = []
    for x in (40, 220):
        QTest.mouseClick(ui.controls.histogram, Qt.LeftButton, pos=QPoint(x, 30))
        areas.append(ui.preview.result.region[0].sum())
    assert ui.preview.settings.threshold == "manual"
    assert areas[0] > areas[1] > 0


@pytest.mark.slow
def test_a_pick_from_the_gallery_becomes_the_preview(ui):
    ui.key("G")
    ui.settle()
    cells = ui.find(GalleryDialog).cells
    assert sum(not cell.icon().isNull() for cell in cells.values()) == 21
    cells["pfs", "type-2"].click()
    assert ui.preview.settings.method == "pfs + type-2"


@pytest.mark.slow
def test_enhancement_is_labelled_and_the_next_case_opens_without_it(ui):
    ui.key("Y")
    assert "ENHANCED" in labels(ui)
    ui.open_phantom(seed=2)
    assert "ENHANCED" not in labels(ui)
    assert not ui.preview.active
