"""Enhancing and thresholding an image or an ROI, by tables over its grey levels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.outline import Outline
from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Box, Mask, Pixels
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.histogram import Curve, Histogram
from mammoviewer.methods.segment.regions import fill_holes, largest_region
from mammoviewer.methods.segment.thresholds import THRESHOLDS
from mammoviewer.progress import Progress, silent

GALLERY_THRESHOLDS = ("global", "otsu", "type-2")
_SAMPLED_PIXELS = 400_000
_MOST_BINS = 4096
_MOST_RINGS = 500


@dataclass(frozen=True)
class Settings:
    enhancer: str = ""
    enhancer_values: Mapping[str, float] = field(default_factory=dict)
    threshold: str = ""
    threshold_values: Mapping[str, float] = field(default_factory=dict)
    median: bool = True
    largest: bool = True
    fill: bool = True

    @property
    def method(self) -> str:
        return " + ".join(filter(None, (self.enhancer, self.threshold)))


@dataclass(frozen=True, eq=False)
class Grid:
    """A scope's pixels at one pyramid level."""

    box: Box
    levels: Pixels
    inside: Mask

    @cached_property
    def smoothed(self) -> Pixels:
        # A median commutes with a rising curve, so it can come before the enhancer.
        return np.asarray(cv2.medianBlur(self.levels, 3)) if self.levels.size else self.levels


@dataclass(frozen=True, eq=False)
class Scope:
    """What a preview is fitted to: the tissue inside an ROI, or in the whole image."""

    image: Mammogram
    roi: Outline | None = None

    @cached_property
    def box(self) -> Box:
        return self.roi.bounds.whole(self.image.shape) if self.roi else self.image.box

    @cached_property
    def histogram(self) -> Histogram:
        """From every n-th pixel: averaging would narrow it."""
        step = max(1, math.ceil(math.sqrt(self.box.width * self.box.height / _SAMPLED_PIXELS)))
        levels = self.image.pixels[self.box.slices][::step, ::step]
        curve = self.image.greyscale.curve
        counts = np.bincount(levels[self._inside(self.box, levels)], minlength=len(curve))
        values, index = np.unique(curve[counts > 0], return_inverse=True)
        return Histogram(values, np.bincount(index, counts[counts > 0])).coarse(_MOST_BINS)

    def grid(self, longest: int | None = None) -> Grid:
        """At full size, or at the finest level on which the longer side is at most `longest`."""
        pyramid, side = self.image.pyramid, max(self.box.width, self.box.height, 1)
        index = min(max(0, math.ceil(math.log2(side / (longest or side)))), pyramid.depth)
        level = pyramid.level(index)
        cells = Box(*(edge / 2**index for edge in self.box)).whole(level.shape)
        cells = cells if self.box.width and self.box.height else Box(0, 0, 0, 0)
        box, levels = Box(*(edge * 2**index for edge in cells)), level[cells.slices]
        return Grid(box, levels, self._inside(box, levels))

    def _inside(self, box: Box, levels: Pixels) -> Mask:
        shape = (levels.shape[0], levels.shape[1])
        # Black is padding, or air that the coarse breast mask lets through.
        inside = self.image.tissue(box, shape) & (self.image.greyscale.curve > 0).take(levels)
        return inside & self.roi.mask(shape, box) if self.roi else inside


@dataclass(frozen=True, eq=False)
class Fit:
    curve: Curve
    cut: float | None
    """In enhanced values; None without a threshold or without tissue."""


def fit(scope: Scope, settings: Settings) -> Fit:
    histogram = scope.histogram
    curve: Curve = np.asarray
    if settings.enhancer:
        curve = ENHANCERS[settings.enhancer].curve(histogram, **settings.enhancer_values)
    if not settings.threshold or not histogram.total:
        return Fit(curve, None)
    threshold = THRESHOLDS[settings.threshold]
    return Fit(curve, threshold.find(histogram.mapped(curve), **settings.threshold_values))


def best_curve(scope: Scope, enhancer: str) -> Curve:
    """With the parameters that the genetic algorithm finds."""
    return fit(scope, Settings(enhancer, ENHANCERS[enhancer].optimise(scope.histogram))).curve


def region(scope: Scope, grid: Grid, fitted: Fit, settings: Settings) -> Mask:
    if fitted.cut is None or not grid.levels.size:
        return np.zeros(grid.levels.shape, bool)
    above = fitted.curve(scope.image.greyscale.curve.astype(float)) >= fitted.cut
    mask = above.take(grid.smoothed if settings.median else grid.levels, mode="clip") & grid.inside
    mask = largest_region(mask) if settings.largest else mask
    return fill_holes(mask) if settings.fill else mask


def full_region(scope: Scope, fitted: Fit, settings: Settings, progress: Progress = silent) -> Mask:
    """Covers `scope.box`."""
    grid = scope.grid()
    progress(0.3, "Thresholding")
    return region(scope, grid, fitted, settings)


def outline(scope: Scope, fitted: Fit, settings: Settings, progress: Progress = silent) -> Outline:
    """The region at full size, with few enough vertices to edit."""
    from mammoviewer.domain.geometry import from_mask

    mask = full_region(scope, fitted, settings, progress)
    progress(0.6, "Tracing")
    pieces = sum(cv2.connectedComponents(part.view(np.uint8))[0] for part in (mask, ~mask))
    if pieces > _MOST_RINGS:
        raise UserError(
            f"The region has about {pieces} parts and holes, too many to edit. "
            "Keep the largest region, or fill the holes."
        )
    traced = from_mask(mask, scope.box, tolerance=max(0.8, math.sqrt(mask.sum()) / 150))
    if traced is None:
        raise UserError("Nothing lies above the threshold, so there is no outline to accept")
    return traced


def gallery(
    scope: Scope, settings: Settings, longest: int, progress: Progress = silent
) -> list[tuple[Settings, NDArray[np.uint8], Mask]]:
    """Every enhancer with each of the paper's thresholds: the enhanced picture and the region."""
    grid, greyscale = scope.grid(longest), scope.image.greyscale
    results = []
    for done, (name, enhancer) in enumerate(ENHANCERS.items()):
        progress(done / len(ENHANCERS), enhancer.title)
        values = enhancer.optimise(scope.histogram)
        for threshold in GALLERY_THRESHOLDS:
            choice = Settings(
                name, values, threshold, {}, settings.median, settings.largest, settings.fill
            )
            fitted = fit(scope, choice)
            greys = greyscale.to_screen(fitted.curve(greyscale.curve)).take(grid.levels)
            results.append((choice, greys, region(scope, grid, fitted, choice)))
    return results
