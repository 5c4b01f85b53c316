"""The walk-through of HanmanNets and the Hanman transform classifier."""

from functools import lru_cache

import numpy as np

from mammoviewer.imaging.mammogram import resampled
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.methods.features import information_sets as sets
from mammoviewer.methods.parameters import Parameter
from mammoviewer.models.backbones import backbone_file
from mammoviewer.models.run import Run
from mammoviewer.teaching.plots import (
    Chart,
    ImagePlot,
    Series,
    Slide,
    TextTable,
    montage,
    stretched,
)
from mammoviewer.teaching.walkthroughs import phantoms
from mammoviewer.teaching.walkthroughs.breast_image import MM_PER_PIXEL, breast_image_of
from mammoviewer.teaching.walkthroughs.stage import MethodStage, StageInputs, Walkthrough

BACKBONE = "resnet18"
_CLASSES, _CASES = ("fatty", "dense"), 16
_FORMULAS = {
    "resnet-m": "H = F + x",
    "1r": "H = x (F + x)",
    "1s": "H = 1 / (1 + exp(−x (F + x)))",
    "type-2": "H = x F",
}
_ERRORS = {
    "plain": "e = |H − H′|",
    "exponential": "e = |x (exp(−H) − exp(−H′))|",
    "sigmoid": "e = |x (S(H) − S(H′))|",
}


def _square(values: np.ndarray, size: int) -> np.ndarray:
    return resampled(values, (size, size))


def _maps(images: np.ndarray, layer: str) -> np.ndarray:
    run = Run()
    weights = backbone_file(BACKBONE, run)  # Asks for a download before the slow imports.
    from mammoviewer.methods.networks.backbones import feature_maps
    from mammoviewer.models.pipeline.deep_features import load_network

    network = load_network(BACKBONE, weights)
    return run.on_device(
        lambda device, batch: feature_maps(network, images, layer, device, batch), 8
    )


def _open_image_maps(inputs: StageInputs) -> tuple[np.ndarray, np.ndarray]:
    image = _square(inputs.breast.values, inputs["size"])
    return image, _maps(image[None], inputs["layer"])[0]


