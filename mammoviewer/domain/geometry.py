"""Outlines as areas: to and from shapely and masks."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.tangles import are_interwoven, is_tangled
from mammoviewer.imaging.arrays import Box, Mask

_FEW_VERTICES, _QUICK_TO_CHECK = 16, 2000
_COARSE_GRID = 64


def to_geometry(outline: Outline) -> BaseGeometry:
    """A valid geometry, even of an outline that crosses itself. That of a tangle is coarse."""
    if outline.shape is Shape.POINT:
        return shapely.Point(outline.bounds.centre)
    if outline.vertex_count <= _QUICK_TO_CHECK and (whole := _as_given(outline)).is_valid:
        return whole
    return _mended(outline)


def to_geometries(outlines: Sequence[Outline]) -> list[BaseGeometry]:
    """Geometries to overlay: coarse ones if the exact ones would cross each other too often."""
    if any(are_interwoven(a, b) for a, b in combinations(outlines, 2)):
        return [_coarse(outline) for outline in outlines]
    return [to_geometry(outline) for outline in outlines]


def _as_given(outline: Outline) -> BaseGeometry:
    parts = [shapely.Polygon(part[0], part[1:]) for part in outline.parts]
    return parts[0] if len(parts) == 1 else shapely.multipolygons(parts)


@lru_cache(maxsize=256)
def _mended(outline: Outline) -> BaseGeometry:
    if is_tangled(outline):
        return _coarse(outline)
    whole = _as_given(outline)
    if whole.is_valid:
        return whole
    parts = [_even_odd(part) for part in shapely.get_parts(whole)]
    return parts[0] if len(parts) == 1 else shapely.union_all(parts)


def _even_odd(polygon: shapely.Polygon) -> BaseGeometry:
    """As `make_valid`, whose time grows with the square of the crossings."""
    if polygon.is_valid or shapely.get_num_coordinates(polygon) <= _FEW_VERTICES:
        return shapely.make_valid(polygon)
    lines = shapely.union_all(shapely.get_rings(polygon))
    faces = shapely.get_parts(shapely.polygonize([lines]))
    x, y = shapely.get_coordinates(shapely.point_on_surface(faces)).T
    inside = faces[shapely.contains_xy(polygon, x, y)]
    if not len(inside):
        return lines
    area = inside[0] if len(inside) == 1 else shapely.multipolygons(inside)
    return area if area.is_valid else shapely.union_all(inside)


@lru_cache(maxsize=16)
def _coarse(outline: Outline) -> BaseGeometry:
    """The outline's mask on a small grid, traced."""
    box = outline.bounds
    traced = box.width and box.height and from_mask(outline.mask((_COARSE_GRID,) * 2, box), box)
    return _as_given(traced) if traced else shapely.box(*box).convex_hull


def from_geometry(geometry: BaseGeometry) -> Outline | None:
    """The geometry's areas, largest first; None if it has none."""
    pieces = shapely.get_parts(shapely.get_parts(geometry))
    areas = [piece for piece in pieces if isinstance(piece, shapely.Polygon) and piece.area > 0]
    if not areas:
        return None
    return Outline.polygons(
        [shapely.get_coordinates(ring) for ring in (area.exterior, *area.interiors)]
        for area in sorted(areas, key=lambda area: -area.area)
    )


def from_mask(mask: Mask, box: Box | None = None, *, tolerance: float = 0) -> Outline | None:
    """Trace a mask that covers `box`, by default the image. None if the mask is empty.

    With no tolerance the outline runs along pixel edges and gives the same mask back. With one
    (in the mask's pixels) it has fewer vertices and no stair steps, which suits editing.
    """
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not rows.size:
        return None
    top, left = rows[0], columns[0]
    crop = mask[top : rows[-1] + 1, left : columns[-1] + 1].astype(bool)
    # OpenCV follows pixel centres. At twice the size, each one it visits names a pixel corner.
    doubled = crop.view(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours, tree = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = [(contour[:, 0] + 1) // 2 + (left, top) for contour in contours]
    parts = {index: [rings[index]] for index, node in enumerate(tree[0]) if node[3] < 0}
    for index, node in enumerate(tree[0]):
        if node[3] >= 0:
            parts[node[3]].append(rings[index])
    polygons = [shapely.Polygon(part[0], part[1:]) for part in parts.values()]
    valid = shapely.make_valid(polygons, method="structure", keep_collapsed=False)
    area = shapely.simplify(shapely.multipolygons(shapely.get_parts(valid)), tolerance)
    outline = from_geometry(area)
    if outline is None or box is None:
        return outline
    return outline.scaled(box.width / mask.shape[1], box.height / mask.shape[0], box.x0, box.y0)
