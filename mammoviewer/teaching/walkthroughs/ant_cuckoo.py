"""The walk-through of Haralick features, the ant-cuckoo search and the SVM."""

from functools import partial
from typing import Any

import numpy as np

from mammoviewer.methods.features import haralick
from mammoviewer.methods.features.cooccurrence import DIRECTIONS, quantise
from mammoviewer.methods.parameters import Parameter
from mammoviewer.methods.select.searches import levy_steps
from mammoviewer.teaching.plots import (
    BarChart,
    Chart,
    ImagePlot,
    Series,
    Slide,
    TextTable,
    stretched,
)
from mammoviewer.teaching.walkthroughs import phantoms
from mammoviewer.teaching.walkthroughs.breast_image import BreastImage
from mammoviewer.teaching.walkthroughs.regions import MARGIN, locator, region_in_words
from mammoviewer.teaching.walkthroughs.stage import MethodStage, StageInputs, Walkthrough

_CASES, _ROUNDS, _HOPS = 80, 20, 10
_CLASSES = ("normal", "mass")
_LEVELS = Parameter("levels", 32, 4, 128, help="Grey levels of the matrix.")
_SEARCHES = {
    "ant-cuckoo": "τ ← ρ τ + (Emax − E) / max(Emax − E);  pick by τ × the best nest's value",
    "ant-colony": "τ ← ρ τ + (Emax − E) / max(Emax − E);  pick by τ × mutual information",
    "cuckoo": "nest ← nest + Lévy step, kept if no worse; one nest in four is abandoned",
    "particle-swarm": "v ← v + 2 r (own best − x) + 2 r′ (swarm's best − x);  P(bit) = sigmoid(v)",
}
_TRAILS = (Parameter("persistence", 0.75, 0.0, 1.0, help="ρ: the share of a trail that lasts."),)
_SEARCH_PARAMETERS = {name: _TRAILS if name.startswith("ant") else () for name in _SEARCHES}
_searched: dict[str, tuple[Any, np.ndarray, np.ndarray]] = {}


def _matrices(inputs: StageInputs) -> Slide:
    (values, tissue), levels = inputs.breast.region(inputs["margin"]), inputs["levels"]
    counts = haralick.direction_matrices(values, tissue, levels)
    used = np.flatnonzero(counts.sum((0, 1)))
    span = slice(used[0], used[-1] + 1)
    matrices = [
        ImagePlot(f"GLCM at {degrees}°", stretched(matrix[span, span]) ** 0.4, heat=True)
        for degrees, matrix in zip(DIRECTIONS, counts, strict=True)
    ]
    coarse = ImagePlot(f"In {levels} levels", stretched(quantise(values, levels) / levels))
    return Slide(
        [locator(inputs), coarse, *matrices],
        f"{region_in_words(inputs)} The matrices show levels {used[0]} to {used[-1]}.",
    )


def _describe(inputs: StageInputs, breast: BreastImage) -> np.ndarray:
    return haralick.haralick_features(*breast.region(inputs["margin"]), inputs["levels"])


def _features(inputs: StageInputs) -> Slide:
    columns = _describe(inputs, inputs.breast).reshape(len(haralick.ROWS), -1).T
    rows = [
        (name, *(f"{value:.3g}" for value in values))
        for name, values in zip(haralick.MEASURES, columns, strict=True)
    ]
    return Slide([TextTable("13 measures × 6 = 78 features", [("Measure", *haralick.ROWS), *rows])])


def _flights(inputs: StageInputs) -> Slide:
    random, shape = np.random.default_rng(inputs["flight"]), (_HOPS * 30, 2)
    steps = levy_steps(random, shape), 0.8 * random.standard_normal(shape)
    paths, taken = np.cumsum(steps, axis=1), _HOPS * inputs["tens_of_steps"]
    x_range, y_range = zip(paths.min((0, 1)) - 2, paths.max((0, 1)) + 2, strict=True)
    kinds = (("Lévy flight", "orange"), ("Gaussian walk", "blue"))
    walks = [
        Series.through(name, path[:taken], c) for (name, c), path in zip(kinds, paths, strict=True)
    ]
    lengths = np.linalg.norm(steps, axis=2)[:, :taken]
    order = np.arange(1, taken + 1)
    sizes = [Series(name, order, each, c) for (name, c), each in zip(kinds, lengths, strict=True)]
    return Slide(
        [
            Chart("Two of a nest's 78 values", "", walks, x_range=x_range, y_range=y_range),
            Chart("Length of each step", "Step", sizes, x_range=(0, shape[0])),
        ],
        "The longest steps so far are {:.1f} and {:.1f}.".format(*lengths.max(1)),
    )


def _selection(inputs: StageInputs) -> tuple[Any, np.ndarray, np.ndarray]:
    """The fitted selector and the phantoms' table. The last is kept, so that Play is quick."""
    from mammoviewer.methods.select.selectors import SELECTORS

    name = inputs["search"]
    values = {"size": inputs["size"], "rounds": _ROUNDS, **inputs.chosen(_SEARCH_PARAMETERS[name])}
    key = repr((name, values, inputs["margin"], inputs["levels"]))
    if key not in _searched:
        breasts, labels = phantoms.masses_and_normals(_CASES, inputs.progress)
        rows = phantoms.feature_rows(breasts, partial(_describe, inputs), inputs.progress)
        selector = SELECTORS[name](criterion="brier", **values)
        _searched.clear()
        _searched[key] = selector.fit(rows, labels, progress=inputs.progress), rows, labels
    return _searched[key]


