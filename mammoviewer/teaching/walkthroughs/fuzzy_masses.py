"""The fuzzy-masses walk-through, and its stages from the nine features on."""

from functools import partial
from typing import Any

import numpy as np

from mammoviewer.methods.features import nine
from mammoviewer.methods.parameters import Parameter
from mammoviewer.teaching.plots import (
    BarChart,
    Chart,
    ImagePlot,
    Plot,
    Series,
    Slide,
    TextTable,
    stretched,
)
from mammoviewer.teaching.walkthroughs import fuzzy_outlining, phantoms
from mammoviewer.teaching.walkthroughs.breast_image import BreastImage
from mammoviewer.teaching.walkthroughs.fuzzy_outlining import mass_of
from mammoviewer.teaching.walkthroughs.regions import MARGIN, REGION, outlined
from mammoviewer.teaching.walkthroughs.stage import MethodStage, StageInputs, Walkthrough

_CASES = 48
_CLASSIFIER_PARAMETERS = {
    "k-means": (Parameter("clusters", 2, 2, 8),),
    "fcm": (Parameter("rules", 2, 2, 4),),
    "anfis": (Parameter("epochs", 10, 0, 100),),
}
_FORMULAS = {
    "k-means": "A case takes the class shares of the nearest cluster centre",
    "fcm": "y = Σ wᵣ (pᵣ · x + qᵣ) / Σ wᵣ,  wᵣ = Π exp(−(xᵢ − cᵣᵢ)² / 2σᵣᵢ²)",
    "anfis": "y = Σ wᵣ kᵣ / Σ wᵣ,  wᵣ = Π 1 / (1 + |(xᵢ − c) / a|²ᵇ)",
}


def _features(inputs: StageInputs) -> Slide:
    mass = mass_of(inputs, inputs.breast)
    values = zip(nine.NAMES, nine.nine_features(mass), strict=True)
    return Slide(
        [
            outlined("Memberships μ and the mass", mass.enhanced, mass.mask),
            ImagePlot(
                "GLCM p(i, j) in the mass", stretched(nine.mass_glcm(mass)) ** 0.5, heat=True
            ),
            TextTable(
                "The nine features", [("Feature", "Value"), *((n, f"{v:.4g}") for n, v in values)]
            ),
        ],
        "A smooth mass keeps its GLCM close to the diagonal.",
    )


def _describe(inputs: StageInputs, breast: BreastImage) -> np.ndarray:
    return nine.nine_features(mass_of(inputs, breast))


def _phantom_features(inputs: StageInputs) -> tuple[np.ndarray, np.ndarray]:
    return phantoms.mass_features(_CASES, partial(_describe, inputs), inputs.progress)


def _search(inputs: StageInputs) -> Slide:
    from mammoviewer.methods.estimator import inner_folds
    from mammoviewer.methods.select.scoring import SubsetScorer, subsets_by_size

    rows, labels = _phantom_features(inputs)
    splits = inner_folds(labels, None, inputs["folds"])
    scorer = SubsetScorer(phantoms.classifier(inputs["classifier"]), rows, labels, splits)
    for subsets in subsets_by_size(np.arange(len(nine.NAMES)), 2):
        inputs.progress(len(scorer.known) / 502, "Trying subsets")
        scorer(subsets)
    ranked = sorted(scorer.known.items(), key=lambda item: item[1])
    (best, error), sizes = ranked[0], np.array([len(subset) for subset, _ in ranked])
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(sizes))
    dots = [
        Series("a subset", sizes + jitter, [each for _, each in ranked], "blue", "dots"),
        Series("the best", sizes[:1] + jitter[:1], [error], "foreground", "star"),
    ]
    uses = np.bincount(np.concatenate([subset for subset, _ in ranked[:25]]), minlength=9) / 25
    bars = [(name, uses[i], "orange" if i in best else "blue") for i, name in enumerate(nine.NAMES)]
    return Slide(
        [
            Chart("All 502 subsets", "Features in the subset", dots, "Error on unseen cases"),
            BarChart("Share of the 25 best that use it", bars),
        ],
        f"The best, in orange, gets {error:.0%} of {_CASES} phantom masses wrong.",
    )


