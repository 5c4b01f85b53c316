"""Grey-level co-occurrence matrices (GLCMs)."""

from collections.abc import Sequence

import numpy as np
import skimage.feature

DIRECTIONS = (0, 45, 90, 135)
"""Degrees anticlockwise from the neighbour on the right."""


def quantise(image: np.ndarray, levels: int) -> np.ndarray:
    """Map [0, 1] to the whole numbers below `levels`, which is at most 256."""
    scaled = image * np.float32(levels)
    return np.clip(scaled, 0, levels - 1, out=scaled).astype(np.uint8)


def cooccurrence(
    codes: np.ndarray, levels: int, degrees: Sequence[int], mask: np.ndarray | None = None
) -> np.ndarray:
    """Direction x i x j: how often level i has level j as its neighbour, both under the mask."""
    if mask is not None:  # The rest gets a level of its own, which is dropped.
        codes = np.where(mask, codes, np.min_scalar_type(levels).type(levels))
    counts = skimage.feature.graycomatrix(codes, [1], -np.radians(degrees), levels + 1)
    return counts[:levels, :levels, 0].transpose(2, 0, 1).copy()
