"""An evaluation's result, as plain values that the window and the report show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

PROTOCOLS = {
    "patient": "Folds by patient",
    "split": "The data's own training and test split",
    "paper": "The paper's own procedure",
}
"""For recipes."""
AS_TRAINED = "model"
"""The protocol that measures a trained model."""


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
    """The held-out figures, curves and answers of one recipe or model on one project."""

    figures: dict[str, Any]
    """What `evaluate --json` prints, and a model's card keeps. It names no image or patient."""
    curves: dict[str, dict[str, Any]]
    """Under `roc` and `calibration`, each class's points as (x, y)."""
    cases: tuple[CaseResult, ...]
    """Empty where a case is many pixels or marks."""
    unsettled: tuple[str, ...] = ()
    """A line for each image that was left out as its truth is in doubt. It names the file."""

    @property
    def wrong(self) -> list[CaseResult]:
        """The surest mistakes first."""
        mistakes = (case for case in self.cases if case.called != case.truth)
        return sorted(mistakes, key=lambda case: case.probabilities[case.truth])


def subject(figures: Mapping[str, Any]) -> str:
    """The name of the model or the recipe that was measured."""
    return str(figures.get("model", figures["recipe"]))


def heading(figures: Mapping[str, Any]) -> str:
    shuffled = ", labels shuffled" if figures["shuffled"] else ""
    return (
        f"{subject(figures)}, {figures['task']}: {figures['n']} cases of "
        f"{figures['patients']} patients, {figures['procedure']}{shuffled}"
    )