def _fuzzy_sets(model: Any, name: str, column: int, own: float, axis: str) -> Chart:
    place = (own - model.offset_[column]) / model.scale_[column]
    x = np.linspace(min(-0.2, place), max(1.2, place), 200)
    if name == "fcm":
        shapes = zip(model.centres_[0, :, column], model.widths_[0, :, column], strict=True)
        curves = {
            f"rule {i}": np.exp(-(((x - c) / s) ** 2) / 2) for i, (c, s) in enumerate(shapes, 1)
        }
    else:
        bells = zip(("low", "high"), model.bells_[:, :, 0, column, 0].T, strict=True)
        curves = {word: 1 / (1 + np.abs((x - c) / a) ** (2 * b)) for word, (a, b, c) in bells}
    x = x * model.scale_[column] + model.offset_[column]
    coloured = zip(curves.items(), ("green", "pink", "blue", "orange"), strict=False)
    series = [Series(word, x, degree, colour) for (word, degree), colour in coloured]
    return Chart(f"Fuzzy sets on {axis}", axis, series, rules={"this region": own})


def _classify(inputs: StageInputs) -> Slide:
    name, axes = inputs["classifier"], (inputs["across"], inputs["up"])
    columns = [nine.NAMES.index(axis) for axis in axes]
    own = _describe(inputs, inputs.breast)[columns]
    rows, labels = _phantom_features(inputs)
    model = phantoms.classifier(name, **inputs.chosen(_CLASSIFIER_PARAMETERS[name])).fit(
        rows[:, columns], labels
    )
    plots: list[Plot] = [
        phantoms.scatter("Decision", rows[:, columns], labels, own, axes, model=model)
    ]
    if name != "k-means":
        plots += [_fuzzy_sets(model, name, i, own[i], axis) for i, axis in enumerate(axes)]
    score = model.predict_proba(own[None])[0, 1]
    return Slide(plots, f"Spiculated: {score:.2f}. {phantoms.CAUTION}", _FORMULAS[name])


WALKTHROUGH = Walkthrough(
    "fuzzy-masses",
    "Fuzzy masses",
    "After Dounis, Avramopoulos and Kallergi (2023), doi:10.3390/app131810401",
    (
        REGION,
        *fuzzy_outlining.STAGES,
        MethodStage(
            "Nine features",
            "circularity = 4πA / P²;  energy = Σ p²;  compactness = Σ μ / (Σ |Δμ|)²",
            "Two features describe the outline and one the contrast with the background. Three "
            "come from the grey-level co-occurrence matrix (GLCM), which counts how often level i "
            "has level j on its right. Three treat the enhanced region as a fuzzy shape.",
            _features,
            (MARGIN,),
        ),
        MethodStage(
            "Choose features",
            "2⁹ − 9 − 1 = 502 subsets of two or more",
            "Every subset is tried on phantom masses, round against spiculated, and judged on "
            "folds that it did not train on. Many are nearly as good as the best, so the winner "
            "owes something to luck, and its own error is no fair measure of it.",
            _search,
            (phantoms.FUZZY_CLASSIFIER, Parameter("folds", 3, 2, 6)),
            in_worker=True,
        ),
        MethodStage(
            "Classify",
            "",
            "Two features at a time can be drawn. K-means ignores the labels until it names its "
            "clusters. FCM turns each fuzzy cluster into a rule with a linear output. ANFIS has a "
            "rule for each combination of low and high, and moves its bells downhill.",
            _classify,
            (
                phantoms.FUZZY_CLASSIFIER,
                Parameter("across", "circularity", choices=nine.NAMES),
                Parameter("up", "contrast", choices=nine.NAMES),
            ),
            _CLASSIFIER_PARAMETERS,
            in_worker=True,
            predicts=True,
        ),
    ),
)
