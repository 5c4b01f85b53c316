"""Enhancing and thresholding an image or an ROI, by tables over its grey levels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.geometry import from_mask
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
    """The enhancer, the threshold and the clean-up of a preview. An empty name means none."""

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


GalleryCell = tuple[Settings, NDArray[np.uint8], Mask]
"""Settings, with their enhanced picture and their region."""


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
        """The histogram of every n-th pixel, since averaging would narrow it."""
        step = max(1, math.ceil(math.sqrt(self.box.width * self.box.height / _SAMPLED_PIXELS)))
        levels = self.image.pixels[self.box.slices][::step, ::step]
        curve = self.image.greyscale.curve
        counts = np.bincount(levels[self._inside(self.box, levels)], minlength=len(curve))
        values, index = np.unique(curve[counts > 0], return_inverse=True)
        return Histogram(values, np.bincount(index, counts[counts > 0])).coarse(_MOST_BINS)

    def grid(self, longest: int | None = None) -> Grid:
        """The pixels at full size, or at the finest level with no side over `longest`."""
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
class PreviewFit:
    """The enhancer's curve and the threshold, as fitted to a scope."""

    curve: Curve
    cut: float | None
    """In enhanced values; None without a threshold or without tissue."""


def fit(scope: Scope, settings: Settings) -> PreviewFit:
    histogram = scope.histogram
    curve: Curve = np.asarray
    if settings.enhancer:
        curve = ENHANCERS[settings.enhancer].curve(histogram, **settings.enhancer_values)
    if not settings.threshold or not histogram.total:
        return PreviewFit(curve, None)
    threshold = THRESHOLDS[settings.threshold]
    return PreviewFit(curve, threshold.find(histogram.mapped(curve), **settings.threshold_values))


class PreviewResult:
    """A preview of one scope with one set of settings."""

    def __init__(self, scope: Scope, grid: Grid, settings: Settings) -> None:
        self.scope, self.grid, self.settings = scope, grid, settings
        self.fit = fit(scope, settings)

    @property
    def is_full_size(self) -> bool:
        return self.grid.levels.shape == self.scope.box.shape

    @cached_property
    def region(self) -> tuple[Mask, Box]:
        """A mask and the box that it covers. It can be replaced by a finer one."""
        return region(self.scope, self.grid, self.fit, self.settings), self.grid.box


def best_curve(scope: Scope, enhancer: str) -> Curve:
    """An enhancer's curve with the parameters that the genetic algorithm finds."""
    return fit(scope, Settings(enhancer, ENHANCERS[enhancer].optimise(scope.histogram))).curve


def region(scope: Scope, grid: Grid, fitted: PreviewFit, settings: Settings) -> Mask:
    """What lies above the threshold, cleaned up, as a mask of `grid.box`."""
    if fitted.cut is None or not grid.levels.size:
        return np.zeros(grid.levels.shape, bool)
    above = fitted.curve(scope.image.greyscale.curve.astype(float)) >= fitted.cut
    mask = above.take(grid.smoothed if settings.median else grid.levels, mode="clip") & grid.inside
    mask = largest_region(mask) if settings.largest else mask
    return fill_holes(mask) if settings.fill else mask


def full_region(
    scope: Scope, fitted: PreviewFit, settings: Settings, progress: Progress = silent
) -> Mask:
    """The region at full size, as a mask of `scope.box`."""
    grid = scope.grid()
    progress(0.3, "Thresholding")
    return region(scope, grid, fitted, settings)


def outline(
    scope: Scope, fitted: PreviewFit, settings: Settings, progress: Progress = silent
) -> Outline:
    """The region at full size, with few enough vertices to edit."""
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
) -> list[GalleryCell]:
    """Every enhancer with each of the paper's thresholds, with burned-in text blanked."""
    grid, greyscale = scope.grid(longest), scope.image.greyscale
    kept = scope.image.text_free(grid.box, grid.levels.shape)
    cells = []
    for done, (name, enhancer) in enumerate(ENHANCERS.items()):
        progress(done / len(ENHANCERS), enhancer.title)
        enhanced = replace(
            settings, enhancer=name, enhancer_values=enhancer.optimise(scope.histogram)
        )
        for threshold in GALLERY_THRESHOLDS:
            choice = replace(enhanced, threshold=threshold, threshold_values={})
            fitted = fit(scope, choice)
            greys = greyscale.to_screen(fitted.curve(greyscale.curve)).take(grid.levels)
            cells.append((choice, greys * kept, region(scope, grid, fitted, choice) & kept))
    return cells
