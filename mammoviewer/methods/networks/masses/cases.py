"""The training data of the mass networks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mammoviewer.methods.networks.masses.canvas import MM_PER_PIXEL, Canvas

_RIM_POINTS = 48
_MARGINS = (("circumscribed",), ("obscured",), ("microlob",), ("indistinct", "ill"), ("spicul",))
_SHAPES = (("oval", "round", "lobul"), ("irregular",))
_SUSPICION = {"2": 0.0, "3": 0.1, "4": 0.5, "4A": 0.25, "4B": 0.5, "4C": 0.75, "5": 1.0}
TARGETS = 2 + len(_MARGINS) + len(_SHAPES)


@dataclass(frozen=True, eq=False)
class MassMask:
    """A mask of the canvas's size, and what is known of the mass, in BI-RADS words."""

    mask: np.ndarray
    malignant: bool | None = None
    shape: str = ""
    margin: str = ""
    assessment: str = ""

    def targets(self) -> list[float]:
        """Malignancy, then assessment, margins and shapes as side tasks. NaN is unknown."""
        malignant = math.nan if self.malignant is None else float(self.malignant)
        targets = [malignant, _SUSPICION.get(self.assessment.upper(), math.nan)]
        for text, groups in ((self.margin.lower(), _MARGINS), (self.shape.lower(), _SHAPES)):
            targets += [any(w in text for w in words) if text else math.nan for words in groups]
        return targets

    def disc(self) -> tuple[float, float, float]:
        """The x, y and radius of a disc with the mask's centre and area."""
        points = np.argwhere(self.mask) + 0.5
        y, x = points.mean(axis=0)
        return x, y, math.sqrt(len(points) / math.pi)

    def rim(self) -> np.ndarray:
        """The mask's farthest point in each of 48 directions, which gives its box at any angle."""
        points = np.argwhere(self.mask)[:, ::-1] + 0.5
        angles = np.linspace(0, 2 * np.pi, _RIM_POINTS, endpoint=False)
        directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        return points[(points @ directions.T).argmax(axis=0)] + directions / 2

    def depth(self) -> np.ndarray:
        """0 outside the mass, rising to 1 at its innermost pixel."""
        distance = cv2.distanceTransform(np.pad(self.mask, 1).astype(np.uint8), cv2.DIST_L2, 5)
        return distance[1:-1, 1:-1] / distance.max()


@dataclass(frozen=True, eq=False)
class TrainingImage:
    """One image with all its masses. `planes` holds, in 8 bits: values, tissue, digital look."""

    planes: np.ndarray
    masses: tuple[MassMask, ...]
    patient: str

    @classmethod
    def of(cls, canvas: Canvas, masses: Sequence[MassMask], patient: str) -> "TrainingImage":
        planes = np.stack([canvas.values, canvas.tissue, _digital_look(canvas)], axis=2)
        return cls(to_bytes(planes), tuple(masses), patient)

    @property
    def marked(self) -> np.ndarray:
        """The pixels of any mass."""
        blank = np.zeros(self.planes.shape[:2], bool)
        return np.asarray(np.any([blank, *(mass.mask for mass in self.masses)], axis=0))

    def canvas(self, digital_look: bool) -> Canvas:
        values = self.planes[..., 2 if digital_look else 0] / np.float32(255)
        return Canvas(values, self.planes[..., 1] > 127, np.zeros(2), np.ones(2))


def to_bytes(values: np.ndarray) -> np.ndarray:
    return np.rint(values * 255).astype(np.uint8)


def _digital_look(canvas: Canvas) -> np.ndarray:
    """Imitate a digital unit's processing: thickness evened out, and a visible skin line."""
    tissue = canvas.tissue
    inside = cv2.distanceTransform(tissue.astype(np.uint8), cv2.DIST_L2, 5)
    inside = np.minimum(inside, 25 / MM_PER_PIXEL)
    ring = inside.astype(int)
    falloff = np.bincount(ring.ravel(), canvas.values.ravel()) / np.bincount(ring.ravel()).clip(1)
    even = (canvas.values - np.interp(inside, np.arange(falloff.size), falloff)) * tissue

    pair = np.stack([even, tissue], axis=2).astype(np.float32)
    coarse = cv2.resize(pair, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    coarse = cv2.resize(cv2.GaussianBlur(coarse, (0, 0), 3), tissue.shape[::-1])
    even -= 0.7 * coarse[..., 0] / coarse[..., 1].clip(1e-3)

    low, high = np.percentile(even[tissue], (1, 99.9))
    even = 0.12 + 0.8 * (even - low) / max(high - low, 1e-6)
    skin = 0.25 * np.exp(-(((inside - 3) / 2.5) ** 2))
    return np.clip(even + skin, 0, 1) * tissue
