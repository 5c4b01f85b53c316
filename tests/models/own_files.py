"""Recipes for the known networks, and phantoms with a white square at a known place."""

import shutil
import warnings
from dataclasses import replace
from pathlib import Path

import tomli_w
import torch

import mammoviewer as mv
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.phantom import TOP, draw_phantom
from tests.models import known_networks


def spotted(side="L", view="CC", spot=True):
    """The image, and the place of its square."""
    image = draw_phantom(side=side, view=view, shape=(600, 420), density=0.1, seed=3).image
    box = Box(100, 210, 140, 250) if side == "L" else Box(280, 210, 320, 250)
    pixels = image.pixels.clip(0, int(0.8 * TOP))
    if spot:
        pixels[box.slices] = TOP
    return replace(image, pixels=pixels), box


def write_recipe(folder, name="own", **table):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.toml").write_text(tomli_w.dumps(table))
    return folder / f"{name}.toml"


def known_recipe(folder, step, name, task, unit, shapes=((1, 1, 160, 192),), top=(), **keys):
    """A recipe that runs one of the known networks, as trusted code or as ONNX."""
    folder.mkdir(parents=True, exist_ok=True)
    module = getattr(known_networks, name)()
    if step == "onnx":
        with warnings.catch_warnings(action="ignore"):
            inputs = tuple(map(torch.zeros, shapes))
            torch.onnx.export(module, inputs, folder / "net.onnx", dynamo=False)
        keys |= {"file": "net.onnx"}
    else:
        mv.trust(shutil.copy(known_networks.__file__, folder / "net.py"))
        torch.save(module.state_dict(), folder / "net.pt")
        height, width = shapes[0][-2:]
        keys |= {"file": "net.py", "name": name, "weights": "net.pt"}
        keys |= {"height": height, "width": width}
    network = {"step": step, **keys}
    return write_recipe(Path(folder), tasks=[task], input=unit, network=network, **dict(top))
