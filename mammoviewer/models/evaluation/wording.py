"""An evaluation's comparison and breakdowns as tables of text, for every place that shows them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mammoviewer.models.evaluation.comparison import verdict_in_words
from mammoviewer.models.metrics import figure_title, key_figures

_FEW = "* Too few patients, in all or of one class, to rely on. Under 5 there is no interval."
_CHANCE = "Among many groups, some differ by chance."


class FigureTable(NamedTuple):
    """A table of text with a title, and a note that goes under it."""

    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    note: str


def further_tables(figures: Mapping[str, Any]) -> list[FigureTable]:
    """The comparison, if there is one, and a table for each column of a breakdown."""
    tables = [comparison_table(figures)] if "comparison" in figures else []
    return tables + breakdown_tables(figures)


def breakdown_tables(figures: Mapping[str, Any]) -> list[FigureTable]:
    return [_breakdown_table(figures, name) for name in figures.get("by", ())]


def comparison_table(figures: Mapping[str, Any]) -> FigureTable:
    comparison = figures["comparison"]
    other, difference = comparison["figures"], comparison["difference"]
    return FigureTable(
        f"Beside {comparison['against']}",
        ("Figure", comparison["against"], figures.get("model", "This model"), "Difference"),
        [
            (
                figure_title(name),
                _cell(other, name),
                _cell(figures, name),
                _cell(difference, name, "+"),
            )
            for name in _shown(figures)
        ],
        verdict_in_words(figures),
    )


def _breakdown_table(figures: Mapping[str, Any], column: str) -> FigureTable:
    names, groups = _shown(figures), figures["by"][column]
    return FigureTable(
        f"By {column}",
        (column, "Cases", "Patients", *map(figure_title, names)),
        [
            (
                group["value"] + " *" * group["few_patients"],
                str(group["n"]),
                str(group["patients"]),
                *(_cell(group, name) for name in names),
            )
            for group in groups
        ],
        f"{_FEW} {_CHANCE}" if any(group["few_patients"] for group in groups) else _CHANCE,
    )


def _shown(figures: Mapping[str, Any]) -> list[str]:
    return key_figures(figures["intervals"], len(figures["classes"]))


def _cell(figures: Mapping[str, Any], name: str, sign: str = "") -> str:
    if figures.get(name) is None:
        return "undefined"
    value, *ends = (f"{x:{sign}.2f}" for x in (figures[name], *figures["intervals"].get(name, ())))
    return f"{value} ({' to '.join(ends)})" if ends else value
