"""Recognising a project after it has been moved or renamed, even one that was never writable."""

import ctypes
import hashlib
import os
import struct
import sys
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from mammoviewer.project.random_keys import id_of
from mammoviewer.project.store import Project

_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80


class Relation(Enum):
    """What an open project is to the one that a rescue file was written for."""

    SAME = auto()
    UNSURE = auto()
    COPY = auto()
    """A copy, whose original is still in its place."""
    OTHER = auto()


@dataclass(frozen=True)
class Identity:
    """What tells a project from another that holds the same images. Any part may be empty."""

    path: str
    id: str
    revision: int
    """The number of the latest revision."""
    revision_hash: str
    file: str
    """Survives renaming and writing, but not a move to another disk."""
    version: str
    """Survives a move to another disk, but not writing."""

    def __post_init__(self) -> None:
        if not 0 <= self.revision < 2**63 or "\0" in self.path:
            raise ValueError("no project has this revision or path")

    @staticmethod
    def of(project: Project) -> "Identity":
        revision = project.database.value("SELECT max(id) FROM revisions") or 0
        return Identity(
            str(project.path),
            id_of(project.database),
            revision,
            _revision_hash(project, revision),
            _file(project.path),
            _version(project.path),
        )

    @property
    def marked(self) -> bool:
        """Something in the project's content tells it from others."""
        return bool(self.id or self.revision)

    def relation(self, project: Project) -> Relation:
        now = Identity.of(project)
        same_file = bool(self.file) and now.file == self.file
        same_id = bool(self.id) and now.id == self.id
        if self.revision:
            descends = _revision_hash(project, self.revision) == self.revision_hash
        elif self.id:
            descends = same_id
        else:
            descends = same_file or (bool(self.version) and now.version == self.version)
        if not same_file and self.file and _file(Path(self.path)) == self.file:
            return Relation.COPY if descends or same_id else Relation.OTHER
        if descends or (same_id and (same_file or now.path == self.path)):
            return Relation.SAME
        # Restoring a backup takes revisions away, and a project with none has only its file.
        return Relation.UNSURE if same_id or same_file or not self.marked else Relation.OTHER


def created_at(path: Path) -> float:
    """When the file was made, in seconds since 1970; 0 where the file system does not say."""
    status = path.stat()
    if sys.platform == "linux":  # Python's stat does not offer it here.
        statx = getattr(ctypes.CDLL(None), "statx", None)
        answer = ctypes.create_string_buffer(_STATX_BYTES)
        if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer):
            return 0
        seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
        given = struct.unpack_from("I", answer)[0] & _STATX_BTIME
        return seconds + nanoseconds / 1e9 if given else 0
    return getattr(status, "st_birthtime", status.st_ctime)


def _file(path: Path) -> str:
    """The inode and creation time, as a new file often gets a deleted one's inode."""
    try:
        return f"{path.stat().st_ino} {created_at(path)}"
    except OSError:
        return ""


def _version(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def _revision_hash(project: Project, number: int) -> str:
    rows = project.database.run(
        "SELECT time, action, finding_id, reader_id, digest FROM revisions"
        " JOIN readings ON readings.id = reading_id JOIN images ON images.id = image_id"
        " WHERE revisions.id = ?",
        (number,),
    )
    return hashlib.sha256(repr(rows).encode()).hexdigest()
