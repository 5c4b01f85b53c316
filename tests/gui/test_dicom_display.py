import numpy as np
import pytest
from pydicom import dcmread

from mammoviewer.domain.finding import Kind, Origin
from mammoviewer.gui.panels.models.detection import DetectionSection
from tests.archive import write_study
from tests.dicom_objects import (
    CLUSTER,
    DENSITY,
    OPTIONAL,
    add_overlay,
    cad_finding,
    cad_report,
    dataset,
    presentation_state,
    saved,
)

pytestmark = pytest.mark.slow
SQUARE = [(220, 150), (280, 150), (280, 210), (220, 210), (220, 150)]


@pytest.fixture
def path(tmp_path):
    first, *others = write_study(tmp_path / "study")
    for other in others:
        other.unlink()
    return first


def badges(ui):
    return [text for badge in ui.app.canvas.badges if (text := badge(ui.viewport))]


def is_orange(ui):
    red, green, blue = np.moveaxis(ui.screen().astype(int), -1, 0)
    corner = ui.viewport.to_screen(215, 145).toPoint(), ui.viewport.to_screen(285, 215).toPoint()
    near = np.s_[corner[0].y() : corner[1].y(), corner[0].x() : corner[1].x()]
    return bool(((red > green) & (red - blue > 80))[near].any())


def with_cad(path):
    marks = (
        cad_finding(DENSITY, 1, (250, 180), outline=SQUARE, sure=5),
        cad_finding(CLUSTER, 1, (260, 260), shown=OPTIONAL, point=2),
    )
    return saved(cad_report([dcmread(path)], *marks), path.with_name("cad.dcm")).parent


def test_cad_marks_show_on_opening_a_folder_and_are_reviewed(ui, path):
    ui.open(with_cad(path))
    assert badges(ui) == ["CAD: 1 mark, +1 optional"] and is_orange(ui)
    assert ui.document.reading.summary.saw_model and not ui.findings
    ui.key("L")
    assert badges(ui) == ["CAD available: off"] and not is_orange(ui)
    ui.key("L")
    ui.panel("models")
    section = ui.find(DetectionSection)
    assert section.cad.outcome.text().startswith("Spotter (CAD)") and not section.slider.isVisible()
    section.cad.points.setCurrentIndex(1)
    section.cad.points.activated.emit(1)
    assert badges(ui) == ["CAD: 2 marks"]
    ui.press("Reject", section)
    assert not is_orange(ui)
    section.table.selectRow(0)
    ui.press("Accept", section)
    (finding,) = ui.findings
    assert (finding.kind, finding.origin, finding.method) == (
        Kind.MASS,
        Origin.MODEL,
        "Spotter (CAD)",
    )
    assert finding.outline.bounds == (220, 150, 280, 210) and finding.saw_model


def test_a_blind_reader_gets_no_hint_of_cad(ui, path):
    ui.run("readers.blind")
    ui.open(with_cad(path))
    assert not [text for text in badges(ui) if "CAD" in text] and not is_orange(ui)
    assert not ui.document.reading.summary.saw_model


@pytest.mark.parametrize("command", ["view.marks", "teach.present", "readers.blind"])
def test_an_overlay_plane_is_drawn_until_a_mode_hides_it(command, ui, path):
    ui.open(saved(add_overlay(dcmread(path), np.ones((20, 20)), origin=(181, 271)), path))
    assert ui.colour_at(280, 190) == [232] * 3
    ui.run(command)
    assert ui.colour_at(280, 190) != [232] * 3


def test_a_presentation_state_sets_the_window_and_the_shutter(ui, path):
    ui.open(path)
    before = ui.colour_at(280, 190), ui.colour_at(280, 120)
    shutter = {"CenterOfCircularShutter": [191, 281], "RadiusOfCircularShutter": 30}
    window = dataset(WindowCenter=100, WindowWidth=10)
    state = presentation_state([dcmread(path)], window, ShutterShape="CIRCULAR", **shutter)
    ui.open(saved(state, path.with_name("state.dcm")))
    assert (ui.colour_at(280, 190), ui.colour_at(280, 120)) == ([255] * 3, [0] * 3)
    assert badges(ui) == ["Display shutter (circular)"]
    ui.key("Shift+H")
    assert (ui.colour_at(280, 120), badges(ui)) == ([255] * 3, ["SHUTTER OPEN"])
    ui.key("1")
    assert (ui.colour_at(280, 190), ui.colour_at(280, 120)) == before
    ui.key("0")
    assert ui.colour_at(280, 190) == [255] * 3
    preset = ui.app.commands[f"view.preset{len(ui.document.image.greyscale.offered)}"]
    assert preset.text() == "Saved window 1: For Mrs Garnet"
    ui.run("teach.present")
    assert preset.text() == "Saved window 1"
