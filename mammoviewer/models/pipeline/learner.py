"""The learner of every recipe that has [features] and [classify]."""

import hashlib
import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.calibration import calibrated
from mammoviewer.models.crop import Crop
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Arrays, Learner, checked, each_example
from mammoviewer.models.pipeline.fitting import FeatureTable, Pipeline, fit_pipeline, new_classifier
from mammoviewer.models.pipeline.view import Features, View, input_crop
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run
from mammoviewer.models.sliding import slide
from mammoviewer.project.feature_cache import cached, is_cached

_DESCRIBING = ("input", "enhance", "segment", "features")
_PROBES = 16


class PipelineLearner(Learner):
    """Describes each example by a cached row of features, and fits a classifier to the rows."""

    def __init__(self, recipe: Recipe, task: str, classes: Sequence[str]) -> None:
        super().__init__(recipe, task, classes)
        new_classifier(recipe, 0)  # A wrong name is reported before any image is read.
        self.rows: dict[str, Floats] = {}
        self._fitted: Pipeline | None = None

    @cached_property
    def _settings(self) -> list[Any]:
        choices = [self.recipe.stages.get(stage) for stage in _DESCRIBING]
        files = [hashlib.sha256(self.recipe.file(name)).hexdigest() for name in self.recipe.files]
        return [files, *(choice and [choice.to_table(), choice.step.version] for choice in choices)]

    def prepare(self, examples: Sequence[Example], run: Run) -> dict[str, UserError]:
        """The run's workers compute the features that are not cached."""

        def started(example: Example) -> Callable[[Run], Arrays]:
            work, record = partial(_described, self.recipe, example), example.record
            known = is_cached(record.digest, [self._settings, example.content])
            return work if known else run.workers.start(work, record.files)

        pending = run.workers.ahead(map(started, examples))
        return each_example(
            examples, run, lambda example: self._keep(example, partial(next(pending), run.quiet))
        )

    def prepare_one(
        self, example: Example, run: Run, view: Callable[[], View] | None = None
    ) -> None:
        """Compute or recall the example's features. Learners can share a `view`."""
        self._keep(example, partial(_described, self.recipe, example, run, view))

    def _keep(self, example: Example, compute: Callable[[], Arrays]) -> None:
        settings = [self._settings, example.content]
        self.rows[example.key] = cached(example.record.digest, settings, compute)["row"]

    def _rows(self, examples: Sequence[Example]) -> Floats:
        rows = [self.rows[example.key] for example in examples]
        if len({len(row) for row in rows}) > 1:
            raise UserError("[features] the step gave different numbers of features")
        return np.array(rows)

    def table(self, examples: Sequence[Example]) -> FeatureTable:
        # Numbered by first appearance: sorted numbers would say something about the ids.
        patients = {name: i for i, name in enumerate(dict.fromkeys(e.patient for e in examples))}
        densities = sorted({example.density for example in examples} - {""})
        return FeatureTable(
            self._rows(examples),
            np.array([self.classes.index(example.label) for example in examples]),
            np.array([patients[example.patient] for example in examples]),
            np.array([densities.index(e.density) if e.density else -1 for e in examples]),
        )

    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        self._fitted = fitted = fit_pipeline(
            self.recipe, len(self.classes), self.table(examples), run
        )
        if hasattr(fitted.classifier, "transforms"):
            digests = [list(bytes.fromhex(example.record.digest)) for example in examples]
            fitted.arrays["images"] = np.array(digests, np.uint8)
        else:
            fitted.arrays["probes"] = self._probes(fitted, run)
        return fitted.arrays

    def load(self, arrays: Arrays, run: Run) -> None:
        if self._fitted and self._fitted.arrays is arrays:
            self.pipeline = self._fitted
            return
        self.pipeline = Pipeline(self.recipe, len(self.classes), arrays, run)
        if "probes" in arrays:
            drift = np.abs(self._probes(self.pipeline, run) - arrays["probes"]).max()
            if drift > 0.02:
                run.note(
                    f"Scores differ by up to {drift:.2f} from when this model was made, because "
                    "its classifier has changed. Train it again for exact held-out figures."
                )

    @staticmethod
    def _probes(pipeline: Pipeline, run: Run) -> Floats:
        """Answers at fixed points between training rows, by which a later refit is checked."""
        rows = pipeline.arrays["rows"][: _PROBES + 1].astype(float)
        scores = pipeline.scores((rows[1:] + rows[:-1]) / 2, run.quiet)
        return calibrated(scores, pipeline.arrays["calibration"])

    def predict_prepared(self, examples: Sequence[Example], run: Run) -> Floats:
        rows = self._rows([part for example in examples for part in example.parts])
        return self.rows_by_case(examples, self.pipeline.probabilities(rows, run))

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        run.progress(0.1, "Measuring features")
        part = input_crop(self.recipe, image, outline)
        if self.recipe.unit == "window" and outline is None:
            return self._slide(part, run)
        features = View(part, self.recipe, run, drawing=True).features()
        scores = self.pipeline.probabilities(features.values[None], run.part(0.7, 0.9))[0]
        outlines = features.outlines
        if self.recipe.unit == "window" and not outlines:
            outlines = (Outline.box(*part.box),)
        return self.verdict(
            scores,
            outlines=outlines,
            maps=features.maps,
            features=dict(zip(features.names, features.values.tolist(), strict=False)),
            details=self._details(features, scores, run.part(0.9, 1)),
        )

    def _details(self, features: Features, scores: Floats, run: Run) -> dict[str, Any]:
        pipeline, details = self.pipeline, {}
        if features.names and "select" in self.recipe.stages and "matrix" not in pipeline.arrays:
            details["selected"] = [features.names[column] for column in pipeline.arrays["columns"]]
        if "images" in pipeline.arrays:
            # Calibration can overturn the nearest class, so take the called class's pair.
            inputs, search = pipeline.inputs(features.values[None]), pipeline.classifier.transforms
            pairs = pipeline.ask(lambda rows: search(rows)[1], inputs, run)[0]
            pair = pairs[scores[pipeline.seen].argmax()]
            images, labels = pipeline.arrays["images"], pipeline.arrays["labels"]
            details["deciding"] = [
                {
                    "digest": images[row].tobytes().hex(),
                    "label": self.classes[labels[row]],
                    "picture": self._information_map(row),
                }
                for row in pair
            ]
        return details

    def _information_map(self, row: int) -> list[list[int]]:
        """What the model keeps of a training image, for where the image itself is not at hand."""
        arrays, stages = self.pipeline.arrays, self.recipe.stages
        if not stages["features"].step.paired or "select" in stages:
            return []
        values = arrays["rows"][row]
        if "matrix" in arrays:
            values = values @ np.linalg.pinv(arrays["matrix"]) + arrays["mean"]
        else:
            values = values[: len(values) // 2]
        side = math.isqrt(len(values))
        greys = 255 * (values - values.min()) / max(float(np.ptp(values)), 1e-9)
        return greys[: side * side].astype(int).reshape(side, side).tolist()

    def _slide(self, breast: Crop, run: Run) -> Prediction:
        def judge(windows: Sequence[Crop]) -> Floats:
            rows = [View(window, self.recipe, run.quiet).features().values for window in windows]
            return self.pipeline.probabilities(np.array(rows), run.quiet)

        values = self.recipe.stages["input"].values
        return slide(self, breast, round(values["size_mm"] / values["mm_per_pixel"]), judge, run)


def _described(
    recipe: Recipe, example: Example, run: Run, view: Callable[[], View] | None = None
) -> Arrays:
    seen = view() if view else View(input_crop(recipe, *checked(example)), recipe, run)
    return {"row": seen.features().values}
