"""The maximum intensity projection of neighbouring frames, for display only."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mammoviewer.imaging.arrays import Pixels
from mammoviewer.imaging.greyscale import Greyscale
from mammoviewer.imaging.mammogram import Mammogram


def slab_of(centre: Mammogram, frames: Iterable[Mammogram]) -> Mammogram:
    """`centre` with each pixel as bright as the brightest of `frames`. Padding never counts."""
    grey = centre.greyscale
    # Ranks count levels from the darkest, with padding below all.
    brightness = np.where(grey.padding, -np.inf, _signed(grey))
    levels = np.argsort(brightness, kind="stable").astype(np.uint16)
    steps = np.arange(len(levels))
    highest = np.zeros(centre.shape, np.uint16)
    for frame in frames:
        np.maximum(highest, _looked_up(frame.pixels, _ranks(frame, grey, levels)), out=highest)
    return replace(centre, pixels=highest if (levels == steps).all() else levels.take(highest))


def _signed(grey: Greyscale) -> np.ndarray:
    return -grey.modality if grey.monochrome1 else grey.modality


def _ranks(frame: Mammogram, grey: Greyscale, levels: Pixels) -> Pixels:
    """The rank of each of a frame's levels. Frames may differ in their rescale."""
    own = frame.greyscale
    if np.array_equal(own.modality, grey.modality) and np.array_equal(own.padding, grey.padding):
        return np.argsort(levels).astype(np.uint16)
    shown = np.flatnonzero(~grey.padding[levels])
    ranks = np.rint(np.interp(_signed(own), _signed(grey)[levels[shown]], shown))
    return np.where(own.padding, 0, ranks).astype(np.uint16)


def _looked_up(pixels: Pixels, table: Pixels) -> Pixels:
    if (table == np.arange(len(table))).all():
        return pixels
    if (table == np.arange(len(table))[::-1]).all():
        return np.uint16(len(table) - 1) - pixels
    return table.take(pixels, mode="clip")
