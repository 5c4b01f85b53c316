"""Changing outlines. Each function returns a new outline, or None if nothing is left."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

from mammoviewer.domain.geometry import from_geometry, from_mask, to_geometry
from mammoviewer.domain.outline import Outline, Ring, Shape
from mammoviewer.domain.tangles import is_tangled
from mammoviewer.imaging.arrays import Box, Floats

_SCRIBBLE_GRID = 512


@dataclass(frozen=True)
class Spot:
    """A vertex of an outline, or the edge that starts at it."""

    part: int
    ring: int
    index: int


def nearest_vertex(outline: Outline, x: float, y: float) -> tuple[Spot, float]:
    return _nearest(outline, lambda ring: np.hypot(*(ring - (x, y)).T))


def nearest_edge(outline: Outline, x: float, y: float) -> tuple[Spot, float]:
    def distances(ring: Ring) -> Floats:
        along, to_point = np.roll(ring, -1, axis=0) - ring, (x, y) - ring
        share = np.sum(along * to_point, axis=1) / np.maximum(np.sum(along**2, axis=1), 1e-12)
        return np.hypot(*(to_point - share.clip(0, 1)[:, None] * along).T)

    return _nearest(outline, distances)


def contains(outline: Outline, x: float, y: float) -> bool:
    box = outline.bounds
    if outline.shape is Shape.POINT or not (box.x0 <= x <= box.x1 and box.y0 <= y <= box.y1):
        return False
    return bool(shapely.contains_xy(to_geometry(outline), x, y))


def move_vertex(outline: Outline, spot: Spot, x: float, y: float) -> Outline:
    ring = outline.parts[spot.part][spot.ring].copy()
    ring[spot.index] = x, y
    return _with_ring(outline, spot, ring)


def insert_vertex(outline: Outline, edge: Spot, x: float, y: float) -> tuple[Outline, Spot]:
    ring = np.insert(outline.parts[edge.part][edge.ring], edge.index + 1, (x, y), axis=0)
    return _with_ring(outline, edge, ring), Spot(edge.part, edge.ring, edge.index + 1)


def delete_vertex(outline: Outline, spot: Spot) -> Outline | None:
    """Remove a vertex. A hole or a part goes with its third."""
    ring = outline.parts[spot.part][spot.ring]
    if len(ring) > 3:
        return _with_ring(outline, spot, np.delete(ring, spot.index, axis=0))
    parts = [list(part) for part in outline.parts]
    if spot.ring:
        del parts[spot.part][spot.ring]
    else:
        del parts[spot.part]
    return Outline.polygons(parts) if parts else None


def fitted(outline: Outline, box: Box) -> Outline:
    """The outline stretched so that its bounds are `box`."""
    if outline.shape in (Shape.BOX, Shape.ELLIPSE):
        return (Outline.box if outline.shape is Shape.BOX else Outline.ellipse)(*box)
    old = outline.bounds
    sx, sy = box.width / (old.width or 1), box.height / (old.height or 1)
    return outline.scaled(sx, sy, box.x0 - old.x0 * sx, box.y0 - old.y0 * sy)


def enclosed(points: ArrayLike, tolerance: float = 0) -> Outline | None:
    """The area that a closed line goes round; where it overlaps itself makes no hole."""
    ring = np.asarray(points, float)
    if len(ring) < 3:
        return None
    line = shapely.linearrings(np.concatenate([ring, ring[:1]]))
    if tolerance:
        line = shapely.simplify(line, tolerance)
    if is_tangled(Outline.polygon(shapely.get_coordinates(line))):
        return _filled_scribble(ring)
    if line.is_simple:
        return from_geometry(shapely.Polygon(line))
    return from_geometry(
        shapely.union_all(shapely.get_parts(shapely.polygonize([shapely.node(line)])))
    )


def _filled_scribble(ring: Ring) -> Outline | None:
    """The area inside a line that crosses itself too often, filled on a grid."""
    box = Outline.polygon(ring).bounds
    box = box.grown(max(box.width, box.height) / 100)
    cells = (ring - (box.x0, box.y0)) / (box.width, box.height) * _SCRIBBLE_GRID
    outside = np.zeros((_SCRIBBLE_GRID, _SCRIBBLE_GRID), np.uint8)
    cv2.polylines(outside, [cells.astype(np.int32)], isClosed=True, color=(1,))
    cv2.floodFill(outside, None, (0, 0), (2,))
    return from_mask(outside != 2, box, tolerance=1)


def stroke(points: ArrayLike, radius: float, within: Box) -> BaseGeometry:
    """What a round brush covers."""
    path = np.asarray(points, float)
    line = shapely.Point(path[0]) if len(path) == 1 else shapely.LineString(path)
    area = line.buffer(radius, quad_segs=8).simplify(radius / 100)
    return area.intersection(shapely.box(*within))


def united(outline: Outline | None, area: BaseGeometry) -> Outline | None:
    return from_geometry(area if outline is None else to_geometry(outline).union(area))


def without(outline: Outline, area: BaseGeometry) -> Outline | None:
    geometry = to_geometry(outline)
    return from_geometry(geometry.difference(area)) if geometry.intersects(area) else outline


def redrawn(outline: Outline, points: ArrayLike) -> Outline | None:
    """A line that starts and ends by a contour replaces the stretch that it runs along."""
    path = np.asarray(points, float)
    spot, _ = nearest_edge(outline, *path[0])
    ring = outline.parts[spot.part][spot.ring]
    once = shapely.LineString([*ring, ring[0]])
    twice = shapely.LineString([*ring, *ring, ring[0]])
    start, end = (once.project(shapely.Point(point)) for point in (path[0], path[-1]))
    onward = substring(twice, end, start + (once.length if start < end else 0))
    back = substring(twice, start, end + (once.length if end <= start else 0)).reverse()
    # Keep the stretch that leaves the larger area: the other lies along the new line.
    closed = [enclosed([*path, *shapely.get_coordinates(rest)]) for rest in (onward, back)]
    areas = [to_geometry(candidate) for candidate in closed if candidate]
    if not areas:
        return outline
    drawn = max(areas, key=lambda area: area.area)
    old = shapely.make_valid(shapely.Polygon(ring))
    gained, lost = drawn.difference(old), old.difference(drawn)
    if spot.ring:
        gained, lost = lost, gained
    # Rounding leaves slivers where the two contours coincide.
    whole = to_geometry(outline).union(gained).difference(lost)
    tiny = 1e-4
    mitre = shapely.BufferJoinStyle.mitre
    clean = whole.buffer(-tiny, join_style=mitre).buffer(2 * tiny, join_style=mitre)
    return from_geometry(clean.buffer(-tiny, join_style=mitre).simplify(10 * tiny))


def _nearest(outline: Outline, distances: Callable[[Ring], Floats]) -> tuple[Spot, float]:
    found = []
    for part_index, part in enumerate(outline.parts):
        for ring_index, ring in enumerate(part):
            values = distances(ring)
            index = int(values.argmin())
            found.append((Spot(part_index, ring_index, index), float(values[index])))
    return min(found, key=lambda item: item[1])


def _with_ring(outline: Outline, spot: Spot, ring: Ring) -> Outline:
    parts = [list(part) for part in outline.parts]
    parts[spot.part][spot.ring] = ring
    return Outline(Shape.POLYGON, tuple(map(tuple, parts)))
