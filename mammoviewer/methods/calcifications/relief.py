"""A mammogram's fine detail in units of its local noise, on the particle network's grid."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoviewer.errors import Refusal
from mammoviewer.methods.histogram import looked_up

MM_PER_PIXEL = 0.14
COARSEST_MM = 0.25
"""In larger pixels, most particles are averaged away."""
CELL = 2
"""Pixels along a side of a cell of the particle map."""
BLOCK = 8
"""Pixels along a side of a block. Whatever varies slowly is computed for blocks."""
BAND_NOISE = 0.1
"""The standard deviation of a relief's `fine_band`."""
_FIELD_MM = 235.0
_LONGEST_MM = 450.0
_FEWEST_PIXELS = 1000
_LEAST_NOISE_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Relief:
    """The fine detail of a box round the breast. Its sides are whole numbers of blocks."""

    values: np.ndarray
    depth_mm: np.ndarray
    """For each block, how far it lies from the skin or the film's edge; 0 outside the breast."""
    ground: np.ndarray
    """For each block, the tissue's value."""
    origin: np.ndarray
    step: np.ndarray
    """A point (x, y) lies at `origin + step * (x, y)` in the image."""


def pixel_size(
    shape: tuple[int, int], spacing_mm: tuple[float, float] | None
) -> tuple[float, float]:
    """The row and column spacing to work with. Raises Refusal if particles cannot show.

    Without a spacing that a mammogram could have, the image is taken for a whole one.
    """
    if spacing_mm and 10 < max(np.multiply(shape, spacing_mm)) <= _LONGEST_MM:
        if max(spacing_mm) > COARSEST_MM:
            raise Refusal(
                f"This image is too coarse to show calcifications: its pixels are "
                f"{max(spacing_mm):.2f} mm, and {COARSEST_MM} mm is the limit."
            )
        return spacing_mm
    if max(shape) < _FEWEST_PIXELS:
        raise Refusal(
            f"This image is too coarse to show calcifications: it has no usable pixel spacing, "
            f"and a whole mammogram needs {_FEWEST_PIXELS} pixels on its longer side."
        )
    return (_FIELD_MM / max(shape),) * 2


def relief_of(
    pixels: np.ndarray, curve: np.ndarray, breast: np.ndarray, spacing_mm: tuple[float, float]
) -> Relief:
    """`curve[pixels]` are the values. `breast` is a mask of the whole image at any size."""
    if not breast.any():
        raise Refusal("This image shows no breast.")
    x, y, width, height = cv2.boundingRect(breast.astype(np.uint8))
    scale = np.divide(pixels.shape, breast.shape)[::-1]
    low = np.round(scale * (x, y)).astype(int)
    high = np.round(scale * (x + width, y + height)).astype(int)
    blocks = np.ceil((high - low) * spacing_mm[::-1] / (MM_PER_PIXEL * BLOCK)).astype(int)
    values = on_grid(looked_up(curve, pixels[low[1] : high[1], low[0] : high[0]]), blocks * BLOCK)
    part = breast[y : y + height, x : x + width].astype(np.float32)
    inside = cv2.resize(part, blocks.tolist()) > 0.5
    framed = np.pad(inside, 1)
    # Where the image's side cuts the breast there is chest wall, not skin.
    for frame, gap in ((0, x), (-1, breast.shape[1] - x - width)):
        framed[1:-1, frame] = inside[:, frame] & (gap < 2)
    depth = cv2.distanceTransform(framed.view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    step = (high - low) / (blocks * BLOCK)
    detail, ground = over_noise(values, inside)
    return Relief(detail, depth * (BLOCK * MM_PER_PIXEL), ground, low, step)


def on_grid(values: np.ndarray, size: np.ndarray | tuple[int, int]) -> np.ndarray:
    """Resample to (columns, rows). An area average would give the noise a moiré."""
    columns, rows = map(int, size)
    while values.shape[0] >= 1.8 * rows and values.shape[1] >= 1.8 * columns:
        values = cv2.resize(values, (values.shape[1] // 2, values.shape[0] // 2))
    if (shrink := values.shape[0] / rows) > 1.1:
        values = cv2.GaussianBlur(values, (3, 3), 0.2 + 0.25 * shrink)
    return cv2.resize(values, (columns, rows), interpolation=cv2.INTER_CUBIC)


def fine_band(values: np.ndarray) -> np.ndarray:
    """The detail at the size of a small particle."""
    smooth = cv2.GaussianBlur(values, (3, 3), 0.7)
    return cv2.subtract(smooth, cv2.blur(smooth, (5, 5)), smooth)


def over_noise(values: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values less their ground, over the noise within 4 mm; and the ground, by block."""
    size, blocks = values.shape[::-1], inside.shape[::-1]
    ground = cv2.medianBlur(cv2.resize(values, blocks, interpolation=cv2.INTER_AREA), 3)
    detail = values - cv2.resize(cv2.GaussianBlur(ground, (3, 3), 0.7), size)
    detail *= cv2.resize(0.8 * BAND_NOISE / local_noise(fine_band(values), inside), size)
    return detail, ground


def local_noise(band: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The band's usual magnitude round each block. `inside` marks the breast's blocks."""
    noise = cv2.resize(np.abs(band), inside.shape[::-1], interpolation=cv2.INTER_AREA)
    # Medians, so that a cluster does not raise its own bar; a floor, for flat and clipped parts.
    floor = max(_LEAST_NOISE_SHARE * float(np.median(noise[inside])), 1e-6) if inside.any() else 1
    return cv2.blur(cv2.medianBlur(np.maximum(noise, np.float32(floor)), 5), (5, 5))
