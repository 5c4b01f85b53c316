"""Mass segmentation: median filter, enhancer, threshold, largest region, hole filling."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.histogram import Histogram
from mammoviewer.methods.segment.regions import fill_holes, largest_region
from mammoviewer.methods.segment.thresholds import THRESHOLDS


@dataclass(frozen=True, eq=False)
class EnhancedRoi:
    """A region of interest before and after contrast enhancement."""

    grey: np.ndarray
    """After the 3 x 3 median."""
    tissue: np.ndarray
    enhanced: np.ndarray
    """Zero outside the tissue."""
    histogram: Histogram
    """Of the enhanced tissue."""
    values: dict[str, float]
    """The enhancer's parameters, as found or given."""


@dataclass(frozen=True, eq=False)
class Mass(EnhancedRoi):
    """An enhanced ROI with its threshold, the pixels at or above it, and their solid region."""

    level: float
    foreground: np.ndarray
    mask: np.ndarray


def enhance_roi(
    roi: np.ndarray,
    enhancer: str = "lh-xww",
    *,
    tissue: np.ndarray | None = None,
    values: Mapping[str, float] | None = None,
    seed: int = 0,
) -> EnhancedRoi:
    """Median-filter and enhance an ROI. `enhancer` may be "none".

    The genetic algorithm finds the parameters that `values` leaves out.
    """
    grey = cv2.medianBlur(np.ascontiguousarray(roi, np.float32), 3)
    tissue = np.ones(grey.shape, bool) if tissue is None else tissue
    histogram = Histogram.of(grey, tissue)
    if enhancer == "none":
        return EnhancedRoi(grey, tissue, grey * tissue, histogram, {})
    chosen = ENHANCERS[enhancer].optimise(histogram, seed) | dict(values or {})
    curve = ENHANCERS[enhancer].curve(histogram, **chosen)
    return EnhancedRoi(grey, tissue, curve(grey) * tissue, histogram.mapped(curve), chosen)


def threshold_roi(
    roi: EnhancedRoi, threshold: str = "otsu", *, values: Mapping[str, float] | None = None
) -> Mass:
    """Threshold an enhanced ROI, keep its largest region and fill the holes."""
    level = THRESHOLDS[threshold].find(roi.histogram, **(values or {}))
    foreground = (roi.enhanced >= level) & roi.tissue
    mask = fill_holes(largest_region(foreground))
    return Mass(
        roi.grey, roi.tissue, roi.enhanced, roi.histogram, roi.values, level, foreground, mask
    )


def segment_mass(
    roi: np.ndarray,
    enhancer: str = "lh-xww",
    threshold: str = "otsu",
    *,
    tissue: np.ndarray | None = None,
    enhancer_values: Mapping[str, float] | None = None,
    threshold_values: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Mass:
    """Segment the mass in an ROI: `enhance_roi`, then `threshold_roi`."""
    enhanced = enhance_roi(roi, enhancer, tissue=tissue, values=enhancer_values, seed=seed)
    return threshold_roi(enhanced, threshold, values=threshold_values)
