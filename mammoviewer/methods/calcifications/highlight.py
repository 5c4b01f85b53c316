"""A picture of an image's small bright spots, for the view that makes particles stand out."""

import cv2
import numpy as np

_SMOOTH_MM, _LINE_MM, _BLOCK_MM = 0.08, 1.3, 1.2
_FAINT, _FULL = 3.0, 7.0
_LEVELS = 65535


def spot_levels(values: np.ndarray, breast: np.ndarray, mm: float) -> list[np.ndarray]:
    """How much each pixel stands out, from 0 to 255; and copies at half, quarter and less.

    It is the pixel's height above the best of four line openings, which keep fibres and remove
    spots, over the usual height nearby. A copy holds maxima, so that no spot is averaged away.
    """
    smooth = cv2.GaussianBlur(values, (0, 0), max(_SMOOTH_MM / mm, 0.5))
    smooth = (smooth.clip(0, 1) * _LEVELS).astype(np.uint16)
    length = max(round(_LINE_MM / mm), 5) | 1
    row, diagonal = np.ones((1, length), np.uint8), np.eye(round(0.7 * length) | 1, dtype=np.uint8)
    ground = np.zeros_like(smooth)
    for line in (row, row.T, diagonal, diagonal[::-1]):
        np.maximum(ground, cv2.morphologyEx(smooth, cv2.MORPH_OPEN, line.copy()), out=ground)
    height = cv2.subtract(smooth, ground).astype(np.float32)

    size = values.shape[::-1]
    blocks = [max(round(side * mm / _BLOCK_MM), 1) for side in size]
    inside = cv2.resize(breast.astype(np.float32), blocks) > 0.5
    usual = np.sqrt(cv2.resize(height * height, blocks, interpolation=cv2.INTER_AREA))
    floor = max(0.6 * float(np.median(usual[inside])) if inside.any() else 0, 1)
    usual = cv2.blur(cv2.medianBlur(np.maximum(usual, np.float32(floor)), 5), (5, 5))
    height *= cv2.resize(inside / usual, size)
    levels = [((height - _FAINT) * (255 / (_FULL - _FAINT))).clip(0, 255).astype(np.uint8)]
    while min(levels[-1].shape) > 64:
        rows, columns = levels[-1].shape
        most = cv2.dilate(levels[-1], np.ones((2, 2), np.uint8), anchor=(0, 0))
        half = (columns + 1) // 2, (rows + 1) // 2
        levels.append(cv2.resize(most, half, interpolation=cv2.INTER_NEAREST))
    return levels
