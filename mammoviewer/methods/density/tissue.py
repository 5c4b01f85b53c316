"""The part of a view whose density is judged, and how far each pixel stands above fat.

Lengths are shares of the breast's size, the root of its area, so no pixel spacing is needed.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammoviewer.errors import Refusal
from mammoviewer.methods.segment.regions import largest_region

_SKIN = 0.025
"""About 3 mm."""
_FULL_THICKNESS = 0.18
_RINGS = 12
_FAT_QUANTILE = 0.15
_LEAST_PIXELS = 100
_LEAST_IMPLANT = 0.04


@dataclass(frozen=True, eq=False)
class Tissue:
    """One view of a breast, at any resolution."""

    values: np.ndarray
    depth: np.ndarray
    """The distance from the skin."""
    inside: np.ndarray
    """The breast and the muscle, without the skin and any implant."""
    counted: np.ndarray
    """The same without the muscle."""
    size: float
    """In pixels."""
    implant: bool

    @classmethod
    def of(cls, values: np.ndarray, breast: np.ndarray, muscle: np.ndarray) -> "Tissue":
        """Raises Refusal if too little is left to judge."""
        size = max(float(np.count_nonzero(breast)) ** 0.5, 1.0)
        # A film's bright rim lies along the picture's edge, so that is cut like the skin.
        inside = _distance(np.pad(breast, 1))[1:-1, 1:-1] > _SKIN * size
        if np.count_nonzero(inside) >= _LEAST_PIXELS:
            inside = largest_region(inside)
            implant = _implant(values, inside, size)
            inside &= ~implant
            if np.count_nonzero(counted := inside & ~muscle) >= _LEAST_PIXELS:
                depth = np.minimum(_from_skin(breast) / size, 1)
                return cls(values, depth, inside, counted, size, bool(implant.any()))
        raise Refusal("This image shows too little breast tissue to judge its density.")

    @property
    def skin(self) -> np.ndarray:
        return (self.depth > 0) & (self.depth <= _SKIN)

    def above_fat(self) -> np.ndarray:
        """The values less those of fat as far from the skin, where the breast is as thick."""
        place = np.minimum(self.depth / _FULL_THICKNESS, 1) * _RINGS
        ring, values = place[self.counted].astype(int), self.values[self.counted]
        rings = np.unique(ring)
        fat = [np.quantile(values[ring == each], _FAT_QUANTILE) for each in rings]
        return (self.values - np.interp(place, rings + 0.5, fat)).astype(np.float32)

    def blurred(self, values: np.ndarray, width: float) -> np.ndarray:
        """A Gaussian mean that takes in nothing from outside the counted tissue."""
        pair = np.stack([values * self.counted, self.counted], axis=2, dtype=np.float32)
        step = max(width * self.size / 3, 1)
        small = cv2.resize(pair, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        small = cv2.GaussianBlur(small, (0, 0), width * self.size / step)
        total, weight = cv2.split(cv2.resize(small, values.shape[::-1]))
        return np.where(self.counted, total / np.maximum(weight, 1e-6), values)

    def restyled(self, random: np.random.Generator) -> "Tissue":
        """As another unit might have processed it: other tone curves, and mostly sharper."""
        values = (_stretched(self.values, self.counted) + 0.3).clip(0.01)
        layers = [values ** np.exp(random.uniform(-0.7, 0.5), dtype=np.float32)]
        layers += [self.blurred(layers[0], width) for width in (0.005, 0.015, 0.045, 0.135)]
        values, tilt = layers[-1], random.uniform(-0.1, 0.6)
        for scale in range(4):
            gain = float(np.exp(tilt * (4 - scale) + random.normal(0, 0.15)))
            values = values + gain * (layers[scale] - layers[scale + 1])
        values = (_stretched(values, self.counted) + 0.1).clip(0)
        return replace(self, values=values ** np.exp(random.uniform(-0.2, 0.5), dtype=np.float32))

    def picture(self, columns: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
        """The breast stretched to this size at a standard contrast, and where it is counted."""
        levels = _stretched(self.above_fat(), self.counted).clip(-0.15, 1.1)
        planes = np.stack([(0.15 + 0.85 * levels) * self.inside, self.counted], axis=2)
        x, y, width, height = cv2.boundingRect(self.inside.astype(np.uint8))
        part = planes[y : y + height, x : x + width].astype(np.float32)
        # Area averaging gives blocks if either side grows.
        grown = cv2.resize(part, (max(width, columns), max(height, rows)))
        small = cv2.resize(grown, (columns, rows), interpolation=cv2.INTER_AREA)
        return small[..., 0], small[..., 1]


def _stretched(values: np.ndarray, where: np.ndarray) -> np.ndarray:
    low, high = np.quantile(values[where], (0.02, 0.99)).tolist()
    return (values - low) / max(high - low, 1e-6)


def _distance(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5)


def _from_skin(breast: np.ndarray) -> np.ndarray:
    """Some files have a black margin behind the chest wall, whose edge is no skin."""
    x, y, width, height = cv2.boundingRect(breast.astype(np.uint8))
    box, depth = np.s_[y : y + height, x : x + width], np.zeros(breast.shape, np.float32)
    depth[box] = _distance(breast[box])
    return depth


def _implant(values: np.ndarray, inside: np.ndarray, size: float) -> np.ndarray:
    """A large, flat white area with a sharp edge, and a margin about it.

    Unlike a mass or a gland in fat, it runs out of the picture.
    """
    levels, none = _stretched(values, inside), np.zeros_like(inside)
    core = _distance(inside & (levels > 0.85)) > 0.03 * size
    if not core.any():
        return none
    away = _distance(~largest_region(core)) / size - 0.03
    body, rim = inside & (away <= 0), inside & (away > 0.015) & (away < 0.035)
    if body.sum() < _LEAST_IMPLANT * inside.sum() or not rim.any() or inside[away < 0.005].all():
        return none
    flat, sharp = np.quantile(levels[body], 0.25) > 0.95, np.quantile(levels[rim], 0.75) < 0.8
    return away < 0.02 if flat and sharp else none
