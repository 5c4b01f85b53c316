"""Fitting a recipe to a feature table: reduction, selection, classifier and calibration.

A model file keeps the reduction, the chosen columns and the calibration as numbers. Of the
classifier it keeps the reduced training table, and fits it again on loading. So the file holds no
library's objects, and opens under any later scikit-learn.
"""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Floats
from mammoviewer.methods.estimator import Split, inner_folds
from mammoviewer.models.calibration import calibrated, fit_calibration, log_scores, uncalibrated
from mammoviewer.models.choice import Choice
from mammoviewer.models.learner import Arrays
from mammoviewer.models.own_modules import own_errors
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run

Numbers = NDArray[np.int_]


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """A row of features for each case, with its class, its patient and its density."""

    rows: Floats
    labels: Numbers
    patients: Numbers
    """Numbers that only tell patients apart."""
    tissue: Numbers
    """A number for each breast density; -1 where it is unknown."""

    def __getitem__(self, chosen: Any) -> "FeatureTable":
        return FeatureTable(*(array[chosen] for array in vars(self).values()))


class Pipeline:
    """A recipe's fitted reduction, selection, classifier and calibration."""

    def __init__(self, recipe: Recipe, classes: int, arrays: Arrays, run: Run) -> None:
        self.recipe, self.classes, self.arrays = recipe, classes, arrays
        # A 1S model of format 1 lacks this array: it was calibrated with a second sigmoid.
        self.classifier = new_classifier(recipe, int(arrays["seed"]), "sigmoid_rows" in arrays)
        tissue = [str(kind) if kind >= 0 else "" for kind in arrays["tissue"]]
        _fit(
            "classify",
            self.classifier,
            arrays["rows"].astype(float),
            arrays["labels"],
            groups=arrays["patients"],
            tissue=tissue,
            progress=run.progress,
        )

    def on_rows(self, chosen: Numbers, run: Run) -> "Pipeline":
        """The same columns, with the classifier fitted on only some of the training rows."""
        some = {
            name: self.arrays[name][chosen] for name in ("rows", "labels", "patients", "tissue")
        }
        return Pipeline(self.recipe, self.classes, self.arrays | some, run.part(1, 1))

    def inputs(self, rows: Floats) -> Floats:
        """The classifier's own input for these features."""
        return _reduced(self.recipe, self.arrays, rows)[:, self.arrays["columns"]]

    def probabilities(self, rows: Floats, run: Run) -> Floats:
        return calibrated(self.scores(self.inputs(rows), run), self.arrays["calibration"])

    def scores(self, inputs: Floats, run: Run) -> Floats:
        """Rows by classes, on the scale of logarithms. A class never seen gets the lowest."""
        model = self.classifier
        if hasattr(model, "decision_function"):
            seen = self.ask(model.decision_function, inputs, run)
            seen = np.column_stack([-seen, seen]) / 2 if seen.ndim == 1 else seen
        elif hasattr(model, "predict_proba"):
            seen = log_scores(self.ask(model.predict_proba, inputs, run))
        else:
            seen = (self.ask(model.predict, inputs, run)[:, None] == self.seen).astype(float)
        if not np.isfinite(seen).all():
            raise UserError("[classify] the classifier gave scores that are not numbers")
        scores = np.repeat(seen.min(1, keepdims=True) - 1, self.classes, axis=1)
        scores[:, self.seen] = seen
        return scores

    @property
    def seen(self) -> Numbers:
        return np.unique(self.arrays["labels"])

    def ask(self, method: Callable[[Floats], Any], inputs: Floats, run: Run) -> NDArray[Any]:
        """Call one of the classifier's methods in pieces, on the device if it takes one."""
        model = self.classifier

        def answer(device: str | None, batch: int) -> NDArray[Any]:
            if device:
                model.set_params(device=device)
            parts = []
            for start in range(0, len(inputs), batch):
                run.progress(start / len(inputs), "Classifying")
                parts.append(method(inputs[start : start + batch]))
            return np.concatenate(parts)

        try:
            with own_errors():
                return run.on_device(answer, 32) if hasattr(model, "device") else answer(None, 4096)
        except ValueError as error:
            raise UserError(f"[classify] {error}") from error


def fit_pipeline(
    recipe: Recipe, classes: int, table: FeatureTable, run: Run, splits: list[Split] | None = None
) -> Pipeline:
    """Fit and calibrate all steps. `splits` replaces the selector's inner folds."""
    calibrate = recipe.stages["calibrate"]
    folds = []
    if calibrate.step.name != "none":
        folds = inner_folds(table.labels, table.patients, calibrate.values["folds"], run.seed)
    last = len(folds) / (len(folds) + 1)
    scores, labels = [], []
    for (train, test), share in run.part(0, last).shares(folds):
        # Selection is repeated in each fold: scores of cases that helped to choose are too sure.
        inner = _fit_steps(recipe, classes, table[train], share.part(0, 0.8), None)
        scores.append(inner.scores(inner.inputs(table.rows[test]), share.part(0.8, 1)))
        labels.append(table.labels[test])
    pipeline = _fit_steps(recipe, classes, table, run.part(last, 1), splits)
    if folds:
        pipeline.arrays["calibration"] = fit_calibration(np.vstack(scores), np.hstack(labels))
    return pipeline


def fit_reduction(recipe: Recipe, rows: Floats) -> Arrays:
    if not (choice := recipe.stages.get("reduce")):
        return {}
    mean, matrix = recipe.target("reduce")(_reduced(recipe, {}, rows), **choice.arguments)
    return {"mean": mean.astype(np.float32), "matrix": matrix.astype(np.float32)}


