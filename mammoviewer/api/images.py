"""Reading and enhancing one image."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mammoviewer.api.arguments import AnyPath, as_mask, as_path, one_of
from mammoviewer.api.boundary import public
from mammoviewer.domain.image import ImageRecord
from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Mask, Values
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.read import ImageFile
from mammoviewer.imaging.stack import named_frame, open_image
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.histogram import Histogram

_LEVELS = 65536


@dataclass(frozen=True, eq=False, repr=False)
class Image:
    """A decoded mammogram, or one frame of a stack. Its arrays are in stored orientation."""

    mammogram: Mammogram
    path: Path
    digest: str = ""
    """Of the file's content, if it was read through a project."""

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


@public
def read_image(path: AnyPath, frame: int | None = None) -> Image:
    """Read a DICOM, PNG, TIFF, JPEG or PGM file.

    `frame` counts a stack's stored frames from 0. The default is the middle one by position,
    or for a stack of single files the slice that `path` names.
    """
    path = as_path(path)
    file = open_image(path)
    index = named_frame(file, path) if frame is None else frame_of(file, frame)
    return Image(file.frame(index), path)


def frame_of(image: ImageFile | ImageRecord, frame: int | None) -> int:
    """A stored frame's index, checked; by default that of the middle one."""
    header = image.header
    if frame is not None and frame not in header.frame_order:
        valid = f"frames 0 to {header.frames - 1}" if header.frames > 1 else "frame 0"
        raise UserError(f"{image.path}: has no frame {frame}, only {valid}")
    return header.middle_frame if frame is None else frame


@public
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
    inside = levels > 0 if mask is None else as_mask(mask, array.shape).astype(bool)
    greys = np.linspace(0, 1, _LEVELS)
    histogram = Histogram(greys, np.bincount(levels[inside], minlength=_LEVELS)).coarse(4096)
    curve = enhancer.curve(histogram, **(parameters or enhancer.optimise(histogram)))
    return curve(greys).astype(np.float32).take(levels)
