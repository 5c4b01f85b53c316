"""An image's nipple and chest wall: as found in the picture, and as a reader has corrected them."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from weakref import WeakKeyDictionary

import numpy as np

from mammoviewer.imaging.arrays import Floats, Mask
from mammoviewer.imaging.header import Header, ImageKind
from mammoviewer.imaging.mammogram import Mammogram, resampled
from mammoviewer.methods.segment.landmarks import Line, Point, find_anatomy

_WITHOUT_MUSCLE = ("CC", "FB", "XCCL", "XCCM")
_PART_OF_THE_BREAST = {"M", "S", "CV", "AT", "AX", "IMF", "TAN"}


class Certainty(Enum):
    """What a landmark's place rests on."""

    FOUND = auto()
    UNSURE = auto()
    MISSING = auto()
    """It was not found. For the pectoral muscle, the image's edge stands in."""
    CORRECTED = auto()

    @property
    def sure(self) -> bool:
        return self in (Certainty.FOUND, Certainty.CORRECTED)


@dataclass(frozen=True)
class Correction:
    """The landmarks that a reader has placed. None leaves one as it is found."""

    nipple: Point | None = None
    wall: Line | None = None

    def __post_init__(self) -> None:
        if not np.isfinite([self.nipple or (0, 0), *(self.wall or ())]).all():
            raise ValueError("a landmark has no finite place")


@dataclass(frozen=True)
class Landmarks:
    """The nipple and the chest wall of one image, in stored pixels."""

    nipple: Point
    nipple_is: Certainty
    wall: Line
    """From the top down; in a CC view, from the outer side to the inner."""
    wall_is: Certainty
    pectoral: bool = False
    """The view is one in which `wall` should be the edge of the pectoral muscle."""
    upright: bool = True
    """It is known which end of `wall` is which."""

    @property
    def wall_name(self) -> str:
        return "pectoral line" if self.pectoral else "chest wall"

    @property
    def doubts(self) -> list[str]:
        """What the reader should check, in words."""
        nipple = {Certainty.UNSURE: "nipple unsure", Certainty.MISSING: "no nipple found"}
        wall = {
            Certainty.UNSURE: f"{self.wall_name} unsure",
            Certainty.MISSING: f"no {'muscle' if self.pectoral else 'chest wall'} found",
        }
        return [*filter(None, (nipple.get(self.nipple_is), wall.get(self.wall_is)))]

    def corrected(self, correction: Correction) -> "Landmarks":
        result = self
        if correction.nipple:
            result = replace(result, nipple=correction.nipple, nipple_is=Certainty.CORRECTED)
        if wall := correction.wall:
            swapped = np.subtract(*wall) @ np.subtract(*self.wall) < 0
            wall = (wall[1], wall[0]) if swapped else wall
            result = replace(result, wall=wall, wall_is=Certainty.CORRECTED)
        return result

    def muscle(self, header: Header, shape: tuple[int, int]) -> Mask:
        """What lies behind the pectoral line, on a grid of `shape` over the image."""
        if not self.pectoral or self.wall_is is Certainty.MISSING:
            return np.zeros(shape, bool)
        (x0, y0), (x1, y1) = self.wall

        def side(x: Floats | float, y: Floats | float) -> Floats:
            return np.asarray((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0))

        y = (np.arange(shape[0])[:, None] + 0.5) * header.rows / shape[0]
        x = (np.arange(shape[1]) + 0.5) * header.columns / shape[1]
        return side(x, y) * side(*self.nipple) < 0


_found: WeakKeyDictionary[Mammogram, Landmarks] = WeakKeyDictionary()


def has_landmarks(header: Header) -> bool:
    """Whether the view shows a whole breast, unlike a spot view or a specimen."""
    partial = header.kind in (ImageKind.STEREO, ImageKind.PARTIAL) or header.view == "SPECIMEN"
    return not (partial or _PART_OF_THE_BREAST & set(header.modifiers))


def find_landmarks(image: Mammogram) -> Landmarks:
    """Look for them in the picture. Those that are missing get a place to be dragged from."""
    if image not in _found:
        _found[image] = _searched(image)
    return _found[image]


def _searched(image: Mammogram) -> Landmarks:
    header, values, breast = image.header, image.overview, image.breast
    if (spacing := header.spacing) and spacing.row != spacing.column:
        shape = len(values), max(1, round(values.shape[1] * spacing.column / spacing.row))
        values, breast = resampled(values, shape), image.tissue(shape=shape)
    turned, pectoral = header.orientation, header.view not in _WITHOUT_MUSCLE
    sign = 1 if turned.flip_y else -1
    up = (sign, 0) if turned.transpose else (0, sign)
    found = find_anatomy(values, breast, muscle=pectoral, up=up)
    if found is None:
        rows, columns = header.shape
        edge = (0.0, 0.0), (0.0, float(rows))
        middle, missing = (columns / 2, rows / 2), Certainty.MISSING
        return Landmarks(middle, missing, edge, missing, pectoral, upright=False)

    def stored(point: Point) -> Point:
        return point[0] * header.columns / values.shape[1], point[1] * header.rows / len(values)

    pectoral = pectoral and (found.muscle or header.view is not None)
    wall_is = Certainty.UNSURE if found.muscle else Certainty.MISSING
    return Landmarks(
        stored(found.nipple),
        Certainty.FOUND if found.nipple_clear else Certainty.UNSURE,
        (stored(found.wall[0]), stored(found.wall[1])),
        Certainty.FOUND if found.muscle_clear or not pectoral else wall_is,
        pectoral,
        found.upright,
    )
