"""From an image to the tensor that a network takes, and from its grid back to the image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.imaging.arrays import Box, Floats, Values
from mammoviewer.imaging.header import Orientation
from mammoviewer.imaging.mammogram import Mammogram, resampled
from mammoviewer.models.crop import Crop, crop, crop_to_shape, facing, pixel_size, within
from mammoviewer.models.pipeline.view import input_box, square_at
from mammoviewer.models.recipe import Recipe

_IMAGENET = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)[..., None, None]
_ROUND_A_CLICK_MM = 50.0


@dataclass(frozen=True, eq=False)
class NetworkInput:
    """A crop as it lies on the network's grid."""

    crop: Crop
    greys: Values
    """From 0 to 1, with any padding."""
    area: Box
    """The crop's place in `greys`."""

    def without_padding(self, plane: Floats) -> Values:
        """A map over the whole grid, at any resolution, as one over the crop."""
        return resampled(plane.astype(np.float32), self.greys.shape)[self.area.slices]

    def points(self, points: Floats) -> Floats:
        """Rows of (x, y) on the grid, in stored pixels."""
        return self.crop.points(points - (self.area.x0, self.area.y0))


@dataclass(frozen=True)
class Preparation:
    """What a network's step and [input] say of its input."""

    values: Mapping[str, Any]

    @property
    def shape(self) -> tuple[int, int]:
        values = self.values
        return values["height"] or values["size"], values["width"] or values["size"]

    def of_image(self, recipe: Recipe, image: Mammogram, outline: Outline | None) -> NetworkInput:
        """Without `mm_per_pixel`, the stored pixels go straight to the network's size."""
        if outline and outline.shape is Shape.POINT and recipe.unit == "roi":
            box = square_at(image, outline, _ROUND_A_CLICK_MM)
        elif self.values["crop"] == "none" and (outline is None or recipe.unit == "image"):
            box = image.box
        else:
            box = input_box(recipe, image, outline)
        box, turn = within(image, box), self.turn(image)
        if scale := self.values.get("mm_per_pixel"):
            return self.of_crop(crop(image, box, scale, turn))
        sides = np.multiply((box.height, box.width), pixel_size(image))
        shape = self._inner(*(sides[::-1] if turn.transpose else sides))
        return self.of_crop(crop_to_shape(image, box, shape, turn), shape)

    def turn(self, image: Mammogram) -> Orientation:
        if self.values["mirror"] == "none":
            return Orientation()
        turn = facing(image)
        return replace(turn, flip_x=turn.flip_x != (self.values["mirror"] == "right"))

    def of_crop(self, part: Crop, shape: tuple[int, int] | None = None) -> NetworkInput:
        black = self.values.get("background") == "black"
        rows, columns = shape = shape or self._inner(*part.values.shape)
        inner = resampled(np.asarray(part.values * (part.tissue | (not black)), np.float32), shape)
        top, left = 0, self.shape[1] - columns if self.values.get("mirror") == "right" else 0
        if self.values["fit"] == "centre":
            top, left = (self.shape[0] - rows) // 2, (self.shape[1] - columns) // 2
        area, greys = Box(left, top, left + columns, top + rows), np.zeros(self.shape, np.float32)
        greys[area.slices] = inner
        tissue = resampled(part.tissue.astype(np.float32), shape) >= 0.5
        return NetworkInput(replace(part, values=inner, tissue=tissue), greys, area)

    def tensors(self, views: Sequence[Values]) -> list[Values]:
        """The network's inputs for one case: an image's greys, or those of a study's views."""
        stack, layout = np.stack([*map(self._normalised, views)]), self.values.get("layout")
        if layout == "channels":
            return [stack.reshape(1, -1, *self.shape)]
        if self.values.get("channels_last"):
            stack = np.ascontiguousarray(np.moveaxis(stack, 1, -1))
        if layout == "inputs":
            return [view[None] for view in stack]
        return [stack[None] if layout == "axis" else stack]

    def _normalised(self, greys: Values) -> Values:
        values = self.values
        pixels = np.repeat(greys.astype(np.float32)[None], values["channels"], 0)
        if values["normalise"] == "imagenet":
            mean, deviation = _IMAGENET if len(pixels) == 3 else _IMAGENET.mean(1, keepdims=True)
            pixels = (pixels - mean) / deviation
        elif values["normalise"] == "standard":
            pixels = (pixels - pixels.mean()) / max(float(pixels.std()), 1e-6)
        return (pixels * values["white"] - values["mean"]) / values["std"]

    def _inner(self, high: float, wide: float) -> tuple[int, int]:
        if self.values["fit"] == "stretch":
            return self.shape
        scale = min(self.shape[0] / high, self.shape[1] / wide)
        return max(round(high * scale), 1), max(round(wide * scale), 1)
