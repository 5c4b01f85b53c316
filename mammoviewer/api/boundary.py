"""What happens between a script and each public function."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ParamSpec, TypeVar

from mammoviewer.api.arguments import converted, is_empty
from mammoviewer.errors import Refusal, UserError

P = ParamSpec("P")
T = TypeVar("T")

_KEYWORDS = {
    "--yes": "allow_download=True",
    "--overwrite": "overwrite=True",
    "--reader NAME": 'reader="NAME"',
    "--encoding NAME": 'encoding="NAME"',
    "--resample-masks": "resample_masks=True",
    "--empty-is-clear": "empty_is_clear=True",
}
_OPTION = re.compile(rf"(?<=[ (])({'|'.join(_KEYWORDS)})\b")


@dataclass(frozen=True)
class TransferResult:
    """What an import or an export has moved, and what it has left out."""

    summary: str
    images: int
    findings: int
    problems: list[str]
    """A line for each row, file or image that was left out."""
    notes: list[str]


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Fit a function for scripts. Commands call the function beneath.

    An empty argument gets its default, and others are converted to their annotated types.
    Messages name keywords in place of the commands' options.
    """
    signature = inspect.signature(function)

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            bound.arguments[name] = _argument(signature.parameters[name], value)
        try:
            result: Any = function(*bound.args, **bound.kwargs)
        except UserError as error:
            if not _OPTION.search(str(error)):
                raise
            kind = Refusal if isinstance(error, Refusal) else UserError
            raise kind(_with_keywords(str(error))) from None
        if isinstance(result, TransferResult):
            problems, notes = ([*map(_with_keywords, x)] for x in (result.problems, result.notes))
            result = replace(result, problems=problems, notes=notes)
        return result

    return wrapper


def _argument(parameter: inspect.Parameter, value: Any) -> Any:
    name, annotation = parameter.name, parameter.annotation
    if parameter.kind is parameter.VAR_KEYWORD:
        return {key: converted(key, each, annotation) for key, each in value.items()}
    if is_empty(value) and parameter.default is not parameter.empty:
        return parameter.default
    return converted(name, value, annotation)


def _with_keywords(message: str) -> str:
    return _OPTION.sub(lambda option: _KEYWORDS[option[0]], message)
