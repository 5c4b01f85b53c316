"""Names for the arrays and rectangles that pass between the layers."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint16]
Values = NDArray[np.float32]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]


class Box(NamedTuple):
    """A rectangle in stored pixels: x is the column, y the row, (0, 0) the image's outer corner."""

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of a box of whole pixels."""
        return int(self.height), int(self.width)

    @property
    def slices(self) -> tuple[slice, slice]:
        """Indexes an image with a box of whole pixels."""
        return slice(int(self.y0), int(self.y1)), slice(int(self.x0), int(self.x1))

    def grown(self, dx: float, dy: float | None = None) -> "Box":
        dy = dx if dy is None else dy
        return Box(self.x0 - dx, self.y0 - dy, self.x1 + dx, self.y1 + dy)

    def whole(self, shape: tuple[int, ...]) -> "Box":
        """The whole pixels that this box touches in an image of `shape`; empty if none."""
        x0, x1 = _span(self.x0, self.x1, shape[1])
        y0, y1 = _span(self.y0, self.y1, shape[0])
        return Box(x0, y0, x1, y1)


def _span(low: float, high: float, size: int) -> tuple[int, int]:
    start = math.floor(low)
    stop = max(math.ceil(high), start + 1)
    return min(max(start, 0), size), min(max(stop, 0), size)
