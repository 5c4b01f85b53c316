"""A mask file becomes outlines."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.geometry import from_mask
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.sizes import fit
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.text import RowError
from mammoviewer.imaging.arrays import Mask
from mammoviewer.imaging.read import read_mammogram

_MAX_EDGES = 100_000
"""Ends of runs along rows. A whole breast at 50 microns has about 12,000."""
_MAX_LABELS, _MAX_NAMED_LABELS = 32, 255


class EmptyMask(RowError):
    """A mask marks no pixel."""


def read_mask(
    context: ImportContext, entry: Entry, path: Path, *, exact: bool = False
) -> tuple[dict[int, Outline], str]:
    """The outline of each label in the file, and how they were made."""
    context.consumed.add(path)
    context.masks.add(path)
    image = read_mammogram(path)
    fitted = fit(context, entry, image.shape, f"mask {path.name}", mask=True)
    found = label_outlines(image.pixels, path.name, exact=exact)
    return {value: fitted(outline) for value, outline in found.items()}, f"mask{fitted.record}"


def label_outlines(pixels: NDArray[Any], name: str, *, exact: bool = False) -> dict[int, Outline]:
    """The outline of each value, along pixel edges. `exact` says that every value is a label."""
    if not exact and (lowest := pixels.min()) and lowest < pixels.max():
        pixels = pixels - lowest  # Signed values, or a grey background.
    rows, columns = np.flatnonzero(pixels.any(axis=1)), np.flatnonzero(pixels.any(axis=0))
    if not rows.size:
        raise EmptyMask(f"mask {name} is empty")
    window = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    labels = window if exact else _labels(window, pixels.size, name)
    _check_edges(labels)
    values = [1] if labels.dtype == bool else np.unique(labels[labels > 0]).tolist()
    if len(values) > _MAX_NAMED_LABELS:
        raise RowError(f"{name} has too many values: the limit is {_MAX_NAMED_LABELS}")
    return {value: traced(labels == value, columns[0], rows[0]) for value in values}


def traced(mask: Mask, left: float = 0, top: float = 0) -> Outline:
    _check_edges(mask)
    outline = from_mask(mask)
    if outline is None:
        raise EmptyMask("its mask is empty")
    return outline.moved(left, top)


def _check_edges(labels: NDArray[Any]) -> None:
    if np.count_nonzero(labels[:, 1:] != labels[:, :-1]) > _MAX_EDGES:
        raise RowError("its mask is too speckled to be an outline")


def _labels(pixels: NDArray[Any], image_size: int, name: str) -> NDArray[Any]:
    """Flat values are labels. Soft edges and JPEG ripples are cut at half height."""
    marked = pixels[pixels > 0]
    top = int(marked.max())
    if marked.min() == top > _MAX_LABELS:
        return pixels > 0
    values = np.flatnonzero(np.bincount(marked))
    if top <= _MAX_LABELS or (len(values) <= 8 and all(_has_body(pixels == v) for v in values)):
        return pixels
    if np.count_nonzero((marked > top / 4) & (marked < top * 3 / 4)) > image_size / 20:
        raise RowError(f"{name} is a picture in shades of grey, not a mask")
    return pixels > top / 2


def _has_body(mask: Mask) -> bool:
    """Holds a square of 3 x 3, which the rim that smoothing leaves does not."""
    mask = mask[:-2] & mask[1:-1] & mask[2:]
    return bool((mask[:, :-2] & mask[:, 1:-1] & mask[:, 2:]).any())
