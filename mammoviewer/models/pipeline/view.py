"""The input and the output of a features step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map
from mammoviewer.errors import Refusal, UserError
from mammoviewer.imaging.arrays import Box, Floats, Mask, Values
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.segment.mass import EnhancedRoi, Mass, enhance_roi, threshold_roi
from mammoviewer.models.crop import Crop, breast_box, crop, finding_box, pixel_size
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run

SMALLEST_MM = 1.5


@dataclass(frozen=True, eq=False)
class Features:
    """One row of features, and the overlays that show where they came from."""

    values: Floats
    names: Sequence[str] = ()
    """With names, the window lists the features beside the score."""
    outlines: tuple[Outline, ...] = ()
    maps: tuple[Map, ...] = ()


@dataclass(frozen=True, eq=False)
class View:
    """A crop that is enhanced and segmented on demand, as the recipe says."""

    crop: Crop
    recipe: Recipe
    run: Run
    drawing: bool = False
    """The result will be shown, so outlines and maps are worth making."""
    shared: dict[str, EnhancedRoi] = field(default_factory=dict)
    """Views of one crop that are given the same dictionary run each enhancer only once."""

    @property
    def enhanced(self) -> EnhancedRoi:
        choice = self.recipe.stages.get("enhance")
        name, given = (choice.step.name, choice.values) if choice else ("none", {})
        if name not in self.shared:
            tissue = self.crop.tissue
            self.shared[name] = enhance_roi(self.crop.values, name, tissue=tissue, values=given)
        return self.shared[name]

    @cached_property
    def mass(self) -> Mass:
        choice = self.recipe.stages["segment"]
        return threshold_roi(self.enhanced, choice.step.name, values=choice.values)

    @property
    def values(self) -> Values:
        """0 to 1, enhanced if the recipe says so, and 0 outside the breast."""
        enhances = "enhance" in self.recipe.stages
        return self.enhanced.enhanced if enhances else self.crop.values * self.crop.tissue

    @property
    def mask(self) -> Mask:
        """The segmented mass if the recipe segments, and else the tissue."""
        return self.mass.mask if "segment" in self.recipe.stages else self.crop.tissue

    def features(self) -> Features:
        choice = self.recipe.stages["features"]
        given = self.recipe.target("features")(self, **choice.arguments)
        if isinstance(given, Mapping):
            given = Features(np.array(list(given.values())), tuple(given))
        if not isinstance(given, Features):
            raise UserError(f"the step {choice.step.name} must give a dictionary of numbers")
        values = np.asarray(given.values, float).ravel()
        if not values.size or not np.isfinite(values).all():
            raise UserError(f"the step {choice.step.name} gave features that are not numbers")
        return Features(values, given.names, given.outlines, given.maps)


def input_crop(recipe: Recipe, image: Mammogram, outline: Outline | None) -> Crop:
    box = input_box(recipe, image, outline)
    return crop(image, box, recipe.stages["input"].values["mm_per_pixel"])


def input_box(recipe: Recipe, image: Mammogram, outline: Outline | None) -> Box:
    """The part of the image that the recipe's [input] asks for."""
    values = recipe.stages["input"].values
    if recipe.unit == "image" or outline is None:
        return breast_box(image)
    if recipe.unit == "window":
        return square_at(image, outline, values["size_mm"])
    high, wide = pixel_size(image)
    if min(outline.bounds.width * wide, outline.bounds.height * high) < SMALLEST_MM:
        raise Refusal("The region is too small to judge. Draw round the whole finding.")
    box = finding_box(outline, values["margin"])
    if not all(box.whole(image.shape).shape):
        raise Refusal("The region lies outside the image.")
    return box


def square_at(image: Mammogram, outline: Outline, side_mm: float) -> Box:
    high, wide = pixel_size(image)
    x, y = np.clip(outline.bounds.centre, 0, image.shape[::-1])
    return Box(x, y, x, y).grown(side_mm / wide / 2, side_mm / high / 2)
