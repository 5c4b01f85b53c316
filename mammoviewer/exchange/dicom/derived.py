"""Carrying marks from a FOR PROCESSING image to the image that was made from it (PS3.3 C.12.4)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from pydicom.dataset import Dataset

from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.prediction import Mark
from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom import codes
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.dicom.dataset import items, number, text
from mammoviewer.imaging.header import Orientation

_PREDECESSOR = "121358"
_OPPOSITES = str.maketrans("APLRHF", "PARLFH")


@dataclass(frozen=True)
class Reorientation:
    """From a source image's coordinates to those of a derived image of this shape."""

    turn: Orientation
    shape: tuple[int, int]

    def points(self, given: ArrayLike) -> Floats:
        points = np.reshape(given, (-1, 2))[:, :: -1 if self.turn.transpose else 1]
        return np.where((self.turn.flip_x, self.turn.flip_y), self.shape[::-1] - points, points)

    def mark(self, mark: Mark) -> Mark:
        x, y = self.points((mark.x, mark.y))[0].tolist()
        return replace(mark, x=x, y=y, outline=mark.outline and self._outline(mark.outline))

    def _outline(self, outline: Outline) -> Outline:
        if outline.shape is Shape.POLYGON:
            return Outline.polygons([self.points(ring) for ring in part] for part in outline.parts)
        make = Outline.ellipse if outline.shape is Shape.ELLIPSE else Outline.box
        return make(*np.sort(self.points(outline.bounds), axis=0).ravel())


def source_reference(image: Dataset) -> Dataset | None:
    """The item of Source Image Sequence for the one image that this one was made from."""
    sources = items(image, "SourceImageSequence")
    if len(sources) > 1:
        purposes = [codes.code_in(s, "PurposeOfReferenceCodeSequence").value for s in sources]
        sources = [s for s, why in zip(sources, purposes, strict=True) if why == _PREDECESSOR]
    return sources[0] if len(sources) == 1 else None


def reorientation(
    image: Dataset, reference: Dataset, way: Sequence[str], shape: tuple[int, int] | None
) -> Reorientation:
    """`way` and `shape` are the source's Patient Orientation and size, where they are known."""
    preserved = text(reference, "SpatialLocationsPreserved").upper()
    if preserved == "NO":
        raise UserError("its pixels were moved in processing")
    own_way = items(image, "PatientOrientation")
    turn = _turn(items(reference, "PatientOrientation") or way, own_way)
    if turn is None and preserved == "REORIENTED_ONLY":
        raise UserError("it was turned in processing, and does not say how")
    turn = Orientation() if preserved == "YES" or turn is None else turn
    own_shape = int(number(image, "Rows")), int(number(image, "Columns"))
    if shape and shape[:: -1 if turn.transpose else 1] != own_shape:
        raise UserError("its size differs from that of the image that the CAD read")
    return Reorientation(turn, own_shape)


def _turn(source: Sequence[str], target: Sequence[str]) -> Orientation | None:
    """Each is the direction along a row, and then that down a column."""

    def agreement(one: str, other: str) -> int:
        return bool(set(one) & set(other)) - bool(set(one.translate(_OPPOSITES)) & set(other))

    for transpose in (False, True) if len(source) == len(target) == 2 else ():
        across, down = map(agreement, source[:: -1 if transpose else 1], target)
        if across and down:
            return Orientation(transpose, across < 0, down < 0)
    return None
