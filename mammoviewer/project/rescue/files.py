"""Writing, finding and purging the rescue files of this computer's user."""

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoviewer import locations
from mammoviewer.domain.finding import new_id
from mammoviewer.domain.serial import from_plain, to_plain
from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.project.rescue.edits import WaitingEdit
from mammoviewer.project.rescue.identity import Identity, Relation, created_at
from mammoviewer.project.store import Project

_MAYBE_OURS = (Relation.SAME, Relation.UNSURE)


@dataclass(frozen=True)
class RescueFile:
    """A JSON file of edits that wait for one project."""

    path: Path
    project: Identity | None = None
    """None in a file of release 0.1.0, whose name holds a hash of the project's path instead."""
    edits: tuple[WaitingEdit, ...] = ()
    readable: bool = True

    @staticmethod
    def read(path: Path) -> "RescueFile":
        try:
            data = json.loads(path.read_bytes())
            if isinstance(data, list):
                data = {"project": None, "edits": data}
            project = from_plain(data["project"], Identity) if data["project"] else None
            return RescueFile(path, project, tuple(map(WaitingEdit.from_json, data["edits"])))
        except FileNotFoundError:  # Another window has just stored it.
            return RescueFile(path)
        except (OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
            return RescueFile(path, readable=False)

    def write(self) -> None:
        """Write the file, or delete it if it has no edits."""
        if not self.edits:
            self.path.unlink(missing_ok=True)
            return
        edits = [edit.to_json() for edit in self.edits]
        text = json.dumps({"project": to_plain(self.project), "edits": edits})
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with writing(self.path) as scratch:
            scratch.write_text(text, encoding="utf-8")

    def delete(self) -> None:
        with contextlib.suppress(OSError):
            self.path.unlink()

    def relation(self, project: Project) -> Relation:
        if self.project:
            return self.project.relation(project)
        prefixes = tuple(_prefix(path) for path in (project.path, project.path.resolve()))
        with contextlib.suppress(OSError):
            older = created_at(project.path) <= self.path.stat().st_ctime
            if older and self.path.name.startswith(prefixes):
                return Relation.SAME
        return Relation.UNSURE


def rescue(project: Identity, edits: Sequence[WaitingEdit]) -> RescueFile | None:
    """Write a new rescue file. None if there is no room anywhere."""
    for folder in _folders():
        name = f"{_prefix(Path(project.path))}-{new_id()}.json"
        file = RescueFile(folder / name, project, tuple(edits))
        with contextlib.suppress(UserError, OSError):
            file.write()
            return file
    return None


def rescue_files() -> list[RescueFile]:
    """The rescue files of every project, oldest first."""
    return [RescueFile.read(path) for path in _paths() if not path.name.startswith(".")]


def follow_move(path: Path) -> None:
    """Renew a project's identity in its rescue files, before an upgrade changes the file."""
    files = [file for file in rescue_files() if file.project and not file.project.marked]
    with contextlib.suppress(UserError, OSError):
        for file in files:
            with Project(path, wait=0, upgrade=False) as project:
                if file.relation(project) is Relation.SAME:
                    replace(file, project=Identity.of(project)).write()


def purge_rescued(project: Project, digests: Collection[str]) -> None:
    """Drop the edits of these images, except those that are known to be for another project."""
    for path in _paths():
        file = RescueFile.read(path)
        if not file.readable:
            if any(digest.encode() in path.read_bytes() for digest in digests):
                path.unlink(missing_ok=True)
            continue
        kept = tuple(edit for edit in file.edits if edit.digest not in digests)
        if len(kept) < len(file.edits) and file.relation(project) in _MAYBE_OURS:
            replace(file, edits=kept).write()


def _folders() -> list[Path]:
    # The second serves when the user's own disk is the full one.
    home = hashlib.sha256(bytes(locations.data_folder())).hexdigest()[:8]
    spare = Path(tempfile.gettempdir()) / f"mammoviewer-rescue-{home}"
    return [locations.data_folder() / "rescue", spare]


def _paths() -> list[Path]:
    """All rescue files, with the hidden ones that a kill during writing leaves."""
    times = {}
    for folder in _folders():
        for path in folder.glob("*.json"):
            with contextlib.suppress(OSError):
                times[path] = path.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__)


def _prefix(project: Path) -> str:
    return hashlib.sha256(bytes(project)).hexdigest()[:16]
