"""Text and JSON files from other people, with a limit on their size."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from mammoviewer.errors import UserError

MAX_BYTES = 500_000_000
MAX_JSON_MEMORY = 1_200_000_000
_JSON_BYTES = {b",": 32, b'"': 25, b"[": 80, b"{": 190}
"""About what each mark of a JSON text costs once it is parsed."""
_HALF_A_PAIR = re.compile(r"\\ud[89a-f]", re.IGNORECASE)
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f])", re.IGNORECASE)
_NAMED_ENCODING = ContextVar("encoding", default="")


class FormatError(UserError):
    """A file cannot be used at all. The text names it."""


class EncodingError(FormatError):
    """A file is text in another encoding than the one it was read in."""


class RowError(UserError):
    """One row or shape cannot be used, and the rest can. The text is the cause alone."""


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        if not path.is_file():
            raise FormatError(f"{path}: {'is not a file' if path.exists() else 'does not exist'}")
        if path.stat().st_size > limit:
            raise FormatError(f"{path}: is too large: the limit is {limit // 10**6} MB")
        data = path.read_bytes()
    except OSError as error:
        raise FormatError(f"{path}: cannot be read: {error.strerror}") from error
    if not data:
        raise FormatError(f"{path}: is empty")
    return data


@contextmanager
def in_encoding(name: str) -> Iterator[None]:
    """Within the block, tables and text files are read in the encoding that the user has named."""
    try:
        b"a".decode(name or "utf-8", "replace")
    except (LookupError, ValueError):
        raise UserError(
            f"{quoted(name)} is no encoding; one for Western Europe is cp1252"
        ) from None
    token = _NAMED_ENCODING.set(name)
    try:
        yield
    finally:
        _NAMED_ENCODING.reset(token)


def encoding_of(data: bytes) -> str:
    """The named encoding, or else UTF-8 or what a byte order mark says, as for Unicode Text."""
    return _NAMED_ENCODING.get() or json.detect_encoding(data)


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise EncodingError(
            f"{path}: is not {_NAMED_ENCODING.get() or 'UTF-8'} text; save it as UTF-8 (in a "
            "spreadsheet, as CSV UTF-8 or xlsx), or import it with its code page (--encoding NAME)"
        ) from error


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    data = read_bytes(path, limit)
    with decoding(path):
        return data.decode(encoding_of(data))


def read_json(path: Path) -> Any:
    data = read_bytes(path)
    weight = sum(size * data.count(mark) for mark, size in _JSON_BYTES.items())
    if weight + len(data) * (2 if data.isascii() else 5) > MAX_JSON_MEMORY:
        limit = f"{MAX_JSON_MEMORY / 10**9:g} GB of memory"
        raise FormatError(f"{path}: is too large: its values would need over {limit}; split it")
    try:
        with decoding(path):
            text = data.decode(encoding_of(data))
        del data
        if _HALF_A_PAIR.search(text) and any(m[1] for m in _ESCAPES.finditer(text)):
            raise ValueError("it holds half a surrogate pair")  # That could never be stored.
        return json.loads(text)
    except ValueError as error:
        raise FormatError(f"{path}: is not valid JSON: {error}") from error
    except RecursionError as error:
        raise FormatError(f"{path}: is nested too deeply") from error


@contextmanager
def well_formed(what: str) -> Iterator[None]:
    """Turn the errors of walking parsed JSON or XML of the wrong shape into a RowError."""
    try:
        yield
    except KeyError as error:
        raise RowError(f"is not a sound {what}: it has no {quoted(error.args[0])}") from error
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise RowError(f"is not a sound {what}: {str(error)[:200]}") from error


def quoted(value: object) -> str:
    """A user's value as part of a one-line message."""
    text = " ".join(str(value)[:1000].split())
    text = "".join(character if character.isprintable() else "?" for character in text)
    return f'"{text}"' if len(text) <= 120 else f'"{text[:60]}…{text[-59:]}"'
