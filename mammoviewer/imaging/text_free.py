"""The part of an image that may be shown or exported, since no burned-in text lies there."""

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Mask, Values
from mammoviewer.methods.segment.breast import breast_mask


def text_free_region(values: Values, breast: Mask) -> Mask:
    """`values` is an overview, and `breast` its mask."""
    if breast.all():
        breast = _breast_in_noise(values)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
    grown = cv2.dilate(breast.astype(np.uint8), disc).astype(bool)
    return grown & ~_lettering(values, grown)


def _breast_in_noise(values: Values) -> Mask:
    """Noisy air is not flat, so it passes for tissue until it is blurred. A crop stays whole."""
    blurred = cv2.GaussianBlur(values, (0, 0), 3)
    low, high = np.percentile(blurred, (0.5, 99))
    air = blurred < low + 0.06 * (high - low)
    if low > 0.2 or air.mean() < 0.15:
        return np.ones(values.shape, bool)
    return breast_mask(np.where(air, np.float32(0), values))


def _lettering(values: Values, kept: Mask) -> Mask:
    """Rows of thin, bright strokes that lie mostly outside `kept`, with their ends inside it."""
    strokes = cv2.morphologyEx(values, cv2.MORPH_TOPHAT, np.ones((7, 7), np.uint8)) > 0.35
    joined = cv2.dilate(strokes.astype(np.uint8), np.ones((5, 11), np.uint8))
    count, rows = cv2.connectedComponents(joined)
    outside = np.bincount(rows[~kept], minlength=count) > np.bincount(rows[kept], minlength=count)
    outside[0] = False
    return outside[rows.astype(int)]
