"""Progress and notes on stderr."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column


def print_notes(*lines: object) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def printable(text: str) -> str:
    """Without control characters, so that a file's or a server's text cannot steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


class TerminalProgress:
    """A progress callback that draws a bar on a terminal, and adds a line to a log now and then."""

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._live = sys.stderr.isatty()
        self._bar = Progress(
            BarColumn(24),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}", markup=False, table_column=Column(ratio=1)),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            expand=True,
        )
        self._task = self._bar.add_task("", total=1)

    def __call__(self, done: float, text: str) -> None:
        now = time.monotonic()
        if now - self._last < (0.1 if self._live else 10):
            return
        self._last = now
        if self._live:
            self._bar.start()
            self._bar.update(self._task, completed=done, description=printable(text), refresh=True)
        else:
            print_notes(f"{done:4.0%} {printable(text)}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()
