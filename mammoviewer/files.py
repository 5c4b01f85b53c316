"""Naming a file absolutely, and writing one whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mammoviewer.errors import UserError


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would follow links)


@contextmanager
def writing(target: Path, prefix: str = "") -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `target` if the block succeeds.

    It is for our own files. What a user names is written through `output.py`.
    """
    scratch = target.with_name(f".{prefix}{uuid.uuid4().hex}{target.suffix}")
    with explained(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            os.replace(scratch, target)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{target}: cannot be written: {error.strerror or error}") from error
