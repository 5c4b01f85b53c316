"""A user's network as a model for any task. A subclass only says how to run it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import MAP_VIEWS, Prediction
from mammoviewer.errors import Refusal
from mammoviewer.imaging.arrays import Floats, Values
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.crop import Crop, breast_box, crop
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Arrays, Learner, checked
from mammoviewer.models.own_networks.inputs import NetworkInput, Preparation
from mammoviewer.models.own_networks.outputs import NetworkOutput, class_map
from mammoviewer.models.own_networks.study import filled_views
from mammoviewer.models.pipeline.view import Features, View
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.refusals import check_image
from mammoviewer.models.run import Run
from mammoviewer.models.sliding import slide
from mammoviewer.models.steps.own import STUDY
from mammoviewer.models.tasks import Output, task_named

_FINEST_SLIDING_MM = 0.1


class Network(ABC):
    """A loaded network, with the values of its step and of [input]."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values, self.preparation = values, Preparation(values)
        self.device = "cpu"
        """The one that did the last run."""

    @abstractmethod
    def run(self, tensors: Sequence[Values], run: Run) -> dict[str, NDArray[Any]]:
        """Its outputs, in order."""

    def output(self, views: Sequence[Values], run: Run) -> NetworkOutput:
        return NetworkOutput(self.run(self.preparation.tensors(views), run), self.values)

    def features(self, view: View) -> Features:
        given = self.preparation.of_crop(replace(view.crop, values=view.values))
        return Features(self.output([given.greys], view.run).numbers().ravel())


