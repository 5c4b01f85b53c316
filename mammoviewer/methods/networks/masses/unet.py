"""A small U-Net whose lowest level also receives the encoder's tokens."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoviewer.methods.networks.masses.encoder import Encoder

PIXELS_PER_TOKEN = 8


class UNet(nn.Module):
    """Four levels of `widths`. The output is at level `finest`: 0 is the input's size, 1 half."""

    def __init__(self, inputs: int, outputs: int, widths: tuple[int, ...], finest: int) -> None:
        super().__init__()
        steps = list(pairwise(widths))
        self.stem = nn.Sequential(_convolution(inputs, widths[0]), _convolution(*widths[:1] * 2))
        self.down = nn.ModuleList(
            nn.Sequential(_convolution(a, b, stride=2), _convolution(b, b)) for a, b in steps
        )
        self.tokens = _convolution(Encoder.channels, widths[-1], size=1)
        self.middle = nn.Sequential(_Residual(widths[-1]), _Residual(widths[-1]))
        rising = steps[finest:][::-1]
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in rising)
        self.up = nn.ModuleList(_Residual(a) for a, _ in rising)
        self.head = nn.Conv2d(widths[finest], outputs, 1)

    def forward(self, planes: Tensor, tokens: Tensor) -> Tensor:
        levels = [self.stem(planes.contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            levels.append(down(levels[-1]))
        x = self.middle(levels.pop() + self.tokens(tokens))
        for narrow, up in zip(self.narrow, self.up, strict=True):
            x = narrow(x)
            with torch.autocast(x.device.type, enabled=False):
                x = functional.interpolate(x, scale_factor=2, mode="nearest")
            x = up(x + levels.pop())
        return self.head(x).float()


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_convolution(width, width), _convolution(width, width))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
