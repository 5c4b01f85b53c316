"""Percent dense area: the share of the breast that is brighter than a threshold."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoviewer.methods.density.tissue import Tissue

_GRAIN = 0.005
_LEAST_LEVEL, _TEXTURES = 0.2, 5.0
_BROAD_RADIUS, _DISC_CELLS, _LEAST_FILLED = 0.35, 6, 1 / 3


@dataclass(frozen=True, eq=False)
class DenseArea:
    """A view's tissue on a scale from fat (0) to its brightest hundredth (1)."""

    levels: np.ndarray
    counted: np.ndarray
    automatic: float
    """The threshold that is used unless a reader sets another."""

    @classmethod
    def of(cls, tissue: Tissue) -> "DenseArea":
        """The automatic threshold rises with the fine texture, and with the skin's brightness.

        A threshold from the histogram alone splits even a fatty breast in two. There the
        brightest tissue is hardly brighter than the strands in the fat, and dimmer than the skin.
        """
        above, counted = tissue.above_fat(), tissue.counted
        above -= _broad_rise(tissue, above)
        fine, coarse = tissue.blurred(above, _GRAIN), tissue.blurred(above, 2 * _GRAIN)
        top = max(float(np.quantile(fine[counted], 0.99)), 1e-3)
        texture = float(np.median(np.abs(fine - coarse)[counted])) / top
        brightest = np.clip(np.quantile(above[counted | tissue.skin], 0.997) / top, 1, 2.5)
        automatic = (_LEAST_LEVEL + _TEXTURES * texture) * float(brightest)
        return cls(fine / top, counted, min(automatic, 1.0))

    def share(self, threshold: float | None = None) -> float:
        """From 0 to 1."""
        level = self.automatic if threshold is None else threshold
        return float(np.mean(self.levels[self.counted] > level))


def _broad_rise(tissue: Tissue, above: np.ndarray) -> np.ndarray:
    """What is left of `above` by a grey opening with a disc of most of the breast's width.

    That is the thick middle of a fatty breast, since glands have fat between them.
    """
    cell = tissue.size * _BROAD_RADIUS / _DISC_CELLS
    smooth = np.where(tissue.counted, tissue.blurred(above, 3 * _GRAIN), np.inf).astype(np.float32)
    small = cv2.resize(smooth, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_NEAREST)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _DISC_CELLS + 1,) * 2)
    inside = np.isfinite(small)
    filled = cv2.filter2D(inside * 1.0, -1, disc / disc.sum(), borderType=cv2.BORDER_CONSTANT)
    # A disc that hangs out of the breast would take a bright narrow corner for a broad rise.
    lowest = np.where(inside & (filled > _LEAST_FILLED), cv2.erode(small, disc), 0).clip(0)
    return tissue.blurred(cv2.resize(cv2.dilate(lowest, disc), above.shape[::-1]), 8 * _GRAIN)
