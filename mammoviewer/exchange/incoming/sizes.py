"""From a source's coordinates to the image's stored pixels: converted if certain, else refused."""

from dataclasses import dataclass, replace

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.text import RowError
from mammoviewer.imaging.header import Orientation

Size = tuple[int, int]
"""Rows and columns."""


@dataclass(frozen=True)
class Fit:
    """Scales outlines from an annotated picture to its image."""

    sx: float = 1
    sy: float = 1
    record: str = ""
    """Ends the finding's `method`."""

    def __call__(self, outline: Outline) -> Outline:
        return outline.scaled(self.sx, self.sy) if self.record else outline


def placed(
    context: ImportContext,
    entry: Entry,
    finding: Finding,
    *,
    size: Size | None = None,
    frame: int | None = None,
    upright: bool = False,
) -> Finding:
    """The finding in stored pixels and on its frame. Raises RowError.

    `size` and `frame` are what the source states, if it does. `upright` says that the source's
    tool shows a photograph turned as its EXIF tag says.
    """
    outline, header = finding.outline, entry.record.header
    if outline is None:
        return replace(finding, frame=frame or 0 if header.frames > 1 else 0)
    frame = frame_of(entry, frame)
    turn = header.orientation if upright and not header.dicom else Orientation()
    shown = size or shown_size(entry, upright)
    fitted = fit(context, entry, shown[::-1] if turn.transpose else shown, "the annotated picture")
    if outline.is_in_fractions:
        outline = outline.scaled(shown[1], shown[0])
        context.note("Coordinates from 0 to 1 were read as fractions of the picture")
    outline = fitted(_unturned(outline, turn, shown))
    box = outline.bounds
    if box.x0 > header.columns or box.y0 > header.rows or min(box.x1, box.y1) < 0:
        context.warn(f"lies outside its image, which is {header.columns} x {header.rows}")
    method = fitted.record and (finding.method or context.staged.title) + fitted.record
    return replace(finding, outline=outline, frame=frame, method=method or finding.method)


def shown_size(entry: Entry, upright: bool) -> Size:
    header = entry.record.header
    turned = upright and not header.dicom and header.orientation.transpose
    return header.shape[::-1] if turned else header.shape


def frame_of(entry: Entry, given: int | None) -> int:
    """The frame that a shape lies on. A slice's own file names it; a whole stack does not."""
    frames = entry.record.header.frames
    frame = entry.frame if given is None else given
    if frame is None and frames > 1:
        raise RowError(
            f"{entry.record.name} has {frames} frames, and the shape names none of them "
            "(in a table, --column frame=NAME gives it, counted from 0)"
        )
    return frame or 0 if frames > 1 else 0


def fit(context: ImportContext, entry: Entry, shape: Size, what: str, *, mask: bool = False) -> Fit:
    """From a picture of `shape` to the image.

    Shapes drawn on a resized copy are scaled. A picture of other proportions may have been
    cropped or padded, and a mask may be a crop's, so those are stretched only if the user asks.
    """
    rows, columns = entry.record.header.shape
    if shape == (rows, columns):
        return Fit()
    size = f"{shape[1]} x {shape[0]}"
    fault = f"{what} is {size}, and its image {columns} x {rows}"
    if mask or not _same_proportions(shape, (rows, columns)):
        allowed = context.options.resample_masks and min(shape) > 0
        listed = f"{fault}; it was resampled" if allowed else fault
        if listed not in entry.mask_faults:
            entry.mask_faults.append(listed)
        if not allowed:
            raise RowError(f"{fault}; it is resampled only if you ask (--resample-masks)")
    start = "Masks or outlines were scaled to their images' size, as each finding records"
    if not any(note.startswith(start) for note in context.staged.notes):
        context.note(f"{start}; for {entry.record.name}, {fault}")
    return Fit(columns / shape[1], rows / shape[0], f", resampled from {size}")


def _same_proportions(a: Size, b: Size) -> bool:
    """Whether the smaller's short side is within a pixel of what its long side implies."""
    small, large = sorted((a, b), key=max)
    scale = max(small) / max(large)
    return min(small) > 1 and all(abs(s - n * scale) < 1 for s, n in zip(small, large, strict=True))


def _unturned(outline: Outline, turn: Orientation, size: Size) -> Outline:
    if turn == Orientation():
        return outline
    sx, dx = (-1, size[1]) if turn.flip_x else (1, 0)
    sy, dy = (-1, size[0]) if turn.flip_y else (1, 0)
    outline = outline.scaled(sx, sy, dx, dy)
    if not turn.transpose:
        return outline
    parts = tuple(tuple(ring[:, ::-1].copy() for ring in part) for part in outline.parts)
    return Outline(outline.shape, parts)
