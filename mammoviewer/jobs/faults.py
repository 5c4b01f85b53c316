"""Unexpected errors, logged without their messages, which may quote patients' data."""

import contextlib
import traceback
from pathlib import Path

from mammoviewer import __version__, locations
from mammoviewer.times import now


class Fault(Exception):
    """An unexpected error from another process, as `describe` gave it."""


def describe(error: BaseException) -> str:
    """The kind of error and the places in the code; no message and no folder."""
    if isinstance(error, Fault):
        return str(error)
    places = (
        f"  {'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} in {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)
    )
    return "\n".join([type(error).__name__, *places])


def log_file() -> Path:
    return locations.data_folder() / "errors.log"


def log(error: BaseException) -> str:
    """Append the error to the log, and return a line for the user."""
    description = describe(error)
    with contextlib.suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        with log_file().open("a", encoding="utf-8") as file:
            file.write(f"{now()} MammoViewer {__version__}: {description}\n")
    kind = description.partition("\n")[0]
    return f"An unexpected error ({kind}) stopped this action. Your edits are kept."
