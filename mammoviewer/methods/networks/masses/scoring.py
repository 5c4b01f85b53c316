"""Using the malignancy scorer on a boxed mass."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from mammoviewer.errors import Refusal
from mammoviewer.methods.networks.masses.canvas import MM_PER_PIXEL, Box, Canvas, Patch
from mammoviewer.methods.networks.masses.crops import cut_canvas, turned
from mammoviewer.methods.networks.masses.fitting import device_of
from mammoviewer.methods.networks.masses.malignancy import Member, crop_half

_BOX_MM = (2.0, 160.0)
_MAP_SIZE = 96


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
    crop = cut_canvas(canvas, centre, half, member.crop_shape)
    return crop.to(device), size.to(device), centre, half


def _turned_back(values: Tensor, turn: int) -> Tensor:
    return (values.flip(-1) if turn >= 4 else values).rot90(-turn, (-2, -1))
