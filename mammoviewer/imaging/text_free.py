"""The part of an image that may be shown or exported, since no burned-in text lies there."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Mask, Pixels, Values
from mammoviewer.methods.segment.breast import breast_mask, other_breasts

_SKIN = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))


@dataclass(frozen=True, eq=False)
class Blanking:
    """Masks at the size of the image's overview."""

    kept: Mask
    """Every breast with a margin for the skin, less `lettering`."""
    lettering: Mask
    """What is blanked of the breasts because text, or something like it, lies there."""
    doubtful: bool
    """Some of `lettering` may be no text, or only the plainest part of more text."""


def find_blanking(pixels: Pixels, curve: Values, overview: Values, breast: Mask) -> Blanking:
    breasts = _breasts_in_noise(overview) if breast.all() else breast | other_breasts(overview)
    breasts = cv2.dilate(breasts.view(np.uint8), _SKIN) > 0
    lettering = breasts & _lettering(overview, breasts)
    return Blanking(breasts & ~lettering, lettering, False)


def _breasts_in_noise(values: Values) -> Mask:
    """Noisy air is not flat, so it passes for tissue until it is blurred. A crop stays whole."""
    blurred = cv2.GaussianBlur(values, (0, 0), 3)
    low, high = np.percentile(blurred, (0.5, 99))
    air = blurred < low + 0.06 * (high - low)
    if low > 0.2 or air.mean() < 0.15:
        return np.ones(values.shape, bool)
    quiet = np.where(air, np.float32(0), values)
    return breast_mask(quiet) | other_breasts(quiet)


def _lettering(values: Values, kept: Mask) -> Mask:
    """Rows of thin, bright strokes that lie mostly outside `kept`, with their ends inside it."""
    strokes = cv2.morphologyEx(values, cv2.MORPH_TOPHAT, np.ones((7, 7), np.uint8)) > 0.35
    joined = cv2.dilate(strokes.astype(np.uint8), np.ones((5, 11), np.uint8))
    count, rows = cv2.connectedComponents(joined)
    outside = np.bincount(rows[~kept], minlength=count) > np.bincount(rows[kept], minlength=count)
    outside[0] = False
    return outside[rows.astype(int)]
