"""A mammogram brought to the scale, range and orientation that the mass networks work at."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from mammoviewer.errors import Refusal
from mammoviewer.methods.segment.breast import spacing_from_size

MM_PER_PIXEL = 0.3
_LONGEST_BREAST_MM = 420.0
_MARGIN = 8

Box = tuple[float, float, float, float]
Point = tuple[float, float]


class Patch(NamedTuple):
    """An array that covers `box` of the image."""

    values: np.ndarray
    box: Box


@dataclass(frozen=True, eq=False)
class Canvas:
    """The breast's surroundings at 0.3 mm a pixel, in [0, 1], with the chest wall on the left.

    A canvas point (x, y) lies at `origin + step * (x, y)` in the image.
    """

    values: np.ndarray
    tissue: np.ndarray
    origin: np.ndarray
    step: np.ndarray

    @classmethod
    def of(
        cls, values: np.ndarray, breast: np.ndarray, spacing_mm: tuple[float, float] | None
    ) -> "Canvas":
        """`breast` is a mask of the whole image at any size; spacing is (row, column)."""
        if not breast.any():
            raise Refusal("This image shows no breast.")
        size = _canvas_size(values.shape, breast, spacing_mm)
        shrinking = size[0] < values.shape[1]
        small = cv2.resize(
            np.asarray(values, np.float32),
            size,
            interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC,
        )
        tissue = cv2.resize(breast.astype(np.uint8) * 255, size) > 127
        x, y, width, height = cv2.boundingRect(tissue.astype(np.uint8))
        if min(width, height) < 8:
            raise Refusal("This image shows too little of a breast.")
        left, top = max(x - _MARGIN, 0), max(y - _MARGIN, 0)
        part = np.s_[top : y + height + _MARGIN, left : x + width + _MARGIN]
        small, tissue = small[part], tissue[part]

        low, high = np.percentile(small[tissue], (0.1, 99.9))
        if not high - low > 1e-5:
            raise Refusal("The breast in this image is blank.")
        small = np.clip((small - low) / (1.1 * (high - low)), 0, 1).astype(np.float32)

        step = np.array(values.shape[::-1]) / size
        origin = step * (left, top)
        columns = (small * tissue).sum(axis=0)
        if columns @ np.linspace(-1, 1, columns.size) > 0:
            small, tissue = small[:, ::-1].copy(), tissue[:, ::-1].copy()
            origin[0] += step[0] * columns.size
            step[0] *= -1
        return cls(small, tissue, origin, step)

    def from_image(self, points: np.ndarray | Point) -> np.ndarray:
        return (np.asarray(points, float) - self.origin) / self.step

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points, float) * self.step + self.origin

    def laid(self, values: np.ndarray, centre: np.ndarray, half: np.ndarray) -> "Patch":
        """An array over part of the canvas, turned back to lie as the image does."""
        corners = self.to_image(np.array([centre - half, centre + half]))
        (x0, y0), (x1, y1) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        return Patch(values[:, ::-1].copy() if self.step[0] < 0 else values, (x0, y0, x1, y1))

    def place(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """The centre and half size, on the canvas, of an image's box that holds tissue."""
        corners = self.from_image(np.reshape(box, (2, 2)))
        low, high = corners.min(axis=0), corners.max(axis=0)
        x0, y0 = np.floor(low).clip(0).astype(int)
        x1, y1 = (np.floor(high) + 1).clip(0).astype(int)
        if not self.tissue[y0:y1, x0:x1].any():
            raise Refusal("The region lies in air, outside the breast.")
        return (low + high) / 2, (high - low) / 2

    def resampled(self, mask: np.ndarray, left: int = 0, top: int = 0) -> np.ndarray:
        """An image's mask, whose first pixel is at (left, top), as a mask of the canvas."""
        shift = self.origin + self.step / 2 - 0.5 - (left, top)
        matrix = np.array([[self.step[0], 0, shift[0]], [0, self.step[1], shift[1]]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        levels = mask.astype(np.uint8) * 255
        return cv2.warpAffine(levels, matrix, self.values.shape[::-1], flags=flags) > 127


def _canvas_size(
    shape: tuple[int, ...], breast: np.ndarray, spacing_mm: tuple[float, float] | None
) -> tuple[int, int]:
    """Columns and rows at the common scale. A spacing that no breast could have is not believed."""
    _, _, width, height = cv2.boundingRect(breast.astype(np.uint8))
    longest = max(width, height)
    per_mask_pixel = shape[0] / breast.shape[0]
    if spacing_mm is None or not (
        10 < longest * per_mask_pixel * max(spacing_mm) <= _LONGEST_BREAST_MM
    ):
        guess = min(spacing_from_size(breast), _LONGEST_BREAST_MM / longest) / per_mask_pixel
        spacing_mm = (guess, guess)
    rows, columns = (round(n * mm / MM_PER_PIXEL) for n, mm in zip(shape, spacing_mm, strict=True))
    return max(columns, 1), max(rows, 1)
