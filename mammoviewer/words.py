"""Small pieces of the sentences that users read."""

import sys
from collections.abc import Sequence

_PLAIN_TITLES = {
    "AUC": "Pairs ranked correctly (AUC)",
    "ROC": "Found against false alarms (ROC)",
    "F1": "Found and right (F1)",
    "Log loss": "Error of the scores (log loss)",
    "Dice": "Overlap (Dice)",
    "Mean Dice": "Mean overlap (Dice)",
    "Median HD95": "Median edge gap (HD95)",
    "Cohen's kappa": "Agreement (Cohen's kappa)",
    "Fleiss's kappa": "Agreement (Fleiss's kappa)",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 10) -> str:
    """Such as `a, b and 12 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def with_native_keys(text: str) -> str:
    """A hint with the keys' names of this system. On a Mac, Qt's Ctrl is the Command key."""
    return text.replace("Ctrl", "Cmd") if sys.platform == "darwin" else text


def plain_title(title: str) -> str:
    """A figure's title for the window, with a reader's words before the technical name."""
    return _PLAIN_TITLES.get(title, title)
