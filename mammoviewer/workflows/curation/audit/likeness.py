"""Images that show the same picture, whatever their size, contrast, format or mirroring."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoviewer.imaging.arrays import Values
from mammoviewer.progress import Progress, silent

SAME_FROM = 0.6
_GRID = 40
_BLOCK = 2048
Fingerprint = NDArray[np.int8]


def fingerprint(overview: Values) -> Fingerprint:
    """The fine pattern of the tissue, without the outline and shadows that breasts share."""
    grid = cv2.resize(overview, (_GRID, _GRID), interpolation=cv2.INTER_AREA)
    low, high = np.percentile(grid, (1, 95))
    tissue = cv2.erode((grid > low + 0.2 * (high - low)).astype(np.uint8), np.ones((3, 3))) > 0
    # A second difference along both axes ignores slopes, and edges that run along an axis.
    bend = np.array([-1, 2, -1], np.float32)
    detail = cv2.sepFilter2D(grid, -1, bend, bend) * tissue
    typical = np.median(np.abs(detail[tissue])) if tissue.sum() >= 50 else 0
    if typical < 1e-6:
        return np.zeros((_GRID, _GRID), np.int8)
    return (127 * np.tanh(detail / typical)).astype(np.int8)


def same_pictures(
    prints: Sequence[Fingerprint], progress: Progress = silent
) -> Iterator[tuple[int, int, bool]]:
    """The indices of each pair, and whether one is the other flipped."""
    starts = range(0, len(prints), _BLOCK)
    for start in starts:
        block = np.array(prints[start : start + _BLOCK])
        turns = [_unit(turn) for turn in (block, block[:, :, ::-1], block[:, ::-1])]
        turns.append(_unit(block[:, ::-1, ::-1]))
        for other in starts[start // _BLOCK :]:
            progress(1 - (1 - start / len(prints)) ** 2, "Looking for duplicates")
            later = _unit(np.array(prints[other : other + _BLOCK]))
            alike = np.array([turn @ later.T for turn in turns])
            for a, b in np.argwhere(alike.max(axis=0) >= SAME_FROM).tolist():
                if start + a < other + b:
                    yield start + a, other + b, bool(alike[:, a, b].argmax())


def _unit(prints: Fingerprint) -> Values:
    rows = prints.reshape(len(prints), -1).astype(np.float32)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
