"""Annotations made on a picture of another size than the image."""

from dataclasses import dataclass

from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.text import RowError


@dataclass(frozen=True)
class Fit:
    """Scales outlines from an annotated picture to its image."""

    sx: float = 1
    sy: float = 1
    record: str = ""
    """Ends the finding's `method`."""

    def __call__(self, outline: Outline) -> Outline:
        return outline.scaled(self.sx, self.sy) if self.record else outline


def fit(context: ImportContext, entry: Entry, shape: tuple[int, int], what: str) -> Fit:
    """From a picture of `shape` to the image. A difference is refused unless the user allows it."""
    rows, columns = entry.record.header.shape
    if shape == (rows, columns):
        return Fit()
    size = f"{shape[1]} x {shape[0]}"
    fault = f"{what} is {size}, and its image {columns} x {rows}"
    if not context.options.resample_masks or min(shape) < 1:
        entry.mask_faults.append(fault)
        raise RowError(f"{fault}; it is resampled only if you ask (--resample-masks)")
    entry.mask_faults.append(f"{fault}; it was resampled")
    context.note("Masks or outlines were resampled to their images' size; each finding records it")
    return Fit(columns / shape[1], rows / shape[0], f", resampled from {size}")
