"""Networks whose answers are known: each reacts to white pixels alone. Tests copy this file."""

import torch
from torch import nn


def white(greys):
    """1 where a pixel is nearly white, and else 0."""
    return ((greys - 0.9) * 50).clamp(0, 1)


class Share(nn.Module):
    """A logit that grows with the white share of its input, and a map of where that is."""

    def __init__(self, gain=100.0):
        super().__init__()
        self.gain = nn.Parameter(torch.tensor(float(gain)))

    def forward(self, greys):
        return self.gain * white(greys).mean((1, 2, 3))[:, None] - 1, 20 * white(greys) - 10


class Mask(Share):
    def forward(self, greys):
        return super().forward(greys)[1]


class Coarse(Mask):
    def forward(self, greys):
        return nn.functional.avg_pool2d(super().forward(greys), 2)


class ThreeClasses(Mask):
    """White is the first class, and all else the last."""

    def forward(self, greys):
        mask = super().forward(greys)
        return torch.cat([mask, mask * 0 - 20, -mask], 1)


class Boxes(Share):
    def forward(self, greys):
        found, edges = white(greys)[0, 0] > 0, []
        for filled in (found.any(0).float(), found.any(1).float()):
            edges.append((filled.argmax(), len(filled) - filled.flip(0).argmax()))
        (x0, x1), (y0, y1) = edges
        boxes = torch.stack([x0, y0, x1, y1]).float()[None]
        return [{"boxes": boxes, "labels": torch.ones(1).long(), "scores": self.gain[None] / 125}]


class Yolo(Boxes):
    """The box twice, as YOLO gives it before its overlaps are removed."""

    def forward(self, greys):
        box = super().forward(greys)[0]["boxes"][0]
        column = torch.cat([(box[:2] + box[2:]) / 2, box[2:] - box[:2], self.gain[None] / 125])
        return torch.stack([column, column * 0.99], 1)[None]


class Views(Share):
    """As `Share`, and the views count once, twice, three and four times."""

    def forward(self, *given):
        views = torch.cat(given).reshape(1, 4, *given[0].shape[-2:])
        shares = white(views).mean((2, 3)) * torch.arange(1, 5, device=views.device)
        return self.gain * shares.sum(1, keepdim=True) - 1, 20 * white(views) - 10


class FourInputs(Views):
    def forward(self, a, b, c, d):
        return super().forward(a, b, c, d)


def small(classes):
    pooled = (nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, classes))
    return nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), *pooled)
