"""Targets for recipes, model files and users' own networks."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.torch

import mammoviewer as mv
from mammoviewer import locations
from mammoviewer.domain.outline import Outline
from mammoviewer.imaging.header import Spacing, SpacingBasis
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.models.predict import load_model, predict, predict_study
from mammoviewer.models.recipe import read_recipe
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import Input
from tests.models.known_networks import Mask
from tests.models.own_files import known_recipe, write_recipe

STORED = Path(__file__).parents[1] / "models" / "stored"


def recipes(folder):
    shipped = sorted((locations.resources() / "recipes").glob("*.toml"))
    return [Path(shutil.copy(path, folder)) for path in shipped], lambda p: read_recipe(p).title


def _predictor():
    phantom = draw_phantom(shape=(256, 208), lesions=(Lesion("round", 0.5, 0.2, 11),))
    spacing = Spacing(0.1, 0.1, SpacingBasis.STATED)
    fine = replace(phantom.image, header=replace(phantom.image.header, spacing=spacing))

    def read(path):
        model = load_model(path, Run())
        image = fine if path.stem == "calcification-detector" else phantom.image
        if model.card.input is Input.STUDY:
            result = predict_study(model, [image], Run())
        else:
            result = predict(model, image, Outline.polygon(phantom.rings[0]), Run())
        scores = [result.score or 0, *(mark.score for mark in result.marks)]
        assert all(0 <= score <= 1 for score in scores)
        assert all(np.isfinite(each.values).all() for each in result.maps)
        return result.score, model.card.cut_off, model.card.performance

    return read


def models(folder):
    shipped = locations.resources() / "models"
    names = ("fuzzy-masses", "fourier-svm", "rank-r", "breast-density", "calcification-detector")
    sources = [*(shipped / f"{name}.mvmodel" for name in names), *STORED.glob("**/*.mvmodel")]
    mv.trust(shutil.copy(STORED / "format-3" / "own.txt", folder / "own.py"))
    seeds = [Path(shutil.copy(path, folder)) for path in sources if "hanman" not in path.name]
    return seeds, _predictor()


def networks(folder):
    """Recipes that run an ONNX file or trusted code, and the files of numbers that they name."""
    small, views = [(1, 1, 32, 32)], {"step": "study", "views": "LCC RCC LMLO RMLO"}
    window = {"step": "window", "size_mm": 80}
    seeds = []
    for name, task, unit, keys in (
        ("Share", "malignancy", {"step": "roi", "margin": 0.2}, {"heat_map": True, "std": 0.5}),
        ("Mask", "outline", window, {"fit": "pad", "output": "logits", "white": 1.2}),
        ("Boxes", "detect", {"step": "image", "mm_per_pixel": 2.0}, {"cut_off": 0.3}),
        ("Yolo", "calcifications", "image", {"boxes": "yolo", "mirror": "right", "size": 32}),
        (
            "ThreeClasses",
            "pixels",
            "image",
            {"top": {"classes": ["mass", "calcification", "unmarked"]}},
        ),
        ("FourInputs", "study-abnormality", views | {"layout": "inputs", "missing": "blank"}, {}),
    ):
        shapes = small * (4 if name == "FourInputs" else 1)
        seeds.append(known_recipe(folder / name, "onnx", name, task, unit, shapes, **keys))
        seeds.append(folder / name / "net.onnx")
    seeds.append(known_recipe(folder / "pt", "torch", "Mask", "detect", "image", small))
    mv.trust(shutil.copy(folder / "pt" / "net.py", folder / "net.py"))
    safetensors.torch.save_file(Mask().state_dict(), folder / "net.safetensors")
    network = {"step": "torch", "file": "net.py", "name": "Mask", "weights": "net.safetensors"}
    write_recipe(folder, tasks=["detect"], input="image", network=network | {"size": 32})
    read = _predictor()
    seeds += [folder / "pt" / "net.pt", folder / "net.safetensors"]
    return seeds, lambda path: read(path.with_name("own.toml"))
