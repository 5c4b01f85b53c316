"""The outliner: a box or clicks on a mass become its outline."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoviewer.methods.networks.masses.augment import (
    RandomBatch,
    loose_boxes,
    restyled,
    with_crisp_edges,
)
from mammoviewer.methods.networks.masses.cases import TrainingImage, to_bytes
from mammoviewer.methods.networks.masses.crops import (
    ImageStack,
    blurred,
    coordinates,
    float_tensor,
    standardised,
)
from mammoviewer.methods.networks.masses.encoder import PATCH, Backbone, Encoder
from mammoviewer.methods.networks.masses.fitting import Schedule, device_of, fit, mixed_precision
from mammoviewer.methods.networks.masses.unet import PIXELS_PER_TOKEN, UNet
from mammoviewer.progress import Progress

BOX_CONTEXT = 1.25
"""A crop's size over its box's. Without a box, the crop is centred on the first click."""
_TOKENS = 8


class Outliner(nn.Module):
    """A U-Net on the encoder's tokens, which segments a crop given a box or clicks."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.crop_shape = (_TOKENS * PATCH, _TOKENS * PATCH)
        self.shape = (_TOKENS * PIXELS_PER_TOKEN, _TOKENS * PIXELS_PER_TOKEN)
        self.encoder = Encoder(backbone, depth=6, rank=8)
        self.unet = UNet(8, 1, (24, 48, 80, 128), finest=0)

    def forward(
        self, crops: Tensor, half: Tensor, boxed: Tensor, clicks: Tensor, signs: Tensor
    ) -> Tensor:
        """Logits of the mass.

        `crops` holds values and tissue, and `half` their half sizes in canvas pixels. `clicks`
        are (u, v) in the crop, with sign 1 on the mass, -1 off it and 0 for no click.
        """
        image = standardised(crops[:, :1], crops[:, 1:2])
        u, v = coordinates(self.shape, crops.device)
        marks = click_marks(clicks, self.shape, 0.07) * signs[..., None, None]
        in_box = torch.maximum(u.abs(), v.abs()) < 1 / BOX_CONTEXT
        planes = [
            functional.interpolate(image, self.shape, mode="bilinear", antialias=True)[:, 0],
            boxed[:, None, None] * (in_box * 2.0 - 1),
            u,
            v,
            *(half / 40).log()[..., None, None].unbind(1),
            2 * marks.amax(dim=1).clamp(min=0),
            2 * marks.amin(dim=1).clamp(max=0),
        ]
        return self.unet(torch.stack(torch.broadcast_tensors(*planes), dim=1), self.encoder(image))


def click_marks(clicks: Tensor, shape: tuple[int, int], width: float) -> Tensor:
    """A bell around each click."""
    u, v = coordinates(shape, clicks.device)
    squares = (u - clicks[..., 0, None, None]) ** 2 + (v - clicks[..., 1, None, None]) ** 2
    return (-squares / (2 * width**2)).exp()


def train_outliner(
    network: Outliner, cases: Sequence[TrainingImage], schedule: Schedule, progress: Progress
) -> None:
    device = device_of(network)
    pairs = [(case, mass) for case in cases for mass in case.masses]
    stack = ImageStack(
        [np.dstack([case.planes, to_bytes(mass.mask)]) for case, mass in pairs], device
    )
    rims = float_tensor([mass.rim() for _, mass in pairs], device)
    spots = float_tensor([_click_spots(mass.depth()) for _, mass in pairs], device)
    indices = torch.arange(len(pairs), device=device)
    random = RandomBatch(schedule.batch, device)

    def loss() -> Tensor:
        chosen = random.pick(indices)
        # Half stay square to the film, since real outlines are often cut off along its axes.
        quarters = random.between(0, 4)
        quarters = torch.where(random.chance(0.5), quarters.floor(), quarters)
        turns = random.turns(quarters * math.pi / 2)
        box_centre, box_half = loose_boxes(random, rims[chosen], turns)
        click = spots[chosen, random.between(0, spots.shape[1] - 1e-3).long()]
        extent = (rims[chosen].amax(dim=1) - rims[chosen].amin(dim=1)).mean(dim=1, keepdim=True)
        boxed = random.chance(0.5)
        centre = torch.where(boxed[:, None], box_centre, click)
        half = torch.where(
            boxed[:, None],
            box_half * BOX_CONTEXT,
            extent * random.factor(0.5, 3.5, 1) * random.factor(0.9, 1.1, 2),
        )
        crops = stack.cut(chosen, centre, turns * half[:, None], network.crop_shape)
        truth = functional.interpolate(crops[:, 3:], network.shape, mode="bilinear")
        values = with_crisp_edges(random, restyled(random, crops), crops[:, 3:])
        clicks, signs = _corrections(random, truth, boxed)
        # Claiming another scale teaches masses far smaller and larger than the films hold.
        claimed = half * torch.where(
            random.chance(0.25, 1), random.factor(0.3, 4.5, 1), random.factor(0.85, 1.18, 1)
        )
        with mixed_precision(device):
            logits = network(torch.cat([values, crops[:, 1:2]], 1), claimed, boxed, clicks, signs)
        found = logits.sigmoid()
        overlap = (2 * (found * truth).sum((2, 3)) + 1) / ((found + truth).sum((2, 3)) + 1)
        return functional.binary_cross_entropy_with_logits(logits, truth) + 1 - overlap.mean()

    fit(network, loss, len(pairs), schedule, progress)


def _click_spots(depth: np.ndarray) -> np.ndarray:
    """Where first clicks fall: mostly in the inner half, some nearer the edge."""
    random = np.random.default_rng(0)
    spots = [
        random.choice(np.argwhere(depth >= least), count)
        for least, count in ((0.5, 112), (0.1, 16))
    ]
    return np.concatenate(spots)[:, ::-1] + 0.5


def _corrections(random: RandomBatch, truth: Tensor, boxed: Tensor) -> tuple[Tensor, Tensor]:
    """The first click, at the centre, and for some crops up to three more near the mass's edge."""
    size = truth.shape[2]
    nearness = (truth - blurred(truth, 12)).abs().flatten(1) + 1e-4
    race = nearness[:, None] / torch.empty_like(nearness[:, None].expand(-1, 3, -1)).exponential_()
    pixels = race.argmax(dim=2)
    signs = (truth.flatten(1).gather(1, pixels) > 0.5) * 2.0 - 1
    signs = signs * random.chance(0.25, 1) * random.chance(0.6, 3)
    clicks = (torch.stack([pixels % size, pixels // size], dim=2) + 0.5) * (2 / size) - 1
    return (
        functional.pad(clicks, (0, 0, 1, 0)),
        torch.cat([(~boxed).float()[:, None], signs], dim=1),
    )
