"""Carrying marks from a FOR PROCESSING image to the image that was made from it (PS3.3 C.12.4)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from pydicom.dataset import Dataset

from mammoviewer.domain.cad_report import CadImage
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.prediction import Mark
from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom import codes
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.dicom.dataset import items, number, numbers, text
from mammoviewer.imaging.header import Header, Orientation

_PREDECESSOR = "121358"
_ROUNDING_MM, _LEAST_RESIZE = 0.0006, 1.2
_OTHER_SPACING = "its pixel size differs from that in the report, and the scale is not certain"
_OPPOSITES = str.maketrans("APLRHF", "PARLFH")


@dataclass(frozen=True)
class Reorientation:
    """From a source image's coordinates to those of a derived image of this shape."""

    turn: Orientation
    shape: tuple[int, int]
    scale: float
    notes: tuple[str, ...]
    """What the reader is told of it."""

    def points(self, given: ArrayLike) -> Floats:
        points = np.reshape(given, (-1, 2))[:, :: -1 if self.turn.transpose else 1] * self.scale
        return np.where((self.turn.flip_x, self.turn.flip_y), self.shape[::-1] - points, points)

    def mark(self, mark: Mark) -> Mark:
        x, y = self.points((mark.x, mark.y))[0].tolist()
        outline = mark.outline and self._outline(mark.outline)
        return replace(mark, x=x, y=y, radius=mark.radius * self.scale, outline=outline)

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


def reorientation(image: Dataset, source: CadImage) -> Reorientation:
    """Raises UserError with the cause unless the marks' places are known (PS3.17 E.5)."""
    reference = source_reference(image) or Dataset()
    preserved = text(reference, "SpatialLocationsPreserved").upper()
    if preserved == "NO":
        raise UserError("its pixels were moved in processing")
    own_way = items(image, "PatientOrientation")
    turn = _turn(items(reference, "PatientOrientation") or source.orientation, own_way)
    if turn is None and preserved == "REORIENTED_ONLY":
        raise UserError("it was turned in processing, and does not say how")
    turn = Orientation() if preserved == "YES" or turn is None else turn
    own_shape = int(number(image, "Rows")), int(number(image, "Columns"))
    shape = source.shape and source.shape[:: -1 if turn.transpose else 1]
    scale = 1.0 if shape == own_shape else _scale(image, source.spacing)
    fits = shape and scale != 1 and np.allclose(np.multiply(shape, scale), own_shape, 0.005, scale)
    if shape and shape != own_shape and not fits:
        raise UserError("its size differs from that of the image that the CAD read")
    # A ratio near 1 may only be a magnification that one of the two allows for.
    if scale != 1 and not fits and (preserved or 1 / _LEAST_RESIZE < scale < _LEAST_RESIZE):
        raise UserError(_OTHER_SPACING)
    notes = ["The marks were made on the image from which this one was derived."]
    notes += [f"They are scaled by {scale:.3g}, as the pixel sizes differ."] * (scale != 1)
    notes += ["This image does not say whether its pixels kept their places."] * (not preserved)
    return Reorientation(turn, own_shape, scale, tuple(notes))


def may_show(header: Header, image: Dataset, source: CadImage) -> bool:
    """Whether nothing that is known of the two tells this image's view from the source's."""

    def upright(way: Sequence[str]) -> bool | None:
        return bool({"F", "H"} & set("".join(way))) if way else None

    pairs: list[tuple[object, object]] = [(header.side, source.side), (header.view, source.view)]
    if not (header.view and source.view):
        pairs.append((upright(items(image, "PatientOrientation")), upright(source.orientation)))
    return all(None in pair or pair[0] == pair[1] for pair in pairs)


def _scale(image: Dataset, source: tuple[float, float] | None) -> float:
    """This image's pixels for one of the source's. A report may give either kind of spacing."""
    imager, stated = (numbers(image, key) for key in ("ImagerPixelSpacing", "PixelSpacing"))
    factor = number(image, "EstimatedRadiographicMagnificationFactor") or 1
    if imager and stated and stated[0] > 1.2 * imager[0]:  # Reduced, and `imager` is stale.
        imager = [length * factor for length in stated]
    given = (imager, stated, [length / factor for length in imager])
    own = [sorted(pair) for pair in given if len(pair) == 2 and min(pair) > 0]
    if not (source and own) or any(np.allclose(o, sorted(source), 0, _ROUNDING_MM) for o in own):
        return 1.0
    ratios = np.divide(sorted(source), own)
    if not np.allclose(ratios, ratios[0, 0], 0.002):
        raise UserError(_OTHER_SPACING)
    return float(ratios[0, 0])


def _turn(source: Sequence[str], target: Sequence[str]) -> Orientation | None:
    """Each is the direction along a row, and then that down a column."""

    def agreement(one: str, other: str) -> int:
        return bool(set(one) & set(other)) - bool(set(one.translate(_OPPOSITES)) & set(other))

    for transpose in (False, True) if len(source) == len(target) == 2 else ():
        across, down = map(agreement, source[:: -1 if transpose else 1], target)
        if across and down:
            return Orientation(transpose, across < 0, down < 0)
    return None
