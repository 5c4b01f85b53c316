"""Recognising the files that we have written, by their content."""

import hashlib
import struct
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

MASK, RENDERING = "mask", "rendering"
_AFTER_HEADER = 33
"""A PNG starts with its signature and its IHDR chunk."""
_DIGITS = 32


def stamped_png(data: bytes, kind: str) -> bytes:
    """Add a text chunk that names the picture's kind and holds a checksum of the rest."""
    chunk = _stamp_start(kind) + hashlib.sha256(data).hexdigest()[:_DIGITS].encode()
    whole = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return data[:_AFTER_HEADER] + whole + data[_AFTER_HEADER:]


def is_our_png(kind: str) -> Callable[[Path], bool]:
    """The test for a stamped PNG of this kind that nobody has edited."""

    def test(path: Path) -> bool:
        if not _has_stamp(path, kind):
            return False
        data, end = path.read_bytes(), _AFTER_HEADER + len(_stamp_start(kind)) + _DIGITS + 8
        return stamped_png(data[:_AFTER_HEADER] + data[end:], kind) == data

    return test


def is_our_table(
    first: Sequence[str], further: Callable[[str], bool] = lambda name: False
) -> Callable[[Path], bool]:
    """The test for a table that starts with these columns, and has none that a user has added."""

    def test(path: Path) -> bool:
        with path.open("rb") as file:
            names = file.readline(65536).decode(errors="replace").rstrip("\r\n").split(",")
        return names[: len(first)] == list(first) and all(map(further, names[len(first) :]))

    return test


def is_derived(path: Path) -> bool:
    """Whether the file is a mask or a crop that we wrote."""
    if path.suffix.lower() != ".png":
        return False
    crops = [folder for folder in path.parents[:3] if folder.name in ("crops", "crop-masks")]
    return any(folder.with_name("crops.csv").is_file() for folder in crops) or _has_stamp(
        path, MASK
    )


def is_exported_picture(path: Path) -> bool:
    """Whether the file lies where an export puts its copies of the images."""
    return path.suffix == ".png" and "images" in path.parts[-3:-1]


def _has_stamp(path: Path, kind: str) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(100)[_AFTER_HEADER + 4 :].startswith(_stamp_start(kind))
    return False


def _stamp_start(kind: str) -> bytes:
    return f"tEXtSoftware\0MammoViewer {kind} ".encode()
