"""The HanmanNets paper's features steps, which tap a pretrained backbone."""

import functools
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Values
from mammoviewer.imaging.mammogram import resampled
from mammoviewer.methods.features.information_sets import (
    information_map,
    information_row,
    merged_map,
)
from mammoviewer.methods.networks.backbones import FINAL_LAYERS, feature_maps
from mammoviewer.models.backbones import BACKBONES, backbone_file
from mammoviewer.models.pipeline.view import Features, View


def information_set(view: View, kind: str, backbone: str, layer: str, size: int) -> Features:
    image, maps = _tapped(view, backbone, layer, size)
    shown = merged_map(information_map(image, maps, kind)[None])
    return Features(information_row(image, maps, kind), maps=(view.crop.map("Information", shown),))


def backbone(view: View, backbone: str, layer: str, size: int) -> Features:
    _, maps = _tapped(view, backbone, layer, size)
    return Features(maps.mean((1, 2)), maps=(view.crop.map("Activation", merged_map(maps)),))


def _tapped(view: View, name: str, layer: str, size: int) -> tuple[Values, Values]:
    image = resampled(np.asarray(view.values, np.float32), (size, size))
    network = load_network(name, backbone_file(name, view.run))
    maps = view.run.on_device(
        lambda device, _: feature_maps(network, image[None], layer or FINAL_LAYERS[name], device)
    )[0]
    if maps.ndim != 3:
        raise UserError(f"[features] layer is {layer!r}, which gives no feature maps")
    return image, maps


@functools.lru_cache(maxsize=2)
def load_network(name: str, path: Path) -> torch.nn.Module:
    """Build a backbone with every weight from the file. Raises UserError for a wrong file."""
    with torch.device("meta"):
        network = _architecture(name)
    try:
        on_hub = BACKBONES[name].on_hub
        state = load_file(path) if on_hub else torch.load(path, "cpu", weights_only=True)
        network.load_state_dict(state, assign=True)
    except Exception as error:  # Both loaders have many ways to fail on a wrong file.
        raise UserError(f"{path}: does not hold the weights of {BACKBONES[name].title}") from error
    return network


def _architecture(name: str) -> torch.nn.Module:
    if BACKBONES[name].on_hub:
        import timm

        return timm.create_model(name, pretrained=False)
    from torchvision import models

    if name == "googlenet":
        return models.GoogLeNet(transform_input=True, init_weights=False)
    return models.AlexNet()
