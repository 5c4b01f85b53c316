"""A volume of labels, as NIfTI and NRRD hold it, laid on its image."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.incoming.annotated import AnnotatedImage
from mammoviewer.exchange.incoming.mask_files import label_outlines
from mammoviewer.exchange.incoming.sizes import fit
from mammoviewer.exchange.text import RowError
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.dicom.dataset import functional_group, numbers, read_dataset

MAX_VOLUME_BYTES = 1_000_000_000
_PARALLEL = 0.99
_UNCERTAIN = "its axes do not say for certain how it lies on its image"


@dataclass(frozen=True)
class LabelVolume:
    """Voxels, and where they lie in DICOM's patient space, which runs left, back and up."""

    voxels: NDArray[Any]
    """By layer, and then by the file's three axes."""
    axes: Floats | None = None
    """A row for each axis: the step from one voxel to the next."""
    origin: Floats | None = None
    """The centre of the first voxel."""
    start: tuple[int, ...] = (0, 0, 0)
    whole: tuple[int, ...] = ()
    """The size of the grid from which it was cut at `start`, if it was."""


class Region(NamedTuple):
    """The voxels of one value, in one layer and frame."""

    layer: int
    value: int
    frame: int | None
    outline: Outline
    method: str


class _Grid(NamedTuple):
    directions: Floats
    """Along a row, down a column, and across the frames."""
    ends: Floats | None
    """The first pixel of the first and of the last frame by position, if the file says."""


def check_volume_size(shape: Any, bytes_each: int) -> None:
    if np.prod(np.array(shape, float)) * bytes_each > MAX_VOLUME_BYTES:
        raise RowError(f"is too large: the limit is {MAX_VOLUME_BYTES // 10**9} GB of voxels")


def add_volume(
    image: AnnotatedImage, volume: LabelVolume, path: Path, names: Mapping[int, str]
) -> None:
    """Add a finding for each value in each frame. `names` is the masks' legend, if any."""
    found = list(regions(volume, image, path.name, named=bool(names)))
    several = len({region.value for region in found}) > 1
    for _, value, frame, outline, method in found:
        finding = image.source.finding_of_value(path, value, names, several=several)
        image.add(replace(finding, method=method), outline, frame)
    image.finish(empty=not found)


def regions(
    volume: LabelVolume, image: AnnotatedImage, name: str, *, named: bool
) -> Iterator[Region]:
    """`named` says that the values are known to be labels. Raises RowError."""
    record = image.entry.record
    whole = np.array(volume.whole or volume.voxels.shape[1:])
    order, flips, frames = _lay(volume, whole, record)
    voxels = volume.voxels.transpose(0, *(order[::-1] + 1))
    start, whole = np.array(volume.start)[order], whole[order]
    for axis in np.flatnonzero(flips).tolist():
        voxels = np.flip(voxels, 3 - axis)
        start[axis] = whole[axis] - start[axis] - voxels.shape[3 - axis]
    size = int(whole[1]), int(whole[0])
    fitted = fit(image.source.context, image.entry, size, f"mask {name}", mask=True)
    for layer, planes in enumerate(voxels):
        for index, plane in enumerate(planes, start[2]):
            found = label_outlines(_whole_numbers(plane), name, exact=named) if plane.any() else {}
            if found and not 0 <= index < whole[2]:
                raise RowError("it marks a slice outside its image")
            for value, outline in found.items():
                outline = fitted(outline.moved(*start[:2]))
                yield Region(layer, value, frames[index], outline, f"mask{fitted.record}")


def _whole_numbers(plane: NDArray[Any]) -> NDArray[Any]:
    if plane.dtype.kind not in "biuf" or not 0 <= plane.min() <= plane.max() <= 65535:
        raise RowError("its values are no labels")
    if (plane != (labels := plane.astype(np.uint16))).any():
        raise RowError("holds fractions; threshold it first")
    return labels


