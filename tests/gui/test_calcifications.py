"""The particle view and the cluster tool."""

import numpy as np
import pytest
import shapely

from mammoviewer.domain.finding import Kind, Origin
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from tests.calcified import CLUSTER, MIDDLE, calcified, in_pixels

pytestmark = pytest.mark.slow


def open_image(ui, image):
    path = ui.folder / "calcified.dcm"
    phantom_dataset(image).save_as(path, enforce_file_format=True)
    ui.open(path)
    return image


def switch_view(ui):
    ui.key("Shift+V")
    ui.screen()
    ui.settle()


def badges(ui):
    return list(filter(None, (badge(ui.viewport) for badge in ui.canvas.badges)))


def contrast(ui, points):
    """How far the points stand out from the screen round them: the median, with its sign."""
    screen, found = ui.screen()[..., 0].astype(int), []
    for at in (ui.viewport.to_screen(*point) for point in points):
        x, y = int(at.x()), int(at.y())
        near = screen[y - 1 : y + 2, x - 1 : x + 2] - np.median(
            screen[y - 6 : y + 7, x - 6 : x + 7]
        )
        found.append(near.flat[np.abs(near).argmax()])
    return np.median(found)


def test_particles_stand_out_at_any_zoom_and_a_fibre_does_not(ui):
    image = open_image(ui, calcified(lines=[((30, 140), (70, 140), 0.3, 0.09)]))
    particles = in_pixels(image, CLUSTER)
    fibre = in_pixels(image, [(x, 140) for x in range(40, 60, 2)])
    plain, before, fibre_before = ui.screen(), contrast(ui, particles), contrast(ui, fibre)
    switch_view(ui)
    assert badges(ui) == ["ENHANCED: Particles"]
    assert contrast(ui, particles) > 5 * abs(before)
    assert contrast(ui, fibre) < fibre_before
    switch_view(ui)
    assert np.array_equal(ui.screen(), plain)
    switch_view(ui)
    ui.wheel(8, ui.viewport.to_screen(*in_pixels(image, MIDDLE)))
    assert contrast(ui, particles) > 100
    ui.key("I")
    assert contrast(ui, particles) < -100


def test_an_image_too_coarse_says_so(ui):
    image = open_image(ui, calcified(rows=600))
    middle = in_pixels(image, MIDDLE)
    plain = ui.colour_at(*middle)
    switch_view(ui)
    assert (badges(ui), ui.colour_at(*middle)) == (["TOO COARSE FOR PARTICLES"], plain)
    ui.key("Shift+G")
    ui.click(*middle)
    ui.settle()
    assert not ui.findings
    assert "too coarse to show calcifications" in ui.messages[0]


def test_a_click_outlines_the_cluster_once_and_undo_takes_it_back(ui):
    image = open_image(ui, calcified())
    ui.key("Shift+G")
    ui.click(*in_pixels(image, (40, 150)))
    ui.settle()
    assert not ui.findings
    assert "No fine calcification was found here" in ui.messages[0]
    for place in (CLUSTER[0], MIDDLE):
        ui.click(*in_pixels(image, place))
        ui.settle()
    (finding,) = ui.findings
    assert (finding.kind, finding.origin, finding.saw_model) == (
        Kind.CALCIFICATION,
        Origin.MODEL,
        True,
    )
    area = to_geometry(finding.outline)
    assert shapely.contains_xy(area, *in_pixels(image, CLUSTER).T).all()
    assert area.within(shapely.Point(in_pixels(image, MIDDLE)).buffer(in_pixels(image, 5.5)))
    assert ui.window.statusBar().currentMessage() == "Calcifications: 11 particles in 8 mm"
    assert not ui.messages
    ui.key("Ctrl+Z")
    assert not ui.findings


def test_a_blind_reader_gets_the_view_but_no_outline(ui):
    image = open_image(ui, calcified())
    ui.session.set_visibility(blind=True)
    switch_view(ui)
    assert "ENHANCED: Particles" in badges(ui)
    ui.key("Shift+G")
    ui.click(*in_pixels(image, MIDDLE))
    ui.settle()
    assert not ui.findings
    assert "withheld" in ui.window.statusBar().currentMessage()
