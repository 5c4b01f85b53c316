"""The nine features of a segmented mass (doi:10.3390/app131810401, equations 4 to 10)."""

import cv2
import numpy as np

from mammoviewer.methods.features.cooccurrence import cooccurrence, quantise
from mammoviewer.methods.histogram import Histogram
from mammoviewer.methods.segment.mass import Mass
from mammoviewer.methods.segment.regions import boundary

NAMES = (
    "circularity",
    "axis ratio",
    "contrast",
    "homogeneity",
    "correlation",
    "energy",
    "fuzzy area",
    "fuzzy perimeter",
    "fuzzy compactness",
)
LEVELS = 8


def nine_features(mass: Mass) -> np.ndarray:
    """Shape, contrast, texture and fuzzy features, in the order of NAMES. Finite for any mask."""
    return np.array(
        [*_geometry(mass.mask), _contrast(mass), *_texture(mass_glcm(mass)), *_fuzzy(mass.enhanced)]
    )


def mass_glcm(mass: Mass) -> np.ndarray:
    """The mass's normalised GLCM at 0°, on eight levels across the ROI's grey range."""
    codes = quantise(Histogram.of(mass.grey, mass.tissue).scaled(mass.grey), LEVELS)
    counts = cooccurrence(codes, LEVELS, [0], mass.mask)[0].astype(float)
    return counts / max(counts.sum(), 1)


def _geometry(mask: np.ndarray) -> tuple[float, float]:
    if not mask.any():
        return 1.0, 1.0
    moments = cv2.moments(mask.astype(np.uint8), binaryImage=True)
    area = moments["m00"]
    # 0.948 undoes the staircase of a pixel chain; pi moves it out from the pixels' centres.
    perimeter = 0.948 * cv2.arcLength(boundary(mask), closed=True) + np.pi
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    minor, major = np.linalg.eigvalsh(spread / area) + 1 / 12  # A pixel's own second moment.
    return min(4 * np.pi * area / perimeter**2, 1.0), np.sqrt(minor / major)


def _contrast(mass: Mass) -> float:
    inside, around = mass.grey[mass.mask], mass.grey[mass.tissue & ~mass.mask]
    if not inside.size or not around.size:
        return 0.0
    background = float(around.mean())
    return (background - float(inside.mean())) / max(background, 1 / 255)


def _texture(shares: np.ndarray) -> tuple[float, float, float]:
    if not shares.any():
        return 1.0, 1.0, 1.0
    i, j = np.indices(shares.shape)
    across, down = i - (i * shares).sum(), j - (j * shares).sum()
    spread = np.sqrt((across**2 * shares).sum() * (down**2 * shares).sum())
    correlation = (across * down * shares).sum() / spread if spread > 1e-12 else 1.0
    return (shares / (1 + (i - j) ** 2)).sum(), correlation, (shares**2).sum()


def _fuzzy(membership: np.ndarray) -> tuple[float, float, float]:
    area = membership.sum(dtype=float)
    perimeter = sum(np.abs(np.diff(membership, axis=axis)).sum(dtype=float) for axis in (0, 1))
    return area, perimeter, area / perimeter**2 if perimeter > 1e-6 else 0.0
