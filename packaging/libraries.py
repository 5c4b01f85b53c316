"""Keeps the bundle's compiled libraries few and small."""

import os
import subprocess
import sys
from pathlib import Path

Entry = tuple[str, str, str]
"""PyInstaller's name in the bundle, source and kind."""


def own_copies(entries: list[Entry]) -> list[Entry]:
    """conda's Python needs its own OpenSSL and the like, where PyInstaller finds the system's."""
    base = Path(sys.base_prefix)
    if sys.platform != "linux" or not (base / "conda-meta").exists():
        return entries
    own = {path.name: str(path) for path in (base / "lib").glob("*.so*")}
    return [
        (name, own.get(name, source) if kind == "BINARY" else source, kind)
        for name, source, kind in entries
    ]


def once_each(entries: list[Entry]) -> list[Entry]:
    """A library that is reached by two paths is kept at the first, and linked from the other."""
    kept: dict[Path, str] = {}
    result = []
    for name, source, kind in sorted(entries, key=lambda entry: len(Path(entry[0]).parts)):
        first = kept.setdefault(Path(source).resolve(), name) if kind == "BINARY" else name
        if first == name or sys.platform == "win32":
            result.append((name, source, kind))
        else:
            result.append((name, os.path.relpath(first, Path(name).parent), "SYMLINK"))
    return result


def strip_symbols(folder: Path) -> None:
    """Linux only. Libraries that a wheel has rewritten for its `.libs` folder can break by it."""
    for path in folder.rglob("*.so*"):
        if path.is_file() and not path.is_symlink() and not path.parent.name.endswith(".libs"):
            with path.open("rb") as file:
                is_library = file.read(4) == b"\x7fELF"
            if is_library:
                subprocess.run(["strip", "--strip-unneeded", path], check=True)
