"""A picture of an image's small bright spots, for the view that makes particles stand out."""

import cv2
import numpy as np

from mammoviewer.methods.calcifications.relief import BLOCK, MM_PER_PIXEL, local_noise

_SPOT_MM = 0.14
_FAINT, _FULL = 3.2, 8.0


def spot_levels(values: np.ndarray, breast: np.ndarray, mm: float) -> list[np.ndarray]:
    """How much each pixel stands out, from 0 to 255; and copies at half, quarter and less.

    It is the lesser of the two principal curvatures, which is high on a spot and low on a fibre,
    over the noise nearby. A copy holds maxima, so that no spot is averaged away.
    """
    smooth = cv2.GaussianBlur(values, (0, 0), max(_SPOT_MM / mm, 0.8))
    xx, yy = (cv2.Sobel(smooth, -1, *order, ksize=1, scale=-0.5) for order in ((2, 0), (0, 2)))
    mean = xx + yy
    spots = mean - cv2.magnitude(xx - yy, cv2.Sobel(smooth, -1, 1, 1, ksize=1, scale=0.25))
    size = values.shape[::-1]
    blocks = [max(round(side * mm / (BLOCK * MM_PER_PIXEL)), 1) for side in size]
    inside = cv2.resize(breast.astype(np.float32), blocks) > 0.5
    spots *= cv2.resize(inside / local_noise(mean, inside), size)
    levels = [((spots - _FAINT) * (255 / (_FULL - _FAINT))).clip(0, 255).astype(np.uint8)]
    while min(levels[-1].shape) > 64:
        rows, columns = levels[-1].shape
        most = cv2.dilate(levels[-1], np.ones((2, 2), np.uint8), anchor=(0, 0))
        half = (columns + 1) // 2, (rows + 1) // 2
        levels.append(cv2.resize(most, half, interpolation=cv2.INTER_NEAREST).astype(np.uint8))
    return levels
