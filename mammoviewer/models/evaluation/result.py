"""An evaluation's result, as plain values that the window and the report show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mammoviewer.models.evaluation.figures import TITLES

PROTOCOLS = {
    "patient": "Folds by patient",
    "split": "The data's own training and test split",
    "paper": "The paper's own procedure",
}
HELD_OUT, NOT_HELD_OUT = "Held-out", "Possibly optimistic"


@dataclass(frozen=True)
class CaseResult:
    """The held-out answer for one case. A study is given by its first image."""

    image_id: int
    image_name: str
    finding_id: str | None
    truth: str
    probabilities: Mapping[str, float]

    @property
    def called(self) -> str:
        return max(self.probabilities, key=lambda name: self.probabilities[name])


@dataclass(frozen=True)
class Evaluation:
    """The held-out figures, curves and answers of one recipe on one project."""

    figures: dict[str, Any]
    """What `evaluate --json` prints, and a model's card keeps. It names no image or patient."""
    curves: dict[str, dict[str, Any]]
    """Under `roc` and `calibration`, each class's points as (x, y)."""
    cases: tuple[CaseResult, ...]
    """Empty where a case is many pixels or marks."""

    @property
    def wrong(self) -> list[CaseResult]:
        """The surest mistakes first."""
        mistakes = (case for case in self.cases if case.called != case.truth)
        return sorted(mistakes, key=lambda case: case.probabilities[case.truth])


def figure_rows(figures: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """Title, value and interval in words."""
    intervals = figures.get("intervals", {})
    names = [name for name in intervals if name not in TITLES] + list(TITLES)
    return [
        (
            TITLES.get(name) or name.replace("_", " ").capitalize(),
            "undefined" if figures[name] is None else f"{figures[name]:.2f}",
            "{:.2f} to {:.2f}".format(*intervals[name]) if name in intervals else "",
        )
        for name in names
        if name in figures
    ]


def counts_in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))


def heading(figures: Mapping[str, Any]) -> str:
    shuffled = ", labels shuffled" if figures["shuffled"] else ""
    return (
        f"{figures['recipe']}, {figures['task']}: {figures['n']} cases of "
        f"{figures['patients']} patients, {figures['procedure']}{shuffled}"
    )


def performance(figures: Mapping[str, Any]) -> str:
    """The line that is shown beside a model's every result."""
    own = [name for name in figures["intervals"] if name not in TITLES]
    name = own[0] if own else "auc" if len(figures["classes"]) == 2 else "accuracy"
    if figures[name] is None:
        return "Not measured"
    title, value, interval = figure_rows(
        {name: figures[name], "intervals": {name: figures["intervals"][name]}}
    )[0]
    kind = NOT_HELD_OUT if figures["optimistic"] else HELD_OUT
    words = f"{kind} {title if name == 'auc' else title.lower()} {value} ({interval})"
    if name == "accuracy":
        words += f", against {figures['majority_accuracy']:.2f} for the commonest class,"
    return f"{words} on {figures['n']} cases"
