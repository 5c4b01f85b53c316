"""A job's arguments. A `Project` among them travels as its path, and the job opens its own.

A project inside another argument, or bound in a `partial`, is not found.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mammoviewer.project.store import Project


@dataclass(frozen=True)
class _ProjectPath:
    path: Path


def sent(arguments: Sequence[Any]) -> tuple[Any, ...]:
    """The arguments in a form that may go to another thread or process."""
    return tuple(_ProjectPath(one.path) if isinstance(one, Project) else one for one in arguments)


@contextmanager
def received(arguments: Sequence[Any]) -> Iterator[list[Any]]:
    """What was `sent`, with each project open until the block ends."""
    with ExitStack() as stack:
        yield [
            stack.enter_context(Project(one.path)) if isinstance(one, _ProjectPath) else one
            for one in arguments
        ]
