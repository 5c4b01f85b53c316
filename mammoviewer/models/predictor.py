"""The interface of a trained model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction, suspicion
from mammoviewer.errors import Refusal
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.standing import is_superseded
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.refusals import check_image
from mammoviewer.models.run import Run

Arrays = dict[str, NDArray[Any]]
"""A trained model's parameters, by name."""


class Predictor(ABC):
    """A recipe's model for one task, which predicts once its arrays are loaded."""

    def __init__(self, recipe: Recipe, task: str, classes: Sequence[str]) -> None:
        self.recipe, self.task, self.classes = recipe, task, tuple(classes)

    @abstractmethod
    def load(self, arrays: Arrays, run: Run) -> None:
        """Set the model's parameters."""

    @abstractmethod
    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        """Predict for a region, or for the whole image if `outline` is None.

        The caller has checked the image and the region, and fills in the model's name, its
        held-out figure and the device.
        """

    def in_study(self, views: Sequence[tuple[Header, Prediction]]) -> list[Prediction]:
        """Revise the predictions for a study's views in the light of each other.

        It is called only if the recipe compares views, and needs no pixels.
        """
        return [prediction for _, prediction in views]

    def predict_study(self, images: Sequence[Mammogram], run: Run) -> Prediction:
        """Predict for each view, and give the most suspicious view's prediction.

        `details["view"]` is that view's index in `images`, to which any overlay belongs, and
        `details["view_scores"]` has each view's score. This method checks the images itself: a
        refused view has the score None and a note, and Refusal is raised if all are refused.
        """
        scored: dict[int, Prediction] = {}
        refused = []
        for index, (image, share) in enumerate(run.shares(images)):
            try:
                if is_superseded(image.header, (other.header for other in images)):
                    raise Refusal("The study has a better image of this view.")
                check_image(image)
                scored[index] = self.predict(image, None, share)
            except Refusal as refusal:
                refused.append((image.header.title or f"View {index + 1}", refusal))
        if not scored:
            raise refused[0][1] if refused else Refusal("The study has no image.")
        view = list(scored)[most_suspicious(scored.values())]
        scores = [scored[i].score if i in scored else None for i in range(len(images))]
        return replace(
            scored[view],
            notes=(*scored[view].notes, *(f"{name} was left out. {why}" for name, why in refused)),
            details={**scored[view].details, "view": view, "view_scores": scores},
        )

    def verdict(self, probabilities: Floats, **shown: Any) -> Prediction:
        """The Prediction for these probabilities, with `shown` as its other fields.

        With two classes the score is the second's probability, and else the chosen class's.
        """
        best = int(probabilities.argmax())
        return Prediction(
            self.recipe.name,
            self.task,
            score=float(probabilities[1 if len(self.classes) == 2 else best]),
            label=self.classes[best],
            probabilities=dict(zip(self.classes, probabilities.tolist(), strict=True)),
            **shown,
        )


def most_suspicious(predictions: Iterable[Prediction]) -> int:
    """The index of the prediction that ranks highest."""
    return int(np.argmax([suspicion(p.score, p.probabilities) or 0 for p in predictions]))
