"""The one callback through which long work reports progress and learns of a cancel."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the share done (0 to 1) and what is going on. Raises `Cancelled` to stop the work."""


def silent(done: float, text: str) -> None:
    """Report to nobody."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Map a sub-task's 0 to 1 onto `start` to `end` of the whole."""
    return lambda done, text: progress(start + (end - start) * done, text)
