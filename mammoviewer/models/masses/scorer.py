"""The malignancy scorer as a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.prediction import Map, Prediction
from mammoviewer.errors import Refusal
from mammoviewer.imaging.arrays import Box, Floats
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.networks.masses import scoring
from mammoviewer.methods.networks.masses.cases import TrainingImage
from mammoviewer.methods.networks.masses.efficient import EfficientEncoder
from mammoviewer.methods.networks.masses.encoder import Backbone
from mammoviewer.methods.networks.masses.fitting import Schedule
from mammoviewer.methods.networks.masses.malignancy import new_members, train_members
from mammoviewer.methods.networks.masses.reviewer import Reviewer
from mammoviewer.models.backbones import backbone_file
from mammoviewer.models.calibration import calibrated, fit_calibration, uncalibrated
from mammoviewer.models.canvases import canvas_of, loose_box
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Arrays
from mammoviewer.models.masses.base import MassLearner, reviewer_in
from mammoviewer.models.run import Run

_PRETRAINED = "efficientnet-b0"


class Ensemble(nn.Module):
    """The scorer's member networks, and the calibration of their mean logit.

    The shipped scorer, and each model that is fine-tuned from it, also has the detector's reviewer.
    It votes and says where there is no mass, and is never trained here.
    """

    calibration: Tensor

    def __init__(self, backbone: Backbone, reviewed: bool) -> None:
        super().__init__()
        self.members: Any = nn.ModuleList(new_members(backbone))
        self.reviewer = Reviewer(backbone) if reviewed else None
        self.register_buffer("calibration", torch.tensor(uncalibrated(2), dtype=torch.float32))


class MalignancyLearner(MassLearner):
    """Scores a mass as benign or malignant."""

    def architecture(self, backbone: Backbone, arrays: Arrays) -> Ensemble:
        return Ensemble(backbone, bool(reviewer_in(arrays)))

    def fit_network(
        self, network: Ensemble, cases: list[TrainingImage], schedule: Schedule, run: Run
    ) -> None:
        for module in () if schedule.fine_tuning else network.modules():
            if isinstance(module, EfficientEncoder):
                module.start_from(load_file(backbone_file(_PRETRAINED, run.part(0, 0))))
        held_out = train_members(network.members, cases, schedule, run.progress)
        for index, (case, mass) in enumerate((c, mass) for c in cases for mass in c.masses):
            if case.patient in self.seen_before:
                held_out[index] = np.nan
            elif network.reviewer and np.isfinite(held_out[index]):
                run.progress(1, "Calibrating")
                review = scoring.review_disc(network.reviewer, case.canvas(False), mass.disc())
                held_out[index] = review.joined(held_out[index])
        known = np.isfinite(held_out)
        labels = np.array([mass.malignant for case in cases for mass in case.masses], int)[known]
        # Without new cases of both classes, the parent's calibration is the better one.
        if not self.seen_before or len(set(labels)) == 2:
            fit = fit_calibration(_both_classes(held_out[known]), labels)
            network.calibration.copy_(torch.tensor(fit, dtype=torch.float32))

    def masses_of(self, example: Example, image: Mammogram) -> list[Finding]:
        assert example.finding and example.finding.outline
        scoring.checked_box(canvas_of(image), _box(example.finding.outline))
        finding, label = example.finding, Pathology(example.label)
        if finding.pathology is not label:  # An evaluation has shuffled the labels.
            finding = replace(finding, pathology=label, descriptors={})
        return [finding]

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        scored, sees_mass = self.judged(image, outline, run)
        if not sees_mass:
            raise Refusal("No mass seen here, so there is no score. A faint mass can be missed.")
        return scored

    def predict_prepared(self, examples: Sequence[Example], run: Run) -> Floats:
        """A known mass is scored even where it is not seen, so that hard cases count."""
        cases = run.each(examples, "Testing case")
        scored = (self.judged(*example.load(), share)[0] for example, share in cases)
        return np.array([[each.probabilities[name] for name in self.classes] for each in scored])

    def judged(
        self, image: Mammogram, outline: Outline | None, run: Run
    ) -> tuple[Prediction, bool]:
        """The region's score if it is taken for a mass, and whether a mass is seen there."""
        assert outline
        canvas, box = canvas_of(image), _box(outline)

        def work(network: Ensemble) -> tuple[Prediction, bool]:
            logit, (evidence, place) = scoring.score_mass(network.members, canvas, box)
            review = network.reviewer and scoring.review_box(network.reviewer, canvas, box)
            logit = review.joined(logit) if review else logit
            fit = network.calibration.cpu().numpy().astype(float)
            probabilities = calibrated(_both_classes(np.array([logit])), fit)[0]
            weight = np.abs(evidence)
            drove = Map("What drove the score", Box(*place), weight / max(weight.max(), 1e-9))
            return self.verdict(probabilities, maps=(drove,)), not review or review.sees_mass

        return self.using(run, work)

    def likeness(self, image: Mammogram, outline: Outline, run: Run) -> np.ndarray:
        """A unit vector that is close for masses that look alike."""
        canvas, box = canvas_of(image), _box(outline)
        return self.using(run, lambda network: scoring.likeness(network.members[0], canvas, box))


def _box(outline: Outline) -> Box:
    if outline.shape is Shape.POINT:
        raise Refusal("A point does not show the mass's size. Draw round the whole mass.")
    return loose_box(outline)


def _both_classes(logits: Floats) -> Floats:
    return np.column_stack([-logits, logits]).astype(float) / 2
