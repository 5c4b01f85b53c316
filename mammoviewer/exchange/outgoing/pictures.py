"""The flat pictures of an export: one for an image, or one for each marked frame of a stack."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.outgoing.dataset import Export, ExportedImage
from mammoviewer.exchange.pixels import CannotBeCleaned, blanked
from mammoviewer.exchange.png import write_png
from mammoviewer.imaging.errors import ImageError
from mammoviewer.progress import Progress


@dataclass(frozen=True)
class ExportedFrame:
    """One frame of an exported image, with its findings."""

    case: ExportedImage
    frame: int
    name: str
    findings: tuple[Finding, ...]
    pixels: NDArray[Any] | None = None

    @property
    def shapes(self) -> list[tuple[Finding, Outline]]:
        """The findings that have a place."""
        return [(finding, finding.outline) for finding in self.findings if finding.outline]

    def save(self, folder: Path) -> None:
        if self.pixels is not None:
            write_png(folder / f"{self.name}.png", self.pixels)


def pictures(
    dataset: Export, progress: Progress, *, pixels: bool, placed: bool = False
) -> Iterator[ExportedFrame]:
    """Each frame to write. `placed` leaves out images with a finding that has no shape."""
    for case in dataset.each(progress):
        findings, lesions, header = case.reading.findings, case.reading.lesions, case.record.header
        if placed and not all(on_image(finding, case) for finding in findings):
            dataset.leave_out(case, "a finding has no place on it, and would look like a negative")
            continue
        # In a stack with lesions, a frame with only anatomy would look like a negative.
        marked = lesions if placed and lesions else findings
        frames = sorted({finding.frame for finding in marked}) or [header.middle_frame]
        try:
            file = case.record.open() if pixels else None
            decoded = {n: blanked(file.frame(n), lesions) for n in frames} if file else {}
        except CannotBeCleaned as cause:
            dataset.leave_out(case, str(cause))
            continue
        except ImageError:
            dataset.leave_out(case, "its file is missing, has changed or cannot be read")
            continue
        for frame in frames:
            name = case.name if header.frames == 1 else f"{case.name}-frame{frame:03}"
            own = tuple(finding for finding in findings if finding.frame == frame)
            yield ExportedFrame(case, frame, name, own, decoded.get(frame))


def on_image(finding: Finding, case: ExportedImage) -> bool:
    shape = case.record.header.shape
    return finding.outline is not None and min(finding.outline.bounds.whole(shape).shape) > 0
