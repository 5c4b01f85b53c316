"""The density model: a linear score on the frozen backbone's features, cut into classes."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from mammoviewer.domain.density import tissue_of
from mammoviewer.domain.landmarks import Certainty, find_landmarks
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.study_result import DENSE_SHARE
from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.density.area import DenseArea
from mammoviewer.methods.density.grading import Grades, Scorer, breast_scores
from mammoviewer.methods.networks.masses.encoder import PATCH, Encoder
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Arrays, Learner
from mammoviewer.models.masses.base import backbone_on
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run

VIEW_SCORE = "view_score"
"""The key in a prediction's `details` of the score that its view gives alone."""
_SCALES = (("a", "b", "c", "d"), ("fatty", "glandular", "dense"))
_COLUMNS, _ROWS = 9 * PATCH, 16 * PATCH
_BLOCKS = 8
_FOLDS = 5


class ViewMeasures(NamedTuple):
    """What the model takes from one image."""

    features: Floats
    """A row for the image as it is, and one for each restyled copy."""
    dense_share: float
    notes: tuple[str, ...]


def measure_view(image: Mammogram, run: Run, styles: int = 0) -> ViewMeasures:
    landmarks = find_landmarks(image)
    tissue = tissue_of(image, landmarks, turned=True)
    random = np.random.default_rng([run.seed, int(image.overview.sum())])
    copies = [tissue, *(tissue.restyled(random) for _ in range(styles))]
    notes = []
    if tissue.implant:
        notes.append("A flat white area, such as an implant, was left out.")
    if landmarks.pectoral and landmarks.wall_is is Certainty.MISSING:
        notes.append("No pectoral muscle was found, so none was left out of the dense area.")
    pictures = np.array([copy.picture(_COLUMNS, _ROWS) for copy in copies])
    features = run.on_device(lambda device, _: _features(pictures, device))
    return ViewMeasures(features, DenseArea.of(tissue).share(), tuple(notes))


@functools.cache
def _encoder(device: str) -> Encoder:
    return Encoder(backbone_on(device), _BLOCKS, rank=0).to(device).eval()


def _features(pictures: Floats, device: str) -> Floats:
    """The mean of the backbone's tokens over the counted tissue."""
    encoder = _encoder(device)
    with torch.inference_mode():
        levels, counted = torch.tensor(pictures, device=device).split(1, dim=1)
        weights = functional.avg_pool2d(counted, PATCH)
        pooled = (encoder(4 * levels - 2) * weights).sum((2, 3)) / weights.sum((2, 3))
        return np.asarray(pooled.cpu().numpy())


class DensityLearner(Learner):
    """Grades a view, and with the rest of its study a breast."""

    def __init__(self, recipe: Recipe, task: str, classes: Sequence[str]) -> None:
        super().__init__(recipe, task, classes)
        scale = next((scale for scale in _SCALES if set(classes) <= set(scale)), None)
        if scale is None:
            raise UserError(
                f"{recipe.name} needs densities whose order it knows: a to d, 1 to 4, or fatty, "
                f"glandular and dense. These are {', '.join(classes)}"
            )
        self._order = [name for name in scale if name in classes]
        self._values = recipe.stages["network"].values
        self._taken: dict[str, Floats] = {}

    def take(self, example: Example, image: Mammogram, outline: Outline | None, run: Run) -> None:
        self._taken[example.key] = measure_view(image, run, self._values["styles"]).features

    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        """The cut points come from the scores of patients who were left out of a fit."""
        features = np.array([self._taken[example.key] for example in examples])
        ranks = np.array([self._order.index(example.label) for example in examples])
        patient = np.unique([example.patient for example in examples], return_inverse=True)[1]
        scorer = Scorer.fitted(features, ranks, self._values["penalty"])
        scores = scorer.score(features[:, 0])
        # With fewer, the mean that a fold leaves behind would turn the scores round.
        for fold in range(_FOLDS if patient.max() >= 4 * _FOLDS else 0):
            out = patient % _FOLDS == fold
            rest = Scorer.fitted(features[~out], ranks[~out], self._values["penalty"])
            scores[out] = rest.score(features[out, 0])
        return scorer._asdict() | Grades.fitted(scores, ranks, len(self.classes))._asdict()

    def load(self, arrays: Arrays, run: Run) -> None:
        self._scorer = Scorer(*(arrays[name] for name in Scorer._fields))
        self._grades = Grades(*(arrays[name] for name in Grades._fields))
        tried = self._grades.probabilities(self._scorer.score(np.ones((1, Encoder.channels))))
        if tried.shape != (1, len(self.classes)) or not np.isfinite(tried).all():
            raise ValueError("the numbers give no probability for each class")

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        view = measure_view(image, run)
        score = float(self._scorer.score(view.features[0]))
        details = {VIEW_SCORE: score, DENSE_SHARE: view.dense_share}
        return self._graded(score, notes=view.notes, details=details)

    def predict_prepared(self, examples: Sequence[Example], run: Run) -> Floats:
        features = np.array([self._taken[part.key][0] for e in examples for part in e.parts])
        return self.rows_by_case(examples, self._probabilities(self._scorer.score(features)))

    def in_study(self, views: Sequence[tuple[Header, Prediction]]) -> list[Prediction]:
        own = [prediction.details[VIEW_SCORE] for _, prediction in views]
        graded = map(self._graded, breast_scores([header.side for header, _ in views], own))
        return [
            replace(view, score=new.score, label=new.label, probabilities=new.probabilities)
            for (_, view), new in zip(views, graded, strict=True)
        ]

    def _probabilities(self, scores: Floats) -> Floats:
        columns = [self._order.index(name) for name in self.classes]
        return self._grades.probabilities(scores)[:, columns]

    def _graded(self, score: float, **shown: Any) -> Prediction:
        return self.verdict(self._probabilities(np.array([score]))[0], **shown)
