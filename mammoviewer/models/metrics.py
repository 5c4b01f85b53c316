"""Classification metrics, with intervals from resampling patients, and their wording."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.imaging.arrays import Floats
from mammoviewer.models.examples import Example

RESAMPLES = 1000
TITLES = {
    "accuracy": "Accuracy",
    "majority_accuracy": "Always the commonest class",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1": "F1",
    "log_loss": "Log loss",
    "auc": "AUC",
}
HELD_OUT, NOT_HELD_OUT = "Held-out", "Possibly optimistic"
_CURVE_POINTS = 200
_BINS = 10
_FEW_PATIENTS = 10


@dataclass(frozen=True, eq=False)
class Outcome:
    """A model's answers and the truth: one row for a case, or many for its pixels or marks."""

    example: Example
    truth: NDArray[np.int_]
    """A class index for each row."""
    probabilities: Floats
    """Rows by classes."""
    measures: Mapping[str, float] = field(default_factory=dict)
    """Such as Dice. Each is reported as its mean, with an interval by patient."""


def class_outcomes(
    examples: Sequence[Example], classes: Sequence[str], probabilities: Floats
) -> list[Outcome]:
    """The outcomes of examples that have one class, and one row of probabilities, each."""
    return [
        Outcome(example, np.array([classes.index(example.label)]), row[None])
        for example, row in zip(examples, probabilities, strict=True)
    ]


def stacked(outcomes: Sequence[Outcome]) -> tuple[NDArray[np.int_], Floats]:
    truth = np.concatenate([outcome.truth for outcome in outcomes]).astype(int)
    return truth, np.concatenate([outcome.probabilities for outcome in outcomes])


def figures_of(outcomes: Sequence[Outcome], seed: int = 0) -> dict[str, Any]:
    """Each figure, None where it is undefined, and under `intervals` its 95 % interval.

    With two classes the second is positive. With more, figures are means of each class against
    the rest.
    """
    return estimates(resampled_figures(outcomes, seed))


def resampled_figures(outcomes: Sequence[Outcome], seed: int) -> dict[str, Floats]:
    """Each figure's value, and after it one for each resampling of the patients.

    The same patients and seed give the same resamplings.
    """
    truth, probabilities = stacked(outcomes)
    patient = np.unique([outcome.example.patient for outcome in outcomes], return_inverse=True)[1]
    count = patient.max() + 1
    drawn = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    draws = np.vstack([np.ones(count), drawn])
    of_row = np.repeat(patient, [len(outcome.truth) for outcome in outcomes])
    chunk = max(2_000_000 // max(len(truth), 1), 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        parts = [
            weighted_figures(truth, probabilities, draws[start : start + chunk][:, of_row])
            for start in range(0, len(draws), chunk)
        ]
        values = {name: np.concatenate([part[name] for part in parts]) for name in TITLES}
        for name in dict.fromkeys(name for outcome in outcomes for name in outcome.measures):
            has = [i for i, outcome in enumerate(outcomes) if name in outcome.measures]
            weights = draws[:, patient[has]]
            values[name] = weights @ [outcomes[i].measures[name] for i in has] / weights.sum(1)
    return values


def estimates(values: Mapping[str, Floats]) -> dict[str, Any]:
    """Figures and their `intervals`, from `resampled_figures`."""
    figures: dict[str, Any] = {
        name: float(value[0]) if np.isfinite(value[0]) else None for name, value in values.items()
    }
    figures["intervals"] = {
        name: np.percentile(value[np.isfinite(value)], (2.5, 97.5)).tolist()
        for name, value in values.items()
        if figures[name] is not None
    }
    return figures


def has_few_patients(outcomes: Sequence[Outcome]) -> bool:
    """Whether intervals from these outcomes cannot be relied on."""
    measured = [outcome for outcome in outcomes if outcome.measures] or outcomes
    by_class = Counter(
        k for k, _ in {(k, o.example.patient) for o in outcomes for k in set(o.truth)}
    )
    second = sorted((0, 0, *by_class.values()))[-2]
    patients = len({outcome.example.patient for outcome in measured})
    return patients < _FEW_PATIENTS or second < _FEW_PATIENTS // 2


def weighted_figures(
    truth: NDArray[np.int_], probabilities: Floats, weights: Floats
) -> dict[str, Floats]:
    """One value of each figure for each row of `weights`.

    scikit-learn's metrics take one weighting a call, which is too slow for a bootstrap.
    """
    classes, called, total = probabilities.shape[1], probabilities.argmax(1), weights.sum(1)
    actual, calls = weights @ np.eye(classes)[truth], weights @ np.eye(classes)[called]
    right = weights @ (np.eye(classes)[truth] * (called == truth)[:, None])
    others = total[:, None] - actual
    judged = [1] if classes == 2 else list(range(classes))

    def mean(values: Floats) -> Floats:
        counts = (actual[:, judged] > 0) | (classes == 2)
        return np.where(counts, values, 0).sum(1) / counts.sum(1)

    # A class that is never called has no precision; in a mean over classes it counts as 0.
    precision = right / calls if classes == 2 else np.nan_to_num(right / calls)
    truths = probabilities[np.arange(len(truth)), truth]
    areas = [weighted_auc(truth == k, probabilities[:, k], weights) for k in judged]
    return {
        "accuracy": right.sum(1) / total,
        "majority_accuracy": actual[:, np.bincount(truth, minlength=1).argmax()] / total,
        "sensitivity": mean((right / actual)[:, judged]),
        "specificity": mean((1 - (calls - right) / others)[:, judged]),
        "precision": mean(precision[:, judged]),
        "f1": mean((2 * right / (actual + calls))[:, judged]),
        "log_loss": -weights @ np.log(np.maximum(truths, 1e-15)) / total,
        "auc": mean(np.column_stack(areas)),
    }


