"""Using the malignancy scorer on a boxed mass."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from mammoviewer.errors import Refusal
from mammoviewer.methods.networks.masses.canvas import MM_PER_PIXEL, Box, Canvas, Patch
from mammoviewer.methods.networks.masses.crops import cut_canvas, turned
from mammoviewer.methods.networks.masses.fitting import device_of
from mammoviewer.methods.networks.masses.malignancy import Member, crop_half
from mammoviewer.methods.networks.masses.reviewer import Reviewer, review

_BOX_MM = (2.0, 200.0)
"""The largest leaves room for a loose box round a mass of 10 cm."""
_MAP_SIZE = 96
_BOX_OVER_DISC = 1.5
"""A loose box's size over that of a disc with its mass's area."""
_REVIEWER_SHARE = 0.5
_LEAST_MASS_LOGIT = -2.5
_CLOSER = 0.65


class Review(NamedTuple):
    """What the detector's reviewer makes of a box, as logits."""

    mass: float
    malignancy: float

    @property
    def sees_mass(self) -> bool:
        return self.mass >= _LEAST_MASS_LOGIT

    def joined(self, logit: float) -> float:
        """The logit of malignancy, with the reviewer's vote beside that of the members."""
        return _REVIEWER_SHARE * self.malignancy + (1 - _REVIEWER_SHARE) * logit


def review_box(reviewer: Reviewer, canvas: Canvas, box: Box) -> Review:
    """Where it sees no mass it looks again for a smaller one, as the box may be very loose."""
    centre, box_half = checked_box(canvas, box)
    radius = np.sqrt(box_half.prod()) / _BOX_OVER_DISC
    first = review_disc(reviewer, canvas, (*centre, radius))
    if first.sees_mass:
        return first
    return first._replace(mass=review_disc(reviewer, canvas, (*centre, _CLOSER * radius)).mass)


def review_disc(reviewer: Reviewer, canvas: Canvas, disc: Sequence[float]) -> Review:
    """`disc` is x, y and radius on the canvas."""
    return Review(*review(reviewer, canvas, np.array([disc]), (0, 2, 5, 7))[0].tolist())


@torch.inference_mode()
def score_mass(members: Sequence[Member], canvas: Canvas, box: Box) -> tuple[float, Patch]:
    """The logit of malignancy, and each place's share of it apart from what the size adds.

    Both are means over the members, each of which sees the crop in several rotations.
    """
    turns = itertools.count()
    logits: list[Tensor] = []
    maps: list[Tensor] = []
    for member in members:
        crop, box_half, centre, half = _framed(member, canvas, box)
        views = [next(turns) for _ in range(2 * member.pace)]
        outputs, evidence, _ = member(torch.cat([turned(crop, turn) for turn in views]), box_half)
        logits += outputs[:, 0].unbind()
        maps += map(_turned_back, evidence, views)
    evidence = torch.stack(maps).mean(dim=0).cpu().numpy()
    evidence = cv2.resize(evidence, (_MAP_SIZE, _MAP_SIZE), interpolation=cv2.INTER_CUBIC)
    evidence = cv2.GaussianBlur(evidence, (0, 0), _MAP_SIZE / 24)
    return float(torch.stack(logits).mean()), canvas.laid(evidence, centre, half)


@torch.inference_mode()
def likeness(member: Member, canvas: Canvas, box: Box) -> np.ndarray:
    """A unit vector that is close for masses that look alike."""
    crop, box_half, _, _ = _framed(member, canvas, box)
    features = member(crop, box_half)[2][0].cpu().numpy()
    return features / np.linalg.norm(features)


def checked_box(canvas: Canvas, box: Box) -> tuple[np.ndarray, np.ndarray]:
    """`canvas.place(box)`, unless the box cannot be that of one mass."""
    centre, box_half = canvas.place(box)
    if 2 * MM_PER_PIXEL * box_half.min() < _BOX_MM[0]:
        raise Refusal("The region is too small to judge. Draw round the whole mass.")
    if 2 * MM_PER_PIXEL * box_half.max() > _BOX_MM[1]:
        raise Refusal("The region is too large to be one mass.")
    return centre, box_half


def _framed(
    member: Member, canvas: Canvas, box: Box
) -> tuple[Tensor, Tensor, np.ndarray, np.ndarray]:
    centre, box_half = checked_box(canvas, box)
    size = torch.tensor(box_half[None], dtype=torch.float32)
    half = np.full(2, float(crop_half(size)))
    device = device_of(member)
    crop = cut_canvas(canvas, centre, half, member.crop_shape, device)
    return crop, size.to(device), centre, half


def _turned_back(values: Tensor, turn: int) -> Tensor:
    return (values.flip(-1) if turn >= 4 else values).rot90(-turn, (-2, -1))
