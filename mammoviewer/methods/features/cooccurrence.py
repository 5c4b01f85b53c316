"""Grey-level co-occurrence matrices."""

import cv2
import numpy as np

OFFSETS = {0: (0, 1), 45: (-1, 1), 90: (-1, 0), 135: (-1, -1)}
"""Degrees to the neighbour's row and column."""


def quantise(image: np.ndarray, levels: int) -> np.ndarray:
    """[0, 1] to the whole numbers below `levels`, which is at most 256."""
    scaled = image * np.float32(levels)
    return np.clip(scaled, 0, levels - 1, out=scaled).astype(np.uint8)


def cooccurrence(
    codes: np.ndarray, levels: int, degrees: int = 0, mask: np.ndarray | None = None
) -> np.ndarray:
    """How often level i has level j as its neighbour, with both pixels under the mask."""
    here, there = zip(*map(_overlap, OFFSETS[degrees], codes.shape), strict=True)
    if codes[here].size == 0:
        return np.zeros((levels, levels), np.float32)
    both = None if mask is None else (mask[here] & mask[there]).view(np.uint8)
    pair = [codes[here], codes[there]]
    return cv2.calcHist(pair, [0, 1], both, [levels, levels], [0, levels, 0, levels])


def _overlap(shift: int, length: int) -> tuple[slice, slice]:
    before, after = max(-shift, 0), max(shift, 0)
    return slice(before, length - after), slice(after, length - before)
