import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Shape
from mammoviewer.domain.reading import Status
from mammoviewer.project.store import Project
from tests.imaging.files import write_dicom

SQUARE = [(100, 400), (300, 400), (300, 600), (100, 600)]


@pytest.fixture
def ui(ui):
    ui.open_phantom()
    return ui


def stored(ui):
    with Project(ui.session.project.path) as project:
        return project.readings.get(ui.document.record.id, ui.session.reader).findings


def outline(ui):
    (finding,) = ui.findings
    assert stored(ui) == ui.findings
    return finding.outline


def area(ui):
    return to_geometry(outline(ui)).area


def draw_box(ui, *corners, **options):
    ui.key("B")
    ui.drag(*(corners or (SQUARE[0], SQUARE[2])), **options)


def draw_polygon(ui):
    ui.key("P")
    for corner in SQUARE:
        ui.click(*corner)
    ui.key("Return")


@pytest.mark.parametrize(
    ("key", "path", "shape", "expected"),
    [
        ("B", [(300, 600), (100, 400)], Shape.BOX, 40000),
        ("E", [(100, 400), (300, 600)], Shape.ELLIPSE, np.pi * 100**2),
        ("F", SQUARE, Shape.POLYGON, 40000),
        ("O", [(100, 400)], Shape.POINT, 0),
    ],
)
def test_each_tool_draws_and_stores_its_shape(ui, key, path, shape, expected):
    ui.key(key)
    ui.drag(*path)
    assert outline(ui).shape is shape
    assert outline(ui).bounds[:2] == pytest.approx((100, 400))
    assert area(ui) == pytest.approx(expected, rel=1e-3)


def test_a_box_on_a_mirrored_view_is_stored_in_the_files_pixels(ui, tmp_path):
    anatomy = {"ImageLaterality": "R", "ViewPosition": "CC", "PatientOrientation": ["A", "L"]}
    ui.open(write_dicom(tmp_path / "mirrored", np.full((100, 100), 900, np.uint16), **anatomy))
    left, scale = ui.viewport.to_screen(100, 0).x(), ui.viewport.scale
    assert left < ui.viewport.to_screen(0, 0).x()
    draw_box(ui, (left + 10 * scale, 200), (left + 20 * scale, 300), screen=True)
    assert outline(ui).bounds[::2] == pytest.approx((80, 90))


def test_move_and_resize(ui):
    draw_box(ui)
    ui.drag((200, 500), (250, 480))
    assert outline(ui).bounds == pytest.approx((150, 380, 350, 580))
    ui.drag((350, 580), (400, 700))
    assert outline(ui).bounds == pytest.approx((150, 380, 400, 700))
    ui.drag((200, 500), (-900, 500))
    assert outline(ui).bounds == pytest.approx((0, 380, 250, 700))


def test_a_click_changes_nothing_but_the_selection(ui):
    draw_polygon(ui)
    before = outline(ui)
    for place in [(200, 400), (100, 400), (200, 500)]:
        ui.click(*place)
    ui.click(700, 100)
    assert (outline(ui), ui.document.selected, len(ui.document.history.undo)) == (before, None, 1)


def test_drag_add_and_delete_vertices(ui):
    draw_polygon(ui)
    ui.drag((300, 600), (400, 600))
    assert area(ui) == pytest.approx(50000)
    ui.drag((200, 400), (200, 300))
    assert area(ui) == pytest.approx(60000)
    ui.click(200, 300, keys=Qt.ControlModifier)
    assert area(ui) == pytest.approx(50000)


def test_undo_takes_back_a_polygons_last_corner(ui):
    ui.key("P")
    for corner in [*SQUARE, (50, 500)]:
        ui.click(*corner)
    ui.key("Ctrl+Z")
    ui.click(*SQUARE[0])
    assert area(ui) == pytest.approx(40000)


