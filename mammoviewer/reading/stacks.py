"""Cine and slabs: which frames they show, and the decoded frames that they keep."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mammoviewer.domain.image import ImageRecord
from mammoviewer.imaging.header import Header, ImageKind
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.pyramid import pyramid_bytes
from mammoviewer.imaging.read import ImageFile
from mammoviewer.imaging.slab import slab_of
from mammoviewer.progress import Progress

CINE_BYTES = 800_000_000
"""Room for 60 frames of 5 megapixels, so that a second sweep decodes nothing."""
THICKEST = 30
"""In millimetres, and in frames."""


def bounced(place: int, direction: int, count: int) -> tuple[int, int]:
    """The next place in a stack and the direction of travel, which turns at each end."""
    direction = direction if 0 <= place + direction < count else -direction
    return place + direction, direction


def has_depth(header: Header) -> bool:
    """Whether the frames are planes of a volume. Projections are not."""
    return header.frames > 1 and header.kind is not ImageKind.PROJECTIONS


@dataclass(frozen=True)
class Thickness:
    """A slab's thickness. Where a stack states no distances, millimetres count as frames."""

    amount: int = 10
    in_mm: bool = True

    def places(self, header: Header, frame: int) -> range:
        """The places around a frame, in order of position. A slab is thinner at the ends."""
        step = header.frame_mm if self.in_mm and header.frame_mm else 1
        count = min(max(round(self.amount / step), 1), 2 * THICKEST)
        first = header.frame_order.index(frame) - (count - 1) // 2
        return range(max(first, 0), min(first + count, header.frames))


class Slab(NamedTuple):
    """A picture that is shown in place of a frame."""

    image: Mammogram
    thickness: Thickness

    @property
    def frames(self) -> tuple[int, ...]:
        """The stored frames that it is made of."""
        header = self.image.header
        return tuple(header.frame_order[n] for n in self.thickness.places(header, self.image.frame))

    @property
    def words(self) -> str:
        header = self.image.header
        places = self.thickness.places(header, self.image.frame)
        size = f" {len(places) * header.frame_mm:.3g} mm" if header.frame_mm else ""
        return f"SLAB{size}: maximum of frames {places.start + 1} to {places.stop}"


class Frames:
    """Decodes a stack's frames and keeps those near the last. For one job at a time."""

    def __init__(self, record: ImageRecord) -> None:
        self.record = record
        self._kept: dict[int, Mammogram] = {}

    @cached_property
    def _file(self) -> ImageFile:
        return self.record.open()

    def prepare(
        self,
        frame: int,
        thickness: Thickness | None,
        playing: bool,
        finds_text: bool,
        progress: Progress,
    ) -> tuple[Mammogram, Slab | None]:
        """A frame and its slab, ready to be painted."""
        header = self.record.header
        here = header.frame_order.index(frame)
        places = thickness.places(header, frame) if thickness else range(here, here + 1)
        room = CINE_BYTES // pyramid_bytes(header.shape) if playing else 0
        for place in sorted(self._kept, key=lambda p: abs(p - here))[max(room, len(places) + 2) :]:
            del self._kept[place]
        for place in places:
            progress(0, "")
            if place not in self._kept:
                self._kept[place] = self._file.frame(header.frame_order[place])
        image = shown = self._kept[here]
        if thickness:
            shown = slab_of(image, (self._kept[place] for place in places))
        shown.pyramid.level(shown.pyramid.depth)
        if finds_text:
            _ = image.blanking, shown.blanking
        return image, Slab(shown, thickness) if thickness else None