def _trails(inputs: StageInputs) -> Slide:
    selector, reached = _selection(inputs)[0], inputs["round"]
    preference = selector.preferences_ / selector.preferences_.max()
    shown = np.where(np.arange(_ROUNDS)[:, None] < reached, preference, 0) ** 0.5
    now = preference[reached - 1]
    strongest = [(haralick.NAMES[i], now[i], "orange") for i in np.argsort(-now)[:7]]
    rounds, errors = np.arange(1, _ROUNDS + 1), selector.best_errors_
    history = [
        Series("", rounds, errors, "grey", "dashes"),
        Series("", rounds[:reached], errors[:reached], "orange"),
        Series("", [reached], [errors[reached - 1]], "foreground", "dots"),
    ]
    what = "Pheromone" if _SEARCH_PARAMETERS[inputs["search"]] else "Favour"
    return Slide(
        [
            ImagePlot(
                f"{what}: 78 features across, rounds downwards", shown.repeat(4, 0), heat=True
            ),
            BarChart(f"Strongest in round {reached}", strongest),
            Chart("The best subset so far", "Round", history, "Error on unseen cases (Brier)"),
        ],
        f"Searched on {_CASES} phantom regions, mass against normal tissue.",
        _SEARCHES[inputs["search"]],
    )


def _classify(inputs: StageInputs) -> Slide:
    own, (selector, rows, labels) = _describe(inputs, inputs.breast), _selection(inputs)
    chosen = selector.get_support(indices=True)
    chosen = chosen[np.argsort(-selector.preferences_[-1, chosen])]
    svm = partial(phantoms.classifier, "svm", cost=inputs["cost"], gamma=inputs["gamma"])
    pair, title = chosen[:2], "An SVM on the two most favoured"
    axes, model = [haralick.NAMES[index] for index in pair], svm().fit(rows[:, pair], labels)
    chart = phantoms.scatter(title, rows[:, pair], labels, own[pair], axes, _CLASSES, model)
    values = [(haralick.NAMES[index], f"{own[index]:.3g}") for index in chosen]
    score = svm().fit(rows[:, chosen], labels).predict_proba(own[None, chosen])[0, 1]
    return Slide(
        [chart, TextTable("The chosen features", [("Feature", "This region"), *values])],
        f"Mass, from all of them: {score:.2f}. {phantoms.CAUTION}",
    )


WALKTHROUGH = Walkthrough(
    "ant-cuckoo",
    "Ant-Cuckoo",
    "After Jona and Nagaveni (2014), doi:10.3923/pjbs.2014.266.271",
    (
        MethodStage(
            "Co-occurrence",
            "p(i, j) = the share of neighbouring pixels with levels i and j",
            "A grey-level co-occurrence matrix (GLCM) describes texture, one for each direction. "
            "Smooth tissue stays on the diagonal and grain spreads away from it. Strands make the "
            "matrix narrow in their own direction.",
            _matrices,
            (MARGIN, _LEVELS),
        ),
        MethodStage(
            "78 features",
            "energy = Σ p²;  inertia = Σ (i − j)² p;  entropy = −Σ p log₂ p;  …",
            "Thirteen numbers sum up each matrix; their mean and variance over the directions "
            "make 78. Many say nearly the same thing, which is why only five are kept.",
            _features,
            (_LEVELS,),
        ),
        MethodStage(
            "Lévy flights",
            "step = u / |v|^(1 / 1.5),  u ~ N(0, 0.697²),  v ~ N(0, 1)",
            "Five of 78 can be chosen in 21 million ways. A cuckoo's nest holds a value for each "
            "feature, and its five highest are its choice. Nests move by Lévy flights: many small "
            "steps that refine, and a rare long one that escapes a dead end.",
            _flights,
            (
                Parameter("tens_of_steps", 30, 1, 30),
                Parameter("flight", 0, 0, 20, help="The seed."),
            ),
            played="tens_of_steps",
        ),
        MethodStage(
            "Pheromone trails",
            "",
            "Thirty ants each carry a subset to an SVM. The ten best lay pheromone τ on their "
            "features, more for a lower error E, and old trails fade. New ants inherit some "
            "features and follow the trails for the rest. The forms are standard ones, which "
            "stand in for the paper's.",
            _trails,
            (
                Parameter("search", "ant-cuckoo", choices=tuple(_SEARCHES)),
                Parameter("size", 5, 2, 8, help="Features to keep."),
                Parameter("round", _ROUNDS, 1, _ROUNDS),
            ),
            _SEARCH_PARAMETERS,
            played="round",
            in_worker=True,
        ),
        MethodStage(
            "Classify",
            phantoms.SVM_FORMULA,
            "An SVM with a radial kernel parts the classes. A high gamma and cost let it wrap "
            "round single cases. The paper measured it on the cases that it had chosen features "
            "with; the lesson on evaluation shows what that does.",
            _classify,
            phantoms.SVM_PARAMETERS,
            in_worker=True,
            predicts=True,
        ),
    ),
)
