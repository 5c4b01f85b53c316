"""The kinds of problem. Their keys are stored in projects."""

from mammoviewer.project.problems import Problem

TITLES = {
    "file": "Missing or unreadable file",
    "off-image": "Finding off the image",
    "air": "Finding in air",
    "partly-air": "Finding partly outside the breast",
    "mask": "Empty or wrongly sized mask",
    "empty": "Outline with no area",
    "duplicate": "Duplicate image",
    "mirrored": "Mirrored image",
    "split": "Patient in two splits",
    "unsettled": "Truth is not settled",
    "labels": "Contradictory labels",
    "disputed": "Label disputed by a model",
    "side": "Side contradicts the picture",
}


def in_order(problems: list[Problem]) -> list[Problem]:
    """The surest kinds first."""
    places = {rule: place for place, rule in enumerate(TITLES)}
    return sorted(problems, key=lambda problem: places.get(problem.rule, len(places)))
