"""Progress on stderr."""

import sys
import time


class TerminalProgress:
    """A Progress that rewrites one line on a terminal, and adds a line now and then to a log."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._last = time.monotonic()
        self._shown = False

    def __call__(self, done: float, text: str) -> None:
        now = time.monotonic()
        if now - self._last >= (0.1 if self._live else 10):
            self._last, self._shown = now, True
            line = f"{done:4.0%} {text}"
            print(f"\r\x1b[K{line}" if self._live else line + "\n", end="", file=sys.stderr)

    def __enter__(self) -> "TerminalProgress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._live and self._shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
