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
Flips = tuple[int, ...]
"""The axes of a mask that run against those of its image."""
_AS_IT_IS: Flips = ()
_SAME_PLACE_MM, _SAME_DIRECTION = 0.05, 0.001
_UNTOLD = "does not say which image and frame each of its masks belongs to"


class SegSources:
    """Goes by a frame's reference where that names one frame, and else by its position."""

    def __init__(self, seg: Dataset, lookup: ImageLookup) -> None:
        self._seg, self._lookup = seg, lookup
        self._planes: dict[str, list[list[float]]] = {}

    def place_of(self, index: int) -> tuple[Place, Flips]:
        """The frame that a mask lies on, and how to flip the mask onto its pixels."""
        derivation = functional_group(self._seg, "DerivationImageSequence", index)
        sources = items(derivation, "SourceImageSequence") or self._instances
        preserved = {text(source, "SpatialLocationsPreserved") for source in sources}
        if preserved & {"NO", "REORIENTED_ONLY"}:
            raise UserError("has masks that do not lie on their image's pixels")
        places = [place for source in sources for place in self._frames(source)]
        own = _plane(self._seg, index)
        if len(places) == 1 and (preserved == {"YES"} or not own):
            return places[0], ()
        if not (own and places):
            raise UserError(f"{_UNTOLD}: mask {index + 1} has no reference and no position")
        for flips, plane in self._flipped(own, index).items():
            there = [place for place in places if self._lies_at(place, plane)]
            if len(there) > 1:
                several = f"several frames of its images lie at the position of mask {index + 1}"
                raise UserError(f"{_UNTOLD}: {several}")
            if there:
                return there[0], flips
        if len(places) == 1:
            return places[0], ()
        if any(_in_one_plane(self._plane_at(place), own) for place in places):
            raise UserError(f"has mask {index + 1} in a frame's plane, but turned or shifted in it")
        raise UserError(f"{_UNTOLD}: no frame at hand lies at the position of mask {index + 1}")

    def _flipped(self, own: list[float], index: int) -> dict[Flips, list[float]]:
        """A mask's plane as it is, and after each flip, which starts it at another corner."""
        measures = functional_group(self._seg, "PixelMeasuresSequence", index)
        spacing, planes = numbers(measures, "PixelSpacing"), {_AS_IT_IS: own}
        for flips in ((0,), (1,), (0, 1)) if len(own) == 9 and len(spacing) == 2 else ():
            corner, across, down = np.reshape(np.array(own, float), (3, 3))
            for axis in flips:
                direction, size = ((down, "Rows"), (across, "Columns"))[axis]
                corner += direction * spacing[axis] * (number(self._seg, size) - 1)
                direction *= -1
            planes[flips] = [*corner, *across, *down]
        return planes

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

    def _plane_at(self, place: Place) -> list[float]:
        planes = self._planes_of(place[0])
        return planes[place[1]] if 0 <= place[1] < len(planes) else []

    def _lies_at(self, place: Place, own: list[float]) -> bool:
        plane = self._plane_at(place)
        apart = np.abs([a - b for a, b in zip(plane, own, strict=False)])
        return bool(plane) and max(apart[:3]) <= _SAME_PLACE_MM and all(apart[3:] < _SAME_DIRECTION)


def _in_one_plane(one: list[float], other: list[float]) -> bool:
    if not len(one) == len(other) == 9:
        return False
    normal = np.cross(one[3:6], one[6:])
    apart, *tilts = np.abs((np.reshape(other, (3, 3)) - np.reshape(one, (3, 3))) @ normal)
    return bool(apart <= _SAME_PLACE_MM and max(tilts) < _SAME_DIRECTION)


def _plane(dataset: Dataset, frame: int) -> list[float]:
    """A frame's position, and then its orientation if that is given."""
    place = functional_group(dataset, "PlanePositionSequence", frame)
    axes = functional_group(dataset, "PlaneOrientationSequence", frame)
    position = numbers(place, "ImagePositionPatient")
    return position + numbers(axes, "ImageOrientationPatient") if len(position) == 3 else []
