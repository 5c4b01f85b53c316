"""Where the breast is in a mammogram, and how large its pixels probably are."""

import cv2
import numpy as np

from mammoviewer.methods.segment.regions import fill_holes, largest_region

# The square root of the area that a breast of middling size covers in a mammogram.
TYPICAL_BREAST_MM = 125.0


def breast_mask(values: np.ndarray) -> np.ndarray:
    """The breast without air, labels, tape and scanner edges.

    `values` is in [0, 1] with tissue bright and padding 0, and about 512 pixels high.
    An image without air, such as a crop, is all breast.
    """
    everything = np.ones(values.shape, bool)
    if min(values.shape) < 16:
        return everything
    smooth = cv2.medianBlur(np.ascontiguousarray(values, np.float32), 5)
    level = _air_level(smooth)
    if level is None:
        return everything
    bright = (smooth > level).astype(np.uint8)
    radius = max(2, round(max(values.shape) / 40))
    core = largest_region(_erode(bright, radius))
    if not core.any():
        return everything
    # Growing back a little further than was eroded restores the nipple and the corners.
    return fill_holes(largest_region(~_erode(~core, radius * 1.6) & bright.astype(bool)))


def spacing_from_size(mask: np.ndarray) -> float:
    """A guess at the millimetres per pixel of `mask`, taking its breast to be of middling size."""
    return TYPICAL_BREAST_MM / float(np.sqrt(max(np.count_nonzero(mask), 1)))


def _air_level(smooth: np.ndarray) -> float | None:
    """The grey level just above the air, which is the largest dark and featureless part."""
    sample = smooth[::2, ::2]
    low, high = np.percentile(sample, (0.5, 99.0))
    span = float(high - low)
    if span <= 0:
        return None
    relief = cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    flat = (relief < 0.015 * span) & (sample < low + 0.3 * span)
    if flat.mean() < 0.02:
        return None
    air = sample[flat]
    unpadded = air[air > low + 0.002 * span]
    if unpadded.size > 0.04 * sample.size:
        middle, upper = np.percentile(unpadded, (50, 85))
        return float(upper + min(upper - middle, 0.02 * span) + 0.012 * span)
    return float(low + 0.012 * span)


def _erode(mask: np.ndarray, radius: float) -> np.ndarray:
    """Erosion by a disc, at a cost that does not grow with its radius."""
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5) > radius
