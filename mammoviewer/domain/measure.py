"""Lengths, angles, areas and mean values, each with what its unit rests on."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import ArrayLike

from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.header import Spacing
from mammoviewer.imaging.mammogram import Mammogram

_MOST_CHORDS = 2000


@dataclass(frozen=True)
class Size:
    """An outline's axes and area, in millimetres, or in pixels when there is no spacing."""

    long_axis: float
    """The greatest distance across the outline; for a box, its longer side."""
    short_axis: float
    """The outline's width at right angles to the long axis."""
    area: float
    spacing: Spacing | None

    def __str__(self) -> str:
        digits = 1 if self.spacing else 0
        axes = f"{self.long_axis:.{digits}f} × {self.short_axis:.{digits}f} {unit(self.spacing)}"
        return f"{axes}, {self.area:.{digits}f} {unit(self.spacing)}²"


def unit(spacing: Spacing | None) -> str:
    return "mm" if spacing else "px"


def basis(spacing: Spacing | None) -> str:
    return spacing.basis.words if spacing else "not calibrated"


@lru_cache(maxsize=64)
def size_of(outline: Outline, spacing: Spacing | None) -> Size:
    if outline.shape is Shape.POINT:
        return Size(0, 0, 0, spacing)
    bounds = outline.bounds
    short, long = sorted(_physical((bounds.width, bounds.height), spacing).tolist())
    if outline.shape is Shape.BOX:
        return Size(long, short, long * short, spacing)
    if outline.shape is Shape.ELLIPSE:
        return Size(long, short, math.pi / 4 * long * short, spacing)

    points = _physical(np.concatenate([part[0] for part in outline.parts]), spacing)
    hull = shapely.get_coordinates(shapely.convex_hull(shapely.linestrings(points)))
    # Of a very fine hull, every few corners are enough to find its longest chord.
    starts = hull[:: len(hull) // _MOST_CHORDS + 1]
    chords = [hull[np.argmax(np.sum((hull - point) ** 2, axis=1))] - point for point in starts]
    dx, dy = max(chords, key=lambda chord: math.hypot(*chord))
    long = math.hypot(dx, dy)
    short = float(np.ptp(hull @ (-dy, dx))) / long if long else 0.0
    area = to_geometry(outline).area * float(np.prod(_physical((1, 1), spacing)))
    return Size(long, short, area, spacing)


def mean_value(image: Mammogram, outline: Outline) -> float | None:
    """The mean after the modality transform, without padding; None if no pixel counts."""
    box = outline.bounds.whole(image.shape)
    levels = image.pixels[box.slices][outline.mask(box.shape, box)]
    levels = levels[~image.greyscale.padding[levels]]
    return float(image.greyscale.modality[levels].mean()) if levels.size else None


def distance(start: ArrayLike, end: ArrayLike, spacing: Spacing | None) -> float:
    return float(np.linalg.norm(_physical(end, spacing) - _physical(start, spacing)))


def angle(start: ArrayLike, corner: ArrayLike, end: ArrayLike, spacing: Spacing | None) -> float:
    """The angle at `corner` in degrees, from 0 to 180."""
    (ax, ay), (bx, by) = _physical([start, end], spacing) - _physical(corner, spacing)
    return math.degrees(math.atan2(abs(ax * by - ay * bx), ax * bx + ay * by))


def _physical(points: ArrayLike | list[ArrayLike], spacing: Spacing | None) -> Floats:
    return np.asarray(points, float) * ((spacing.column, spacing.row) if spacing else 1)
