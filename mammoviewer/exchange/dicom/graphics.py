"""Outlines as the points, ellipses and polylines that SR and GSPS share, and back."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import shapely
from pydicom import uid
from pydicom.dataset import Dataset

from mammoviewer.domain.geometry import from_geometry, to_geometry
from mammoviewer.domain.outline import Outline, Part, Shape
from mammoviewer.domain.tangles import is_tangled
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.dicom.dataset import numbers, text

MAX_POINTS = 65_535
"""A presentation state counts a graphic's points in 16 bits."""
_MAX_EXPLICIT_POINTS = 8191


class Graphic(NamedTuple):
    """A DICOM graphic type with its points."""

    type: str
    points: Floats
    """Rows of (x, y), in our coordinates, which are DICOM's too."""

    @staticmethod
    def of_item(item: Dataset) -> "Graphic":
        return Graphic(text(item, "GraphicType"), np.reshape(numbers(item, "GraphicData"), (-1, 2)))

    def closed(self) -> "Graphic":
        """A polyline that is known to bound an area, with its first point repeated at its end."""
        points = self.points
        if self.type != "POLYLINE" or len(points) < 3 or (points[0] == points[-1]).all():
            return self
        if len(points) == 4 and not shapely.LinearRing(points).is_simple:
            points = points[[0, 1, 3, 2]]  # A rectangle's corners, row by row.
        return Graphic(self.type, np.concatenate([points, points[:1]]))


def graphics_of(outline: Outline | None, shape: tuple[int, int], *, slit: bool) -> list[Graphic]:
    """The part that lies on the image. With `slit`, each hole is joined to its outer ring."""
    if outline is None:
        return []
    x0, y0, x1, y1 = outline.bounds
    if min(x0, y0) < 0 or x1 > shape[1] or y1 > shape[0]:
        outline = from_geometry(to_geometry(outline) & shapely.box(0, 0, shape[1], shape[0]))
        return graphics_of(outline, shape, slit=slit)
    x, y = outline.bounds.centre
    if outline.shape is Shape.POINT:
        return [Graphic("POINT", np.array([[x, y]]))]
    if outline.shape is Shape.ELLIPSE:
        across, down = [[x0, y], [x1, y]], [[x, y0], [x, y1]]
        return [
            Graphic("ELLIPSE", np.array(across + down if x1 - x0 >= y1 - y0 else down + across))
        ]
    rings = map(_slit, outline.parts) if slit else outline.rings()
    return [Graphic("POLYLINE", np.concatenate([ring, ring[:1]])) for ring in rings]


def syntax_for(graphics: Iterable[Graphic]) -> uid.UID:
    """Explicit VR, unless a graphic has more points than its 64 kB can hold."""
    long = any(len(graphic.points) > _MAX_EXPLICIT_POINTS for graphic in graphics)
    return uid.ImplicitVRLittleEndian if long else uid.ExplicitVRLittleEndian


def outline_of(graphics: list[Graphic]) -> Outline | None:
    """What the graphics mark together; a ring inside another is a hole. Open lines mark nothing."""
    outlines = [outline for graphic in graphics if (outline := _outline(graphic))]
    areas = [outline for outline in outlines if outline.shape is not Shape.POINT]
    if len(areas) < 2:
        return next(iter(areas or outlines), None)
    together = Outline.polygons(part for area in areas for part in area.parts)
    if is_tangled(together):
        return together  # The import refuses it, with the cause.
    shapes = np.array([to_geometry(area) for area in areas])
    outer, inner = shapely.STRtree(shapes).query(shapes, predicate="covers")
    depths = np.bincount(inner[outer != inner], minlength=len(shapes))
    whole: shapely.Geometry = shapely.Polygon()
    for depth in np.unique(depths):
        level = shapely.union_all(shapes[depths == depth])
        whole = whole - level if depth % 2 else whole | level
    return from_geometry(whole)


def _outline(graphic: Graphic) -> Outline | None:
    points = graphic.points
    match graphic.type, len(points):
        case (("POINT" | "MULTIPOINT"), 1):
            return Outline.point(*points[0])
        case "CIRCLE", 2:
            radius = np.hypot(*(points[1] - points[0]))
            return Outline.ellipse(*(points[0] - radius), *(points[0] + radius))
        case "ELLIPSE", 4:
            return _ellipse(points)
        case (("POLYLINE" | "INTERPOLATED"), count) if count > 3:
            return _polygon(points[:-1]) if (points[0] == points[-1]).all() else None
    return None


def _ellipse(ends: Floats) -> Outline:
    major, minor = (ends[1] - ends[0]) / 2, (ends[3] - ends[2]) / 2
    if not major.all() and not minor.all():
        return Outline.ellipse(*ends.min(axis=0), *ends.max(axis=0))
    angle = np.linspace(0, 2 * np.pi, 128, endpoint=False)[:, None]
    return Outline.polygon(ends[:2].mean(axis=0) + np.cos(angle) * major + np.sin(angle) * minor)


def _polygon(ring: Floats) -> Outline | None:
    outline = Outline.polygon(ring)
    loops = [Outline.polygon(loop) for loop in _loops(ring) if len(loop) > 2]
    if loops and is_tangled(Outline.polygons(loop.parts[0] for loop in loops)):
        return outline  # The import refuses it, with the cause.
    polygon = shapely.Polygon(ring)
    if not polygon.is_valid:
        return from_geometry(_odd([to_geometry(loop) for loop in loops]))
    return Outline.box(*outline.bounds) if polygon.equals(polygon.envelope) else outline


def _odd(areas: list[shapely.Geometry]) -> shapely.Geometry:
    """The area that an odd number of them cover. Halving avoids quadratic time."""
    if len(areas) < 2:
        return areas[0] if areas else shapely.Polygon()
    return _odd(areas[: len(areas) // 2]) ^ _odd(areas[len(areas) // 2 :])


def _loops(ring: Floats) -> Iterator[list[tuple[float, ...]]]:
    """The ring, parted wherever it comes back to a vertex. A slit becomes a loop of two."""
    path: dict[tuple[float, ...], None] = {}
    for point in map(tuple, ring.tolist()):
        if point in path:
            loop = [point]
            while next(reversed(path)) != point:
                loop.append(path.popitem()[0])
            yield loop
        path[point] = None
    yield list(path)


def _slit(part: Part) -> Floats:
    """One ring that goes out to each hole, round it and back, along a cut of no width."""
    ring = part[0]
    for hole in part[1:]:
        if shapely.LinearRing(hole).is_ccw == shapely.LinearRing(part[0]).is_ccw:
            hole = hole[::-1]
        at = int(np.hypot(*(ring - hole[0]).T).argmin())
        ring = np.concatenate([ring[: at + 1], hole, hole[:1], ring[at:]])
    return ring
