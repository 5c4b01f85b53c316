"""True size, and stepping through an image tile by tile."""

import math
from collections.abc import Hashable, Sequence

from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.header import Spacing
from mammoviewer.imaging.mammogram import Mammogram

_TILE_OVERLAP = 0.1


def true_scale(spacing: Spacing | None, screen_pixels: int, screen_mm: float) -> float:
    """The screen pixels a stored pixel at which a millimetre of breast is one on screen."""
    if spacing is None:
        raise UserError("True size needs the pixel size: use Draw > Calibrate first")
    return spacing.column * screen_pixels / screen_mm


def tiles(shape: tuple[int, int], width: float, height: float) -> list[Box]:
    """Overlapping boxes of one size that cover an image, in a serpentine from the top left."""
    boxes = []
    for number, y in enumerate(_starts(shape[0], height)):
        line = [Box(x, y, x + width, y + height) for x in _starts(shape[1], width)]
        boxes += line[::-1] if number % 2 else line
    return boxes


def with_tissue(image: Mammogram, boxes: Sequence[Box]) -> list[Box]:
    """The boxes that hold some of the breast, or all of them if none does."""
    return [box for box in boxes if image.tissue(box, (64, 64)).any()] or list(boxes)


class TileCounter:
    """The place in a pass over tiles."""

    def __init__(self) -> None:
        self._tiling: Hashable = None
        self._index: int | None = None

    def step(self, tiling: Hashable, count: int, direction: int) -> int | None:
        """The next tile's index, or None past either end. Another `tiling` starts a new pass."""
        index = 0 if self._index is None or tiling != self._tiling else self._index + direction
        self._tiling, self._index = tiling, index if 0 <= index < count else None
        return self._index


def _starts(size: int, span: float) -> list[float]:
    count = 1 + max(0, math.ceil((size - span) / (span * (1 - _TILE_OVERLAP))))
    return [(size - span) * (i / (count - 1) if count > 1 else 0.5) for i in range(count)]
