"""The reviewer: a closer look at one place, which tells a mass from tissue that resembles one."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoviewer.errors import UserError
from mammoviewer.methods.networks.masses.augment import RandomBatch, restyled, with_crisp_edges
from mammoviewer.methods.networks.masses.canvas import Canvas
from mammoviewer.methods.networks.masses.cases import TARGETS, TrainingImage, to_bytes
from mammoviewer.methods.networks.masses.crops import (
    ImageStack,
    coordinates,
    cut_canvas,
    float_tensor,
    standardised,
    turned,
)
from mammoviewer.methods.networks.masses.encoder import BLOCKS, PATCH, Backbone, Encoder
from mammoviewer.methods.networks.masses.fitting import Schedule, device_of, fit, mixed_precision
from mammoviewer.methods.networks.masses.malignancy import malignancy_loss
from mammoviewer.progress import Progress

_CELLS = 9
_SHAPE = (_CELLS * PATCH, _CELLS * PATCH)
_TYPICAL_RADIUS, _TYPICAL_HALF = 24.0, 62.0
_CENTRE_WIDTH = 0.25
_MALIGNANCY_WEIGHT = 0.8
_RANDOM_PLACES = 2
"""In each image, so that plain tissue is known as well as tissue that misled the detector."""


class Reviewer(nn.Module):
    """Judges the centre of a crop against its surroundings."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.encoder = Encoder(backbone, BLOCKS, rank=16)
        self.norm = nn.Sequential(nn.BatchNorm2d(Encoder.channels, affine=False), nn.Dropout(0.1))
        self.head = nn.Linear(2 * Encoder.channels, 1 + TARGETS)
        for weight in self.head.parameters():
            nn.init.zeros_(weight)

    def forward(self, crops: Tensor) -> Tensor:
        """The logit of a mass, then those of `MassMask.targets` if it is one."""
        tokens = self.norm(self.encoder(standardised(crops[:, :1], crops[:, 1:2])))
        u, v = coordinates((_CELLS, _CELLS), crops.device)
        centre = (-(u**2 + v**2) / (2 * _CENTRE_WIDTH**2)).exp()
        pooled = (tokens * centre / centre.sum()).sum((2, 3)), tokens.mean((2, 3))
        return self.head(torch.cat(pooled, dim=1)).float() / 4


@torch.inference_mode()
def review(
    network: Reviewer, canvas: Canvas, discs: np.ndarray, turns: Sequence[int]
) -> np.ndarray:
    """The logits of a mass and of its malignancy, for rows of x, y and radius on the canvas.

    Each is the mean over the crop in these `turns`.
    """
    if not len(discs):
        return np.zeros((0, 2))
    halves = _crop_half(torch.as_tensor(discs[:, 2])).numpy()
    crops = [
        cut_canvas(canvas, disc[:2], np.full(2, half), _SHAPE, device_of(network))
        for disc, half in zip(discs, halves, strict=True)
    ]
    given = torch.cat(crops)
    logits = network(torch.cat([turned(given, turn) for turn in turns]))[:, :2].view(
        len(turns), -1, 2
    )
    return logits.mean(dim=0).cpu().numpy().astype(float)


def _crop_half(radius: Tensor) -> Tensor:
    return _TYPICAL_HALF * (radius.clamp(min=8) / _TYPICAL_RADIUS) ** 0.8


def train_reviewer(
    network: Reviewer,
    cases: Sequence[TrainingImage],
    false_marks: Sequence[np.ndarray],
    schedule: Schedule,
    progress: Progress,
) -> None:
    """`false_marks` has, for each case, rows of x, y, score and radius in its unmarked tissue."""
    device = device_of(network)
    stack = ImageStack([np.dstack([case.planes, to_bytes(case.marked)]) for case in cases], device)
    pairs = [(index, mass) for index, case in enumerate(cases) for mass in case.masses]
    masses = float_tensor([(index, *mass.disc()) for index, mass in pairs], device)
    targets = float_tensor([mass.targets() for _, mass in pairs], device)
    found = np.concatenate(
        [np.insert(marks, 0, index, axis=1) for index, marks in enumerate(false_marks)]
    )
    if not len(found):
        raise UserError("the images have no unmarked tissue to learn from")
    others = torch.as_tensor(found[:, [0, 1, 2, 4]], dtype=torch.float32, device=device)
    hardness = torch.as_tensor(found[:, 3], device=device)
    count = max(schedule.batch // 2, 1)
    random = RandomBatch(2 * count, device)
    is_mass = (torch.arange(2 * count, device=device) < count).float()

    def loss() -> Tensor:
        chosen = torch.randint(len(masses), (count,), device=device)
        places = torch.cat([masses[chosen], others[torch.multinomial(hardness, count, True)]])
        radius = places[:, 3:]
        centre = places[:, 1:3] + radius * random.between(-0.3, 0.3, 2)
        half = _crop_half(radius * random.factor(0.65, 1.4, 1)) * random.factor(0.9, 1.1, 2)
        turns = random.turns(random.between(0, 2 * math.pi))
        fine = stack.cut(
            places[:, 0].long(), centre, turns * half[:, None], (2 * _SHAPE[0], 2 * _SHAPE[1])
        )
        crops = functional.avg_pool2d(fine, 2)
        values = with_crisp_edges(random, restyled(random, crops), crops[:, 3:])
        with mixed_precision(device):
            logits = network(torch.cat([values, crops[:, 1:2]], dim=1))
        wrong = functional.binary_cross_entropy_with_logits(logits[:, 0], is_mass)
        return wrong + _MALIGNANCY_WEIGHT * malignancy_loss(logits[:count, 1:], targets[chosen])

    fit(network, loss, 2 * len(masses), schedule, progress)


def unmarked(peaks: np.ndarray, tissue: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The detector's peaks, and some random places, that keep clear of the `marked` pixels."""
    random = np.random.default_rng(int(tissue.sum()))
    places = random.choice(np.argwhere(tissue), _RANDOM_PLACES)[:, ::-1]
    radii = _TYPICAL_RADIUS * random.lognormal(0.2, 0.6, _RANDOM_PLACES)
    peaks = np.vstack([peaks, np.column_stack([places, np.full_like(radii, 0.1), radii])])
    room = cv2.distanceTransform((~marked).astype(np.uint8), cv2.DIST_L2, 5)
    x, y = peaks[:, :2].astype(int).T
    return peaks[room[y, x] > 1.5 * peaks[:, 3]]
