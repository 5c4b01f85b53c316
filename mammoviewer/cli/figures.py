"""Printing what `train` and `evaluate` have measured."""

from collections.abc import Iterable, Mapping
from typing import Any

from mammoviewer.cli.tables import print_table
from mammoviewer.cli.terminal import print_notes, printable
from mammoviewer.models.evaluation.result import heading
from mammoviewer.models.evaluation.wording import further_tables
from mammoviewer.models.metrics import figure_rows


def print_figures(figures: Mapping[str, Any]) -> None:
    print(printable(heading(figures)))
    for title, value, interval in figure_rows(figures):
        print(f"  {title:<31}{value:<11}{interval}".rstrip())
    for note in figures["notes"]:
        print(printable(note))
    print_further_tables(figures)


def print_further_tables(figures: Mapping[str, Any]) -> None:
    for table in further_tables(figures):
        print(f"\n{printable(table.title)}")
        print_table([table.header, *table.rows])
        print(printable(table.note))


def print_unsettled(lines: Iterable[str]) -> None:
    print_notes(*(f"Left out: {printable(line)}" for line in lines))