def _lay(
    volume: LabelVolume, whole: NDArray[Any], record: ImageRecord
) -> tuple[NDArray[Any], NDArray[Any], list[int | None]]:
    """The axes for columns, rows and frames; which run backwards; and each slice's frame."""
    order, flips, axes = np.arange(3), np.zeros(3, bool), volume.axes
    if axes is None or volume.origin is None:
        return _by_size(whole, record)
    steps = np.linalg.norm(axes, axis=1)
    if not (np.isfinite([*axes, volume.origin]).all() and steps.all()):
        raise RowError(_UNCERTAIN)
    origin, units = volume.origin - volume.start @ axes, axes / steps[:, None]
    if np.allclose(origin, 0, atol=1e-3):
        if np.allclose(units, np.eye(3)):  # ITK's, for a picture that has no place in space.
            return order, flips, _frames(whole[2], record)
        if np.allclose(units, np.diag([-1, -1, 1])):  # The identity that a script gives nibabel.
            return _by_size(whole, record)
    grid = _grid_of(record)
    cosines = grid.directions @ units.T
    order = abs(cosines).argmax(axis=1)
    along = cosines[range(3), order]
    flips[:2] = along[:2] < 0
    first = origin + (flips * (whole[order] - 1)) @ axes[order]
    corner = np.zeros(3) if grid.ends is None else grid.ends[0]
    aside = abs(grid.directions @ (first - corner))[:2] > steps[order[:2]]
    # Other directions may be a placeholder, unless the origin has moved with them.
    turned = flips.any() or (order != range(3)).any()
    if abs(along).min() < _PARALLEL or (turned and aside.any()):
        raise RowError(_UNCERTAIN)
    frames = _frames(whole[order[2]], record)
    if len(frames) > 1 and grid.ends is not None:
        ends = abs((grid.ends - first) @ grid.directions[2]) < steps[order[2]] / 2
        by_position = list(record.header.frame_order)
        if ends.sum() != 1 or by_position not in (frames, frames[::-1]):
            raise RowError(_UNCERTAIN)
        frames = [*by_position] if ends[0] else [*by_position[::-1]]
    elif len(frames) > 1 and along[2] < 0:
        raise RowError(_UNCERTAIN)
    return order, flips, frames


def _by_size(
    whole: NDArray[Any], record: ImageRecord
) -> tuple[NDArray[Any], NDArray[Any], list[int | None]]:
    """With no directions, only the size tells columns first from a script's rows first."""
    rows, columns = record.header.shape
    if rows == columns:
        raise RowError(
            "has no directions, and on a square image its rows cannot be told from its columns; "
            "write it with ITK or as PNG"
        )
    sizes = [columns, rows, record.header.frames if whole.min() > 1 else 1]
    orders = map(np.array, ((0, 1, 2), (1, 0, 2), (2, 1, 0)))
    order = next((each for each in orders if whole[each].tolist() == sizes), np.arange(3))
    return order, np.zeros(3, bool), _frames(whole[order[2]], record)


def _frames(depth: int, record: ImageRecord) -> list[int | None]:
    if depth not in (1, record.header.frames):
        raise RowError(f"has {depth} slices, and its image {record.header.frames}")
    return [*range(depth)] if depth > 1 else [None]


def _grid_of(record: ImageRecord) -> _Grid:
    header = record.header
    if not header.dicom:
        return _Grid(np.eye(3), None)
    if not record.in_place():
        raise RowError(f"{record.path} is needed to tell how it lies, and is missing or changed")
    places, cosines = [], []
    for frame in (header.frame_order[0], header.frame_order[-1]):
        file = record.files[frame] if header.slices else record.path
        dataset = read_dataset(file, stop_before_pixels=True)
        position = functional_group(dataset, "PlanePositionSequence", 0 if header.slices else frame)
        places.append(numbers(position, "ImagePositionPatient"))
        plane = functional_group(dataset, "PlaneOrientationSequence")
        cosines = numbers(plane, "ImageOrientationPatient")
    right, down = np.reshape(cosines, (2, 3)) if len(cosines) == 6 else np.eye(3)[:2]
    placed = all(len(place) == 3 for place in places)
    return _Grid(
        np.array([right, down, np.cross(right, down)]), np.array(places) if placed else None
    )
