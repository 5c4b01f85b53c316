"""True size, and the tiles in which a breast is read at 1:1."""

import math

from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.header import Spacing

_TILE_OVERLAP = 0.1


def true_scale(spacing: Spacing | None, screen_pixels: int, screen_mm: float) -> float:
    """The screen pixels a stored pixel at which a millimetre of breast is one on screen."""
    if spacing is None:
        raise UserError("True size needs the pixel size: use Draw > Calibrate first")
    return spacing.column * screen_pixels / screen_mm


def tile_corners(
    points: Floats, width: float, height: float, margin: float = 0
) -> list[tuple[float, float]]:
    """The top left corners of overlapping tiles that cover the points, in a serpentine.

    Each row of tiles spans only its own points, so that none is empty. Where one tile is enough,
    it lies as near to (0, 0) as it can.
    """
    corners: list[tuple[float, float]] = []
    x, y = points.T
    for number, top in enumerate(_starts(y.min() - margin, y.max() + margin, height)):
        own = x[(y >= top) & (y <= top + height)]
        if len(own):
            low = 0 if 0 <= own.min() < margin else own.min() - margin
            lefts = _starts(low, own.max() + margin, width)
            lefts = [left for left in lefts if ((own >= left) & (own <= left + width)).any()]
            corners += [(left, top) for left in (lefts[::-1] if number % 2 else lefts)]
    return corners


def _starts(low: float, high: float, span: float) -> list[float]:
    spare = float(high - low - span)
    if spare <= 0:
        return [float(min(max(0, high - span), low))]
    gaps = math.ceil(spare / (span * (1 - _TILE_OVERLAP)))
    return [float(low) + spare * i / gaps for i in range(gaps + 1)]
