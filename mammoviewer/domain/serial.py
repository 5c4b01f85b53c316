"""Dataclasses to and from JSON. A file may come from anyone, so types are checked.

The standard library writes the text, and reads what msgspec refuses: it keeps the lone
surrogates that undecodable names leave.
"""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np

from mammoviewer.domain.outline import Outline

T = TypeVar("T")


def to_plain(value: object) -> Any:
    """The value as dicts, lists, tuples, strings and numbers."""
    return msgspec.to_builtins(value, enc_hook=_to_plain)


def from_plain(data: Any, kind: type[T]) -> T:
    """The reverse of `to_plain`. Raises ValueError if the data does not fit."""
    return msgspec.convert(data, kind, dec_hook=_from_plain)


def encode(value: object) -> str:
    return json.dumps(to_plain(value), separators=(",", ":"))


def decode(text: str | bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=kind, dec_hook=_from_plain)
    except msgspec.DecodeError:
        return from_plain(json.loads(text), kind)


def _to_plain(value: object) -> Any:
    match value:
        case Outline():
            return value.to_json()
        case np.generic():
            return value.item()
        case Mapping():
            return dict(value)
    raise TypeError(f"a {type(value).__name__} cannot be stored")


def _from_plain(kind: type, data: Any) -> Outline:
    try:
        return Outline.from_json(data)
    except LookupError as error:
        raise ValueError(f"an outline lacks {error}") from error