def test_holes_parts_and_redrawing(ui):
    draw_box(ui)
    draw_box(ui, (150, 450), (200, 500), keys=Qt.ControlModifier)
    draw_box(ui, (400, 400), (450, 450), keys=Qt.ShiftModifier)
    assert [len(part) for part in outline(ui).parts] == [2, 1]
    ui.key("C")
    ui.drag((150, 600), (150, 650), (250, 650), (250, 600))
    assert area(ui) == pytest.approx(45000, abs=1)


def test_brush_and_eraser_cover_what_their_tip_shows(ui):
    ui.key("U")
    before = ui.screen()
    ui.hover(200, 500)
    width = np.ptp(np.nonzero((ui.screen() != before).any(axis=2))[1])
    ui.drag((200, 500), (300, 500))
    assert outline(ui).bounds.height * ui.viewport.scale == pytest.approx(width, abs=4)
    ui.key("X")
    ui.key("]")
    ui.click(250, 500)
    assert len(outline(ui).parts) == 2
    ui.drag((150, 500), (350, 500))
    assert stored(ui) == ()


def test_drawing_shows_hidden_marks_again(ui):
    ui.key("H")
    assert not ui.canvas.marks_shown
    draw_box(ui)
    assert ui.canvas.marks_shown and not ui.app.commands["view.marks"].isChecked()


def test_escape_drops_a_gesture(ui):
    draw_box(ui)
    ui.drag((200, 500), (260, 560), release=False)
    assert ui.document.roi.bounds.x0 == pytest.approx(160)
    ui.key("Esc")
    assert ui.document.roi.bounds.x0 == outline(ui).bounds.x0 == pytest.approx(100)


@pytest.mark.slow
def test_undo_is_unlimited_and_outlives_a_change_of_image(ui):
    ui.key("O")
    for n in range(120):
        ui.click(100 + n, 400)
    drawn, first = ui.findings, ui.document.record.id
    ui.open_phantom(seed=1)
    ui.app.navigator.open(first)
    for _ in drawn:
        ui.key("Ctrl+Z")
    assert stored(ui) == ui.findings == ()
    for _ in drawn:
        ui.key("Ctrl+Y")
    assert stored(ui) == ui.findings == drawn


@pytest.mark.slow
def test_everything_is_there_next_time_even_a_half_typed_note(ui, launch):
    draw_box(ui)
    panel = ui.panel("findings")
    QTest.keyClick(panel.boxes["pathology"], Qt.Key_Down)
    panel.note.setFocus()
    QTest.keyClicks(panel.note, "<b>big, free")
    drawn = ui.findings[0].outline
    ui.window.close()
    again = launch()
    again.app.navigator.resume()
    (finding,) = again.findings
    assert (finding.outline, finding.pathology, finding.note) == (drawn, "benign", "<b>big, free")


def test_unread_clear_and_findings_are_three_states(ui):
    assert ui.document.reading.status is Status.UNREAD
    ui.key("Ctrl+0")
    assert ui.document.reading.status is Status.CLEAR
    draw_box(ui)
    ui.key("Del")
    assert ui.document.reading.status is Status.UNREAD


@pytest.mark.slow
def test_a_failed_write_is_announced_at_once_and_keeps_the_edit(ui):
    ui.session.project.database.run("PRAGMA query_only = ON")
    draw_box(ui)
    assert "read-only" in ui.messages[0]
    assert (len(ui.findings), stored(ui)) == (1, ())
    ui.session.project.database.run("PRAGMA query_only = OFF")
    ui.qtbot.waitUntil(lambda: not ui.messages)
    assert area(ui) == pytest.approx(40000)


@pytest.mark.slow
def test_two_windows_on_one_project_keep_each_others_edits(ui, launch):
    draw_box(ui)
    other = launch()
    other.app.navigator.resume()
    other.settle()
    draw_box(other, (400, 400), (450, 450))
    ui.drag((200, 500), (220, 500))
    ui.qtbot.waitUntil(lambda: len(ui.findings) == 2 and other.findings == ui.findings)
    assert [round(finding.outline.bounds.x0) for finding in stored(ui)] == [120, 400]
    assert "outside this window" in ui.messages[0]
