"""Two models on the same cases, with an interval for their difference."""

from collections.abc import Mapping, Sequence
from typing import Any

from mammoviewer.domain.own_columns import COLUMN_PREFIX
from mammoviewer.models.metrics import (
    Outcome,
    estimates,
    figure_title,
    has_few_patients,
    key_figures,
    resampled_figures,
)
from mammoviewer.models.model_file import Card
from mammoviewer.models.own_values import class_meant
from mammoviewer.words import counted

_VERDICTS = {
    "better": "Better than {}",
    "worse": "Worse than {}",
    "no clear difference": "Not clearly better or worse than {}",
    "too few patients": "Too few patients to say whether it is better than {}",
}


def are_comparable(card: Card, other: Card) -> bool:
    """Whether two models answer one question. A column may ask that of any classifier."""
    meant = tuple(class_meant(name, card.classes) for name in other.classes)
    same_task = card.task == other.task or card.task.startswith(COLUMN_PREFIX)
    return same_task and (other.input, meant) == (card.input, card.classes)


def compared(
    own: Sequence[Outcome], other: Sequence[Outcome], against: str, seed: int
) -> dict[str, Any]:
    """The `comparison` of an evaluation's figures. Both lists are of the same cases.

    Each resampling draws the same patients for both models, so the interval is a paired one.
    """
    ours, theirs = resampled_figures(own, seed), resampled_figures(other, seed)
    difference = estimates({name: ours[name] - theirs[name] for name in ours})
    names = key_figures(ours, own[0].probabilities.shape[1])
    judged = next((name for name in names if difference[name] is not None), names[0])
    low, high = difference["intervals"].get(judged, (0, 0))
    verdict = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
    return {
        "against": against,
        "patients": len({outcome.example.patient for outcome in own}),
        "figure": judged,
        "verdict": "too few patients" if has_few_patients(own) else verdict,
        "figures": estimates(theirs),
        "difference": difference,
    }


def verdict_in_words(figures: Mapping[str, Any]) -> str:
    """One sentence; empty if these figures hold no comparison."""
    if not (comparison := figures.get("comparison")):
        return ""
    name, difference = comparison["figure"], comparison["difference"]
    words = _VERDICTS[comparison["verdict"]].format(comparison["against"])
    if difference[name] is None:
        return f"{words}."
    low, high = difference["intervals"][name]
    return (
        f"{words}: {figure_title(name, inline=True)} {figures[name]:.2f} against "
        f"{comparison['figures'][name]:.2f}, a difference of {difference[name]:+.2f} "
        f"({low:+.2f} to {high:+.2f}) on the same {counted(comparison['patients'], 'patient')}."
    )
