"""A user's Python file with the files that it imports from beside it, as read at one moment."""

import ast
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from mammoviewer.errors import UserError

SUFFIX = ".py"
MOST_BYTES = 20_000_000


@dataclass(frozen=True)
class OwnCode:
    """The bytes that the user is asked about, and that then run. Reading them runs nothing."""

    path: Path
    sources: Mapping[str, bytes] = field(repr=False)
    """By their paths from its folder, its own first."""

    @staticmethod
    def read(path: Path) -> "OwnCode":
        if path.suffix != SUFFIX:
            raise UserError(f"{path}: is not a {SUFFIX} file")
        path = path.resolve()
        sources: dict[str, bytes] = {}
        waiting, left = [path.name], MOST_BYTES
        while waiting:
            name = waiting.pop()
            if name not in sources:
                sources[name] = _content(path.parent / name, left)
                left -= len(sources[name])
                imported = _imported(path.parent / name, PurePosixPath(name), sources[name])
                waiting += (each for each in imported if (path.parent / each).is_file())
        return OwnCode(path, sources)

    @cached_property
    def digest(self) -> str:
        each = [(name, hashlib.sha256(code).hexdigest()) for name, code in self.sources.items()]
        return hashlib.sha256(ascii(sorted(each)).encode()).hexdigest()

    @property
    def imports(self) -> list[str]:
        return sorted(self.sources.keys() - {self.path.name})


def _content(path: Path, most: int) -> bytes:
    try:
        if path.stat().st_size > most:
            raise UserError(f"{path}: passes the limit of {MOST_BYTES // 10**6} MB of code")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error


def _imported(path: Path, name: PurePosixPath, source: bytes) -> Iterator[str]:
    """Each file that one of its import statements could mean."""
    try:
        tree = ast.parse(source, str(path))
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno or 1}: {error.msg}") from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise UserError(f"{path}: is not Python code") from error
    for node in ast.walk(tree):
        modules = []
        if isinstance(node, ast.Import):
            modules = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = name.parts[: -node.level] if node.level else ()
            parent = [*package, *filter(None, (node.module or "").split("."))]
            modules = [[*parent, alias.name] for alias in node.names]
        for parts in modules:
            for end in range(1, len(parts) + 1):
                stem = "/".join(parts[:end])
                yield from (stem + SUFFIX, f"{stem}/__init__{SUFFIX}")
