"""The overlay planes and the display shutter of an image or of a presentation state."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydicom.dataset import Dataset
from pydicom.errors import BytesLengthException
from pydicom.multival import MultiValue

from mammoviewer.imaging.dicom.dataset import items, number, numbers
from mammoviewer.imaging.errors import MAX_PIXELS
from mammoviewer.imaging.overlay_plane import OverlayPlane
from mammoviewer.imaging.shutter import Shutter

_GROUPS = range(0x6000, 0x6020, 2)
_ROWS, _COLUMNS, _FRAMES, _DESCRIPTION, _TYPE = 0x10, 0x11, 0x15, 0x22, 0x40
_ORIGIN, _FIRST_FRAME, _LAYER, _LABEL, _DATA = 0x50, 0x51, 0x1001, 0x1500, 0x3000
_EDGES = ("LeftVertical", "RightVertical", "UpperHorizontal", "LowerHorizontal")
_FARTHEST = 100_000


@dataclass(frozen=True)
class OverlayGroup:
    """One repeating group 60xx (PS3.3 C.9.2 and C.9.3)."""

    dataset: Dataset
    group: int

    @property
    def name(self) -> str:
        return f"{self.group:04X}"

    @property
    def is_roi(self) -> bool:
        return str(self._value(_TYPE, "")).strip().upper().startswith("R")

    @property
    def is_activated(self) -> bool:
        """Whether a presentation state gives it a layer, without which it is not shown."""
        return bool(self._value(_LAYER))

    @property
    def label(self) -> str:
        """Free text."""
        return str(self._value(_LABEL) or self._value(_DESCRIPTION, ""))

    @property
    def frames(self) -> range | None:
        """The image's frames that it lies on; None for all of them."""
        count, first = self._integer(_FRAMES), self._integer(_FIRST_FRAME)
        start = max(first, 1) - 1
        return range(start, start + max(count, 1)) if count or first else None

    @property
    def fault(self) -> str:
        """Why its bits cannot be read, or nothing."""
        data, origin = self._value(_DATA), self._value(_ORIGIN, [1, 1])
        if data is None:
            return "has no data of its own"
        size = self._integer(_ROWS) * self._integer(_COLUMNS)
        sound = isinstance(data, bytes) and isinstance(origin, list | MultiValue)
        sound = sound and [type(value) for value in origin] == [int, int]
        bits = size * max(self._integer(_FRAMES), 1)
        return "" if sound and 0 < size <= MAX_PIXELS and bits <= 8 * len(data) else "is damaged"

    def plane(self, frame: int = 0) -> OverlayPlane | None:
        """What lies on this frame of the image."""
        frames = self.frames
        if self.fault or (frames is not None and frame not in frames):
            return None
        element = self.dataset[self.group, _DATA]
        data = np.frombuffer(element.value, np.uint8)
        if element.VR == "OW" and self.dataset.original_encoding[1] is False:
            data = data[: len(data) // 2 * 2].reshape(-1, 2)[:, ::-1].ravel()
        shape = self._integer(_ROWS), self._integer(_COLUMNS)
        mask = frame_of_bits(data, frame - frames.start if frames else 0, shape)
        row, column = self._value(_ORIGIN, [1, 1])
        return OverlayPlane.of_mask(mask, column - 1, row - 1, roi=self.is_roi)

    def _value(self, element: int, default: Any = None) -> Any:
        try:
            value = self.dataset[self.group, element].value
        except (KeyError, ValueError, TypeError, BytesLengthException):
            return default
        return default if value is None else value

    def _integer(self, element: int) -> int:
        value = self._value(element)
        return max(int(value), 0) if isinstance(value, int) else 0


def frame_of_bits(data: np.ndarray, index: int, shape: tuple[int, int]) -> np.ndarray:
    """Frames of single bits follow each other without padding, so one may start inside a byte."""
    size = shape[0] * shape[1]
    start, skip = divmod(index * size, 8)
    bits = np.unpackbits(data[start : start + (skip + size + 7) // 8], bitorder="little")
    return bits[skip : skip + size].view(bool).reshape(shape)


def overlay_groups(dataset: Dataset) -> list[OverlayGroup]:
    """All but the one that holds a shutter's bitmap."""
    shutter = number(dataset, "ShutterOverlayGroup") if "BITMAP" in _shapes(dataset) else 0
    return [
        OverlayGroup(dataset, group)
        for group in _GROUPS
        if group != shutter and ((group, _ROWS) in dataset or (group, _DATA) in dataset)
    ]


def shutter_of(dataset: Dataset, frame: int = 0) -> Shutter | None:
    """The shutter of a data set or of a functional group. Raises ValueError if it is malformed."""
    shapes: dict[str, Any] = {}
    for shape in _shapes(dataset):
        match shape:
            case "RECTANGULAR":
                edges = (_positions(dataset, f"Shutter{edge}Edge") for edge in _EDGES)
                (left,), (right,), (top,), (bottom,) = edges
                shapes["rectangle"] = left, right, top, bottom
            case "CIRCULAR":
                row, column = _positions(dataset, "CenterOfCircularShutter")
                (radius,) = _positions(dataset, "RadiusOfCircularShutter", first=0)
                shapes["circle"] = row, column, radius
            case "POLYGONAL":
                shapes["polygon"] = vertices = _positions(dataset, "VerticesOfThePolygonalShutter")
                if len(vertices) < 6 or len(vertices) % 2:
                    raise ValueError("a polygon needs three vertices")
            case "BITMAP":
                group = int(number(dataset, "ShutterOverlayGroup"))
                if group not in _GROUPS or OverlayGroup(dataset, group).fault:
                    raise ValueError("the bitmap is missing")
                shapes["bitmap"] = OverlayGroup(dataset, group).plane(frame)
            case _:
                raise ValueError("the shape is unknown")
    grey = round(min(max(number(dataset, "ShutterPresentationValue"), 0), 65535) / 257)
    return Shutter(**shapes, grey=grey) if any(shapes.values()) else None


def _shapes(dataset: Dataset) -> list[str]:
    shapes = (str(shape).strip().upper() for shape in items(dataset, "ShutterShape"))
    return [shape for shape in shapes if shape not in ("", "NONE")]


def _positions(dataset: Dataset, keyword: str, first: int = 1) -> tuple[int, ...]:
    values = numbers(dataset, keyword)
    if any(abs(value) > _FARTHEST for value in values):
        raise ValueError("the shape lies far outside any image")
    return tuple(round(value) - first for value in values)
