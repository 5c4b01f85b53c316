"""What an environment holds, read from its files without starting its Python."""

from __future__ import annotations

import csv
import shutil
from pathlib import Path


def _records(venv: Path, name: str = "*") -> list[Path]:
    sites = ("Lib/site-packages", "lib/python3.*/site-packages")
    return [path for site in sites for path in venv.glob(f"{site}/{name}-*.dist-info")]


def versions(venv: Path, name: str = "*") -> dict[str, str]:
    """The version of each package whose name fits the pattern."""
    pairs = (record.stem.rsplit("-", 1) for record in _records(venv, name))
    return {package.lower().replace("_", "-"): version for package, version in pairs}


def forget_incomplete(venv: Path) -> None:
    """Let each package that an interrupted run left half written count as not installed."""
    for record in _records(venv):
        if not _is_complete(record):
            shutil.rmtree(record)


def _is_complete(record: Path) -> bool:
    try:
        rows = list(csv.reader((record / "RECORD").read_text("utf-8").splitlines()))
        # Compiled files have no size in the record, and Python makes them again.
        sizes = {record.parent / name: int(size) for name, _, size in rows if size}
        whole = all(path.stat().st_size == size for path, size in sizes.items())
    except (FileNotFoundError, ValueError):
        return False
    return bool(rows) and whole and (record / "INSTALLER").exists()
