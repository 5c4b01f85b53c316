"""Outlines as areas: to and from shapely and masks."""

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from mammoviewer.findings.outline import Outline, Shape
from mammoviewer.imaging.arrays import Box, Mask


def to_geometry(outline: Outline) -> BaseGeometry:
    """A valid geometry, even of an outline that crosses itself."""
    if outline.shape is Shape.POINT:
        return shapely.Point(outline.bounds.centre)
    parts = [shapely.make_valid(shapely.Polygon(part[0], part[1:])) for part in outline.parts]
    return parts[0] if len(parts) == 1 else shapely.union_all(parts)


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
