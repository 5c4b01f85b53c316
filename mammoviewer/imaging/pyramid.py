"""Area-averaged copies of an image at half, quarter and smaller sizes."""

import math
import threading

import cv2

from mammoviewer.imaging.arrays import Pixels


class Pyramid:
    """An image pyramid, made on demand. A pixel of level k covers 2^k by 2^k stored pixels."""

    def __init__(self, pixels: Pixels) -> None:
        self._levels = [pixels]
        self._lock = threading.Lock()
        self.depth = max(0, math.ceil(math.log2(max(pixels.shape) / 32)))

    def level(self, index: int) -> Pixels:
        with self._lock:
            while len(self._levels) <= index:
                self._levels.append(_halved(self._levels[-1]))
        return self._levels[index]

    def index_for(self, scale: float) -> int:
        """The coarsest level that is still as fine as `scale` output pixels a stored pixel."""
        return min(max(math.floor(-math.log2(scale) + 1e-9), 0), self.depth)


def pyramid_bytes(shape: tuple[int, int]) -> int:
    """The memory that an image of this shape takes with all its levels."""
    return shape[0] * shape[1] * 8 // 3


def _halved(pixels: Pixels) -> Pixels:
    rows, columns = pixels.shape
    if rows % 2 or columns % 2:
        pixels = cv2.copyMakeBorder(pixels, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)  # type: ignore[assignment]
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # type: ignore[return-value]