@lru_cache(maxsize=2)
def _phantom_maps(size: int, layer: str) -> tuple[np.ndarray, np.ndarray]:
    """Fatty and dense in turn, with their feature maps."""
    images = []
    for seed in range(_CASES):
        view, density = ("CC", "MLO")[seed // 2 % 2], (0.0, 1.0)[seed % 2]
        phantom = draw_phantom(view=view, shape=(320, 260), density=density, seed=seed)
        images.append(_square(breast_image_of(phantom.image, None).values, size))
    return np.stack(images), _maps(np.stack(images), layer)


def _input(inputs: StageInputs) -> Slide:
    values, size = inputs.breast.values, inputs["size"]
    mm = len(values) / size * MM_PER_PIXEL
    return Slide(
        [
            ImagePlot("The breast", values),
            ImagePlot("What the network gets", _square(values, size)),
        ],
        f"One pixel is now {mm:.1f} mm high. A microcalcification is under 1 mm.",
    )


def _feature_maps(inputs: StageInputs) -> Slide:
    image, maps = _open_image_maps(inputs)
    liveliest = [stretched(maps[index]) for index in np.argsort(-maps.std((1, 2)))[:16]]
    return Slide(
        [
            ImagePlot("Input", image),
            ImagePlot("The 16 liveliest feature maps", montage(liveliest, 4), heat=True),
            ImagePlot("All merged: F", sets.merged_map(maps), heat=True),
        ],
        "This layer has {} maps of {} × {}.".format(*maps.shape),
    )


def _information(inputs: StageInputs) -> Slide:
    image, maps = _open_image_maps(inputs)
    information = sets.information_map(image, maps, inputs["kind"])
    return Slide(
        [
            ImagePlot("The shrunk image: x", sets.shrunk_image(image, maps), heat=True),
            ImagePlot("Membership: F", sets.merged_map(maps), heat=True),
            ImagePlot("Information: H", stretched(information), heat=True),
        ],
        f"These {information.size} values are the image's features.",
        _FORMULAS[inputs["kind"]],
    )


def _transform(inputs: StageInputs) -> Slide:
    base, error = inputs["base"], np.linspace(0, 1, 100)

    def t_norm(other: float) -> np.ndarray:
        return np.log1p((base**error - 1) * (base**other - 1) / (base - 1)) / np.log(base)

    others = zip((0.1, 0.5, 0.9), ("blue", "green", "orange"), strict=True)
    joint = [Series(f"e′ = {other}", error, t_norm(other), colour) for other, colour in others]
    terms = [
        Series("membership exp(−E)", error, np.exp(-error), "green", "dashes"),
        Series("term of T", error, error * np.exp(-error * np.exp(-error))),
    ]
    return Slide(
        [
            Chart("Frank's t-norm", "One image's error e", joint, "E", y_range=(0, 1)),
            Chart("The Hanman transform", "Joint error E", terms, y_range=(0, 1)),
        ],
        f"Errors of 0.5 and 0.5 join to {np.interp(0.5, error, t_norm(0.5)):.3f}.",
    )


def _decide(inputs: StageInputs) -> Slide:
    (image, maps), kind = _open_image_maps(inputs), inputs["kind"]
    inputs.progress(0.2, "Running the backbone on phantoms")
    images, all_maps = _phantom_maps(inputs["size"], inputs["layer"])
    rows = [sets.information_row(*each, kind) for each in zip(images, all_maps, strict=True)]
    model = phantoms.classifier("hanman", error=inputs["error"], paired=True, base=inputs["base"])
    model.set_params(sigmoid_rows=kind == "1s").fit(rows, np.arange(_CASES) % 2)
    (least,), (pairs,) = model.transforms([sets.information_row(image, maps, kind)])
    winner = least.argmin()
    error = _ERRORS[inputs["error"]]
    if (kind, inputs["error"]) == ("1s", "sigmoid"):
        error = "e = |x (H − H′)|, since H is a sigmoid already"
    nearest = [
        ImagePlot(f"The nearest {name} pair", montage(list(images[pair]), 2))
        for name, pair in zip(_CLASSES, pairs, strict=True)
    ]
    scores = [(name, f"{value:.4g}") for name, value in zip(_CLASSES, least, strict=True)]
    return Slide(
        [
            ImagePlot("This breast", image),
            *nearest,
            TextTable("The least wins", [("Class", "T"), *scores]),
        ],
        f"It says {_CLASSES[winner]}. {phantoms.CAUTION}",
        f"{error};  class = argmin over classes of min over pairs of T",
    )


WALKTHROUGH = Walkthrough(
    "hanman-nets",
    "HanmanNets",
    "After Dabass, Hanmandlu, Vig and Vasikarla (2024), doi:10.4236/jmp.2024.157045",
    (
        MethodStage(
            "Whole image",
            "input = the breast, resampled to a square",
            "This method needs no region: it takes the whole breast, shrunk to the size that a "
            "network for photographs expects. Density survives that. A small lesion hardly does.",
            _input,
            (Parameter("size", 224, 64, 448),),
        ),
        MethodStage(
            "Feature maps",
            "F = the mean of a layer's feature maps, scaled to [0, 1]",
            "ResNet-18, trained on photographs, answers with a stack of maps. Early layers find "
            "edges and grain; later ones are coarser and more abstract. The paper merges the stack "
            "into one map without saying how, so the mean is our stand-in.",
            _feature_maps,
            (Parameter("layer", "layer3", choices=("layer1", "layer2", "layer3", "layer4")),),
            in_worker=True,
        ),
        MethodStage(
            "Information set",
            "",
            "A grey value times its degree of membership is an information value. Here F plays the "
            "membership. Type 1 adds the image to it, as ResNet's skip connections do; type 2, "
            "meant for AlexNet, GoogLeNet and VGG-16, does not.",
            _information,
            (Parameter("kind", "1r", choices=tuple(sets.KINDS)),),
            in_worker=True,
        ),
        MethodStage(
            "Hanman transform",
            "E = log(1 + (P^e − 1)(P^e′ − 1) / (P − 1)) / log P;  T = Σ E exp(−E exp(−E))",
            "Two training images each differ from the new one, cell by cell. A t-norm, a fuzzy "
            "'and', joins the two errors, and is small wherever either is. So a pair scores well "
            "if between them they explain every part of the image.",
            _transform,
            (Parameter("base", 2.0, 1.1, 20.0, help="P."),),
        ),
        MethodStage(
            "Classify",
            "",
            "Every pair of training images in a class is tried, and the class with the least T "
            "wins. An image that is itself in the training set has T = 0 and is always right, "
            "which is one way to a perfect score.",
            _decide,
            (Parameter("error", "exponential", choices=tuple(_ERRORS)),),
            in_worker=True,
            predicts=True,
        ),
    ),
)
