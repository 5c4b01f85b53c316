"""Converting and checking what a script passes in. Each failure is a one-line UserError."""

import csv
import glob
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mammoviewer.errors import UserError
from mammoviewer.files import absolute
from mammoviewer.progress import Progress

AnyPath = str | os.PathLike[str]

_NEEDED: dict[Any, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    Progress: "a function of the share done and a text",
    Mapping[str, str]: "a dictionary of names and texts",
}


def is_empty(value: object) -> bool:
    """Whether it is None, or an empty cell as pandas or the csv module gives it."""
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    if isinstance(value, str):
        return not value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def converted(name: str, value: Any, annotation: object) -> Any:
    """The value as the annotation's type, if that is a plain one or an optional plain one."""
    wanted: Any = next((kind for kind in _NEEDED if annotation in (kind, kind | None)), None)
    try:
        return _convert(value, wanted) if wanted else value
    except (AttributeError, TypeError, msgspec.ValidationError):
        shown = repr(value) if np.isscalar(value) else f"a {type(value).__name__}"
        raise UserError(f"{name} is {shown}, but must be {_NEEDED[wanted]}") from None


def _convert(value: Any, wanted: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if wanted is str:
        return _text(value)
    if wanted == Mapping[str, str]:
        return {_text(name): _text(term) for name, term in value.items()}
    if wanted == Progress and callable(value):
        return value
    return msgspec.convert(value, wanted, strict=False)


def _text(value: Any) -> str:
    """Numbers are text too: pandas makes 4.0 of an assessment, and 7 of a reader's name."""
    if is_empty(value):
        return ""
    if not isinstance(value, str | int | float | np.number | np.bool_):
        raise TypeError
    return str(value) if isinstance(value, str) else str(value).removesuffix(".0")


def as_path(value: AnyPath) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise UserError(f"a file's path is needed, not {type(value).__name__}")
    return Path(value).expanduser()


def paths_in(sources: Any) -> list[Path]:
    """The absolute paths that a path, a pattern or any nesting of those gives."""
    if isinstance(sources, Iterable) and not isinstance(sources, str):
        return [path for source in sources for path in paths_in(source)]
    path = as_path(sources)
    matches = [] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    return [absolute(Path(match)) for match in sorted(matches) or [str(path)]]


def as_mask(mask: object, shape: tuple[int, ...]) -> np.ndarray:
    """An array of numbers with the image's shape."""
    array = np.asarray(mask)
    if array.dtype.kind not in "buif":
        raise UserError(f"a mask must be an array of numbers, not this {type(mask).__name__}")
    if array.shape != shape:
        raise UserError(f"the mask's shape is {array.shape}, and the image's is {shape}")
    return array


def one_of(name: str, value: object, choices: Iterable[str]) -> str:
    """The choice that `value` spells, in any letter case."""
    choices = list(choices)
    if str(value).lower() not in choices:
        raise UserError(f"{name} is {value!r}, but must be one of {', '.join(choices)}")
    return str(value).lower()


def names_in(names: Iterable[str] | str) -> tuple[str, ...]:
    """A list of names. Text is a row of CSV, so a name with a comma stands in quotes."""
    if isinstance(names, str):
        rows = csv.reader(names.splitlines(), skipinitialspace=True)
        names = [name for row in rows for name in row]
    return tuple(filter(str.strip, map(str, names)))