def reduced_once(recipe: Recipe, table: FeatureTable) -> tuple[Recipe, FeatureTable]:
    """The table with the reduction fitted on all of it, and the recipe for what is left to do."""
    if "reduce" not in recipe.stages:
        return recipe, table
    rows = _reduced(recipe, fit_reduction(recipe, table.rows), table.rows)
    stages = {
        key: value for key, value in recipe.stages.items() if key not in ("features", "reduce")
    }
    if _has_sigmoid_values(recipe) and stages["classify"].values.get("error") == "sigmoid":
        # Without grey values, the sigmoid error of sigmoid values is their plain difference.
        values = {**stages["classify"].values, "error": "plain"}
        stages["classify"] = replace(stages["classify"], values=values)
    return replace(recipe, stages=stages), replace(table, rows=rows)


def _fit_steps(
    recipe: Recipe, classes: int, table: FeatureTable, run: Run, splits: list[Split] | None
) -> Pipeline:
    run.progress(0, "Fitting")
    arrays = fit_reduction(recipe, table.rows)
    rows = _reduced(recipe, arrays, table.rows)
    columns = np.arange(rows.shape[1])
    if "select" in recipe.stages:
        columns = _selected(recipe, replace(table, rows=rows), run.part(0, 0.9), splits)
    arrays |= {
        "columns": columns,
        "rows": rows[:, columns].astype(np.float32),
        "labels": table.labels.astype(np.int16),
        "patients": np.unique(table.patients, return_inverse=True)[1].astype(np.int32),
        "tissue": table.tissue.astype(np.int16),
        "seed": np.array(run.seed),
        "calibration": uncalibrated(classes),
    }
    if _has_sigmoid_values(recipe):
        arrays["sigmoid_rows"] = np.array(True)
    return Pipeline(recipe, classes, arrays, run.part(0.9, 1))


def _selected(recipe: Recipe, table: FeatureTable, run: Run, splits: list[Split] | None) -> Numbers:
    choice = recipe.stages["select"]
    values = dict(choice.values)
    most = values.pop("cases", len(table.rows))
    if len(table.rows) > most and splits is None:
        order = np.random.default_rng(run.seed).permutation(len(table.rows))
        one_of_each = order[np.unique(table.labels[order], return_index=True)[1]]
        table = table[np.union1d(order[:most], one_of_each)]
    classifier = new_classifier(recipe, run.seed, _has_sigmoid_values(recipe))
    selector = _built(recipe, replace(choice, values=values), run.seed, classifier=classifier)
    extras = {"groups": table.patients, "progress": run.progress, "splits": splits}
    _fit("select", selector, table.rows, table.labels, **extras)
    if not selector.get_support().any():
        raise UserError(f"[select] the step {choice.step.name} kept no feature")
    return np.flatnonzero(selector.get_support())


def new_classifier(recipe: Recipe, seed: int, sigmoid_rows: bool = False) -> Any:
    choice = recipe.stages["classify"]
    return _built(recipe, choice, seed, paired=_is_paired(recipe), sigmoid_rows=sigmoid_rows)


def _has_sigmoid_values(recipe: Recipe) -> bool:
    return _has_grey_values(recipe) and recipe.stages["features"].values.get("kind") == "1s"


def _has_grey_values(recipe: Recipe) -> bool:
    return "features" in recipe.stages and recipe.stages["features"].step.paired


def _is_paired(recipe: Recipe) -> bool:
    """Whether the classifier gets grey values too. No step may have mixed the columns."""
    unmixed = not {"reduce", "select"} & set(recipe.stages)
    return _has_grey_values(recipe) and unmixed and recipe.stages["classify"].step.name == "hanman"


def _reduced(recipe: Recipe, arrays: Arrays, rows: Floats) -> Floats:
    if _has_grey_values(recipe) and not _is_paired(recipe):
        rows = rows[:, : rows.shape[1] // 2]
    return (rows - arrays["mean"]) @ arrays["matrix"] if "matrix" in arrays else rows


def _built(recipe: Recipe, choice: Choice, seed: int, **offered: Any) -> Any:
    """The step's estimator, seeded, and given whichever of `offered` it has an argument for."""
    stage = choice.step.stage
    make = recipe.target(stage)
    try:
        estimator = make(**choice.arguments, **_accepted(make, offered))
    except UserError as error:
        raise UserError(f"[{stage}] {error}") from error
    if not all(hasattr(estimator, method) for method in ("fit", "get_params", "set_params")):
        given = type(estimator).__name__
        raise UserError(f"[{stage}] the step gives a {given}, not a scikit-learn estimator")
    seeds = [
        key
        for key in estimator.get_params()
        if (name := key.rpartition("__")[2]) in ("seed", "random_state")
        and name not in choice.values
    ]
    return estimator.set_params(**dict.fromkeys(seeds, seed))


def _fit(stage: str, estimator: Any, rows: Floats, labels: Numbers, **offered: Any) -> None:
    try:
        with warnings.catch_warnings(action="ignore"), own_errors():
            estimator.fit(rows, labels, **_accepted(estimator.fit, offered))
    except (ValueError, TypeError) as error:  # How scikit-learn reports a wrong parameter.
        raise UserError(f"[{stage}] {error}") from error


def _accepted(function: Any, offered: dict[str, Any]) -> dict[str, Any]:
    names = inspect.signature(function).parameters
    return {name: value for name, value in offered.items() if name in names}
