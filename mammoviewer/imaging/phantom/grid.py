"""Drawing shapes and lines that are given in millimetres, on pixels of any size."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Mask, Values

FIELD_MM = 240.0
"""The height of every phantom, whatever its number of rows."""
_SUBPIXEL_BITS = 6


@dataclass(frozen=True)
class PixelGrid:
    """Square pixels over the field's height, from the chest wall outwards."""

    shape: tuple[int, int]

    @classmethod
    def over(cls, width: float, rows: int) -> "PixelGrid":
        return cls((rows, int(np.ceil(width * rows / FIELD_MM))))

    @property
    def mm(self) -> float:
        return FIELD_MM / self.shape[0]

    @cached_property
    def points(self) -> np.ndarray:
        """Each pixel's centre."""
        y, x = ((np.arange(size, dtype=np.float32) + 0.5) * self.mm for size in self.shape)
        return np.asarray(x + 1j * y[:, None], np.complex64)

    def resampled(self, values: np.ndarray, source: "PixelGrid") -> Values:
        scale, values = source.mm / self.mm, values.astype(np.float32, copy=False)
        if scale == 1:
            return values
        spare = cv2.copyMakeBorder(values, 0, 0, 0, int(1 / scale) + 2, cv2.BORDER_REPLICATE)
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        resized = cv2.resize(spare, None, fx=scale, fy=scale, interpolation=method)
        return np.ascontiguousarray(resized[:, : self.shape[1]], np.float32)

    def blurred(self, values: np.ndarray, mm: float) -> Values:
        return np.asarray(cv2.GaussianBlur(values, (0, 0), mm / self.mm), np.float32)

    def filled(self, ring: np.ndarray) -> Mask:
        corners = (np.column_stack([ring.real, ring.imag]) / self.mm - 0.5) * 2**_SUBPIXEL_BITS
        mask = np.zeros(self.shape, np.uint8)
        cv2.fillPoly(mask, [corners.astype(np.int32)], (1,), shift=_SUBPIXEL_BITS)
        return mask > 0

    def lines(self, paths: np.ndarray, weights: np.ndarray, width: float) -> Values:
        """The sum of paths, a row of points each, with a Gaussian profile of deviation `width`.

        `weights` is the height of that profile at each point. Coarse pixels average it.
        """
        longest = np.quantile(np.abs(np.diff(paths)), 0.95)
        pieces = int(longest / max(0.8 * self.mm, width)) + 1
        points = _subdivided((paths / self.mm - 0.5 - 0.5j).astype(np.complex64), pieces)
        lengths = np.repeat(np.abs(np.diff(paths)) / pieces, pieces, axis=1)
        amounts = _subdivided(np.broadcast_to(weights, paths.shape), pieces) * lengths
        amounts *= np.sqrt(2 * np.pi) * width / self.mm**2

        rows, columns = self.shape
        x, y = points.real.ravel() + 1, points.imag.ravel() + 1
        kept = (x >= 0) & (y >= 0) & (x < columns + 1) & (y < rows + 1)
        x, y, amounts = x[kept], y[kept], amounts.ravel()[kept].astype(np.float32)
        left, top = np.floor(x), np.floor(y)
        corner = top.astype(np.intp) * (columns + 2) + left.astype(np.intp)
        total = np.zeros((rows + 2, columns + 2), np.float32)
        lower = amounts * (y - top)
        for index, share in ((corner, amounts - lower), (corner + columns + 2, lower)):
            right = share * (x - left)
            np.add.at(total.ravel(), index, share - right)
            np.add.at(total.ravel(), index + 1, right)
        return self.blurred(total[1:-1, 1:-1], width)


def _subdivided(rows: np.ndarray, pieces: int) -> np.ndarray:
    shares = (np.arange(pieces, dtype=np.float32) + 0.5) / pieces
    return np.reshape(rows[:, :-1, None] + np.diff(rows)[..., None] * shares, (len(rows), -1))


def rise(values: np.ndarray) -> np.ndarray:
    """A smooth step from 0 to 1, most of it between -1 and 1."""
    return np.asarray(0.5 + 0.5 * np.tanh(values))
