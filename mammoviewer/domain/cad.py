"""The result of another maker's CAD on one image, as a Prediction."""

from collections.abc import Sequence

from mammoviewer.domain.cad_report import NO_SEARCH, CadImage
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.words import counted

TASK = "cad"
OWN_MAKER = "MammoViewer"
OWN = f"{OWN_MAKER} (CAD)"
"""The name under which our own export of a study's result is read back."""


def cad_result(name: str, marks: Sequence[Mark], said: CadImage) -> Prediction:
    """`marks` are those of one frame."""
    failure = ", ".join(filter(None, (said.failure, said.unplaced)))
    ranked = sorted(marks, key=lambda mark: (mark.operating_point, -mark.score))
    scores = [mark.score for mark in marks if mark.rated and not mark.operating_point]
    return Prediction(
        name,
        TASK,
        max(scores, default=None),
        marks=tuple(ranked),
        performance="Imported; how well this CAD does is not known.",
        notes=tuple(said.notes),
        details={"failure": failure},
    )


def is_cad(prediction: Prediction) -> bool:
    return prediction.task == TASK


def failure_of(result: Prediction) -> str:
    return str(result.details.get("failure", ""))


def made_no_search(prediction: Prediction) -> bool:
    """Such as a report of density alone."""
    return is_cad(prediction) and failure_of(prediction) == NO_SEARCH and not prediction.marks


def outcome_of(result: Prediction, operating_point: int) -> str:
    """Such as `2 marks, +1 optional`. A failure is never worded as no marks."""
    shown = sum(mark.operating_point <= operating_point for mark in result.marks)
    held_back, failure = len(result.marks) - shown, failure_of(result)
    parts = [counted(shown, "mark") if shown else "" if failure else "no marks"]
    if frames := result.details.get("frames"):
        parts = [parts[0] * bool(shown), f"marked frames: {' '.join(map(str, frames))}"]
    parts += [f"+{held_back} optional" if held_back else "", failure]
    return ", ".join(filter(None, parts))
