"""Reading and enhancing one image."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mammoviewer.api.arguments import AnyPath, as_path, one_of
from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Mask, Values
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.histogram import Histogram

_LEVELS = 65536


@dataclass(frozen=True, eq=False, repr=False)
class Image:
    """A decoded mammogram, or one frame of a stack. Its arrays are in stored orientation."""

    mammogram: Mammogram
    path: Path

    @cached_property
    def values(self) -> Values:
        """From 0 to 1 after the file's default window, with tissue bright."""
        return self.mammogram.values()

    @cached_property
    def breast_mask(self) -> Mask:
        """The breast, without air, labels or tape."""
        return self.mammogram.tissue()

    @property
    def header(self) -> Header:
        return self.mammogram.header

    @property
    def shape(self) -> tuple[int, int]:
        return self.mammogram.shape

    @property
    def side(self) -> str | None:
        """`L`, `R`, or None if unknown."""
        return self.header.side

    @property
    def view(self) -> str | None:
        """Such as `CC` or `MLO`, or None if unknown."""
        return self.header.view

    @property
    def spacing_mm(self) -> tuple[float, float] | None:
        """From one row to the next and from one column to the next, or None if unknown."""
        spacing = self.header.spacing
        return (spacing.row, spacing.column) if spacing else None

    def __repr__(self) -> str:
        rows, columns = self.shape
        return f"<Image {self.path.name}, {self.header.label or 'no view'}, {columns} x {rows}>"


def read_image(path: AnyPath, frame: int | None = None) -> Image:
    """Read a DICOM, PNG, TIFF, JPEG or PGM file.

    `frame` counts a stack's stored frames from 0. The default is the middle one by position.
    """
    path = as_path(path)
    return Image(read_mammogram(path, frame), path)


def enhance(
    values: ArrayLike, method: str, *, mask: ArrayLike | None = None, **parameters: float
) -> Values:
    """Apply a fuzzy contrast enhancer. The result has the same shape, and runs from 0 to 1.

    The curve is fitted to the pixels under `mask`: by default, all above the darkest value.
    Without `parameters`, the genetic algorithm finds them.
    """
    enhancer = ENHANCERS[one_of("the enhancer", method, ENHANCERS)]
    array = np.asarray(values)
    if array.dtype.kind not in "buif" or not array.size or not np.isfinite(array).all():
        raise UserError("enhance needs an array of finite numbers, such as image.values")
    low, high = float(array.min()), float(array.max())
    scale = (_LEVELS - 1) / (high - low or 1)
    levels = np.rint((array.astype(float) - low) * scale).astype(np.uint16)
    inside = levels > 0 if mask is None else np.asarray(mask, bool)
    if inside.shape != array.shape:
        raise UserError(f"the mask's shape is {inside.shape}, and the values' is {array.shape}")
    greys = np.linspace(0, 1, _LEVELS)
    histogram = Histogram(greys, np.bincount(levels[inside], minlength=_LEVELS)).coarse(4096)
    curve = enhancer.curve(histogram, **(parameters or enhancer.optimise(histogram)))
    return curve(greys).astype(np.float32).take(levels)
