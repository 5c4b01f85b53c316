"""Writing what a user has asked for: whole or not at all, and over no file of theirs.

An output replaces only an earlier one of its kind, unless the user allows more. It never
replaces a project or an input.
"""

import filecmp
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.files import explained, is_macos_extra, move, require_not_held, writing
from mammoviewer.windows_names import extended, name_fault

STAGING = ".mammoviewer-staging"
_OLD_STAGING = ".export-*/new"
"""Where release 0.1.0 built an export."""
_SQLITE = b"SQLite format 3\0"


class WouldOverwrite(UserError):
    """A file is in the way that the user may allow to be replaced."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        return f"{self.path}: already exists; choose another name, or add --overwrite"


class Replacing:
    """Which existing files an output may replace."""

    def __init__(
        self,
        ours: Callable[[Path], bool] | None = None,
        *inputs: Iterable[Path],
        overwrite: bool = False,
    ) -> None:
        """`ours` recognises an earlier output of this kind. `inputs` are read only if need be."""
        self._ours, self._inputs, self.overwrite = ours, chain(*inputs), overwrite

    def check(self, target: Path) -> None:
        _check_name(target)
        if not os.path.lexists(target):
            return
        if target.is_dir():
            raise UserError(f"{target}: is a folder; name a file")
        if cause := self.protection(target):
            raise UserError(f"{target}: {cause}, which is never overwritten")
        with explained(target):
            readable = target.is_file()
            unused = readable and not target.stat().st_size
            if not (self.overwrite or unused or (readable and self._ours and self._ours(target))):
                raise WouldOverwrite(target)
            require_not_held(target)

    def protection(self, target: Path) -> str:
        """Why nothing may replace or remove this file; empty if the user may allow it."""
        if not target.exists():
            return ""
        if not target.is_file():
            return "is no ordinary file"
        with explained(target), target.open("rb") as file:
            if ".mvproj" in target.suffix.lower() or file.read(len(_SQLITE)) == _SQLITE:
                return "is a project"
        return "is an input" if _identity(target) in self._input_identities else ""

    @cached_property
    def _input_identities(self) -> set[object]:
        return set(map(_identity, self._inputs))


class OutputFile:
    """One output file. Make it before the work, so that a wrong name fails at once."""

    def __init__(self, path: Path, replacing: Replacing) -> None:
        self.path, self._replacing = path, replacing
        replacing.check(path)

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """Yields a scratch path, whose file takes the output's place if the block succeeds."""
        prefix = hashlib.sha256(os.fsencode(self.path.name)).hexdigest()[:8]
        with suppress(OSError):
            for left in self.path.parent.glob(f".{prefix}-*"):  # By a run that was killed.
                left.unlink()
        with writing(self.path, f"{prefix}-") as scratch:
            yield scratch
            self._replacing.check(self.path)


class OutputFolder:
    """An output folder, whose files are built in the hidden `scratch` and then moved in.

    Whatever a killed run has left is taken back by the next output to the same folder.
    """

    def __init__(self, folder: Path, replacing: Replacing) -> None:
        self.folder, self._replacing = folder, replacing
        self._staging = extended(folder) / STAGING
        self.scratch, self._replaced = self._staging / "new", self._staging / "old"
        self._plan = self._staging / "plan.json"

    @contextmanager
    def staged(self) -> Iterator[Path]:
        # Deferred: the window imports this module before its first image.
        from filelock import FileLock, Timeout

        _check_name(self.folder)
        if self.folder.is_file():
            raise UserError(f"{self.folder}: is a file; name a folder")
        existed, lock = self.folder.exists(), FileLock(self._staging / "lock", blocking=False)
        with explained(self.folder):
            self._staging.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise UserError(f"{self.folder}: another program is writing to it") from None
            try:
                self._take_back()
                for left in self.folder.glob(_OLD_STAGING):
                    shutil.rmtree(left.parent)
                self.scratch.mkdir()
                yield self.scratch
            finally:
                try:
                    self._take_back()
                finally:
                    lock.release()
                shutil.rmtree(self._staging, ignore_errors=True)
                if not existed:
                    with suppress(OSError):
                        self.folder.rmdir()

    def files(self) -> list[Path]:
        """The staged files, relative to the folder."""
        found = (p for p in self.scratch.rglob("*") if p.is_file() and not is_macos_extra(p))
        return sorted(path.relative_to(self.scratch) for path in found)

    def move_in(self, last: Path, outdated: Sequence[Path] = ()) -> None:
        """Move the staged files in, ending with `last`, and remove the `outdated` ones."""
        staged, files, present = self.files(), [], []
        for file in sorted(staged, key=last.__eq__):
            target = self.folder / file
            if target.is_file() and filecmp.cmp(self.scratch / file, target, shallow=False):
                continue
            self._replacing.check(target)
            files.append(file)
            present += [file] * os.path.lexists(target)
        # On Windows and macOS an outdated name may be a staged one in another letter case.
        kept = {_identity(self.folder / file) for file in staged} if outdated else set()
        gone = [
            file
            for file in outdated
            if _identity(self.folder / file) not in kept
            and not self._replacing.protection(self.folder / file)
        ]
        with writing(self._plan) as plan:
            plan.write_text(
                json.dumps({f.as_posix(): _stamp(self.scratch / f) for f in files}), "utf-8"
            )
        for file in dict.fromkeys([*reversed(present), *gone]):
            with explained(self.folder / file):
                _move(self.folder / file, self._replaced / file)
        for file in files:
            with explained(self.folder / file):
                _move(self.scratch / file, self.folder / file)
        self._plan.unlink()
        self._prune(gone)

    def _take_back(self) -> None:
        """Undo a move that was begun and not ended, and delete what was staged."""
        if self._plan.is_file():
            planned = {
                Path(name): stamp for name, stamp in json.loads(self._plan.read_bytes()).items()
            }
            inside = [file for file in planned if not file.anchor and ".." not in file.parts]
            for file in inside:
                moved = not (self.scratch / file).exists()
                if moved and _stamp(self.folder / file) == planned[file]:
                    (self.folder / file).unlink()
            for old in [path for path in self._replaced.rglob("*") if not path.is_dir()]:
                target = self.folder / old.relative_to(self._replaced)
                if not (os.path.lexists(target) or is_macos_extra(old)):
                    _move(old, target)
            self._plan.unlink()
            self._prune(inside)
        for folder in (self.scratch, self._replaced):
            if folder.exists():
                shutil.rmtree(folder)

    def _prune(self, removed: Iterable[Path]) -> None:
        parents = {parent for file in removed for parent in file.parents[:-1]}
        for parent in sorted(parents, reverse=True):
            with suppress(OSError):
                (self.folder / parent).rmdir()


def _check_name(path: Path) -> None:
    if fault := name_fault(path):
        raise UserError(f"{path}: {fault}")


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    move(source, target)


def _stamp(path: Path) -> list[int] | None:
    with suppress(OSError):
        status = path.stat()
        return [status.st_size, status.st_mtime_ns]
    return None


def _identity(path: Path) -> object:
    """A key that is the same for every link to a file and every spelling of its path."""
    with suppress(OSError, ValueError):
        if (status := path.stat()).st_ino:  # Some network drives number no file.
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))
