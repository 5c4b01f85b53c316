"""Which frame of which image each frame of a segmentation lies on."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from pydicom.dataset import Dataset

from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom.sr_tree import Place
from mammoviewer.imaging.dicom.dataset import functional_group, items, number, numbers, text

ImageLookup = Callable[[str], Dataset | None]
"""The attributes of the image with this SOP Instance UID, if it is at hand."""
_SAME_PLACE_MM, _SAME_DIRECTION = 0.05, 0.001
_UNTOLD = "does not say which image and frame each of its masks belongs to"


class SegSources:
    """Goes by a frame's reference where that names one frame, and else by its position."""

    def __init__(self, seg: Dataset, lookup: ImageLookup) -> None:
        self._seg, self._lookup = seg, lookup
        self._planes: dict[str, list[list[float]]] = {}

    def place_of(self, index: int) -> Place:
        derivation = functional_group(self._seg, "DerivationImageSequence", index)
        sources = items(derivation, "SourceImageSequence") or self._instances
        if any(text(s, "SpatialLocationsPreserved") in ("NO", "REORIENTED_ONLY") for s in sources):
            raise UserError("has masks that do not lie on their image's pixels")
        places = [place for source in sources for place in self._frames(source)]
        if len(places) == 1:
            return places[0]
        own = _plane(self._seg, index)
        if not (own and places):
            raise UserError(f"{_UNTOLD}: mask {index + 1} has no reference and no position")
        there = [place for place in places if self._lies_at(place, own)]
        if len(there) != 1:
            which = "several frames of its images lie" if there else "no frame at hand lies"
            raise UserError(f"{_UNTOLD}: {which} at the position of mask {index + 1}")
        return there[0]

    @cached_property
    def _instances(self) -> list[Dataset]:
        series = items(self._seg, "ReferencedSeriesSequence")
        return [item for one in series for item in items(one, "ReferencedInstanceSequence")]

    def _frames(self, source: Dataset) -> list[Place]:
        """A reference without frame numbers is to all frames."""
        image_uid = text(source, "ReferencedSOPInstanceUID")
        frames = [int(frame) - 1 for frame in numbers(source, "ReferencedFrameNumber")]
        return [(image_uid, frame) for frame in frames or range(len(self._planes_of(image_uid)))]

    def _planes_of(self, image_uid: str) -> list[list[float]]:
        """Each frame's plane; empty where it is unknown, or in another frame of reference."""
        if image_uid not in self._planes:
            image = self._lookup(image_uid) or Dataset()
            spaces = {text(each, "FrameOfReferenceUID") for each in (image, self._seg)} - {""}
            frames = range(max(int(number(image, "NumberOfFrames")), 1))
            self._planes[image_uid] = [_plane(image, n) if len(spaces) < 2 else [] for n in frames]
        return self._planes[image_uid]

    def _lies_at(self, place: Place, own: list[float]) -> bool:
        planes = self._planes_of(place[0])
        plane = planes[place[1]] if 0 <= place[1] < len(planes) else []
        apart = np.abs([a - b for a, b in zip(plane, own, strict=False)])
        return bool(plane) and max(apart[:3]) <= _SAME_PLACE_MM and all(apart[3:] < _SAME_DIRECTION)


def _plane(dataset: Dataset, frame: int) -> list[float]:
    """A frame's position, and then its orientation if that is given."""
    place = functional_group(dataset, "PlanePositionSequence", frame)
    axes = functional_group(dataset, "PlaneOrientationSequence", frame)
    position = numbers(place, "ImagePositionPatient")
    return position + numbers(axes, "ImageOrientationPatient") if len(position) == 3 else []
