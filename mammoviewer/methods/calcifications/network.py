"""The particle network: a small U-Net on an image's relief."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoviewer.methods.calcifications.relief import BLOCK, CELL, Relief
from mammoviewer.methods.networks.gpu import without_cudnn
from mammoviewer.progress import Progress

PATTERNS = ("cluster", "vessel", "coarse")
_NOTHING = -20.0
_STRIP, _OVERLAP = 40, 4


class ParticleNetwork(nn.Module):
    """Gives the logit of a particle for each cell, and those of the PATTERNS for each block."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(CELL * CELL, 16), _layer(16, 16))
        self.middle = nn.Sequential(_layer(16, 24, stride=2), _layer(24, 24))
        self.down = _layer(24, 32, stride=2)
        self.wide = nn.ModuleList(_layer(32, 32, dilation=d) for d in (1, 2, 3, 1))
        self.patterns = nn.Conv2d(32, len(PATTERNS), 1)
        self.to_middle, self.to_fine = nn.Conv2d(32, 24, 1), nn.Conv2d(24, 16, 1)
        self.particles = nn.Conv2d(16, 1, 1)

    def forward(self, relief: Tensor) -> tuple[Tensor, Tensor]:
        cells = functional.pixel_unshuffle(relief / (1 + relief.abs() / 6), CELL)
        fine = self.fine(cells.contiguous(memory_format=torch.channels_last))
        middle = self.middle(fine)
        wide = self.down(middle)
        for layer in self.wide:
            wide = wide + layer(wide)
        middle = _doubled(self.to_middle(wide)).add_(middle).relu_()
        fine = _doubled(self.to_fine(middle)).add_(fine).relu_()
        return self.particles(fine), self.patterns(wide)


def _layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    # An even kernel keeps a halved grid centred on the pixels that it stands for.
    size = 4 if stride == 2 else 3
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, dilation, dilation), nn.ReLU(True)
    )


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2)


@torch.inference_mode()
def logit_maps(
    network: ParticleNetwork, relief: Relief, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The network's two answers. It runs on strips, each cut to the breast, to skip the air."""
    inside, cells = relief.depth_mm > 0, BLOCK // CELL
    device, (rows, width) = next(network.parameters()).device, inside.shape
    values = torch.from_numpy(relief.values).to(device)
    particles = values.new_full((rows * cells, width * cells), _NOTHING)
    patterns = values.new_full((len(PATTERNS), rows, width), _NOTHING)
    for top, bottom in pairwise(np.linspace(0, rows, -(-rows // _STRIP) + 1).astype(int)):
        progress(top / rows, "Searching for calcifications")
        if not len(columns := np.flatnonzero(inside[top:bottom].any(axis=0))):
            continue
        left, right, first = columns[0], columns[-1] + 1, max(top - _OVERLAP, 0)
        strip = values[first * BLOCK : (bottom + _OVERLAP) * BLOCK, left * BLOCK : right * BLOCK]
        with without_cudnn(device):
            fine, wide = network(strip[None, None])
        patterns[:, top:bottom, left:right] = wide[0, :, top - first : bottom - first]
        kept = fine[0, 0, (top - first) * cells : (bottom - first) * cells]
        particles[top * cells : bottom * cells, left * cells : right * cells] = kept
    return particles.cpu().numpy(), patterns.cpu().numpy()
