"""Breast segmentation, and an estimate of the pixel size from the breast's area."""

import cv2
import numpy as np

from mammoviewer.methods.segment.regions import fill_holes, largest_region

# The square root of the area that a breast of middling size covers in a mammogram.
TYPICAL_BREAST_MM = 125.0
_ABOVE_AIR = 0.012


def breast_mask(values: np.ndarray) -> np.ndarray:
    """The breast without air, labels, tape and scanner edges.

    `values` is in [0, 1] with tissue bright and padding 0, and about 512 pixels high.
    An image without air, such as a crop, is all breast.
    """
    everything = np.ones(values.shape, bool)
    smooth, level = _smooth_and_air_level(values)
    if level is None:
        return everything
    bright = _without_specks(smooth > level) & ~_labels(smooth, level) & ~_plates(smooth)
    radius = max(2, round(max(values.shape) / 40))
    core = largest_region(_erode(bright, radius))
    if not core.any():
        return everything
    return _grown_back(core, radius, bright)


def other_breasts(values: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The breasts that `first`, the `breast_mask`, leaves out of a picture of several."""
    others = np.zeros(values.shape, bool)
    smooth, level = _smooth_and_air_level(values)
    if level is None:
        return others
    bright = _without_specks(smooth > level) & ~_plates(smooth)
    # Glow and tape can be as large as a small breast, but are dim or narrow.
    lit = np.pad(bright & _without_specks(smooth > level + 0.06), 1)
    depth = cv2.distanceTransform(lit.view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    deep = depth > max(0.25 * depth.max(), min(values.shape) / 17)
    radius = max(2, round(min(values.shape) / 40))
    _, cores = cv2.connectedComponents(_erode(bright, radius).view(np.uint8))
    relief = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    for core in np.setdiff1d(cores[deep & ~first], 0):
        other = _grown_back(cores == core, radius, bright)
        # A date stamp is small, and the white beside a film has no texture.
        if other.sum() > 0.2 * first.sum() and np.median(relief[cores == core]) > 0.002:
            others |= other
    return others


def spacing_from_size(mask: np.ndarray) -> float:
    """A guess at the millimetres per pixel of `mask`, taking its breast to be of middling size."""
    return TYPICAL_BREAST_MM / max(int(np.count_nonzero(mask)), 1) ** 0.5


def _smooth_and_air_level(values: np.ndarray) -> tuple[np.ndarray, float | None]:
    """The values without noise and stretched to about [0, 1]; no level if there is no air."""
    if min(values.shape) < 16:
        return values, None
    smooth = cv2.medianBlur(np.ascontiguousarray(values, np.float32), 5)
    low, high = np.percentile(smooth[::4], (0.5, 99.0))
    if high <= low:
        return smooth, None
    smooth = ((smooth - low) / (high - low)).astype(np.float32)
    return smooth, _air_level(smooth)


def _grown_back(core: np.ndarray, radius: int, bright: np.ndarray) -> np.ndarray:
    """Dilate an eroded breast, further than it was eroded, to restore the nipple and corners."""
    return fill_holes(largest_region(~_erode(~core, radius * 1.6) & bright))


def _air_level(smooth: np.ndarray) -> float | None:
    """The grey level just above the air, which is the largest dark and featureless part."""
    relief = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8))
    flat = (relief < 0.015) & (smooth < 0.3)
    if flat.mean() < 0.02:
        return None
    black = smooth <= 0.002
    grey_air = smooth[flat & ~black]
    if grey_air.size < 0.04 * smooth.size:
        return _ABOVE_AIR
    middle, upper = np.percentile(grey_air, (50, 85))
    level = float(upper + min(upper - middle, 0.02) + _ABOVE_AIR)
    # Padding fills whole rows or columns. Black that follows the skin is the air itself, and
    # what is flat and grey is then fat.
    unpadded = black[black.mean(axis=1) < 0.97][:, black.mean(axis=0) < 0.97]
    return min(level, 0.035) if unpadded.sum() > 0.08 * unpadded.size else level


def _without_specks(bright: np.ndarray) -> np.ndarray:
    """Fill small dark spots, which are fat that a narrow window has turned black."""
    _, parts, facts, _ = cv2.connectedComponentsWithStats(
        (~bright).astype(np.uint8), connectivity=4
    )
    return bright | (facts[:, cv2.CC_STAT_AREA] < 0.002 * bright.size)[np.asarray(parts, int)]


def _labels(smooth: np.ndarray, level: float) -> np.ndarray:
    """Bright islands apart from the breast. Their glow can reach it, so they go with a margin."""
    lit = smooth > level + 0.06
    islands = lit & ~largest_region(lit)
    count, parts = cv2.connectedComponents(islands.astype(np.uint8))
    shining = np.bincount(parts[islands & (smooth > 0.6)], minlength=count) > 12
    if not shining.any():
        return np.zeros_like(lit)
    return ~_erode(~shining[parts], max(smooth.shape) / 45) & (islands | ~lit)


def _plates(smooth: np.ndarray) -> np.ndarray:
    """Bright rectangles in dark surroundings: labels, even those that touch the skin."""
    plates = np.zeros(smooth.shape, np.uint8)
    shining = (smooth > 0.55).astype(np.uint8)
    for contour in cv2.findContours(shining, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        centre, (width, height), angle = cv2.minAreaRect(contour)
        area = width * height
        if 0.001 < area / smooth.size < 0.03 and cv2.contourArea(contour) > 0.88 * area:
            corners = cv2.boxPoints((centre, (width + 12, height + 12), angle)).astype(np.int32)
            around = cv2.polylines(np.zeros_like(plates), [corners], True, 1).astype(bool)
            if around.any() and np.median(smooth[around]) < 0.2:
                cv2.fillConvexPoly(plates, corners, 1)
    return plates.astype(bool)


def _erode(mask: np.ndarray, radius: float) -> np.ndarray:
    """Erosion by a disc, at a cost that does not grow with its radius."""
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5) > radius
