"""A model's card in words, for the window and the command line."""

import re

from mammoviewer.models.evaluation.comparison import verdict_in_words
from mammoviewer.models.library import warning_of
from mammoviewer.models.metrics import HELD_OUT, NOT_HELD_OUT, figure_rows
from mammoviewer.models.model_file import Card, TrainingData
from mammoviewer.models.papers import PAPERS
from mammoviewer.models.tasks import task_named
from mammoviewer.words import plain_title

_TESTS = {
    HELD_OUT: "Tested on new patients",
    NOT_HELD_OUT: "Possibly optimistic, as it may have seen its test patients",
}


def performance_in_words(performance: str) -> str:
    """`Card.performance` with a reader's words first. Files and commands keep the short form."""
    parts = re.fullmatch(rf"({'|'.join(_TESTS)}) (.+?),? on (\d+ cases)", performance)
    if parts is None:
        return performance
    test, figure, cases = parts.groups()
    if auc := re.fullmatch(r"AUC ([\d.]+) \((.+)\)", figure):
        figure = f"ranks {float(auc[1]):.0%} of pairs correctly (AUC {auc[1]}, {auc[2]})"
    figure = re.sub("^[Dd]ice", "overlap (Dice)", figure)
    return f"{_TESTS[test]} ({cases}): {figure}"


def training_in_words(card: Card) -> str:
    words = _data_in_words(card.data)
    return f"{words}, starting from {card.ancestors[0].name}" if card.ancestors else words


def _data_in_words(data: TrainingData) -> str:
    if not data.cases:
        return data.description
    total = sum(data.counts.values())
    shares = ", ".join(
        f"{count / total:.0%} {name}" for name, count in sorted(data.counts.items()) if total
    )
    words = f"{data.description}: {data.cases} cases of {data.patients} patients"
    return f"{words} ({shares})" if shares else words


def card_rows(card: Card) -> list[tuple[str, str]]:
    recipe, figures = card.recipe, card.figures
    paper = PAPERS.get(recipe.paper)
    credits = [card.data.credit, *(ancestor.data.credit for ancestor in card.ancestors)]
    rows = [
        ("Model", recipe.title),
        ("About", recipe.description),
        ("Task", task_named(card.task).title),
        ("Steps", " → ".join(choice.step.name for choice in recipe.stages.values())),
        *(("Code", f"{name}, which runs only if you trust it") for name in recipe.code_files),
        ("Trained on", training_in_words(card)),
        *(("Ancestor", f"{a.name}, trained on {_data_in_words(a.data)}") for a in card.ancestors),
        *(("Credit", credit) for credit in dict.fromkeys(credits)),
        ("Measured", performance_in_words(card.performance)),
        ("Warning", warning_of(card)),
        ("Beside its parent", verdict_in_words(figures)),
        ("By", str(figures.get("procedure", ""))),
        *(
            (plain_title(title), f"{value} ({span})" if span else value)
            for title, value, span in figure_rows(figures)
        ),
        *((str(data), str(words)) for data, words in figures.get("by_data_set", ())),
        ("The paper claims", paper.claim if paper else ""),
        *(("Note", str(note)) for note in figures.get("notes", ())),
        *(("Limit", limit) for limit in card.limits),
        *(("Limit", f"Of {a.name}: {limit}") for a in card.ancestors for limit in a.limits),
        ("Made", card.made and f"{card.made}, MammoViewer {card.release}, seed {card.seed}"),
    ]
    return [(title, text) for title, text in rows if text]
