from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from mammoviewer.domain.landmarks import (
    Certainty,
    Correction,
    Landmarks,
    find_landmarks,
    has_landmarks,
)
from mammoviewer.domain.location import BAND_MM, band_of, measured, place_of, position_of
from mammoviewer.domain.quadrants import quadrants_at
from mammoviewer.imaging.header import Header, ImageKind, Orientation, Spacing, SpacingBasis
from mammoviewer.imaging.phantom import draw_phantom

FOUND = Certainty.FOUND
HALF_MM = Spacing(0.5, 0.5, SpacingBasis.USER)
CC = Landmarks((200, 240), FOUND, ((0, 0), (0, 480)), FOUND)
HEADER = Header(480, 400, side="L", view="CC", spacing=HALF_MM)
# As `draw_phantom` draws a left breast, in millimetres.
NIPPLES = {"CC": (112, 120), "MLO": (118, 146.2)}
TURNS = [Orientation(*flags) for flags in product((False, True), repeat=3)]


@pytest.fixture(scope="module")
def phantoms():
    return {view: draw_phantom(view=view, shape=(480, 390), seed=3).image for view in NIPPLES}


def stored_as(image, turn):
    """The image stored another way round, and the way from its pixels to the phantom's mm."""
    pixels = np.ascontiguousarray(turn.apply(image.pixels))
    rows, columns = pixels.shape

    def back(point):
        x = columns - point[0] if turn.flip_x else point[0]
        y = rows - point[1] if turn.flip_y else point[1]
        return np.array((y, x) if turn.transpose else (x, y)) / 2

    header = replace(image.header, rows=rows, columns=columns)
    return replace(image, header=header, pixels=pixels), back


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("view", NIPPLES)
def test_landmarks_are_found_however_the_image_is_stored(phantoms, view, turn):
    image, back = stored_as(phantoms[view], turn)
    found = find_landmarks(image)
    assert found.nipple_is is found.wall_is is FOUND
    assert np.hypot(*(back(found.nipple) - NIPPLES[view])) < 3
    top, bottom = map(back, found.wall)
    if view == "CC":
        assert max(top[0], bottom[0]) < 1 and found.upright != turn.transpose
    else:  # The muscle's edge runs from (46, 0) to (0, 140), and shows which way is up.
        assert found.upright and top[1] < bottom[1]
        assert all(abs(x / 46 + y / 140 - 1) < 0.1 for x, y in (top, bottom))


@pytest.mark.parametrize("turn", TURNS)
def test_a_header_tells_the_outer_side_of_a_cc_view(phantoms, turn):
    image, back = stored_as(phantoms["CC"], turn)
    undo = Orientation(True, turn.flip_y, turn.flip_x) if turn.transpose else turn
    assert np.array_equal(undo.apply(image.pixels), phantoms["CC"].pixels)
    found = find_landmarks(replace(image, header=replace(image.header, orientation=undo)))
    assert found.upright and back(found.wall[0])[1] < back(found.wall[1])[1]


def test_pixels_that_are_not_square_give_the_same_millimetres(phantoms):
    image = phantoms["MLO"]
    header = replace(image.header, columns=195, spacing=Spacing(0.5, 1.0, SpacingBasis.USER))
    found = find_landmarks(replace(image, header=header, pixels=image.pixels[:, ::2].copy()))
    assert np.hypot(*(np.multiply(found.nipple, (1, 0.5)) - NIPPLES["MLO"])) < 3
    place = place_of((found.nipple[0] - 30, found.nipple[1] - 80), found, header)
    assert place.distance == pytest.approx(50)


def test_it_says_what_it_cannot_find(phantoms):
    image = phantoms["CC"]
    y, x = np.mgrid[:480, :390]
    plain = (2000 * (np.hypot(x, y - 240) < 200)).astype(np.uint16)
    found = find_landmarks(replace(image, header=replace(image.header, view="MLO"), pixels=plain))
    assert found.doubts == ["nipple unsure", "no muscle found"]
    assert not found.muscle(image.header, (48, 39)).any()
    for pixels in (image.pixels[200:280, 40:120], np.zeros((80, 80), np.uint16), plain[:3, :2]):
        header = replace(image.header, rows=len(pixels), columns=pixels.shape[1])
        found = find_landmarks(replace(image, header=header, pixels=pixels))
        assert found.doubts == ["no nipple found", "no chest wall found"]
        assert place_of((1, 1), found, header) is None


def test_the_muscle_is_the_corner_behind_the_pectoral_line(phantoms):
    image = phantoms["MLO"]
    y, x = np.mgrid[:240, :195] + 0.5
    muscle, true = find_landmarks(image).muscle(image.header, (240, 195)), x / 46 + y / 140 < 1
    assert (muscle & true).sum() / (muscle | true).sum() > 0.88


