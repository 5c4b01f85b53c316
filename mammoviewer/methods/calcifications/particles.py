"""Single calcifications, from the particle network's maps."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from mammoviewer.methods.calcifications.relief import (
    BAND_NOISE,
    BLOCK,
    CELL,
    MM_PER_PIXEL,
    Relief,
    fine_band,
)

_LEAST_LOGIT = -3.0
_LEAST_DEPTH_MM = 1.5
_FAINT, _PLAIN = 2.5, 5.5
_MOST = 3000


@dataclass(frozen=True, eq=False)
class Particles:
    """An image's particles, sure or not. Each array has a row for each."""

    places: np.ndarray
    """x and y in mm, from the relief's corner."""
    weights: np.ndarray
    """From 0 to 1: the network's belief, lowered for a particle that is faint."""
    sure: np.ndarray
    """Whether it is listed, counted and outlined."""
    bulk: np.ndarray
    """How far the half millimetre round it stands out, over the noise."""
    vessel: np.ndarray
    """The network's belief that a calcified vessel runs nearby."""
    coarse: np.ndarray
    """The same for a coarse calcification."""
    depth_mm: np.ndarray
    """The distance from the skin."""
    brightness: np.ndarray
    """The share of the breast that is darker than the tissue round it."""
    area_mm2: float
    """Of the breast."""
    origin: np.ndarray
    pixels_per_mm: np.ndarray

    def to_image(self, places: np.ndarray) -> np.ndarray:
        return places * self.pixels_per_mm + self.origin

    def from_image(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) / self.pixels_per_mm


def particles_of(relief: Relief, cells: np.ndarray, patterns: np.ndarray) -> Particles:
    """The peaks of the particle map, each moved to its brightest pixel."""
    rows, columns = np.nonzero((cells > _LEAST_LOGIT) & (cells >= cv2.dilate(cells, _square(3))))
    belief = expit(cells[rows, columns])
    around = np.arange(-1, CELL + 1)
    y = (rows[:, None] * CELL + around.repeat(len(around))).clip(0, len(relief.values) - 1)
    x = (columns[:, None] * CELL + np.tile(around, len(around))).clip(0, relief.values.shape[1] - 1)
    band = fine_band(relief.values)[y, x]
    best = np.arange(len(band)), band.argmax(axis=1)
    y, x = y[best], x[best]
    weights = belief * np.interp(band[best] / BAND_NOISE, (_FAINT, _PLAIN), (0, 1))
    weights *= relief.depth_mm[y // BLOCK, x // BLOCK] > _LEAST_DEPTH_MM
    kept = np.argsort(-weights)[: min(np.count_nonzero(weights), _MOST)]
    kept = kept[np.unique(np.column_stack([y, x])[kept], axis=0, return_index=True)[1]]
    block = y[kept] // BLOCK, x[kept] // BLOCK
    inside = relief.depth_mm > 0
    _, vessel, coarse = expit(patterns)
    return Particles(
        (np.column_stack([x, y])[kept] + 0.5) * MM_PER_PIXEL,
        weights[kept],
        (belief[kept] > 0.4) & (weights[kept] > 0.1),
        _bulk(relief, y[kept], x[kept]),
        cv2.dilate(cv2.blur(vessel, (3, 3)), _square(7))[block],
        cv2.dilate(coarse, _square(5))[block],
        relief.depth_mm[block],
        np.searchsorted(np.sort(relief.ground[inside]), relief.ground[block])
        / max(inside.sum(), 1),
        float(max(inside.sum(), 1) * (BLOCK * MM_PER_PIXEL) ** 2),
        relief.origin,
        relief.step / MM_PER_PIXEL,
    )


def _bulk(relief: Relief, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    around = np.arange(-5, 6)
    rows = (y[:, None] + around).clip(0, relief.values.shape[0] - 1)
    columns = (x[:, None] + around).clip(0, relief.values.shape[1] - 1)
    bell = cv2.getGaussianKernel(len(around), 1.6)
    squares = relief.values[rows[:, :, None], columns[:, None]]
    return np.tensordot(squares, bell * bell.T - 1 / len(around) ** 2) / BAND_NOISE


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)
