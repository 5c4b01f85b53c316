import numpy as np
import pytest
from PySide6.QtGui import QColor

from mammoviewer.domain.cad import cad_result
from mammoviewer.domain.cad_report import NO_SEARCH, CadImage
from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.gui.canvas import tags
from mammoviewer.gui.canvas.painting import draw_outline, draw_tag, screen_rect, tag_outline
from mammoviewer.gui.widgets import theme
from mammoviewer.imaging.arrays import Box
from tests.gui.models_panel import detection, no_device_search, store  # noqa: F401

MARKS = (Mark(200, 200, 0.9, 30), Mark(200, 320, 0.6, 30), Mark(200, 440, 0.3, 30))


@pytest.fixture
def drawn(monkeypatch):
    """The plate of each tag that is painted, by its text."""
    plates, place = {}, tags._place

    def record(tag, *arguments):
        if plate := place(tag, *arguments):
            plates[tag.text] = plate
        return plate

    monkeypatch.setattr(tags, "_place", record)
    return plates


def patch(ui, screen, box):
    rect = screen_rect(ui.viewport.transform, box).toRect()
    return screen[rect.top() : rect.bottom(), rect.left() : rect.right()]


@pytest.mark.parametrize("classes", [(), ("unmarked", "mass")])
def test_a_map_leaves_findings_marks_and_its_own_hot_spots_clear(ui, classes):
    ui.open_phantom()
    ui.app.editor.add(ui.document, Finding(Outline.box(80, 300, 130, 350)))
    ui.key("Esc")
    bare, box = ui.screen(), ui.document.image.box
    values = np.full((box.height, box.width), 0 if classes else 0.4)
    values[420:520, 60:160] = 1
    shown = Map("heat", box, values, classes)
    store(ui, Prediction("finder", "detect", 0.9, maps=(shown,), marks=MARKS[:1]))
    after = ui.screen()
    for clear in (Box(85, 305, 125, 345), Box(186, 186, 214, 214), Box(70, 430, 150, 510)):
        assert (patch(ui, after, clear) == patch(ui, bare, clear)).all(), clear
    elsewhere, rim = Box(60, 120, 100, 160), Box(57, 450, 65, 480)
    assert (patch(ui, after, elsewhere) != patch(ui, bare, elsewhere)).any(2).all()
    assert np.ptp(patch(ui, after, rim).astype(int), axis=2).max() > 100  # A contour's colour.


def test_marks_keep_their_numbers_and_carry_no_figures(ui, drawn):
    ui.open_phantom()
    ui.panel("models")
    figure = "Held-out AUC 0.81 (0.75 to 0.86) on 337 cases"
    store(ui, Prediction("finder", "detect", 0.9, marks=MARKS, performance=figure))
    ui.screen()
    places = dict(drawn)
    assert list(places) == ["Mark 1: mass", "Mark 2: mass", "Mark 3: mass"]
    ui.press("Reject")
    drawn.clear()
    ui.screen()
    assert drawn == {name: places[name] for name in ("Mark 2: mass", "Mark 3: mass")}
    ui.app.editor.add(ui.document, Finding(MARKS[1].ring(1)))
    detection(ui).slider.setValue(100)
    drawn.clear()
    ui.screen()
    assert [text for text in drawn if "Mark" in text] == ["Mark 3: mass"]


def test_a_score_stands_off_the_breast_without_its_test_figure(ui, drawn):
    ui.open_phantom()
    ui.screen()
    chances = {"benign": 0.57, "malignant": 0.43}
    store(ui, Prediction("net", "malignancy", 0.43, "benign", chances, performance="AUC 0.61"))
    ui.screen()
    ((text, plate),) = drawn.items()
    assert "0.43" in text and "AUC" not in text
    ui.key("H")
    area = plate.toRect()
    assert ui.screen()[area.top() + 30 : area.bottom(), area.left() : area.right()].max() < 40


def test_no_tag_lies_on_an_outline_of_a_later_layer_or_on_another_tag(ui, drawn):
    ui.open_phantom()
    corners = np.random.default_rng(0).uniform((40, 150), (300, 450), (14, 2))
    outlines = [Outline.box(x, y, x + 30, y + 30) for x, y in corners]

    def paint(first, painter, viewport):
        for number, outline in enumerate(outlines[first : first + 7], first):
            draw_outline(painter, viewport.transform, outline, theme.MODEL)
            tag_outline(painter, viewport.transform, outline, f"Tag {number}", theme.MODEL)
        draw_tag(painter, viewport.to_screen(*corners[-1]), f"Ruler {first}", theme.MEASURE)

    ui.canvas.add_layer(lambda *arguments: paint(0, *arguments), 10)
    ui.canvas.add_layer(lambda *arguments: paint(7, *arguments), 70)
    ui.screen()
    plates = list(drawn.values())
    rects = [screen_rect(ui.viewport.transform, outline.bounds) for outline in outlines]
    assert len(plates) == 16
    for place, plate in enumerate(plates):
        assert not any(map(plate.intersects, [*rects, *plates[:place]]))


def test_a_small_viewport_gets_short_tags_and_few(ui, drawn):
    ui.open_phantom()
    ui.viewport.setFixedSize(300, 300)
    store(ui, Prediction("finder", "detect", 0.9, marks=MARKS))
    ui.screen()
    assert list(drawn) == ["M1 mass", "M2 mass", "M3 mass"]

    def crowd(painter, viewport):
        for number in range(30):
            text, point = f"A reader's long label {number}", Outline.point(200, 20 * number)
            tag_outline(painter, viewport.transform, point, text, theme.MEASURE)

    ui.canvas.add_layer(crowd)
    ui.screen()
    assert 0 < sum(plate.width() * plate.height() for plate in drawn.values()) <= 0.06 * 300**2


def test_the_preview_outlines_its_region_without_a_tint(ui):
    ui.open_phantom()
    bare = ui.screen()
    ui.run("threshold.otsu")
    ui.settle()
    after = ui.screen().astype(int)
    coloured = np.ptp(after, axis=2) > np.ptp(bare.astype(int), axis=2) + 5
    exact = (after == QColor(theme.PREVIEW).getRgb()[:3]).all(2)
    breast = np.s_[150:-100]
    assert exact.any() and (coloured[breast] == exact[breast]).all()


def test_two_sources_have_their_own_letters_and_each_mark_its_type(ui, drawn):
    ui.open_phantom()
    ui.panel("models")
    cluster = Mark(200, 320, 0.6, 30, Kind.CALCIFICATION)
    store(ui, cad_result("Quantro (CAD)", (), CadImage(failure=NO_SEARCH)))
    store(ui, cad_result("Spotter (CAD)", (cluster,), CadImage()))
    store(ui, Prediction("finder", "detect", 0.9, marks=MARKS[:1]))
    drawn.clear()
    ui.screen()
    assert sorted(drawn) == ["Mark A1: calcification", "Mark B1: mass"]
    assert detection(ui).table.model().index(0, 0).data() == "B1"
    assert "CAD: 1 mark (A)" in [badge(ui.viewport) for badge in ui.app.canvas.badges]
