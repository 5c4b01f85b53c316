"""The part of an image that a viewport fits: the breast, without the empty detector."""

from weakref import WeakKeyDictionary

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Box, Mask
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.segment.breast import other_breasts

_ABOVE_AIR = 0.02
_MARGIN = 0.02
"""Of the image's longer side. It takes in skin and nipple that are too dark for the mask."""
_masks: WeakKeyDictionary[Mammogram, Mask] = WeakKeyDictionary()


def all_tissue(image: Mammogram) -> Mask:
    """Every breast in the picture and all that adjoins one, at the size of `overview`.

    It errs on the side of too much, as the rest is not shown. The first call takes a while.
    """
    if image not in _masks:
        values = image.overview
        mask = image.breast | other_breasts(values, image.breast)
        if not mask.all():
            lit = cv2.medianBlur(values, 3) > np.median(values[~mask]) + _ABOVE_AIR
            _, parts = cv2.connectedComponents((lit | mask).view(np.uint8))
            mask = np.isin(parts, np.unique(parts[mask]))
        _masks[image] = mask
    return _masks[image]


def breast_box(image: Mammogram) -> Box:
    """The box round `all_tissue`, with a margin, in whole stored pixels."""
    mask, (rows, columns) = all_tissue(image), image.shape
    if not mask.any():
        return image.box
    y, x = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    down, across = rows / mask.shape[0], columns / mask.shape[1]
    box = Box(x[0] * across, y[0] * down, (x[-1] + 1) * across, (y[-1] + 1) * down)
    return box.grown(_MARGIN * max(rows, columns)).whole(image.shape)
