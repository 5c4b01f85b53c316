"""Feature maps tapped from a pretrained ImageNet network."""

import contextlib

import numpy as np
import torch
from torch import Tensor, nn

from mammoviewer.errors import UserError

FINAL_LAYERS = {
    "resnet18": "layer4",
    "vgg16": "features",
    "alexnet": "features",
    "googlenet": "inception5b",
}
IMAGENET = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


class _Tapped(Exception):
    """Stops the network once the wanted layer has run."""


def feature_maps(
    network: nn.Module,
    images: np.ndarray,
    layer: str,
    device: str = "cpu",
    batch: int = 16,
) -> np.ndarray:
    """Image x channel x row x column at the named layer, for a stack of grey images in [0, 1]."""
    layers = dict(network.named_modules())
    if layer not in layers:
        valid = ", ".join(name for name, _ in network.named_children())
        raise UserError(f"layer is {layer!r}, but must be one of {valid}")
    maps: list[np.ndarray] = []

    def tap(module: nn.Module, inputs: object, output: Tensor) -> None:
        maps.append(output.contiguous().cpu().numpy())
        raise _Tapped

    network.to(device).eval()
    mean, deviation = IMAGENET.to(device)
    with layers[layer].register_forward_hook(tap), torch.inference_mode():
        for start in range(0, len(images), batch):
            grey = torch.tensor(np.array(images[start : start + batch], np.float32), device=device)
            colour = (grey[:, None] - mean) / deviation
            with contextlib.suppress(_Tapped):
                network(colour.contiguous(memory_format=torch.channels_last))
    return np.concatenate(maps)
