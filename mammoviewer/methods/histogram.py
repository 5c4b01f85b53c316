"""The grey-level histogram, on which the enhancers and thresholds work."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

Curve = Callable[[np.ndarray], np.ndarray]
"""Grey value to grey value, for arrays of any shape."""


@dataclass(frozen=True, eq=False)
class Histogram:
    """Ascending grey levels in [0, 1], evenly spaced or not. Empty bins are dropped."""

    levels: np.ndarray
    counts: np.ndarray

    def __post_init__(self) -> None:
        levels, counts = np.asarray(self.levels, float), np.asarray(self.counts, float)
        if levels.ndim != 1 or levels.shape != counts.shape:
            raise ValueError("a histogram needs one count for each level")
        filled = counts > 0
        object.__setattr__(self, "levels", levels[filled])
        object.__setattr__(self, "counts", counts[filled])

    @classmethod
    def of(
        cls, values: np.ndarray, mask: np.ndarray | None = None, *, bins: int = 4096
    ) -> "Histogram":
        """Count the values under the mask. Data of up to `bins` even steps stays exact."""
        values = np.ravel(values) if mask is None else values[mask]
        return cls(*_binned(values, None, bins))

    @property
    def total(self) -> float:
        return float(self.counts.sum())

    @property
    def shares(self) -> np.ndarray:
        return self.counts / (self.total or 1.0)

    @property
    def is_flat(self) -> bool:
        """Whether there are fewer than two grey levels."""
        return len(self.levels) < 2 or bool(self.levels[0] == self.levels[-1])

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """(g - gmin) / (gmax - gmin), clipped to [0, 1]. A flat histogram only clips."""
        low, high = (0.0, 1.0) if self.is_flat else map(float, self.levels[[0, -1]])
        return np.clip((values - low) / (high - low), 0.0, 1.0)

    def mapped(self, curve: Curve) -> "Histogram":
        """The histogram of the image after the curve."""
        levels = curve(self.levels)
        if (levels[1:] > levels[:-1]).all():
            return Histogram(levels, self.counts)
        distinct, index = np.unique(levels, return_inverse=True)
        return Histogram(distinct, np.bincount(index, self.counts))

    def coarse(self, bins: int) -> "Histogram":
        """At most `bins` levels, each the mean of those that it replaces."""
        if len(self.levels) <= bins:
            return self
        return Histogram(*_binned(self.levels, self.counts, bins))


def _binned(
    values: np.ndarray, weights: np.ndarray | None, bins: int
) -> tuple[np.ndarray, np.ndarray]:
    if values.size == 0:
        return np.zeros(0), np.zeros(0)
    low, high = float(values.min()), float(values.max())
    index = ((values - low) / (high - low or 1.0) * (bins - 1) + 0.5).astype(np.intp)
    counts = np.bincount(index, weights)
    sums = np.bincount(index, values if weights is None else values * weights)
    return sums / np.where(counts > 0, counts, 1), counts


def looked_up(table: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """`table[pixels]`, on every core. NumPy would use one, and first copy the pixels as 64 bits."""
    if not pixels.size:
        return np.empty(pixels.shape, table.dtype)
    whole = np.pad(table, (0, (1 << 16) - len(table)), "edge")
    return cv2.LUT(pixels.astype(np.uint16, copy=False), whole)
