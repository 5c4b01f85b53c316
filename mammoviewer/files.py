"""Naming and listing files, and writing one whole or not at all."""

import ctypes
import os
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.windows_names import LONGEST_PATH, extended, length_fault

if sys.platform == "win32":
    import msvcrt

_HELD = (5, 32, 33)
"""Windows' errors for a file that is open: access denied, sharing violation and lock violation."""
_WAITS_SECONDS = (0.01, 0.03, 0.1, 0.3, 0.6)
_FILE_BASIC_INFO, _CHANGE_TIME = 0, 3


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would follow links)


def way_to(path: Path, start: Path) -> str:
    """The path as seen from the folder `start`, with slashes. It is absolute across drives."""
    with suppress(ValueError):
        path = Path(os.path.relpath(path, start))
    return path.as_posix()


def visible(folder: Path, pattern: str = "*") -> list[Path]:
    """What matches, sorted, less hidden files such as the `._NAME` that macOS puts beside each."""
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def is_macos_extra(path: Path) -> bool:
    """Whether macOS has made this file unasked, for a folder's view or a file's attributes."""
    return path.name == ".DS_Store" or path.name.startswith("._")


def stamp_of(path: Path) -> tuple[int, ...]:
    """A key for caching what a file holds. It changes even if an edit restores the file's time."""
    status = path.stat()
    changed = status.st_ctime_ns
    if sys.platform == "win32":  # There `st_ctime` is the time of creation.
        basic = (ctypes.c_int64 * 5)()  # It stays zero on a drive that does not answer.
        with path.open("rb") as file:
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
            ask = ctypes.windll.kernel32.GetFileInformationByHandleEx
            ask(handle, _FILE_BASIC_INFO, basic, ctypes.sizeof(basic))
        changed = basic[_CHANGE_TIME]
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, changed


@contextmanager
def writing(target: Path, prefix: str = "") -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `target` if the block succeeds.

    It is for our own files. What a user names is written through `output.py`.
    """
    scratch = target.with_name(f".{prefix}{uuid.uuid4().hex}{target.suffix}")
    if len(f"{absolute(scratch)}-journal") > LONGEST_PATH:
        scratch = extended(scratch)
    with explained(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            move(scratch, target)
        finally:
            with suppress(OSError):
                scratch.unlink()


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A folder for files that are then moved to their place, and is deleted afterwards.

    `tempfile`'s is its owner's alone, and on Windows a file keeps such rights when it is moved.
    """
    folder = parent / f"{prefix}{uuid.uuid4().hex[:12]}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def move(source: Path, target: Path) -> None:
    """`os.replace`, which on Windows waits a second for a virus scanner or a reader to let go."""
    for seconds in _WAITS_SECONDS:
        try:
            return os.replace(source, target)
        except PermissionError as error:
            if not _is_held(error):
                raise
        time.sleep(seconds)
    return os.replace(source, target)


def require_not_held(target: Path) -> None:
    """Windows renames no file that is open, even to its own name. Elsewhere this does nothing."""
    try:
        target.rename(target)
    except OSError as error:
        if _is_held(error):
            move(target, target)


def _is_held(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _HELD


def cause_of(error: OSError) -> str:
    """Why a file could not be used, in words that say what to do."""
    named = [name for name in (error.filename2, error.filename) if isinstance(name, str | Path)]
    if _is_held(error) and any(map(os.path.isfile, named)):
        return "another program has it open, or it is read-only; close it there and try again"
    too_long = isinstance(error, FileNotFoundError) and max(map(length_fault, named), default="")
    return too_long or error.strerror or str(error)


@contextmanager
def explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{target}: cannot be written: {cause_of(error)}") from error
