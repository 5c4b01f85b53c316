"""Augmentation: random changes of pose and appearance, so that films stand for other scanners."""

import math

import torch
from torch import Tensor

from mammoviewer.methods.networks.masses.crops import blurred


class RandomBatch:
    """Random numbers on the device, one for each crop of a batch."""

    def __init__(self, count: int, device: torch.device) -> None:
        self.count, self.device = count, device

    def between(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(self.count, *shape, device=self.device).uniform_(low, high)

    def factor(self, low: float, high: float, *shape: int) -> Tensor:
        return self.between(math.log(low), math.log(high), *shape).exp()

    def chance(self, share: float, *shape: int) -> Tensor:
        return self.between(0, 1, *shape) < share

    def pick(self, among: Tensor) -> Tensor:
        return among[torch.randint(len(among), (self.count,), device=self.device)]

    def turns(self, angles: Tensor) -> Tensor:
        """Rotation matrices, each axis mirrored half of the time."""
        cos, sin = angles.cos(), angles.sin()
        signs = self.chance(0.5, 1, 2) * 2.0 - 1
        return torch.stack([cos, -sin, sin, cos], dim=1).view(-1, 2, 2) * signs


def loose_boxes(random: RandomBatch, rims: Tensor, turns: Tensor) -> tuple[Tensor, Tensor]:
    """Centres and half sizes of boxes as people draw them: mostly loose, some tight."""
    turned = rims @ turns
    low, high = turned.amin(dim=1), turned.amax(dim=1)
    slack = torch.where(
        random.chance(0.12, 1, 1), random.between(-0.04, 0.14, 2, 2), random.between(0, 0.4, 2, 2)
    )
    low, high = low - slack[:, 0] * (high - low), high + slack[:, 1] * (high - low)
    return (turns @ ((low + high) / 2)[..., None])[..., 0], (high - low) / 2


def restyled(random: RandomBatch, crops: Tensor, strength: float = 1.0) -> Tensor:
    """The values of crops of `Case.planes`, with another processing, tone curve and noise."""
    film, tissue, digital = crops[:, :1], crops[:, 1:2], crops[:, 2:3]

    def sometimes(share: float, low: float, high: float) -> Tensor:
        return random.between(low, high, 1, 1, 1) * random.chance(share * strength, 1, 1, 1)

    values = torch.lerp(film, digital, sometimes(0.45, 0.4, 1.3).clamp(max=1))
    for width, share, low, high in ((3, 0.4, -1.0, 1.5), (9, 0.35, -0.2, 1.0), (27, 0.3, 0, 0.8)):
        values = values + sometimes(share, low, high) * (values - blurred(values, width))
    values = (0.02 + 0.9 * values).clamp(1e-3, 1) ** sometimes(0.8, -0.6, 0.8).exp()
    middle = (values * tissue).mean((2, 3), True) / (tissue.mean((2, 3), True) + 1e-3)
    steep = torch.sigmoid((values - middle - sometimes(1, -0.1, 0.2)) * 9)
    values = torch.lerp(values, steep, sometimes(0.3, 0.3, 1))
    grain = torch.randn_like(values)
    grain = torch.lerp(grain, 2.5 * blurred(grain, 3), random.between(0, 1, 1, 1, 1))
    return values + grain * sometimes(0.4, 0, 0.15) * values.std((2, 3), keepdim=True)


def with_crisp_edges(random: RandomBatch, values: Tensor, masks: Tensor) -> Tensor:
    """Brighten some masses exactly within their masks, so that a clear edge is followed."""
    body = masks * blurred(masks, 18)
    body = torch.lerp(body, blurred(body, 6), random.between(0, 1, 1, 1, 1))
    gain = random.between(0.3, 3, 1, 1, 1) * random.chance(0.15, 1, 1, 1)
    return values + body * gain * values.std((2, 3), keepdim=True)
