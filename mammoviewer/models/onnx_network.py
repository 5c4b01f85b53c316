"""A user's own network, as features for a classifier or as the whole model."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Floats, Values
from mammoviewer.imaging.mammogram import Mammogram, resampled
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Arrays, Learner
from mammoviewer.models.pipeline.view import Features, View, input_crop
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run

_IMAGENET = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)[..., None, None]


def features(view: View, file: str, size: int, normalise: str) -> Features:
    return Features(_output(view.recipe, view.values, file, size, normalise))


class OnnxLearner(Learner):
    """A trained ONNX network. `train` only measures it and packs it into a model file."""

    def __init__(self, recipe: Recipe, task: str, classes: Sequence[str]) -> None:
        super().__init__(recipe, task, classes)
        self._prepared: dict[str, Floats] = {}

    def take(self, example: Example, image: Mammogram, outline: Outline | None, run: Run) -> None:
        self._prepared[example.key] = self._probabilities(image, outline, run)

    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        return {}

    def load(self, arrays: Arrays, run: Run) -> None:
        """The network is the recipe's file."""

    def predict_prepared(self, examples: Sequence[Example], run: Run) -> Floats:
        rows = [self._prepared[part.key] for example in examples for part in example.parts]
        return self.rows_by_case(examples, np.array(rows))

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        return self.verdict(self._probabilities(image, outline, run))

    def _probabilities(self, image: Mammogram, outline: Outline | None, run: Run) -> Floats:
        values = dict(self.recipe.stages["network"].values)
        logits = values.pop("output") == "logits"
        view = View(input_crop(self.recipe, image, outline), self.recipe, run)
        output = _output(self.recipe, view.values, **values)
        if len(output) == 1 and len(self.classes) == 2:
            second = expit(output[0]) if logits else output[0]
            output = np.array([1 - second, second])
        elif len(output) != len(self.classes):
            raise UserError(
                f"{values['file']}: gives {len(output)} numbers, but {self.task} needs one for "
                f"each of: {', '.join(self.classes)}"
            )
        elif logits:
            output = softmax(output)
        if not (output.min() >= 0 and abs(output.sum() - 1) < 0.01):
            raise UserError(
                f"{values['file']}: its output is not {'logits' if logits else 'probabilities'}"
            )
        return output


def _output(recipe: Recipe, image: Values, file: str, size: int, normalise: str) -> Floats:
    if not file:
        raise UserError(f"{recipe.name}: file is missing, but must name an .onnx file")
    session = _session(recipe.file(file), file)
    (given, *others), shape = session.get_inputs(), session.get_inputs()[0].shape
    if others or len(shape) != 4 or shape[1] not in (1, 3):
        raise UserError(f"{file}: must take one input of batch x 1 or 3 x height x width")
    rows, columns = (side if isinstance(side, int) else size for side in shape[2:])
    pixels = np.repeat(resampled(np.asarray(image, np.float32), (rows, columns))[None], shape[1], 0)
    if normalise == "imagenet":
        mean, deviation = _IMAGENET if shape[1] == 3 else _IMAGENET.mean(1, keepdims=True)
        pixels = (pixels - mean) / deviation
    elif normalise == "standard":
        pixels = (pixels - pixels.mean()) / max(float(pixels.std()), 1e-6)
    try:
        return np.ravel(session.run(None, {given.name: pixels[None]})[0]).astype(float)
    except Exception as error:  # The runtime's errors share no narrower base.
        raise UserError(f"{file}: failed to run: {error}") from error


@functools.lru_cache(maxsize=1)
def _session(content: bytes, name: str) -> Any:
    try:
        import onnxruntime
    except ImportError as error:
        raise UserError(f"{name}: needs the onnx extra; run `pip install onnxruntime`") from error
    try:
        return onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise UserError(f"{name}: is not a network that ONNX Runtime can load: {error}") from error
