"""Training the walk-throughs' classifiers on phantoms, and charting their decisions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.phantom import FIELD_MM, Lesion, Phantom, draw_phantom
from mammoviewer.methods.parameters import Parameter
from mammoviewer.progress import Progress
from mammoviewer.teaching.plots import Chart, Series
from mammoviewer.teaching.walkthroughs.breast_image import MM_PER_PIXEL, BreastImage

SHAPES = ("round", "spiculated")
CAUTION = "It learned from phantoms: it shows the mechanism and says nothing about this patient."
FUZZY_CLASSIFIER = Parameter("classifier", "fcm", choices=("k-means", "fcm", "anfis"))
SVM_FORMULA = "f(x) = Σ αᵢ yᵢ exp(−γ ‖x − xᵢ‖²) + b"
SVM_PARAMETERS = Parameter("cost", 1.0, 0.1, 50.0), Parameter("gamma", 1.0, 0.1, 20.0)
MASSES_PER_PHANTOM = 4
_PLACES = ((0.25, -0.4), (0.25, 0.4), (0.58, -0.27), (0.58, 0.27))


@cache
def mass_phantom(number: int, view: int = 0) -> Phantom:
    """Four masses, round and spiculated in turn. Another view moves them a little."""
    radii = np.random.default_rng(number).uniform(5, 10, MASSES_PER_PHANTOM)
    lesions = [
        Lesion(SHAPES[(index + number) % 2], depth + 0.01 * view, offset, radius)
        for index, ((depth, offset), radius) in enumerate(zip(_PLACES, radii, strict=True))
    ]
    shape = round(FIELD_MM / MM_PER_PIXEL), round(FIELD_MM / MM_PER_PIXEL / 2)
    density = number * 0.618 % 1
    return draw_phantom(view="CC", lesions=lesions, shape=shape, density=density, seed=number)


def masses(count: int, progress: Progress, view: int = 0) -> tuple[list[BreastImage], np.ndarray]:
    """Phantom masses, and the index in SHAPES of each."""
    breasts: list[BreastImage] = []
    labels = []
    for number in range(-(-count // MASSES_PER_PHANTOM)):
        progress(len(breasts) / count, "Drawing phantoms")
        phantom = mass_phantom(number, view)
        values = phantom.image.values()
        for lesion, points in zip(phantom.lesions, phantom.rings, strict=True):
            # The box follows the size alone: a spiculated outline's own box would tell its class.
            x, y = points.mean(0)
            box = Box(x, y, x, y).grown(1.1 * lesion.radius_mm / MM_PER_PIXEL)
            breasts.append(BreastImage(values, phantom.breast, box))
            labels.append(SHAPES.index(lesion.kind))
    return breasts[:count], np.array(labels[:count])


def masses_and_normals(count: int, progress: Progress) -> tuple[list[BreastImage], np.ndarray]:
    """Regions between the masses, labelled 0, then as many on masses, labelled 1."""
    found, _ = masses(count // 2, progress)
    normal = []
    for index, breast in enumerate(found):
        x, y = np.array([18 + 24 * (index % MASSES_PER_PHANTOM), FIELD_MM / 2]) / MM_PER_PIXEL
        normal.append(replace(breast, finding=Box(x, y, x, y).grown(breast.finding.width / 2)))
    return normal + found, np.repeat([0, 1], len(found))


def feature_rows(
    breasts: Sequence[BreastImage],
    describe: Callable[[BreastImage], np.ndarray],
    progress: Progress,
) -> np.ndarray:
    rows = []
    for number, breast in enumerate(breasts):
        progress(number / len(breasts), "Measuring the phantoms")
        rows.append(describe(breast))
    return np.array(rows)


def mass_features(
    count: int, describe: Callable[[BreastImage], np.ndarray], progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The feature rows and labels of phantom masses."""
    breasts, labels = masses(count, progress)
    return feature_rows(breasts, describe, progress), labels


def classifier(name: str, **values: Any) -> Any:
    from mammoviewer.methods.classify.catalogue import CLASSIFIERS

    return CLASSIFIERS[name](**values)


def class_dots(rows: np.ndarray, labels: np.ndarray, classes: Sequence[str]) -> list[Series]:
    return [
        Series.through(name, rows[labels == label], colour, "dots")
        for label, (name, colour) in enumerate(zip(classes, ("blue", "orange"), strict=True))
    ]


def scatter(
    title: str,
    rows: np.ndarray,
    labels: np.ndarray,
    own: np.ndarray,
    axes: Sequence[str],
    classes: Sequence[str] = SHAPES,
    model: Any = None,
) -> Chart:
    """Two columns of the phantoms and of the open image, over a fitted model's decisions."""
    both = np.vstack([rows, own])
    spare = 0.08 * np.ptp(both, axis=0) + 1e-6
    low, high = both.min(0) - spare, both.max(0) + spare
    backdrop = None
    if model is not None:
        grid = np.stack(np.meshgrid(*np.linspace(low, high, 64).T), -1)
        backdrop = model.predict_proba(grid.reshape(-1, 2))[:, 1].reshape(64, 64)
    series = class_dots(rows, labels, classes)
    series.append(Series("this region", own[:1], own[1:], "foreground", "star"))
    x_range, y_range = zip(low.tolist(), high.tolist(), strict=True)
    return Chart(title, axes[0], series, axes[1], {}, x_range, y_range, backdrop)
