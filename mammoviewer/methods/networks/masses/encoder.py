"""DINOv2-small, frozen and shared by the mass networks, each of which adds its own adapters.

Oquab and others, "DINOv2: Learning Robust Visual Features without Supervision" (2023), with the
low-rank adapters of Hu and others, "LoRA" (2021).
"""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoviewer.methods.networks.cuda_graphs import CudaGraphs

PATCH = 14
WIDTH = 384
BLOCKS = 12
_HEADS = 6
_AIR_STRIDE = 16
_MOST_REPLAYED = 4096
"""Tokens in a batch. With more, the GPU's own work hides the time to start it."""
_LAYERS = ("attn.qkv", "attn.proj", "mlp.fc1", "mlp.fc2")

Backbone = Mapping[str, Tensor]
"""The frozen weights under timm's names, on the device that the network runs on."""


def grey_backbone(pretrained: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """timm's `vit_small_patch14_dinov2.lvd142m` weights, for one input channel."""
    weights = {name: array for name, array in pretrained.items() if name.startswith("blocks.")}
    positions = pretrained["pos_embed"][0]
    weights["first_token"] = pretrained["cls_token"].reshape(WIDTH) + positions[0]
    weights["positions"] = np.ascontiguousarray(positions[1:].T).reshape(WIDTH, 37, 37)
    weights["patch.weight"] = pretrained["patch_embed.proj.weight"].sum(axis=1).reshape(-1)
    weights["patch.bias"] = pretrained["patch_embed.proj.bias"]
    return weights


class Encoder(nn.Module):
    """The first `depth` blocks. Gives the normalised tokens of three of them as one feature map."""

    channels = 3 * WIDTH
    patch = PATCH

    def __init__(self, backbone: Backbone, depth: int, rank: int) -> None:
        super().__init__()
        self.backbone = backbone
        self._kept: dict[tuple[int, int, torch.device], Tensor] = {}
        self._graphs = CudaGraphs()
        self.taps = (depth - 2 * (depth // 4), depth - depth // 4, depth)
        shapes = [backbone[f"blocks.0.{layer}.weight"].shape for layer in _LAYERS] * depth
        self.down = nn.ParameterList(torch.randn(rank, n) / n**0.5 for _, n in shapes)
        self.up = nn.ParameterList(torch.zeros(rank, n) for n, _ in shapes)

    def forward(self, images: Tensor, wanted: Tensor | None = None) -> Tensor:
        """`wanted` is a mask of the patches. The others are air, and most of them are skipped."""
        weights = self.backbone
        count, rows, columns = len(images), images.shape[2] // PATCH, images.shape[3] // PATCH
        patches = functional.pixel_unshuffle(images, PATCH).flatten(2).mT
        tokens = functional.linear(
            patches, weights["patch.weight"].view(WIDTH, -1), weights["patch.bias"]
        )
        tokens = tokens + self._positions(rows, columns)
        if wanted is None or wanted.all():
            features = self._features(tokens)
        else:
            air = (~wanted.flatten()).nonzero()[::_AIR_STRIDE, 0]
            kept = wanted.flatten().nonzero()[:, 0]
            found = self._features(tokens[:, torch.cat([air, kept])])
            features = found[:, : len(air)].mean(1, keepdim=True).repeat(1, rows * columns, 1)
            features[:, kept] = found[:, len(air) :]
        return features.view(count, rows, columns, -1).permute(0, 3, 1, 2)

    def _features(self, tokens: Tensor) -> Tensor:
        first = self.backbone["first_token"].expand(len(tokens), 1, WIDTH)
        tokens = torch.cat([first, tokens], dim=1)
        count, length = tokens.shape[:2]
        if tokens.is_cuda and torch.is_inference_mode_enabled() and count * length < _MOST_REPLAYED:
            return self._graphs.run(self.transformed, *padded(tokens))[:, : length - 1]
        return self.transformed(tokens)

    def transformed(self, tokens: Tensor, real: Tensor | None = None) -> Tensor:
        """The features of all tokens but the first. Attention goes only to the `real` ones."""
        tapped = []
        for block in range(self.taps[-1]):
            tokens = self._block(tokens, block, real)
            if block + 1 in self.taps:
                tapped.append(functional.layer_norm(tokens[:, 1:], (WIDTH,)))
        return torch.cat(tapped, dim=2)

    def _positions(self, rows: int, columns: int) -> Tensor:
        grid = self.backbone["positions"]
        key = (rows, columns, grid.device)
        if key not in self._kept:
            grid = functional.interpolate(grid[None], key[:2], mode="bilinear", antialias=True)
            self._kept = {key: grid.flatten(2).mT.contiguous()}
        return self._kept[key]

    def _block(self, tokens: Tensor, block: int, real: Tensor | None) -> Tensor:
        def weight(name: str) -> Tensor:
            return self.backbone[f"blocks.{block}.{name}"]

        def norm(x: Tensor, name: str) -> Tensor:
            scale, shift = weight(f"{name}.weight"), weight(f"{name}.bias")
            return functional.layer_norm(x, (WIDTH,), scale, shift, eps=1e-6)

        def linear(x: Tensor, layer: int) -> Tensor:
            name, adapter = _LAYERS[layer], block * len(_LAYERS) + layer
            matrix, bias = weight(f"{name}.weight"), weight(f"{name}.bias")
            up, down = self.up[adapter], self.down[adapter]
            # With many tokens, adding the adapter to the matrix is the cheaper order. Training
            # would then need the whole matrix's gradient.
            if x.shape[0] * x.shape[1] > WIDTH and not torch.is_grad_enabled():
                return _linear(x, torch.addmm(matrix, up.T, down), bias)
            return _linear(x, matrix, bias) + functional.linear(x, down) @ up

        heads = linear(norm(tokens, "norm1"), 0).unflatten(2, (3, _HEADS, -1))
        query, key, value = heads.permute(2, 0, 3, 1, 4).unbind()
        attended = functional.scaled_dot_product_attention(query, key, value, real)
        attended = linear(attended.transpose(1, 2).flatten(2), 1)
        tokens = torch.addcmul(tokens, attended, weight("ls1.gamma"))
        hidden = functional.gelu(linear(norm(tokens, "norm2"), 2))
        return torch.addcmul(tokens, linear(hidden, 3), weight("ls2.gamma"))


def padded(tokens: Tensor) -> tuple[Tensor, Tensor]:
    """The tokens filled up to one of a few lengths, and a mask of the real ones."""
    length = tokens.shape[1]
    extra = -length % max(32, 1 << length.bit_length() >> 2)
    real = torch.arange(length + extra, device=tokens.device) < length
    return functional.pad(tokens, (0, 0, 0, extra)), real.view(1, 1, 1, -1)


def _linear(x: Tensor, matrix: Tensor, bias: Tensor) -> Tensor:
    """On AMD processors oneDNN is twice as fast as MKL, which torch would choose."""
    if x.is_cpu and torch.is_inference_mode_enabled() and torch.backends.mkldnn.is_available():
        return functional.linear(x.to_mkldnn(), matrix, bias).to_dense()
    return functional.linear(x, matrix, bias)
