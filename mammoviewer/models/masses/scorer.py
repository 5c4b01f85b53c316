"""The malignancy scorer as a model."""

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
from mammoviewer.models.backbones import backbone_file
from mammoviewer.models.calibration import calibrated, fit_calibration, uncalibrated
from mammoviewer.models.canvases import canvas_of, loose_box
from mammoviewer.models.examples import Example
from mammoviewer.models.masses.base import MassLearner
from mammoviewer.models.run import Run

_PRETRAINED = "efficientnet-b0"


class Ensemble(nn.Module):
    """The scorer's member networks, and the calibration of their mean logit."""

    calibration: Tensor

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.members: Any = nn.ModuleList(new_members(backbone))
        self.register_buffer("calibration", torch.tensor(uncalibrated(2), dtype=torch.float32))


class MalignancyLearner(MassLearner):
    """Scores a mass as benign or malignant."""

    def architecture(self, backbone: Backbone) -> Ensemble:
        return Ensemble(backbone)

    def fit_network(
        self, network: Ensemble, cases: list[TrainingImage], schedule: Schedule, run: Run
    ) -> None:
        for module in () if schedule.fine_tuning else network.modules():
            if isinstance(module, EfficientEncoder):
                module.start_from(load_file(backbone_file(_PRETRAINED, run.part(0, 0))))
        held_out = train_members(network.members, cases, schedule, run.progress)
        held_out[[case.patient in self.seen_before for case in cases for _ in case.masses]] = np.nan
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
        assert outline
        canvas, box = canvas_of(image), _box(outline)

        def work(network: Ensemble) -> Prediction:
            logit, (evidence, place) = scoring.score_mass(network.members, canvas, box)
            fit = network.calibration.cpu().numpy().astype(float)
            probabilities = calibrated(_both_classes(np.array([logit])), fit)[0]
            weight = np.abs(evidence)
            drove = Map("What drove the score", Box(*place), weight / max(weight.max(), 1e-9))
            return self.verdict(probabilities, maps=(drove,))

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
