"""Connected regions of a binary mask. OpenCV does the work: previews load no scikit-image."""

import cv2
import numpy as np


def largest_region(mask: np.ndarray) -> np.ndarray:
    """The largest 8-connected region. An empty mask stays empty."""
    if not mask.any():
        return np.zeros(mask.shape, bool)
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(_bytes(mask), connectivity=8)
    return labels == 1 + int(statistics[1:, cv2.CC_STAT_AREA].argmax())


def fill_holes(mask: np.ndarray) -> np.ndarray:
    """The mask with all background that is not 4-connected to the border filled in."""
    framed = np.pad(_bytes(mask), 1)
    cv2.floodFill(framed, None, (0, 0), (2,))
    return framed[1:-1, 1:-1] != 2


def _bytes(mask: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(mask, bool).view(np.uint8)


def boundary(mask: np.ndarray) -> np.ndarray:
    """Column and row of each edge pixel of the largest region, in order; none if it is empty."""
    region = _bytes(largest_region(mask))
    contours, _ = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return contours[0][:, 0] if contours else np.zeros((0, 2), np.int32)
