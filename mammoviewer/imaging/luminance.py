"""Grey pixels from a picture that may be stored in colour."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoviewer.imaging.arrays import Pixels


def luminance(array: NDArray[Any]) -> tuple[Pixels, bool]:
    """The grey levels, and whether the picture is really in colour.

    A grey film saved as RGB, even with a few coloured marks on it, is not.
    """
    if array.ndim == 2 or array.shape[2] < 3:
        grey = array if array.ndim == 2 else array[..., 0]
        return np.ascontiguousarray(grey, np.uint16), False
    rgb = np.ascontiguousarray(array[..., :3], np.uint16)
    sample = rgb[::4, ::4]
    colour = np.mean(np.ptp(sample, axis=2) > 0.05 * sample.max()) > 0.05
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint16), bool(colour)
