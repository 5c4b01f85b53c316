"""Cutting turned and scaled crops on the device, the same way for training and for use."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mammoviewer.methods.networks.masses.canvas import Canvas


class ImageStack:
    """Images of different sizes, each (rows, columns, planes), in one tensor on the device."""

    def __init__(self, images: Sequence[np.ndarray], device: torch.device) -> None:
        sizes = np.array([image.shape[1::-1] for image in images])
        areas = sizes.prod(axis=1)
        self.sizes = torch.as_tensor(sizes, device=device)
        self._starts = torch.as_tensor(areas.cumsum() - areas, device=device)
        flat = np.concatenate([image.reshape(-1, image.shape[2]) for image in images])
        self._pixels = torch.as_tensor(flat, device=device)
        self._scale = 1 / 255 if flat.dtype == np.uint8 else 1.0

    def cut(self, images: Tensor, centres: Tensor, axes: Tensor, shape: tuple[int, int]) -> Tensor:
        """Bilinear crops, 0 outside the image. (u, v) in [-1, 1] lies at centre + axes @ (u, v)."""
        u, v = coordinates(shape, centres.device)
        x, y = (
            (centres[:, i, None, None] - 0.5)
            + axes[:, i, 0, None, None] * u
            + axes[:, i, 1, None, None] * v
            for i in range(2)
        )
        width, height = self.sizes[images, :, None, None].unbind(1)
        start = self._starts[images, None, None]
        crops = x.new_zeros(())
        for row, row_share in _neighbours(y, height):
            for column, column_share in _neighbours(x, width):
                pixels = self._pixels[start + row * width + column]
                crops = crops + pixels * (row_share * column_share)[..., None]
        return crops.permute(0, 3, 1, 2).contiguous() * self._scale


def _neighbours(position: Tensor, size: Tensor) -> list[tuple[Tensor, Tensor]]:
    before = position.floor().long()
    pairs = []
    for index in (before, before + 1):
        inside = torch.minimum(index.clamp(min=0), size - 1)
        pairs.append((inside, (1 - (position - index).abs()) * (inside == index)))
    return pairs


def cut_canvas(
    canvas: Canvas,
    centre: np.ndarray,
    half: np.ndarray,
    shape: tuple[int, int],
    device: torch.device,
) -> Tensor:
    """Values and tissue within `half` of `centre`, as a batch of one."""
    given = canvas.values, canvas.tissue
    planes = torch.stack([torch.from_numpy(plane).to(device).float() for plane in given])[None]
    fineness = min(max(math.ceil(max(2 * half / shape[::-1]) - 0.2), 1), 6)
    u, v = coordinates((shape[0] * fineness, shape[1] * fineness), device)
    rows, columns = planes.shape[2:]
    x = 2 * (float(centre[0]) + float(half[0]) * u[0]) / columns - 1
    y = 2 * (float(centre[1]) + float(half[1]) * v[:, 0]) / rows - 1
    grid = torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=2)
    crop = functional.grid_sample(planes, grid[None], align_corners=False)
    return functional.avg_pool2d(crop, fineness)


def turned(values: Tensor, turn: int) -> Tensor:
    """One of the eight ways to lay a square: four quarter turns, and their mirror images."""
    rotated = values.rot90(turn, (-2, -1))
    return rotated.flip(-1) if turn >= 4 else rotated


def float_tensor(rows: Sequence[Any], device: torch.device) -> Tensor:
    return torch.as_tensor(np.array(rows), dtype=torch.float32, device=device)


def coordinates(shape: tuple[int, int], device: torch.device) -> tuple[Tensor, Tensor]:
    """(u, v) of each pixel's centre, with the crop's edges at -1 and 1."""
    rows, columns = ((torch.arange(n, device=device) + 0.5) * (2 / n) - 1 for n in shape)
    u, v = torch.meshgrid(columns, rows, indexing="xy")
    return u, v


def standardised(values: Tensor, tissue: Tensor) -> Tensor:
    """Each crop with mean 0 and spread 1 over its tissue."""
    weights = tissue + 1e-3
    weights = weights / weights.sum((2, 3), keepdim=True)
    centred = values - (values * weights).sum((2, 3), keepdim=True)
    spread = (centred**2 * weights).sum((2, 3), keepdim=True).sqrt()
    return (centred / (spread + 0.004)).clamp(-4, 6)


def blurred(values: Tensor, width: int) -> Tensor:
    """A cheap blur over about `width` pixels."""
    coarse = functional.avg_pool2d(values, max(width // 3, 1), ceil_mode=True)
    coarse = functional.avg_pool2d(coarse, 3, 1, 1, count_include_pad=False)
    return functional.interpolate(coarse, values.shape[2:], mode="bilinear")
