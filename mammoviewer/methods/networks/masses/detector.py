"""The detector: a heat map of masses over the whole breast."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoviewer.methods.networks.masses.augment import RandomBatch, restyled
from mammoviewer.methods.networks.masses.cases import TrainingImage, to_bytes
from mammoviewer.methods.networks.masses.crops import (
    ImageStack,
    blurred,
    float_tensor,
    standardised,
)
from mammoviewer.methods.networks.masses.encoder import BLOCKS, PATCH, Backbone, Encoder
from mammoviewer.methods.networks.masses.fitting import Schedule, device_of, fit, mixed_precision
from mammoviewer.methods.networks.masses.unet import PIXELS_PER_TOKEN, UNet
from mammoviewer.progress import Progress

CELL = 2 * PATCH / PIXELS_PER_TOKEN
"""Input pixels along one cell of the heat map."""
TYPICAL_DIAMETER = 48.0
_LOG_DIAMETER_RANGE = 7.0
_CROP_SHAPE = (28 * PATCH, 24 * PATCH)
_MASS_CROPS_PER_NORMAL = 3


class Detector(nn.Module):
    """A U-Net on the encoder's tokens, which gives a heat map of masses and their sizes."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.encoder = Encoder(backbone, BLOCKS, rank=16)
        self.unet = UNet(2, 2, (16, 32, 64, 128), finest=1)

    def forward(self, crops: Tensor, skip_air: bool = False) -> Tensor:
        """For each cell, the logit of a mass and the log of its diameter over the typical one."""
        image = flattened(crops)
        shape = [n // PATCH * PIXELS_PER_TOKEN for n in crops.shape[2:]]
        planes = torch.cat([image, crops[:, 1:2]], dim=1)
        planes = functional.interpolate(planes, shape, mode="bilinear", antialias=True)
        wanted = functional.max_pool2d(crops[:, 1], PATCH).amax(0) > 0 if skip_air else None
        heat, size = self.unet(planes, self.encoder(image, wanted)).unbind(1)
        return torch.stack([heat - 4, size], dim=1)


def flattened(crops: Tensor) -> Tensor:
    """The crops with dark air, and without the slow shading in which film and digital differ."""
    values, tissue = crops[:, :1], crops[:, 1:2]
    shading = blurred(values * tissue, 144) / (blurred(tissue, 144) + 1e-3)
    return (standardised(values - 0.7 * shading, tissue) + 3) * tissue - 3


def train_detector(
    network: Detector, cases: Sequence[TrainingImage], schedule: Schedule, progress: Progress
) -> None:
    device = device_of(network)
    stack = ImageStack([np.dstack([case.planes, _truth(case)]) for case in cases], device)
    anchors = float_tensor(crop_anchors(cases), device)
    reach = torch.as_tensor(_CROP_SHAPE[::-1], device=device) / 2
    random = RandomBatch(schedule.batch, device)

    def loss() -> Tensor:
        anchor = random.pick(anchors)
        images = anchor[:, 0].long()
        scale = torch.where(
            random.chance(0.15, 1), random.factor(0.4, 2.2, 1), random.factor(0.75, 1.33, 1)
        )
        half = reach * scale * random.factor(0.9, 1.1, 2)
        near = anchor[:, 1:] + half * random.between(-0.75, 0.75, 2)
        sizes = stack.sizes[images]
        centre = torch.where(random.chance(0.8, 1), near, sizes * random.between(0, 1, 2))
        inset = torch.minimum(0.85 * half, sizes / 2)
        centre = centre.clamp(inset, sizes - inset)
        turns = random.turns(random.between(-0.45, 0.45))
        crops = stack.cut(images, centre, turns * half[:, None], _CROP_SHAPE)
        with mixed_precision(device):
            inputs = torch.cat([restyled(random, crops), crops[:, 1:2]], dim=1)
            heat, size = network(inputs).unbind(1)
        depth, coded = functional.interpolate(
            crops[:, 3:], heat.shape[1:], mode="nearest-exact"
        ).unbind(1)
        magnified = -(scale[..., None] * TYPICAL_DIAMETER).log()
        return _loss(heat, size, depth, coded * _LOG_DIAMETER_RANGE + magnified)

    fit(network, loss, sum(len(case.masses) or 1 for case in cases), schedule, progress)


def crop_anchors(cases: Sequence[TrainingImage]) -> list[tuple[float, ...]]:
    """Rows of case, x and y to crop around: each mass, and the middle of each image without one.

    Masses are repeated to outnumber the normal images, since a batch with none only lowers scores.
    """
    masses = [(i, *m.rim().mean(axis=0)) for i, case in enumerate(cases) for m in case.masses]
    middles = [
        (i, *np.array(case.planes.shape[1::-1]) / 2)
        for i, case in enumerate(cases)
        if not case.masses
    ]
    repeats = math.ceil(_MASS_CROPS_PER_NORMAL * len(middles) / max(len(masses), 1))
    return masses * max(repeats, 1) + middles


def _truth(case: TrainingImage) -> np.ndarray:
    """Two planes: the depth into a mass, and the log of that mass's diameter."""
    truth = np.zeros((*case.planes.shape[:2], 2), np.float32)
    for mass in case.masses:
        diameter = 2 * math.sqrt(mass.mask.sum() / math.pi)
        truth[mass.mask, 0] = mass.depth()[mass.mask]
        truth[mass.mask, 1] = min(math.log(diameter) / _LOG_DIAMETER_RANGE, 1)
    return to_bytes(truth)


def _loss(heat: Tensor, size: Tensor, depth: Tensor, true_size: Tensor) -> Tensor:
    """A focal loss in which each mass counts once, whatever its area, and its rim not at all."""
    cells = (TYPICAL_DIAMETER / CELL) ** 2
    core = (depth - 0.2).clamp(min=0) * 10 / (cells * (2 * true_size.clamp(min=-1.5)).exp())
    found = heat.sigmoid()
    missed = core * (1 - found) * functional.softplus(-heat)
    false = (depth == 0) * found * functional.softplus(heat) * (6 / cells)
    misjudged = core * (size - true_size).abs()
    return (missed + false + 0.3 * misjudged).sum() / len(heat)
