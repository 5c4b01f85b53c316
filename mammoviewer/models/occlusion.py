"""Occlusion maps: how far a classifier's score falls when each part of its input is covered.

After Zeiler and Fergus (2014). The stored pixels are covered, so it works for every classifier.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy.special import logit

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import MAP_VIEWS, OCCLUSION, Map, Prediction
from mammoviewer.errors import Refusal
from mammoviewer.imaging.arrays import Box, Floats
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.crop import BOX_SLACK, breast_box, finding_box, within
from mammoviewer.models.pipeline.view import square_at
from mammoviewer.models.predictor import Predictor
from mammoviewer.models.run import Run

_CELLS, _CELLS_A_VIEW = 100, 48
"""About so many in a map. A cover hides two by two of them."""
_LEAST_FALL = 1e-3
"""In log odds. Less is not worth drawing."""


def for_image(
    model: Predictor, whole: Prediction, image: Mammogram, outline: Outline | None, run: Run
) -> Prediction:
    """The prediction with this map in place of its own. A sliding window keeps its own."""
    values = model.recipe.stages["input"].values
    if outline is None and model.recipe.unit == "window":
        return whole
    if outline is None:
        box = breast_box(image)
    elif model.recipe.unit == "window":
        box = square_at(image, outline, values["size_mm"])
    else:
        box = finding_box(outline, max(values.get("margin", 0), BOX_SLACK))
    box, quiet = within(image, box), replace(run.quiet, show=None)
    falls = _falls(whole, image, box, lambda covered: model.predict(covered, outline, quiet), run)
    return _with_maps(whole, [(box, falls)])


def for_study(
    model: Predictor, whole: Prediction, images: Sequence[Mammogram], run: Run
) -> Prediction:
    """A map for each view that a network took at once, or else for the deciding view."""
    if "views" not in whole.details:
        return for_image(model, whole, images[whole.details.get("view", 0)], None, run)

    def judge(index: int, covered: Mammogram) -> Prediction:
        after = model.predict_study([*images[:index], covered, *images[index + 1 :]], run.quiet)
        if after.details["views"] != whole.details["views"]:
            raise Refusal("The covered view was not used.")
        return after

    used, found = sorted(set(whole.details["views"]) - {None}), []
    for index, share in run.each(used, "View"):
        box = breast_box(images[index])
        falls = _falls(whole, images[index], box, partial(judge, index), share, _CELLS_A_VIEW)
        found.append((box, falls))
    details = {**whole.details, MAP_VIEWS: used}
    return _with_maps(replace(whole, details=details), found)


def _falls(
    whole: Prediction,
    image: Mammogram,
    box: Box,
    judge: Callable[[Mammogram], Prediction],
    run: Run,
    cells: int = _CELLS,
) -> Floats:
    """For each cell of the box, the mean fall in log odds under the covers that hide it."""
    side = (box.width * box.height / cells) ** 0.5
    rows, columns = (max(round(length / side), 2) for length in (box.height, box.width))
    xs, ys = np.linspace(box.x0, box.x1, columns + 1), np.linspace(box.y0, box.y1, rows + 1)
    tissue = image.pixels[box.whole(image.shape).slices][image.tissue(box)]
    grey = np.median(tissue) if tissue.size else 0
    total, covers = np.zeros((2, rows, columns))
    name = _scored_class(whole)
    for (i, j), _ in run.each([*product(range(rows - 1), range(columns - 1))], "Covering part"):
        part = Box(xs[j], ys[i], xs[j + 2], ys[i + 2]).whole(image.shape)
        if not (hidden := image.tissue(part)).any():
            continue
        covered = replace(image, pixels=image.pixels.copy())
        covered.pixels[part.slices][hidden] = grey
        vars(covered)["breast"] = image.breast  # Else a cover could move the crop and its scale.
        try:
            after = judge(covered).probabilities[name]
        except Refusal:
            continue
        total[i : i + 2, j : j + 2] += _log_odds(whole.probabilities[name]) - _log_odds(after)
        covers[i : i + 2, j : j + 2] += 1
    return (total / covers.clip(1)).clip(0)


def _with_maps(whole: Prediction, found: Sequence[tuple[Box, Floats]]) -> Prediction:
    name, most = _scored_class(whole), max(float(falls.max()) for _, falls in found)
    note = (
        f"Covering the occlusion map's brightest part lowers the log odds of {name} by "
        f"{most:.2g}. The map shows what the model reacts to, not where a lesion is."
    )
    if most < _LEAST_FALL:
        most, note = np.inf, f"Covering no single part lowers the score for {name}."
    title = f"Occlusion: what speaks for {name}"
    maps = (Map(title, box, (falls / most).astype(np.float32)) for box, falls in found)
    details = {**whole.details, OCCLUSION: True}
    return replace(whole, maps=tuple(maps), notes=(*whole.notes, note), details=details)


def _scored_class(prediction: Prediction) -> str:
    classes = list(prediction.probabilities)
    return classes[1] if len(classes) == 2 else prediction.label


def _log_odds(probability: float) -> float:
    return float(logit(np.clip(probability, 1e-12, 1 - 1e-12)))
