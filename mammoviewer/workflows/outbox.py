"""Edits on their way into a project. One that cannot be stored waits, in order, and is kept in a
rescue file, so that it also outlives the window."""

import contextlib
import hashlib
import json
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from mammoviewer import locations
from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.findings.finding import Finding, new_id
from mammoviewer.findings.reading import Edit, Reader, Reading, Role, Summary
from mammoviewer.project.database import StoreError
from mammoviewer.project.store import Project


@dataclass(frozen=True)
class _Waiting:
    digest: str
    reading: Reading
    edit: Edit
    author: str


class Outbox:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._waiting: list[_Waiting] = []
        self._files: list[Path] = []
        self._prefix = hashlib.sha256(bytes(project.path)).hexdigest()[:16]
        self.problem: str | None = None
        """Why edits are waiting."""
        self.rescued = True
        """Whatever is waiting is safe in a rescue file."""
        self._recover()

    def __len__(self) -> int:
        return len(self._waiting)

    def submit(self, digest: str, reading: Reading, edit: Edit, author: str = "") -> bool:
        """True when the edit is in the project."""
        self._waiting.append(_Waiting(digest, replace(reading, findings=()), edit, author))
        if not self.flush():
            self._rescue()
        return not self._waiting

    def flush(self, into: Project | None = None) -> bool:
        """Try to store all that waits, in this project or in a copy of it."""
        project = into or self._project
        if self._waiting:
            try:
                with project.transaction():
                    for item in self._waiting:
                        if record := project.images.by_digest(item.digest):
                            reading = replace(item.reading, image_id=record.id)
                            project.readings.apply(reading, item.edit, item.author)
            except StoreError as error:
                self.problem = error.cause
                return False
        self._waiting, self.problem, self.rescued = [], None, True
        self._keep_only([])
        return True

    def with_waiting(self, digest: str, reading: Reading) -> Reading:
        """A stored reading as it will be once the waiting edits are in."""
        for item in self._waiting:
            key = (item.digest, item.reading.reader.id, item.reading.round)
            if key == (digest, reading.reader.id, reading.round):
                reading = reading.after(item.edit)
        return reading

    def _folders(self) -> list[Path]:
        # The second serves when the user's own disk is the full one.
        home = hashlib.sha256(bytes(locations.data_folder())).hexdigest()[:8]
        spare = Path(tempfile.gettempdir()) / f"mammoviewer-rescue-{home}"
        return [locations.data_folder() / "rescue", spare]

    def _rescue(self) -> None:
        text = json.dumps([_to_json(item) for item in self._waiting])
        self.rescued = False
        for folder in self._folders():
            file = folder / f"{self._prefix}-{new_id()}.json"
            with contextlib.suppress(UserError, OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with writing(file) as scratch:
                    scratch.write_text(text, encoding="utf-8")
                self._keep_only([file])
                self.rescued = True
                return

    def _keep_only(self, files: list[Path]) -> None:
        for file in self._files:
            with contextlib.suppress(OSError):
                file.unlink()
        self._files = files

    def _recover(self) -> None:
        found = [file for folder in self._folders() for file in folder.glob(f"{self._prefix}-*")]
        for file in sorted(found, key=lambda file: file.stat().st_mtime_ns):
            with contextlib.suppress(OSError, ValueError):
                self._waiting += [_from_json(item) for item in json.loads(file.read_bytes())]
                self._files.append(file)


def _to_json(item: _Waiting) -> dict[str, Any]:
    edit = item.edit
    return {
        "digest": item.digest,
        "reader": asdict(item.reading.reader),
        "round": item.reading.round,
        "author": item.author,
        "action": edit.action,
        "put": [finding.to_json() for finding in edit.put],
        "remove": edit.remove,
        "summary": edit.summary and asdict(edit.summary),
    }


def _from_json(data: dict[str, Any]) -> _Waiting:
    reader = Reader(data["reader"]["id"], data["reader"]["name"], Role(data["reader"]["role"]))
    edit = Edit(
        data["action"],
        tuple(map(Finding.from_json, data["put"])),
        tuple(data["remove"]),
        data["summary"] and Summary(**data["summary"]),
    )
    return _Waiting(data["digest"], Reading(0, reader, data["round"]), edit, data["author"])
