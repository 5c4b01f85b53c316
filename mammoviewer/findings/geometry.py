"""Outlines as areas: to and from shapely and masks."""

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
    y, x = np.nonzero(np.diff(np.pad(crop, ((0, 0), (1, 1))), axis=1))
    runs = shapely.box(x[::2] + left, y[::2] + top, x[1::2] + left, y[::2] + top + 1)
    area = shapely.simplify(shapely.union_all(runs), 0)
    if tolerance:
        area = shapely.simplify(area, tolerance)
    outline = from_geometry(area)
    if outline is None or box is None:
        return outline
    return outline.scaled(box.width / mask.shape[1], box.height / mask.shape[0], box.x0, box.y0)
