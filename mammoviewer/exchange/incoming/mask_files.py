"""A mask file becomes outlines."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.exchange.incoming.stage import Entry, Stage
from mammoviewer.exchange.text import RowError
from mammoviewer.findings.geometry import from_mask
from mammoviewer.findings.outline import Outline
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.read import read_mammogram

_MAX_EDGES = 400_000
"""Of runs along rows. A whole breast at 50 microns has about 20,000."""
_MAX_LABELS = 32


class MaskError(RowError):
    """The mask is empty, of the wrong size, or not a mask."""


class EmptyMask(MaskError):
    pass


def read_mask(stage: Stage, entry: Entry, path: Path) -> tuple[dict[int, Outline], str]:
    """The exact outline of each label in the file, and how they were made."""
    stage.consumed.add(path)
    pixels = read_mammogram(path).pixels
    rows, columns = entry.record.header.shape
    method, box = "mask", None
    if pixels.shape != (rows, columns):
        size = f"{pixels.shape[1]} x {pixels.shape[0]}"
        fault = f"mask {path.name} is {size}, and its image {columns} x {rows}"
        if not stage.options.resample_masks:
            entry.mask_faults.append(fault)
            raise MaskError(f"{fault}; masks are resampled only if you ask")
        entry.mask_faults.append(f"{fault}; it was resampled")
        stage.note("Masks of another size than their images were resampled, which is recorded")
        method, box = f"mask, resampled from {size}", Box(0, 0, columns, rows)
    labels = _labels(pixels)
    if np.count_nonzero(labels[:, 1:] != labels[:, :-1]) > _MAX_EDGES:
        raise MaskError(f"{path.name} is too speckled to be a mask")
    values = [1] if labels.dtype == bool else np.unique(labels[labels > 0]).tolist()
    found = {value: from_mask(labels == value, box) for value in values}
    outlines = {value: outline for value, outline in found.items() if outline}
    if not outlines:
        raise EmptyMask(f"mask {path.name} is empty")
    return outlines, method


def _labels(pixels: NDArray[Any]) -> NDArray[Any]:
    """Flat values are labels. Soft edges and JPEG ripples are cut at half height."""
    top = int(pixels.max())
    marked = pixels[pixels > 0]
    values = np.flatnonzero(np.bincount(marked))
    if len(values) <= 1:
        return pixels > 0
    if top <= _MAX_LABELS or (len(values) <= 8 and all(_has_body(pixels == v) for v in values)):
        return pixels
    middling = np.count_nonzero((marked > top / 4) & (marked < top * 3 / 4))
    if middling > pixels.size / 20:
        raise MaskError("its mask is a picture in shades of grey, not a mask")
    return pixels > top / 2


def _has_body(mask: NDArray[Any]) -> bool:
    """Holds a square of 3 x 3, which the rim that smoothing leaves does not."""
    mask = mask[:-2] & mask[1:-1] & mask[2:]
    return bool((mask[:, :-2] & mask[:, 1:-1] & mask[:, 2:]).any())
