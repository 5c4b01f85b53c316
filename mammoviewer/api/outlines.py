"""Checking the box, point or polygon that a script passes in."""

import numpy as np
from numpy.typing import ArrayLike

from mammoviewer.domain.outline import Outline
from mammoviewer.errors import UserError


def as_outline(
    *,
    box: ArrayLike | None = None,
    point: ArrayLike | None = None,
    polygon: ArrayLike | None = None,
) -> Outline:
    """The outline of the one shape that is given."""
    try:
        if box is not None:
            form = "a box must be (x0, y0, x1, y1): four numbers"
            return Outline.box(*np.asarray(box, float).tolist())
        if point is not None:
            form = "a point must be (x, y): two numbers"
            return Outline.point(*np.asarray(point, float).tolist())
        form = "a polygon must be three or more (x, y) pairs"
        return Outline.polygon(np.asarray(polygon, float))
    except (TypeError, ValueError, IndexError):
        raise UserError(f"{form}, all finite") from None
