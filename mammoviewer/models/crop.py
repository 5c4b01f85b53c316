"""Part of an image as a model sees it: at a common scale, with the chest wall on the left."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.geometry import from_mask
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.prediction import Map
from mammoviewer.imaging.arrays import Box, Floats, Mask, Values
from mammoviewer.imaging.header import Orientation
from mammoviewer.imaging.mammogram import Mammogram

BOX_SLACK = 0.2
"""People leave about this share of a finding's size free on each side of a box."""
_SIDES = (8, 4096)


@dataclass(frozen=True, eq=False)
class Crop:
    """Resampled values and tissue, with the way back to the image's stored pixels."""

    values: Values
    tissue: Mask
    box: Box
    """What the arrays cover, in stored pixels."""
    turn: Orientation
    """From stored pixels to these arrays."""

    def stored(self, array: NDArray[Any]) -> NDArray[Any]:
        """An array over this crop, turned back to lie as the stored pixels do."""
        array = replace(self.turn, transpose=False).apply(array)
        return np.ascontiguousarray(array.T if self.turn.transpose else array)

    def map(self, name: str, array: NDArray[Any], classes: tuple[str, ...] = ()) -> Map:
        return Map(name, self.box, self.stored(array), classes)

    def traced(self, mask: Mask) -> Outline | None:
        return from_mask(self.stored(mask), self.box, tolerance=0.75)

    def points(self, points: Floats) -> Floats:
        """Rows of (x, y) on this crop's grid, in stored pixels."""
        shares = points / self.values.shape[::-1]
        shares = np.where((self.turn.flip_x, self.turn.flip_y), 1 - shares, shares)
        shares = shares[:, ::-1] if self.turn.transpose else shares
        return shares * (self.box.width, self.box.height) + (self.box.x0, self.box.y0)

    def mask(self, outline: Outline) -> Mask:
        rows, columns = self.values.shape
        shape = (columns, rows) if self.turn.transpose else (rows, columns)
        return self.turn.apply(outline.mask(shape, self.box))


def crop(image: Mammogram, box: Box, mm_per_pixel: float, turn: Orientation | None = None) -> Crop:
    """Resample the part of `box` that lies in the image. Its edges may cut pixels."""
    box = within(image, box)
    high, wide = pixel_size(image)
    sides = np.rint(np.array([box.height * high, box.width * wide]) / mm_per_pixel).clip(*_SIDES)
    return _cut(image, box, (int(sides[0]), int(sides[1])), turn or facing(image))


def crop_to_shape(
    image: Mammogram, box: Box, shape: tuple[int, int], turn: Orientation | None = None
) -> Crop:
    """As `crop`, but stretched to these rows and columns."""
    turn = turn or facing(image)
    return _cut(image, within(image, box), shape[::-1] if turn.transpose else shape, turn)


def within(image: Mammogram, box: Box) -> Box:
    rows, columns = image.shape
    return Box(max(box.x0, 0), max(box.y0, 0), min(box.x1, columns), min(box.y1, rows))


def _cut(image: Mammogram, box: Box, shape: tuple[int, int], turn: Orientation) -> Crop:
    values, tissue = turn.apply(sampled(image, box, shape)), turn.apply(image.tissue(box, shape))
    return Crop(np.ascontiguousarray(values), np.ascontiguousarray(tissue), box, turn)


def pixel_size(image: Mammogram) -> tuple[float, float]:
    """A pixel's height and width in millimetres, known or guessed."""
    spacing = image.header.spacing
    return (spacing.row, spacing.column) if spacing else (image.mm_per_pixel,) * 2


def facing(image: Mammogram) -> Orientation:
    """The turn that puts the head up (by the header) and the chest wall left (by the pixels)."""
    turn = replace(image.header.orientation, flip_x=False)
    weight = turn.apply(image.overview * image.breast).sum(0, dtype=float)
    filled = np.flatnonzero(weight)
    if not filled.size:
        return turn
    # A breast is tallest and thickest at the chest wall.
    centre = weight @ np.arange(len(weight)) / weight.sum()
    return replace(turn, flip_x=bool(centre > (filled[0] + filled[-1]) / 2))


def breast_box(image: Mammogram) -> Box:
    mask = image.breast
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    if not rows.size:
        return image.box
    sy, sx = np.divide(image.shape, mask.shape)
    return Box(columns[0] * sx, rows[0] * sy, (columns[-1] + 1) * sx, (rows[-1] + 1) * sy)


def finding_box(outline: Outline, margin: float) -> Box:
    """The finding with `margin` of its size on each side, whether it was boxed or outlined."""
    box = outline.bounds
    slack = BOX_SLACK if outline.shape is Shape.BOX else 0
    share = ((1 + 2 * margin) / (1 + 2 * slack) - 1) / 2
    return box.grown(share * box.width, share * box.height)


def sampled(image: Mammogram, box: Box, shape: tuple[int, int]) -> Values:
    """The values over `box` through a Gaussian, so that finer copies of a film agree."""
    index = image.pyramid.index_for(2 * max(shape[0] / box.height, shape[1] / box.width))
    level, factor = image.pyramid.level(index), 2**index
    rows, down = _taps(box.y0 / factor, box.y1 / factor, shape[0], level.shape[0])
    columns, across = _taps(box.x0 / factor, box.x1 / factor, shape[1], level.shape[1])
    top, left = rows.min(), columns.min()
    values = image.greyscale.curve.take(level[top : rows.max() + 1, left : columns.max() + 1])
    for places, weights in ((rows - top, down), (columns - left, across)):
        total = np.zeros((places.shape[1], values.shape[1]), np.float32)
        for place, weight in zip(places, weights, strict=True):
            total += values[place] * weight[:, None]
        values = np.ascontiguousarray(total.T)
    return values.clip(0, 1)


def _taps(low: float, high: float, count: int, size: int) -> tuple[NDArray[np.int_], Values]:
    """For each of `count` outputs, the pixels that it averages and their weights."""
    step = (high - low) / count
    # Any narrower, and the blur would depend on where the outputs fall between the pixels.
    sigma = 0.55 * max(step, 1.0)
    reach = 3.5 * sigma
    centres = low + (np.arange(count) + 0.5) * step - 0.5
    places = np.floor(centres - reach).astype(int) + 1 + np.arange(np.ceil(2 * reach))[:, None]
    weights = np.exp(-(((places - centres) / sigma) ** 2) / 2)
    return places.clip(0, size - 1).astype(int), (weights / weights.sum(0)).astype(np.float32)
