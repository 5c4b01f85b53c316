"""Networks that classify the pixel at the middle of a window, singly or over a whole tile."""

from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn import functional


class WindowNetwork(nn.Module):
    """A network from sample x channel x window x window to sample x class logits."""

    def dense(self, tile: Tensor) -> Tensor:
        """Class x row x column logits of every whole window in channel x row x column."""
        raise NotImplementedError


class RankRNetwork(WindowNetwork):
    """One hidden layer of tanh units whose weight tensors have CP rank R (equations 5 to 7)."""

    def __init__(self, channels: int, window: int, classes: int, hidden: int, rank: int) -> None:
        super().__init__()
        self.across_channels, self.down, self.along = (
            nn.Parameter(torch.randn(hidden, rank, length) / (length * rank ** (1 / 3)) ** 0.5)
            for length in (channels, window, window)
        )
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.output = nn.Linear(hidden, classes)

    def weight_tensors(self) -> Tensor:
        """Hidden unit x channel x row x column."""
        left = (self.across_channels[..., None] * self.down[:, :, None]).flatten(2)
        return (left.mT @ self.along).unflatten(1, (self.across_channels.shape[2], -1))

    def forward(self, windows: Tensor) -> Tensor:
        sums = functional.linear(windows.flatten(1), self.weight_tensors().flatten(1), self.bias)
        return self.output(torch.tanh(sums))

    def dense(self, tile: Tensor) -> Tensor:
        """Each rank-one weight is separable: a 1 x 1 convolution and two depthwise ones."""
        hidden, rank, _ = self.down.shape
        spare = -hidden % 16  # A CPU runs whole vectors of 16 channels much faster.
        mix, down, along = (
            functional.pad(factor.transpose(0, 1), (0, 0, 0, spare)).flatten(0, 1)
            for factor in (self.across_channels, self.down, self.along)
        )
        # tanh(s) = 2 sigmoid(2 s) - 1, and the sigmoid is several times faster.
        bias = functional.pad(2 * self.bias / rank, (0, spare)).repeat(rank)
        output = functional.pad(2 * self.output.weight, (0, spare))[..., None, None]
        maps = tile[None].contiguous(memory_format=torch.channels_last)
        maps = functional.conv2d(maps, mix[..., None, None])
        maps = functional.conv2d(maps, down[:, None, :, None], groups=len(mix))
        maps = functional.conv2d(maps, 2 * along[:, None, None, :], bias, groups=len(mix))
        sums = reduce(torch.add, maps.chunk(rank, 1))
        offset = self.output.bias - self.output.weight.sum(1)
        return functional.conv2d(sums.sigmoid_(), output, offset)[0]


class SmallCnn(WindowNetwork):
    """Stand-in for the paper's four comparison networks.

    Dilated 3 x 3 convolutions, then the features at the centre beside their mean over the window.
    """

    def __init__(self, channels: int, window: int, classes: int, width: int) -> None:
        super().__init__()
        dilations = [step for step in (1, 2, 4) if 4 * step - 1 <= window]
        layers: list[nn.Module] = []
        for step in dilations:
            layers += [nn.Conv2d(width if layers else channels, width, 3, dilation=step), nn.ReLU()]
        self.convolutions = nn.Sequential(*layers)
        self.side = window - 2 * sum(dilations)
        self.output = nn.Sequential(nn.Linear(2 * width, 32), nn.ReLU(), nn.Linear(32, classes))

    def forward(self, windows: Tensor) -> Tensor:
        maps = self.convolutions(windows.contiguous(memory_format=torch.channels_last))
        half = self.side // 2
        return self.output(torch.cat([maps[..., half, half], maps.mean((2, 3))], 1))

    def dense(self, tile: Tensor) -> Tensor:
        maps = self.convolutions(tile[None].contiguous(memory_format=torch.channels_last))
        means = functional.avg_pool2d(
            functional.avg_pool2d(maps, (self.side, 1), 1), (1, self.side), 1
        )
        half, (rows, columns) = self.side // 2, means.shape[2:]
        centres = maps[..., half : half + rows, half : half + columns]
        return self.output(torch.cat([centres, means], 1)[0].permute(1, 2, 0)).permute(2, 0, 1)