def test_views_of_part_of_a_breast_have_no_landmarks():
    assert has_landmarks(HEADER) and has_landmarks(replace(HEADER, modifiers=("ID",)))
    for change in ({"modifiers": ("S",)}, {"view": "SPECIMEN"}, {"kind": ImageKind.STEREO}):
        assert not has_landmarks(replace(HEADER, **change))


@pytest.mark.parametrize(
    ("point", "depth", "cm"),
    [
        ((140, 320), "anterior", "5.0"),
        ((100, 240), "middle", "5.0"),
        ((40, 120), "posterior", "10.0"),
    ],
)
def test_depth_and_distance(point, depth, cm):
    assert measured([place_of(point, CC, HEADER)]) == {"depth": depth, "nipple_distance": cm}
    assert measured([place_of(point, CC, replace(HEADER, spacing=None))]) == {"depth": depth}


def test_an_unsure_nipple_gives_a_rough_distance_and_yields_to_a_sure_one():
    unsure = place_of((114, 240), replace(CC, nipple_is=Certainty.UNSURE), HEADER)
    assert measured([unsure])["nipple_distance"] == "about 4 cm"
    assert measured([unsure, place_of((100, 240), CC, HEADER)])["nipple_distance"] == "5.0"


def test_depth_ends_at_the_image_s_edge_where_the_muscle_is_short():
    landmarks = replace(CC, wall=((60, 0), (0, 80)))
    assert place_of((0, 0), landmarks, HEADER).reach == pytest.approx(100 / 0.8)


def test_a_band_keeps_millimetres_or_else_the_share_of_the_breast_s_depth():
    place, other = place_of((100, 240), CC, HEADER), replace(CC, nipple=(300, 240))
    band = band_of(place, other, replace(HEADER, spacing=Spacing(0.25, 0.25, SpacingBasis.USER)))
    radii = [np.hypot(*(edge - (300, 240)).T) / 4 for edge in band.edges()]
    assert np.allclose(radii, [[50 + BAND_MM], [50 - BAND_MM]])
    assert band.holds((100, 240)) and not band.holds((200, 240))
    assert band_of(place, other, replace(HEADER, spacing=None)).distance == pytest.approx(150)


def projected(side, view, hour, mm=40):
    """A lesion at a clock position, as a beam along the view's direction shows it."""
    left, head = mm * np.sin(hour * np.pi / 6), mm * np.cos(hour * np.pi / 6)
    outer = left if side == "L" else -left
    above = {"CC": outer, "ML": head, "MLO": (outer + head) / 2**0.5}[view]
    tilt = np.radians(20 * (view == "MLO"))
    inwards, up = np.array([[-np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), -np.cos(tilt)]])
    nipple = np.array([250, 300])
    points = nipple + 2 * np.array([(0, 0), (100, 90), (100, -90), (50, above)]) @ (inwards, up)
    nipple, top, bottom, at = map(tuple, points * (-1, 1) + (400, 0) if side == "R" else points)
    landmarks = Landmarks(nipple, FOUND, (top, bottom), FOUND)
    return place_of(at, landmarks, replace(HEADER, side=side, view=view))


@pytest.mark.parametrize("views", [("CC", "MLO"), ("ML", "CC"), ("MLO", "ML")])
@pytest.mark.parametrize("side", "RL")
def test_two_views_give_back_every_hour(side, views):
    for hour in np.arange(1, 13) + np.array([[-0.45], [0], [0.45]]):
        found = [position_of([projected(side, view, each) for view in views]) for each in hour]
        assert [each["clock"] for each in found] == [str(n) for n in range(1, 13)]
        assert all(each["quadrant"] in quadrants_at(side, int(each["clock"])) for each in found)


@pytest.mark.parametrize(
    ("side", "y", "quadrant", "clock"),
    [
        ("L", 160, "lower outer", "4"),
        ("R", 160, "lower outer", "8"),
        ("L", 320, "upper inner", "11"),
        ("R", 320, "upper inner", "1"),
    ],
)
def test_level_with_the_nipple_on_the_mlo_outer_lies_lower_and_inner_higher(
    side, y, quadrant, clock
):
    header = replace(HEADER, side=side)
    places = [place_of((100, y), CC, header), place_of((100, 230), CC, replace(header, view="MLO"))]
    assert position_of(places) == {"quadrant": quadrant, "clock": clock}


def test_no_hour_is_given_behind_the_nipple_or_from_one_direction():
    assert position_of([projected("L", v, 2, 5) for v in ("CC", "MLO")]) == {"quadrant": "central"}
    assert position_of([projected("L", "CC", 2)] * 2) == {}


def test_a_corrected_wall_keeps_its_top():
    assert CC.corrected(Correction(wall=((5, 400), (9, 10)))).wall == ((9, 10), (5, 400))
    with pytest.raises(ValueError, match="finite"):
        Correction((float("nan"), 1))
