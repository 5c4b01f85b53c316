import json
import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mammoviewer.domain import editing, measure
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.geometry import from_mask, to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.header import Spacing, SpacingBasis

SQUARE = Outline.polygon([(10, 10), (50, 10), (50, 50), (10, 50)])
FRAME = Outline.polygon(SQUARE.parts[0][0], [[(20, 20), (40, 20), (40, 40), (20, 40)]])


def area(outline):
    return to_geometry(outline).area


@given(st.integers(0, 10**6))
def test_a_mask_holds_the_pixel_centres_that_shapely_finds_inside(seed):
    outline = editing.enclosed(np.random.default_rng(seed).uniform(-10, 50, (9, 2)))
    y, x = np.mgrid[:35, :40] + 0.5
    expected = shapely.contains_xy(to_geometry(outline), x, y)
    assert expected.any()
    assert np.array_equal(outline.mask((35, 40)), expected)


@given(arrays(bool, (9, 11), elements=st.booleans(), fill=st.nothing()).filter(np.any))
def test_tracing_gives_any_mask_back(mask):
    outline = from_mask(mask)
    assert np.array_equal(outline.mask(mask.shape), mask)
    assert area(outline) == mask.sum()


def test_a_point_or_a_sliver_marks_one_pixel():
    for outline in (Outline.point(3.9, 1.2), Outline.box(3.6, 1.1, 3.9, 1.3)):
        assert np.argwhere(outline.mask((4, 5))).tolist() == [[1, 3]]
    assert not Outline.point(30, 1).mask((4, 5)).any()


@pytest.mark.parametrize(
    "outline",
    [
        FRAME,
        Outline.point(0.1, 2),
        Outline.box(9, 1, 2.5, 7),
        Outline.ellipse(0.1, 0.2, 7.7, 9).moved(0.3, 1 / 3),
        Outline.ellipse(170.3, 320, 183.9, 320),
        None,
    ],
)
def test_findings_survive_json(outline):
    finding = Finding(outline, note="ü\n'", descriptors={"shape": "oval"})
    assert Finding.from_json(json.loads(json.dumps(finding.to_json()))) == finding


def test_coordinates_must_be_numbers():
    with pytest.raises(ValueError, match="finite"):
        Outline.box(0, 0, math.nan, 1)


@pytest.mark.parametrize(
    ("outline", "path", "expected"),
    [
        (SQUARE, [(20, 10), (20, 0), (40, 0), (40, 10)], 1800),
        (SQUARE, [(40, 10), (40, 20), (20, 20), (20, 10)], 1400),
        (SQUARE, [(10, 20), (20, 20), (20, 10)], 1500),
        (FRAME, [(25, 20), (25, 15), (35, 15), (35, 20)], 1150),
    ],
)
def test_redrawing_replaces_the_nearer_stretch(outline, path, expected):
    result = editing.redrawn(outline, path)
    assert area(result) == pytest.approx(expected, abs=0.01)
    assert [len(part) for part in result.parts] == [len(part) for part in outline.parts]


def test_a_freehand_loop_that_overshoots_has_no_hole():
    turns = np.linspace(0, 2.6 * np.pi, 60)
    radii = 20 + 3 * np.sin(turns / 2.6)
    outline = editing.enclosed(np.column_stack([radii * np.cos(turns), radii * np.sin(turns)]))
    assert [len(part) for part in outline.parts] == [1]
    assert editing.enclosed([(0, 0), (1, 1), (2, 2)]) is None


def test_the_eraser_makes_holes_and_parts():
    image = Box(0, 0, 100, 100)
    holed = editing.without(SQUARE, editing.stroke([(30, 30)], 5, image))
    assert area(holed) == pytest.approx(1600 - 25 * math.pi, abs=1)
    assert len(holed.parts[0]) == 2
    assert len(editing.without(SQUARE, editing.stroke([(30, 0), (30, 60)], 2, image)).parts) == 2
    assert editing.without(SQUARE, editing.stroke([(30, 30)], 40, image)) is None


def test_sizes_of_known_shapes():
    spacing = Spacing(row=0.1, column=0.2, basis=SpacingBasis.USER)
    assert str(measure.size_of(Outline.box(0, 0, 100, 50), spacing)) == "20.0 × 5.0 mm, 100.0 mm²"
    assert str(measure.size_of(Outline.ellipse(0, 0, 20, 10), None)) == "20 × 10 px, 157 px²"
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    tilted = Outline.polygon(np.array([(-20, 0), (0, 5), (20, 0), (0, -5)]) @ turn)
    size = measure.size_of(tilted, None)
    assert (size.long_axis, size.short_axis, size.area) == pytest.approx((40, 10, 200))
    assert measure.size_of(FRAME, None).area == 1200
    assert measure.angle((10, 0), (0, 0), (10, 20), spacing) == pytest.approx(45)
