"""The detector as a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit
from torch import nn

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.landmarks import find_landmarks, has_landmarks
from mammoviewer.domain.location import place_of
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.domain.study_result import MASSES
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.mass_views import Candidate, weigh
from mammoviewer.methods.networks.masses.canvas import MM_PER_PIXEL, Canvas, Patch
from mammoviewer.methods.networks.masses.cases import TrainingImage
from mammoviewer.methods.networks.masses.detecting import detect
from mammoviewer.methods.networks.masses.detector import Detector, train_detector
from mammoviewer.methods.networks.masses.encoder import Backbone
from mammoviewer.methods.networks.masses.fitting import Schedule
from mammoviewer.methods.networks.masses.reviewed import ReviewedDetector, false_marks, search
from mammoviewer.methods.networks.masses.reviewer import train_reviewer
from mammoviewer.models.canvases import canvas_of
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Arrays
from mammoviewer.models.library import find_model
from mammoviewer.models.mass_evidence import MassEvidence
from mammoviewer.models.masses.base import MassLearner, reviewer_in, without_reviewer
from mammoviewer.models.model_file import read_model
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.detect import DETECT


class DetectLearner(MassLearner):
    """Marks masses in a whole image. With `compare_views` it reviews and weighs each mark."""

    def architecture(self, backbone: Backbone, arrays: Arrays) -> nn.Module:
        return ReviewedDetector(backbone) if self.recipe.compares_views else Detector(backbone)

    def masses_of(self, example: Example, image: Mammogram) -> list[Finding]:
        return DETECT.targets(example)

    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        """The reviewer starts from the parent's, or else from the shipped one."""
        if start is not None and not self.recipe.compares_views:
            start = without_reviewer(start)
        elif start is not None and not reviewer_in(start):
            start = start | reviewer_in(read_model(find_model(MASSES))[1])
        return super().fit(examples, run, start)

    def fit_network(
        self, network: Detector, cases: list[TrainingImage], schedule: Schedule, run: Run
    ) -> None:
        if not isinstance(network, ReviewedDetector):
            train_detector(network, cases, schedule, run.progress)
            return
        train_detector(network, cases, schedule, run.part(0, 0.6).progress)
        marks = false_marks(network, cases, [c.marked for c in cases], run.part(0.6, 0.7).progress)
        if not schedule.fine_tuning:
            network.reviewer.encoder.load_state_dict(network.encoder.state_dict())
        train_reviewer(network.reviewer, cases, marks, schedule, run.part(0.7, 1).progress)

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        canvas = canvas_of(image)
        if not self.recipe.compares_views:
            heat, peaks = self.using(run, lambda network: detect(network, canvas, run.progress))
            return self._marked(heat, _marks(canvas, peaks))
        heat, found = self.using(run, lambda network: search(network, canvas, run.progress))
        marks = _marks(canvas, found[:, [0, 1, 3, 2]])
        evidence = _evidence(image, canvas, marks, found)
        return self.in_study([(image.header, evidence.on(self._marked(heat, marks)))])[0]

    def in_study(self, views: Sequence[tuple[Header, Prediction]]) -> list[Prediction]:
        held = [MassEvidence.of(prediction) for _, prediction in views]
        searched = [each.view(header) for each, (header, _) in zip(held, views, strict=True)]
        revised = []
        for (_, prediction), evidence, weighed in zip(views, held, weigh(searched), strict=True):
            order = sorted(
                range(len(weighed)), key=[-each.in_study for each in weighed].__getitem__
            )
            marks = tuple(
                replace(
                    prediction.marks[i],
                    score=float(expit(weighed[i].in_study)),
                    pair=weighed[i].pair,
                )
                for i in order
            )
            candidates = tuple(evidence.candidates[i] for i in order)
            in_breast = tuple(weighed[i].in_breast for i in order)
            scored = replace(prediction, score=marks[0].score if marks else 0.0, marks=marks)
            revised.append(replace(evidence, candidates=candidates, in_breast=in_breast).on(scored))
        return revised

    def _marked(self, heat: Patch, marks: tuple[Mark, ...]) -> Prediction:
        return Prediction(
            self.recipe.name,
            self.task,
            score=marks[0].score if marks else 0.0,
            label="highest mark",
            maps=(Map("Heat map of masses", Box(*heat.box), heat.values),),
            marks=marks,
            notes=("It knows masses only. No marks does not mean normal.",),
        )


def _marks(canvas: Canvas, peaks: np.ndarray) -> tuple[Mark, ...]:
    """From rows of x, y, score and radius on the canvas."""
    radii = peaks[:, 3] * np.abs(canvas.step).mean()
    rows = np.column_stack([canvas.to_image(peaks[:, :2]), peaks[:, 2], radii])
    return tuple(Mark(*row) for row in rows.tolist())


def _evidence(
    image: Mammogram, canvas: Canvas, marks: Sequence[Mark], found: np.ndarray
) -> MassEvidence:
    header = image.header
    landmarks = find_landmarks(image) if has_landmarks(header) else None
    guessed = None if header.spacing else float(MM_PER_PIXEL / np.abs(canvas.step).mean())
    candidates, mm = [], guessed or 1.0
    for mark, (radius, logit, malignancy) in zip(marks, found[:, 2:].tolist(), strict=True):
        at = landmarks and place_of((mark.x, mark.y), landmarks, header)
        place = (mm * at.distance, mm * at.behind, mm * at.above) if at else None
        candidates.append(Candidate(logit, malignancy, radius * MM_PER_PIXEL, place))
    return MassEvidence(tuple(candidates), guessed)
