"""Standard streams on which any text can be printed."""

import io
import os
import sys


def prepare_streams() -> None:
    """Call it as a process starts.

    Windows gives a pipe or a file its ANSI code page, which lacks most letters, and pythonw has
    no streams at all. Output is UTF-8 unless `PYTHONIOENCODING` or a terminal asks for another
    encoding, in which a missing letter is then escaped.
    """
    sys.stdin = sys.stdin or io.StringIO()
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, _Discarding())
        elif isinstance(stream, io.TextIOWrapper):
            chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if chosen else "utf-8", errors="backslashreplace")


class _Discarding(io.TextIOBase):
    """Unlike Windows' NUL, it does not claim to be a terminal."""

    def write(self, text: str) -> int:
        return len(text)
