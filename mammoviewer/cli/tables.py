"""Tables on stdout: fitted to a terminal, and plain aligned lines when piped."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

from mammoviewer.cli.terminal import printable

_MOST_FITTED_ROWS = 500
"""rich takes over a millisecond for a row."""


def print_table(rows: Sequence[Sequence[str]], *, header: bool = True) -> None:
    """Print rows of text. With `header`, the first row names the columns."""
    rows = [[printable(" ".join(cell.split())) for cell in row] for row in rows]
    if sys.stdout.isatty() and 0 < len(rows) <= _MOST_FITTED_ROWS:
        columns = (Column(name, overflow="fold") for name in rows[0])
        table = Table(*columns, box=box.SIMPLE_HEAD, show_header=header, show_edge=False)
        for row in rows[header:]:
            table.add_row(*row)
        Console(markup=False, emoji=False, highlight=False).print(table)
        return
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
