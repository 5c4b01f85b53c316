"""Where a point lies in the breast: from the nipple, in depth, and on the clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np

from mammoviewer.domain.landmarks import Certainty, Landmarks
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.header import Header
from mammoviewer.methods.segment.landmarks import Point

BAND_MM = 20.0
"""How far a band reaches to each side of its distance. See benchmarks/landmarks.py."""
_USUAL_REACH_MM = 100.0
"""Stands for the length from nipple to chest wall where there is no spacing."""
_CENTRAL_MM = 10.0
_DEPTHS = ("anterior", "middle", "posterior")
_TOP_OF_THE_VIEW = {
    **dict.fromkeys(("CC", "FB"), 0),
    **dict.fromkeys(("MLO", "LMO"), 45),
    **dict.fromkeys(("ML", "LM"), 90),
    **dict.fromkeys(("SIO", "ISO"), 135),
}
"""Where the top of each view points, in degrees from the outer side towards the head."""


@dataclass(frozen=True)
class Place:
    """A point in one view, measured from the nipple: in millimetres, or else in pixels."""

    header: Header
    landmarks: Landmarks
    distance: float
    behind: float
    """Along the line from the nipple that meets the chest wall at a right angle."""
    above: float
    """Off that line, towards the top of the view."""
    reach: float
    """That line's length, to the chest wall or the image's edge: the posterior nipple line."""

    @property
    def sure(self) -> bool:
        return self.landmarks.nipple_is.sure

    @property
    def scale(self) -> float:
        """Millimetres a unit, guessed if there is no spacing: never for measuring."""
        return 1.0 if self.header.spacing else _USUAL_REACH_MM / self.reach


def place_of(point: Point, landmarks: Landmarks, header: Header) -> Place | None:
    """None without a nipple, or if it lies on the chest wall."""
    nipple, top, bottom, at = np.array([landmarks.nipple, *landmarks.wall, point]) * _pixel(header)
    length = np.hypot(*(top - bottom))
    if landmarks.nipple_is is Certainty.MISSING or length == 0:
        return None
    up, offset = (top - bottom) / length, at - nipple
    inwards = top - nipple - up * ((top - nipple) @ up)
    if (reach := float(np.hypot(*inwards))) < 1:
        return None
    behind = float(offset @ inwards) / reach
    size = np.multiply((header.columns, header.rows), _pixel(header))
    if (beyond := (nipple + inwards).clip(0, size) - (nipple + inwards)).any():
        axis = np.abs(beyond).argmax()
        reach = max(reach * (1 + beyond[axis] / inwards[axis]), 1.0) if inwards[axis] else reach
    return Place(header, landmarks, float(np.hypot(*offset)), behind, float(offset @ up), reach)


@dataclass(frozen=True)
class Band:
    """The ring round a view's nipple in which a point of another view should lie."""

    nipple: Point
    pixel: tuple[float, float]
    distance: float
    half_width: float

    def edges(self) -> list[Floats]:
        """Its outer and inner edge as closed lines in stored pixels. Near the nipple, only one."""
        angles = np.linspace(0, 2 * np.pi, 241)
        circle = np.column_stack([np.cos(angles), np.sin(angles)]) / self.pixel
        radii = self.distance + self.half_width, self.distance - self.half_width
        return [self.nipple + radius * circle for radius in radii if radius > 0]

    def holds(self, point: Point) -> bool:
        distance = float(np.hypot(*(np.subtract(point, self.nipple) * self.pixel)))
        return abs(distance - self.distance) <= self.half_width


def band_of(place: Place, landmarks: Landmarks, header: Header) -> Band | None:
    """The band in another view. If either lacks spacing, it is scaled by the breast's depth."""
    other = place_of(landmarks.nipple, landmarks, header)
    if other is None:
        return None
    factor = 1.0 if header.spacing and place.header.spacing else other.reach / place.reach
    return Band(landmarks.nipple, _pixel(header), place.distance * factor, BAND_MM / other.scale)


def measured(places: Sequence[Place]) -> dict[str, str]:
    """A lesion's `depth` and `nipple_distance`: the mean of its views, sure ones preferred."""
    places = [place for place in places if place.sure] or places
    found = {"depth": _depth(places)} if places else {}
    if calibrated := [place.distance / 10 for place in places if place.header.spacing]:
        cm = fmean(calibrated)
        found["nipple_distance"] = f"{cm:.1f}" if places[0].sure else f"about {max(cm, 1):.0f} cm"
    return found


def position_of(places: Sequence[Place]) -> dict[str, str]:
    """The `quadrant` and `clock` that two views from different directions give; else nothing.

    Each view shows `above = outer * cos(a) + upper * sin(a)`, where `a` is where its top points.
    The two views that are nearest to a right angle are solved for `outer` and `upper`.
    """
    usable = [p for p in places if p.header.view in _TOP_OF_THE_VIEW and p.landmarks.upright]

    def axes(pair: tuple[Place, Place]) -> Floats:
        angles = np.radians([_TOP_OF_THE_VIEW[place.header.view or ""] for place in pair])
        return np.column_stack([np.cos(angles), np.sin(angles)])

    pair = max(combinations(usable, 2), key=lambda p: abs(np.linalg.det(axes(p))), default=None)
    if pair is None or abs(np.linalg.det(axes(pair))) < 0.5 or not (side := pair[0].header.side):
        return {}
    calibrated = all(place.header.spacing for place in pair)
    seen = [p.above * (1 if calibrated else _USUAL_REACH_MM / p.reach) for p in pair]
    outer, upper = np.linalg.solve(axes(pair), seen)
    if np.hypot(outer, upper) < _CENTRAL_MM:
        return {"quadrant": "retroareolar" if _depth(pair) == "anterior" else "central"}
    # Facing the patient, the left breast's outer side is at 3 o'clock.
    hour = round(np.degrees(np.arctan2(outer if side == "L" else -outer, upper)) / 30) % 12 or 12
    quadrant = f"{'upper' if upper > 0 else 'lower'} {'outer' if outer > 0 else 'inner'}"
    return {"quadrant": quadrant, "clock": str(hour)}


def _depth(places: Sequence[Place]) -> str:
    share = fmean(place.behind / place.reach for place in places)
    return _DEPTHS[min(max(int(3 * share), 0), 2)]


def _pixel(header: Header) -> tuple[float, float]:
    return (header.spacing.column, header.spacing.row) if header.spacing else (1.0, 1.0)
