"""Finding copies of one picture, whatever their size, contrast, format, turn or mirroring."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoviewer.progress import Progress, silent

SAME_FROM = 0.6
GRID = 40
_BLOCK = 1024
Fingerprint = NDArray[np.int8]


def fingerprint(overview: np.ndarray) -> Fingerprint:
    """The fine pattern of the tissue, without the outline and shadows that breasts share.

    Model files keep these, so a change here needs a new model format.
    """
    grid = cv2.resize(overview, (GRID, GRID), interpolation=cv2.INTER_AREA)
    low, high = np.percentile(grid, (1, 95))
    tissue = cv2.erode((grid > low + 0.2 * (high - low)).astype(np.uint8), np.ones((3, 3))) > 0
    # A second difference along both axes ignores slopes, and edges that run along an axis.
    bend = np.array([-1, 2, -1], np.float32)
    detail = cv2.sepFilter2D(grid, -1, bend, bend) * tissue
    typical = np.median(np.abs(detail[tissue])) if tissue.sum() >= 50 else 0
    if typical < 1e-6:
        return np.zeros((GRID, GRID), np.int8)
    return (127 * np.tanh(detail / typical)).astype(np.int8)


def same_pictures(
    prints: Sequence[Fingerprint], progress: Progress = silent
) -> Iterator[tuple[int, int, bool]]:
    """Yield the indices of each pair of copies, and whether one is flipped or turned."""
    for start in range(0, len(prints), _BLOCK):
        progress(1 - (1 - start / len(prints)) ** 2, "Looking for duplicates")
        for a, b in matches(prints[start : start + _BLOCK], prints[start:]):
            if a < b:
                first, second = _unit(np.array([prints[start + a], prints[start + b]]))
                yield start + a, start + b, bool((first * second).sum() < SAME_FROM)


def matches(
    some: Sequence[Fingerprint], others: Sequence[Fingerprint]
) -> Iterator[tuple[int, int]]:
    """An index into `some` and one into `others`, for each pair that shows the same picture."""
    for start in range(0, len(some), _BLOCK):
        block = _unit(np.array(some[start : start + _BLOCK]))
        upright, transposed = _symmetries(block), _symmetries(block.swapaxes(1, 2))
        for other in range(0, len(others), _BLOCK):
            later = _symmetries(_unit(np.array(others[other : other + _BLOCK])))
            alike = np.maximum(_best_flip(upright, later), _best_flip(transposed, later))
            for a, b in np.argwhere(alike >= SAME_FROM).tolist():
                yield start + a, other + b


def _unit(prints: Fingerprint) -> np.ndarray:
    values = prints.astype(np.float32)
    return values / np.maximum(np.linalg.norm(values, axis=(1, 2), keepdims=True), 1)


def _symmetries(prints: np.ndarray) -> list[np.ndarray]:
    """The four parts that are even or odd along each axis. A flip only changes their signs."""
    half = GRID // 2
    top, bottom = prints[:, :half], prints[:, : half - 1 : -1]
    return [
        (rows[..., :half] + sign * rows[..., : half - 1 : -1]).reshape(len(prints), -1) / 2
        for rows in (top + bottom, top - bottom)
        for sign in (1, -1)
    ]


def _best_flip(some: list[np.ndarray], others: list[np.ndarray]) -> np.ndarray:
    """Each pair's highest correlation over the four flips, for the cost of one."""
    even, odd_x, odd_y, odd_both = (a @ b.T for a, b in zip(some, others, strict=True))
    return even + np.maximum(np.abs(odd_y + odd_both) + odd_x, np.abs(odd_y - odd_both) - odd_x)
