"""Finding the single files that together hold one tomosynthesis."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydicom.dataset import Dataset

from mammoviewer.files import stamp_of
from mammoviewer.imaging.dicom.dataset import functional_group, numbers, read_dataset, text
from mammoviewer.imaging.dicom.header import MAX_FRAMES, gaps_in, header_of, step_of
from mammoviewer.imaging.dicom.kind import image_type, is_slice
from mammoviewer.imaging.header import Header, ImageKind
from mammoviewer.imaging.signatures import first_bytes, is_dicom

_ALIKE = ("SOPClassUID", "PhotometricInterpretation", "BitsStored", "PixelRepresentation")
_THICKEST_MM = 10


class Plane(NamedTuple):
    """A file that may be one frame of a stack."""

    path: Path
    series: tuple[object, ...]
    """All that the frames of one stack share."""
    stated: bool
    """The header says that it is a slice or a projection, and not only where it lies."""
    depth: float | None
    number: float | None
    exposure: tuple[str, ...]
    instance_uid: str


def plane_of(path: Path, dataset: Dataset, header: Header) -> Plane | None:
    terms, series = image_type(dataset), text(dataset, "SeriesInstanceUID")
    projection = "TOMO_PROJ" in terms
    stated = projection or is_slice(dataset)
    axes = numbers(functional_group(dataset, "PlaneOrientationSequence"), "ImageOrientationPatient")
    depth = None if projection else _depth(dataset, axes)
    if not series or header.frames > 1 or header.kind is ImageKind.GENERATED:
        return None
    if not stated and (depth is None or header.other_exam):
        return None
    shared = (
        *(series, header.study_uid, header.patient_id, header.title, header.shape, header.spacing),
        *(frozenset(terms), header.orientation, depth is None),
        *(text(dataset, keyword) for keyword in _ALIKE),
    )
    number = next(iter(numbers(dataset, "InstanceNumber")), None)
    exposure = tuple(text(dataset, key) for key in ("AcquisitionNumber", "AcquisitionTime"))
    return Plane(path, shared, stated, depth, number, exposure, header.instance_uid)


class SliceSearch:
    """Looks for a slice's stack in its folder, and then among `others`. Each is read once."""

    def __init__(self, others: Sequence[Path] = ()) -> None:
        self._others = others
        self._by_series = cache(self._planes_in)

    def stack_of(self, plane: Plane) -> tuple[list[Plane], float | None]:
        """The planes in order of position and the millimetres between them; none if it is alone."""
        found = {plane.instance_uid or plane.path: plane}
        for folder in (plane.path.parent, None):
            for other in self._by_series(folder).get(plane.series, ()):
                found.setdefault(other.instance_uid or other.path, other)
        return _stacked(plane, list(found.values()))

    def _planes_in(self, folder: Path | None) -> dict[object, list[Plane]]:
        planes: dict[object, list[Plane]] = defaultdict(list)
        for plane in filter(None, map(_read, _files_in(folder) if folder else self._others)):
            planes[plane.series].append(plane)
        return planes


def _stacked(plane: Plane, planes: list[Plane]) -> tuple[list[Plane], float | None]:
    if not plane.stated or not _are_apart(planes):  # A series may hold a repeated sweep.
        planes = [other for other in planes if other.exposure == plane.exposure]
    if not 1 < len(planes) <= MAX_FRAMES or not _are_apart(planes):
        return [], None
    planes.sort(key=lambda each: _place(each) or 0)
    depths = [each.depth for each in planes if each.depth is not None]
    step = step_of(depths) if depths else None
    return (planes, step) if plane.stated or _is_volume(depths) else ([], None)


def gaps_among(planes: Sequence[Plane]) -> tuple[str, ...]:
    return gaps_in([_place(plane) or 0 for plane in planes]) if planes else ()


def _place(plane: Plane) -> float | None:
    return plane.number if plane.depth is None else plane.depth


def _are_apart(planes: Sequence[Plane]) -> bool:
    return len({_place(plane) for plane in planes} - {None}) == len(planes)


def _is_volume(depths: Sequence[float]) -> bool:
    """Whether positions alone show a volume: three or more, close together and evenly spaced."""
    steps = np.diff(depths)
    return len(steps) > 1 and steps.max() <= min(_THICKEST_MM, 1.05 * steps.min())


def _depth(dataset: Dataset, axes: list[float]) -> float | None:
    position = numbers(functional_group(dataset, "PlanePositionSequence"), "ImagePositionPatient")
    if len(position) == 3 and len(axes) == 6:
        return round(float(np.dot(position, np.cross(axes[:3], axes[3:]))), 3)
    return next(iter(numbers(dataset, "SliceLocation") or position[2:]), None)


def _files_in(folder: Path) -> list[Path]:
    try:
        return sorted(file for file in folder.iterdir() if not file.name.startswith("."))
    except OSError:
        return []


def _read(path: Path) -> Plane | None:
    try:
        stamp = stamp_of(path)
    except OSError:
        return None
    return _read_once(path, stamp)


@lru_cache(maxsize=100_000)
def _read_once(path: Path, stamp: tuple[int, ...]) -> Plane | None:
    try:
        if not path.is_file() or not is_dicom(first_bytes(path)):
            return None
        dataset = read_dataset(path)
        return plane_of(path, dataset, header_of(dataset))
    except Exception:  # Whoever opens a damaged file itself reports it.
        return None