class NetworkLearner(Learner):
    """A trained network. `train` only measures it and packs it into a model file."""

    def __init__(self, recipe: Recipe, task: str, classes: Sequence[str]) -> None:
        super().__init__(recipe, task, classes)
        self.values = {**recipe.stages["input"].values, **recipe.stages["network"].values}
        self.known = task_named(task)
        self.output_classes = recipe.classes or self.classes
        self._order = [self.output_classes.index(name) for name in self.classes]
        self._prepared: dict[str, Floats] = {}
        self._seen: WeakKeyDictionary[Mammogram, NetworkInput] = WeakKeyDictionary()

    @abstractmethod
    def opened(self) -> Network:
        """The network as the recipe's files give it."""

    @cached_property
    def network(self) -> Network:
        return self.opened()

    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        return {}

    def load(self, arrays: Arrays, run: Run) -> None:
        _ = self.network

    def prepare_one(self, example: Example, run: Run) -> None:
        if self.known.output is not Output.CLASS:
            checked(example)
        elif example.label not in ("", *self.classes):
            raise Refusal(f"The network has no class {example.label}.")
        elif self.recipe.unit == STUDY:
            images = [view.load()[0] for view in example.views]
            self.keep(example, self._greys(self._views(images)[0]), run)
        else:
            given = self.network.preparation.of_image(self.recipe, *checked(example))
            self.keep(example, [given.greys], run)

    def keep(self, example: Example, views: Sequence[Values], run: Run) -> None:
        self._prepared[example.key] = self.probabilities(self.network.output(views, run))

    def predict_prepared(self, examples: Sequence[Example], run: Run) -> Floats:
        rows = np.array([self.row(part, run) for e in examples for part in self.parts_of(e)])
        return rows if self.recipe.unit == STUDY else self.rows_by_case(examples, rows)

    def row(self, example: Example, run: Run) -> Floats:
        return self._prepared[example.key]

    def probabilities(self, output: NetworkOutput) -> Floats:
        return output.probabilities(self.output_classes)[self._order]

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        if self.recipe.unit == STUDY:
            raise Refusal("This network judges a whole study, not one image.")
        if outline is None and self.known.output is Output.OUTLINE:
            raise Refusal("This model outlines a finding. Give it a box or a click.")
        if self.recipe.unit == "window" and outline is None:
            prediction = self._slide(image, run)
        else:
            given = self.network.preparation.of_image(self.recipe, image, outline)
            prediction = self._answer(self.network.output([given.greys], run), given, outline)
        return replace(prediction, device=self.network.device)

    def predict_study(self, images: Sequence[Mammogram], run: Run) -> Prediction:
        if self.recipe.unit != STUDY:
            return super().predict_study(images, run)
        views, filled, notes = self._views(images)
        output = self.network.output(self._greys(views), run)
        maps = output.heat_maps(views) if self.values["heat_map"] else {}
        names = self.recipe.views
        own = {
            index: maps[place]
            for place, index in enumerate(filled)
            if place in maps and index is not None and images[index].header.side == names[place][0]
        }
        first = next(index for index in filled if index is not None)
        hottest = max(own, key=lambda index: own[index].values.max(), default=first)
        return self.verdict(
            self.probabilities(output),
            maps=tuple(own.values()),
            notes=tuple(notes),
            device=self.network.device,
            details={"view": hottest, "views": filled, MAP_VIEWS: list(own)},
        )

    def _answer(
        self, output: NetworkOutput, given: NetworkInput, outline: Outline | None
    ) -> Prediction:
        blank = Prediction(self.recipe.name, self.task)
        if self.known.output is Output.MARKS:
            marks, maps = output.marks(given, self.known.kinds[0])
            best = marks[0].score if marks else 0.0
            return replace(blank, score=best, label="highest mark", marks=marks, maps=maps)
        if self.known.output is Output.OUTLINE:
            assert outline
            found = output.outline(given, outline)
            return (
                replace(blank, outlines=(found,)) if found else replace(blank, label="No outline")
            )
        if self.known.output is Output.MAP:
            if output.is_one_plane and not self.recipe.classes:
                heat = output.class_planes(given)[1]
                shown = given.crop.map("The network's heat map", heat)
            else:
                planes = output.class_planes(given, self.output_classes)[self._order]
                heat, shown = 1 - planes[0], class_map(given, planes, self.classes)
            score = float(heat.max(initial=0, where=given.crop.tissue))
            return replace(blank, score=score, label="most marked spot", maps=(shown,))
        return self.verdict(
            self.probabilities(output),
            outlines=(Outline.box(*given.crop.box),) if self.recipe.unit == "window" else (),
            maps=tuple(output.heat_maps([given]).values()) if self.values["heat_map"] else (),
        )

    def _slide(self, image: Mammogram, run: Run) -> Prediction:
        preparation, side_mm = self.network.preparation, self.values["size_mm"]
        finest = max(side_mm / max(preparation.shape), _FINEST_SLIDING_MM)
        scale = self.values.get("mm_per_pixel", finest)

        def judge(windows: Sequence[Crop]) -> Floats:
            greys = (preparation.of_crop(window).greys for window in windows)
            return np.array([self.probabilities(self.network.output([g], run)) for g in greys])

        breast = crop(image, breast_box(image), scale, preparation.turn(image))
        return slide(self, breast, round(side_mm / scale), judge, run)

    def _views(
        self, images: Sequence[Mammogram]
    ) -> tuple[list[NetworkInput | None], list[int | None], list[str]]:
        names = self.recipe.views
        filled, notes = filled_views(images, names, self.values["missing"], self._view)

        def prepared(name: str, image: Mammogram) -> NetworkInput:
            given = self._view(image)
            unmirrored = self.values["mirror"] == "none" and image.header.side != name[0]
            return replace(given, greys=given.greys[:, ::-1]) if unmirrored else given

        places = zip(names, filled, strict=True)
        return [None if i is None else prepared(n, images[i]) for n, i in places], filled, notes

    def _view(self, image: Mammogram) -> NetworkInput:
        """Kept while the image lives, since an occlusion map asks for it again and again."""
        if image not in self._seen:
            check_image(image)
            self._seen[image] = self.network.preparation.of_image(self.recipe, image, None)
        return self._seen[image]

    def _greys(self, views: Sequence[NetworkInput | None]) -> list[Values]:
        blank = np.zeros(self.network.preparation.shape, np.float32)
        return [view.greys if view else blank for view in views]
