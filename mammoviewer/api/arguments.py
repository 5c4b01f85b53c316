"""Checks on what a script passes in. Each failure is a one-line UserError."""

import os
from collections.abc import Iterable
from pathlib import Path

from mammoviewer.errors import UserError

AnyPath = str | os.PathLike[str]


def as_path(value: AnyPath) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise UserError(f"a file's path is needed, not {type(value).__name__}")
    return Path(value).expanduser()


def one_of(name: str, value: object, choices: Iterable[str]) -> str:
    """The choice that `value` spells, in any letter case."""
    choices = list(choices)
    if str(value).lower() not in choices:
        raise UserError(f"{name} is {value!r}, but must be one of {', '.join(choices)}")
    return str(value).lower()
