"""Outlines to and from formats that know only lines and simple polygons."""

import math

import numpy as np
import shapely
from numpy.typing import ArrayLike

from mammoviewer.domain.geometry import from_geometry, to_geometry
from mammoviewer.domain.outline import Outline, Ring
from mammoviewer.domain.tangles import why_refused
from mammoviewer.exchange.text import RowError

_CLOSING_GAP = 0.1
"""Of a line's length. One that ends nearer its start was drawn around something."""
_ROUNDING = 0.01


def around(x: float, y: float, rx: float, ry: float) -> tuple[float, float, float, float]:
    """The corners of the box with this centre and these half sides."""
    if min(rx, ry) < 0:
        raise RowError("its size is negative")
    return x - rx, y - ry, x + rx, y + ry


def from_line(points: ArrayLike) -> Outline:
    """The area inside a line that nearly closes, or else the line itself, a pixel wide."""
    line = np.array(points, float)
    if cause := why_refused(Outline.polygon(np.vstack([line, line[-1], line[-1]]))):
        raise RowError(cause)
    path = shapely.LineString(line)
    if len(line) > 3 and math.dist(line[0], line[-1]) <= _CLOSING_GAP * path.length:
        return Outline.polygon(line)
    area = path.buffer(0.5, cap_style="square", join_style="bevel")
    return from_geometry(area) or Outline.point(*line[0])


def one_ring(outline: Outline) -> Ring:
    """All parts and holes as one ring, joined there and back by lines that enclose nothing."""
    outline = outline if len(list(outline.rings())) == 1 else mended(outline)
    ring, *others = (
        _running(each, clockwise=not index) if outline.parts[1:] or part[1:] else each
        for part in outline.parts
        for index, each in enumerate(part)
    )
    for other in others:
        tree = shapely.STRtree(shapely.points(ring))
        pairs, distances = tree.query_nearest(shapely.points(other), return_distance=True)
        start, at = pairs[:, np.argmin(distances)]
        ring = np.vstack([ring[: at + 1], other[start:], other[: start + 1], ring[at:]])
    return ring


def _running(ring: Ring, *, clockwise: bool) -> Ring:
    """Holes run the other way, so that they stay empty by the winding rule too."""
    return ring if shapely.LinearRing(ring).is_ccw == clockwise else ring[::-1]


def from_ring(points: ArrayLike, *, boxes: bool = True) -> Outline:
    """The outline that a polygon stands for: parts and holes, an ellipse, a box, or itself."""
    outline = Outline.polygon(points)
    ring, box = outline.parts[0][0], outline.bounds
    if cause := why_refused(outline):
        raise RowError(cause)
    following = np.roll(ring, -1, axis=0)
    if boxes and len(ring) == 4 and ((ring == following).sum(axis=1) == 1).all():
        return Outline.box(*box)
    ellipse = Outline.ellipse(*box)
    if len(ring) == ellipse.vertex_count and abs(ring - ellipse.parts[0][0]).max() < _ROUNDING:
        return ellipse
    edges = {(*a, *b) for a, b in zip(ring.tolist(), following.tolist(), strict=True)}
    joined = any((x1, y1, x0, y0) in edges for x0, y0, x1, y1 in edges)
    return mended(outline) if joined else outline


def mended(outline: Outline) -> Outline:
    """The same area with no ring that crosses another or itself."""
    return from_geometry(to_geometry(outline)) or outline
