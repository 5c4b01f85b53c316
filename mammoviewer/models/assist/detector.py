"""The detector as a model."""

from collections.abc import Sequence

import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.networks.masses.cases import Case
from mammoviewer.methods.networks.masses.detecting import detect
from mammoviewer.methods.networks.masses.detector import Detector, train_detector
from mammoviewer.methods.networks.masses.encoder import Backbone
from mammoviewer.methods.networks.masses.fitting import Schedule
from mammoviewer.models.assist.base import MassLearner, canvas_of
from mammoviewer.models.assist.froc import Marked, cut_off
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Outcome
from mammoviewer.models.run import Run


class DetectLearner(MassLearner):
    def build(self, backbone: Backbone) -> Detector:
        return Detector(backbone)

    def teach(self, network: Detector, cases: list[Case], schedule: Schedule, run: Run) -> None:
        train_detector(network, cases, schedule, run.progress)

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        canvas = canvas_of(image)
        heat, peaks = self.using(run, lambda network: detect(network, canvas, run.progress))
        marks = tuple(Mark(*peak) for peak in peaks.tolist())
        return Prediction(
            self.recipe.name,
            self.task,
            score=marks[0].score if marks else 0.0,
            label="highest mark",
            maps=(Map("Heat map of masses", Box(*heat.box), heat.values),),
            marks=marks,
            notes=("It knows masses only. No marks does not mean normal.",),
            details={"weights": self.fingerprint},
        )

    def outcomes(self, examples: Sequence[Example], run: Run) -> list[Outcome]:
        """A row for each mass and each false mark."""
        images = []
        for index, example in enumerate(examples):
            share = run.part(index / len(examples), (index + 1) / len(examples))
            image = example.record.load(example.frame)
            said = self.predict(image, None, share.titled(f"Case {index + 1} of {len(examples)}"))
            masses = [f.outline for f in self.masses_of(example, image) if f.outline]
            images.append(Marked.of(said.marks, masses))
        least, results = cut_off(images, 1), []
        for example, marked in zip(examples, images, strict=True):
            scores = np.concatenate([marked.masses, marked.false])
            truth = (np.arange(len(scores)) < len(marked.masses)) * 1
            measures = {}
            if len(marked.masses):
                measures["share_found_at_one_false_mark"] = float(np.mean(marked.masses > least))
            results.append(Outcome(example, truth, np.column_stack([1 - scores, scores]), measures))
        return results
