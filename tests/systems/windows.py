"""Windows' documented rules for files, imitated on another system."""

import errno
import os
import sys
from pathlib import Path

import psutil
import pytest

from mammoviewer import files

_ACCESS_DENIED, _SHARING_VIOLATION = 5, 32


def held_files():
    """What this process and its children have open or mapped."""
    found = set()
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        try:
            found |= {file.path for file in process.open_files()}
            maps = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
        except (psutil.Error, OSError):
            continue
        found |= {line.split(maxsplit=5)[-1] for line in maps}
    return found


class WindowsFiles:
    """A file that is open cannot be renamed, replaced or deleted, nor can a folder above it.

    A folder made with mode 0o700 hands its owner-only rights down, and a moved file keeps them.
    """

    def __init__(self, patch):
        self.refused, self.private = [], set()
        for name in ("replace", "rename"):
            patch.setattr(os, name, self._moving(getattr(os, name), replaces=name == "replace"))
        for name in ("unlink", "remove"):
            patch.setattr(os, name, self._deleting(getattr(os, name)))
        patch.setattr(os, "mkdir", self._making(os.mkdir))

    def is_private(self, path):
        path = Path(path).resolve()
        by_mode = path.is_file() and not path.stat().st_mode & 0o044
        return by_mode or not self.private.isdisjoint((path, *path.parents))

    def _require_closed(self, path, code, *names):
        path = os.path.realpath(path)
        if any(held == path or held.startswith(path + os.sep) for held in held_files()):
            self.refused.append(Path(path))
            error = PermissionError(errno.EACCES, "Access is denied", *names)
            error.winerror = code
            raise error

    def _moving(self, real, replaces):
        def move(source, target):
            names = os.fspath(source), None, os.fspath(target)
            self._require_closed(source, _SHARING_VIOLATION, *names)
            if not replaces and source != target and os.path.lexists(target):
                raise FileExistsError(errno.EEXIST, "Cannot create a file that exists", *names)
            self._require_closed(target, _ACCESS_DENIED, *names)
            if self.is_private(source):
                self.private.add(Path(target).resolve())
            real(source, target)

        return move

    def _deleting(self, real):
        def delete(path, *, dir_fd=None):
            whole = path if dir_fd is None else f"/proc/self/fd/{dir_fd}/{path}"
            if sys._getframe(1).f_globals["__name__"] != "tempfile":  # There it differs by system.
                self._require_closed(whole, _SHARING_VIOLATION, os.fspath(whole))
            real(path, dir_fd=dir_fd)

        return delete

    def _making(self, real):
        def mkdir(path, mode=0o777, **options):
            real(path, mode, **options)
            if mode == 0o700:
                self.private.add(Path(path).resolve())

        return mkdir


@pytest.fixture
def windows(monkeypatch, tmp_path, home):
    if sys.platform != "linux":
        pytest.skip("the imitation reads /proc")
    usual = os.umask(0o022)
    monkeypatch.setattr(files, "_WAITS_SECONDS", (0, 0))
    yield WindowsFiles(monkeypatch)
    os.umask(usual)


@pytest.fixture
def open_files_stay(request):
    """Windows' rule for open files: its own there, and elsewhere the imitation."""
    if sys.platform != "win32":
        request.getfixturevalue("windows")
