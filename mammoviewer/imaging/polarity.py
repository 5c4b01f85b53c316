"""Recognising a mammogram that is stored as a negative: a dark breast in white air.

A crop of dense tissue also has a white, featureless part. It differs in its edge, which is
ragged, or bulges out of the white, whereas skin is smooth and bulges into the air.
"""

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Mask, Pixels, Values
from mammoviewer.methods.segment.regions import fill_holes, largest_region

_SIDE = 128
_SQUARE = np.ones((3, 3), np.uint8)
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))


def is_negative(pixels: Pixels, curve: Values) -> bool:
    """Whether `curve` shows these pixels as a breast in white air. In doubt, it does not."""
    step = max(1, max(pixels.shape) // (3 * _SIDE))
    shown = _without_margins(curve.take(pixels[::step, ::step], mode="clip"))
    if min(shown.shape) < 24 or min(pixels.shape) < 64:
        return False
    scale = min(1.0, _SIDE / max(shown.shape))
    small = cv2.medianBlur(cv2.resize(shown, None, None, scale, scale, cv2.INTER_AREA), 3)
    darkest, white = np.percentile(small, (1, 97))
    if white < 0.55 or darkest > 0.66 * white:
        return False
    positive = ((white - small) / (white - darkest)).astype(np.float32)
    relief = cv2.morphologyEx(positive, cv2.MORPH_GRADIENT, _SQUARE)
    air = _opened((relief < 0.03) & (positive < 0.2), _SQUARE)
    if air.mean() < 0.04 or np.median(relief[air]) > 0.006:
        return False
    breast = fill_holes(largest_region(_opened((positive > 0.1) & ~air, _DISC)))
    black = _opened((relief < 0.01) & (small < 0.1), _SQUARE)
    # Real air is black, and the object of a mask has no texture.
    if breast.mean() < 0.08 or black[breast].mean() > 0.1 or np.median(relief[breast]) < 0.002:
        return False
    return _has_skin(positive, breast, air)


def may_be_negative(values: Values) -> bool:
    """Whether much is flat white and little is flat black. That is too weak a sign to invert on."""
    scale = min(1.0, _SIDE / max(values.shape))
    size = np.maximum(np.rint(np.multiply(values.shape[::-1], scale)), 1).astype(int)
    small = cv2.medianBlur(cv2.resize(values, tuple(size), interpolation=cv2.INTER_AREA), 3)
    darkest, white = np.percentile(small, (1, 97))
    stretched = ((small - darkest) / max(white - darkest, 1e-6)).astype(np.float32)
    relief = cv2.morphologyEx(stretched, cv2.MORPH_GRADIENT, _SQUARE)
    white_air = (relief < 0.005) & (stretched > 0.85) & (small > 0.55)
    black_air = (relief < 0.02) & (stretched < 0.15)
    return bool(white_air.mean() > max(0.12, 2 * black_air.mean()))


def _has_skin(positive: Values, breast: Mask, air: Mask) -> bool:
    """Whether the breast bulges into the air, and ends abruptly or fades evenly."""
    bulge = _hull(air)[breast].mean() - (_hull(breast) & air).sum() / breast.sum()
    away = cv2.distanceTransform((~breast).view(np.uint8), cv2.DIST_L2, 3)
    beside = (away > 2) & (away < 8)
    fringe = 1 - air[beside].mean() if beside.any() else 1
    if bulge > max(1.4 * fringe, 0.05):
        return True
    edge = cv2.morphologyEx(breast.view(np.uint8), cv2.MORPH_GRADIENT, _SQUARE) > 0
    edge &= cv2.dilate(air.view(np.uint8), np.ones((15, 15), np.uint8)) > 0
    faint = np.sqrt(positive.clip(0, 0.3))
    dx, dy = cv2.Sobel(faint, -1, 1, 0), cv2.Sobel(faint, -1, 0, 1)
    across, down, steepness = (cv2.blur(part, (11, 11)) for part in (dx, dy, np.hypot(dx, dy)))
    evenness = np.hypot(across, down)[edge] / (steepness[edge] + 1e-6)
    return bool(bulge > 0.1 and evenness.size and np.median(evenness) > 0.96)


def _without_margins(values: Values) -> Values:
    """Without the outer rows and columns that hold one value: padding, of any shade."""
    for axis in (0, 1, 0, 1):
        spread = np.ptp(values, axis=1 - axis)
        if (varied := np.flatnonzero(spread > 0.02 * spread.max())).size:
            values = values.take(np.arange(varied[0], varied[-1] + 1), axis)
    return values


def _opened(mask: Mask, kernel: np.ndarray) -> Mask:
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, kernel) > 0


def _hull(mask: Mask) -> Mask:
    corners = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), corners, 1) > 0
