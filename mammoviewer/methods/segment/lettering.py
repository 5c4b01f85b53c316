"""Finding burned-in text with a small convolutional network, at every halving of a picture.

The network marks cells of 8 x 8 pixels that hold letters 6 to 22 pixels high, whatever their
direction and polarity. `scripts/lettering_network.py` trains it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from mammoviewer import locations

CELL = 8
_BAND, _CONTEXT = 512, 48
_MARGIN_ALONG, _MARGIN_ACROSS = 2.0, 0.6
"""In cells."""


@dataclass(frozen=True, eq=False)
class Lettering:
    """A word, a row or a block of text, in the picture's pixels."""

    cells: np.ndarray
    """The centres of its cells, as rows of (x, y)."""
    cell_size: float
    corners: np.ndarray
    """Of a rectangle that covers it with a margin."""
    strength: float
    """The sum over its cells of what their logits have above 1."""

    @property
    def likely(self) -> bool:
        return self.strength >= 5

    @property
    def certain(self) -> bool:
        return self.strength >= max(35, len(self.cells) / 2)


def find_lettering(values: np.ndarray, where: np.ndarray) -> Iterator[Lettering]:
    """Yield every candidate for text, however weak. Large text is found at several scales.

    `values` is in [0, 1]. `where` is a mask of any size over it; far from that, nothing is sought.
    """
    weights = np.fromfile(locations.resources() / "lettering.onnx", np.uint8)
    network = cv2.dnn.readNetFromONNX(weights)  # One for each call: threads cannot share it.
    size = np.array(values.shape[::-1])
    while min(values.shape) >= CELL and max(values.shape) >= 6 * CELL:
        yield from _rows(_logits(network, values, where), CELL * size / values.shape[::-1])
        rows, columns = values.shape
        values = cv2.resize(values, (columns // 2, rows // 2), interpolation=cv2.INTER_AREA)


def local_contrast(values: np.ndarray) -> np.ndarray:
    """The network's input: each pixel's difference from its surroundings, over their roughness."""
    detail = values - cv2.blur(values, (25, 25))
    return detail / (cv2.blur(np.abs(detail), (25, 25)) + np.float32(0.025))


def _logits(network: cv2.dnn.Net, values: np.ndarray, where: np.ndarray) -> np.ndarray:
    """A logit for each cell. The picture is taken in bands, to bound the memory."""
    rows, columns = (-(-side // CELL) for side in values.shape)
    values = np.pad(values, [(0, -side % CELL) for side in values.shape], "reflect")
    wanted = cv2.resize(where.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
    context, band = _CONTEXT // CELL, _BAND // CELL
    logits = np.full((rows, columns), -np.inf, np.float32)
    for top in range(0, rows, band):
        first = max(top - context, 0)
        used = np.flatnonzero(wanted[first : top + band + context].any(axis=0))
        if not used.size:
            continue
        left, right = max(used[0] - context, 0), used[-1] + 1 + context
        part = values[first * CELL : (top + band + context) * CELL, left * CELL : right * CELL]
        network.setInput(local_contrast(part)[None, None])
        logits[top : top + band, left:right] = network.forward()[0, 0, top - first :][:band]
    return logits


def _rows(logits: np.ndarray, cell_size: np.ndarray) -> Iterator[Lettering]:
    """Groups of likely cells, joined across the gaps between words."""
    likely = logits > -1
    joined = cv2.dilate(likely.view(np.uint8), np.ones((2, 2), np.uint8))
    count, groups = cv2.connectedComponents(joined)
    y, x = np.nonzero(likely)
    members = groups[y, x]
    strengths = np.bincount(members, (logits[y, x] - 1).clip(0), count)
    for group in np.flatnonzero(strengths > 0):
        cells = np.column_stack([x, y])[members == group].astype(np.float32) + 0.5
        centre, (width, height), angle = cv2.minAreaRect(cells)
        margins = (
            _MARGIN_ALONG if side >= other - 1 else _MARGIN_ACROSS
            for side, other in ((width, height), (height, width))
        )
        sides = [
            side + 1 + 2 * margin for side, margin in zip((width, height), margins, strict=True)
        ]
        corners = cv2.boxPoints((centre, sides, angle))
        yield Lettering(cells * cell_size, cell_size.max(), corners * cell_size, strengths[group])