def weighted_auc(positive: NDArray[np.bool_], scores: Floats, weights: Floats) -> Floats:
    """The chance that a positive outranks a negative, with ties counting half."""
    if not len(scores):
        return np.full(len(weights), np.nan)
    order = np.argsort(scores)
    starts = np.flatnonzero(np.diff(scores[order], prepend=-np.inf))
    above, below = (
        np.add.reduceat(weights[:, order] * side[order], starts, axis=1)
        for side in (positive, ~positive)
    )
    wins = (above * (np.cumsum(below, axis=1) - below / 2)).sum(1)
    return wins / (above.sum(1) * below.sum(1))


def confusion(outcomes: Sequence[Outcome]) -> list[list[int]]:
    """A row for each true class, and a column for each call."""
    truth, probabilities = stacked(outcomes)
    classes = probabilities.shape[1]
    counts = np.bincount(truth * classes + probabilities.argmax(1), minlength=classes**2)
    return counts.reshape(classes, classes).tolist()


def curves(outcomes: Sequence[Outcome], classes: Sequence[str]) -> dict[str, dict[str, Any]]:
    """For `roc` and `calibration`, rows of (x, y) for each class that is judged."""
    from sklearn.calibration import calibration_curve
    from sklearn.metrics import roc_curve

    truth, probabilities = stacked(outcomes)
    result: dict[str, dict[str, Any]] = {"roc": {}, "calibration": {}}
    for k in [1] if len(classes) == 2 else range(len(classes)):
        positive, scores = truth == k, probabilities[:, k].clip(0, 1)
        if positive.any() and not positive.all():
            roc = np.column_stack(roc_curve(positive, scores)[:2])
            kept = np.unique(np.linspace(0, len(roc) - 1, _CURVE_POINTS).round().astype(int))
            bins = min(_BINS, max(len(truth) // 20, 2))
            observed, mean = calibration_curve(positive, scores, n_bins=bins, strategy="quantile")
            result["roc"][classes[k]] = roc[kept].tolist()
            result["calibration"][classes[k]] = np.column_stack([mean, observed]).tolist()
    return result


def figure_title(name: str, *, inline: bool = False) -> str:
    title = TITLES.get(name) or name.replace("_", " ").capitalize()
    return title.lower() if inline and name != "auc" else title


def key_figures(names: Iterable[str], classes: int) -> list[str]:
    """Those to compare models and groups by, the main one first: a task's own, if it has any."""
    usual = ["auc", "accuracy"] if classes == 2 else ["accuracy", "auc"]
    return [name for name in names if name not in TITLES] or [*usual, "sensitivity", "specificity"]


def figure_rows(figures: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """Title, value and interval in words."""
    intervals = figures.get("intervals", {})
    names = [name for name in intervals if name not in TITLES] + list(TITLES)
    return [
        (
            figure_title(name),
            "undefined" if figures[name] is None else f"{figures[name]:.2f}",
            _interval_in_words(*intervals.get(name, (0, 0))),
        )
        for name in names
        if name in figures
    ]


def _interval_in_words(low: float, high: float) -> str:
    """Empty if all resamplings agree, as with no error in a few cases. That is no certainty."""
    return f"{low:.2f} to {high:.2f}" if low < high else ""


def counts_in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))


def shortfall(figures: Mapping[str, Any]) -> str:
    """A warning if the 95 % interval of a test figure reaches down to guessing; else empty."""
    intervals, commonest = figures.get("intervals", {}), figures.get("majority_accuracy")
    if "auc" in intervals and intervals["auc"][0] <= 0.5:
        test = "AUC {:.2f}, {:.2f} to {:.2f}".format(figures["auc"], *intervals["auc"])
        return f"In its test this model was no better than chance ({test})."
    if commonest and "accuracy" in intervals and intervals["accuracy"][0] <= commonest:
        test = "accuracy {:.2f}, {:.2f} to {:.2f}".format(
            figures["accuracy"], *intervals["accuracy"]
        )
        return (
            "In its test this model's calls were no better than always guessing the commonest "
            f"class ({test}, against {commonest:.2f})."
        )
    return ""


def performance(figures: Mapping[str, Any]) -> str:
    """The line that is shown beside a model's every result."""
    name = key_figures(figures["intervals"], len(figures["classes"]))[0]
    if figures[name] is None:
        return "Not measured"
    kind = NOT_HELD_OUT if figures["optimistic"] else HELD_OUT
    interval = _interval_in_words(*figures["intervals"][name]) or "too few cases for an interval"
    words = f"{kind} {figure_title(name, inline=True)} {figures[name]:.2f} ({interval})"
    if name == "accuracy":
        words += f", against {figures['majority_accuracy']:.2f} for the commonest class,"
    return f"{words} on {figures['n']} cases"
