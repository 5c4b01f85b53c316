"""Edits on their way into a project. One that cannot be stored waits, in order, and is kept in a
rescue file, so that it also outlives the window."""

import contextlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from mammoviewer.domain.landmarks import Correction
from mammoviewer.domain.reading import Edit, Reader, Reading
from mammoviewer.errors import UserError
from mammoviewer.project.database import StoreError
from mammoviewer.project.rescue.edits import WaitingEdit
from mammoviewer.project.rescue.files import RescueFile, rescue, rescue_files
from mammoviewer.project.rescue.identity import Identity, Relation
from mammoviewer.project.store import Project
from mammoviewer.times import now
from mammoviewer.words import counted


@dataclass(frozen=True)
class Notice:
    """What became of rescued edits, for the user."""

    text: str
    file: RescueFile | None = None
    """One that is kept until the user decides."""
    may_adopt: bool = False


class Outbox:
    """Stores edits, and keeps those that the project cannot take yet."""

    def __init__(self, project: Project) -> None:
        """Stores the project's rescued edits if it can."""
        self._project = project
        self._recovered: list[RescueFile] = []
        self._own: list[WaitingEdit] = []
        self._own_file: RescueFile | None = None
        self._notices: list[Notice] = []
        self.problem: str | None = None
        """Why edits are waiting."""
        self.rescued = True
        """Whatever is waiting is safe in a rescue file."""
        for file in rescue_files():
            self._consider(file)
        with project.database.impatient():
            self.flush()
        self._identity = Identity.of(project)

    def __len__(self) -> int:
        return len(self._waiting())

    def submit(self, digest: str, reading: Reading, edit: Edit, author: str = "") -> bool:
        """Store an edit or let it wait. Returns whether it is in the project."""
        return self._submit(WaitingEdit(digest, reading.reader, reading.round, edit, author))

    def submit_entries(
        self, digest: str, reader: Reader, round: int, entries: Mapping[str, str]
    ) -> bool:
        """The same for entries in the report on this image's study."""
        return self._submit(WaitingEdit(digest, reader, round, dict(entries)))

    def submit_correction(self, digest: str, reader: Reader, correction: Correction) -> bool:
        """The same for a correction to the image's landmarks, which holds for every round."""
        return self._submit(WaitingEdit(digest, reader, 1, correction))

    def adopt(self, file: RescueFile) -> None:
        """Take in a file that the user says is for this project."""
        self._recovered.append(RescueFile.read(file.path))
        self.flush()

    def flush(self, into: Project | None = None) -> bool:
        """Try to store all that waits, in this project or in a copy of it."""
        project, causes = into or self._project, {}
        if waiting := self._waiting():
            try:
                with project.transaction():
                    new = [edit for edit in waiting if not edit.is_stored(project)]
                    causes = {id(edit): cause for edit in new if (cause := edit.store(project))}
            except StoreError as error:
                self.problem = error.cause
                return False
        for file in self._recovered:
            self._finish(file, causes)
        if lost := [causes[id(edit)] for edit in self._own if id(edit) in causes]:
            self._notices.append(Notice(f"{counted(len(lost), 'edit')} not stored: {lost[0]}."))
        if self._own_file:
            self._own_file.delete()
        self._recovered, self._own, self._own_file = [], [], None
        self.problem, self.rescued = None, True
        return True

    def take_notices(self) -> list[Notice]:
        """The notices that have not been taken yet."""
        notices, self._notices = self._notices, []
        return notices

    def with_waiting(self, digest: str, reading: Reading) -> Reading:
        """A stored reading as it will be once the waiting edits are in."""
        for change in self._changes([digest], reading.reader, reading.round):
            if isinstance(change, Edit):
                reading = reading.after(change)
        return reading

    def waiting_entries(
        self, digests: Collection[str], reader: Reader, round: int
    ) -> dict[str, str]:
        """What waits for the report on the study that these images make up."""
        changes = self._changes(digests, reader, round)
        return {k: v for each in changes if isinstance(each, Mapping) for k, v in each.items()}

    def waiting_correction(self, digest: str, reader_id: str) -> Correction | None:
        own = (e.change for e in self._waiting() if (e.digest, e.reader.id) == (digest, reader_id))
        return next((each for each in [*own][::-1] if isinstance(each, Correction)), None)

    def _changes(
        self, digests: Collection[str], reader: Reader, round: int
    ) -> list[Edit | Correction | Mapping[str, str]]:
        return [
            edit.change
            for edit in self._waiting()
            if edit.digest in digests and (edit.reader.id, edit.round) == (reader.id, round)
        ]

    def _waiting(self) -> list[WaitingEdit]:
        return [*(edit for file in self._recovered for edit in file.edits), *self._own]

    def _submit(self, edit: WaitingEdit) -> bool:
        self._own.append(edit)
        if self.flush():
            return True
        self._own[-1] = replace(edit, time=now())
        with contextlib.suppress(StoreError), self._project.database.impatient():
            self._identity = Identity.of(self._project)
        file = rescue(self._identity, self._own)
        self.rescued = file is not None
        if file:
            if self._own_file:
                self._own_file.delete()
            self._own_file = file
        return False

    def _consider(self, file: RescueFile) -> None:
        if not file.readable:
            text = f"Rescued edits could not be recovered: {file.path} is unreadable."
            self._notices.append(Notice(text, file))
            return
        relation, images = file.relation(self._project), self._project.images
        if relation is Relation.SAME:
            self._recovered.append(file)
        elif relation is not Relation.OTHER and any(images.by_digest(e.digest) for e in file.edits):
            made = f"made in {file.project.path}" if file.project else "of an earlier release"
            why = "this is a copy of that" if relation is Relation.COPY else "it may be for another"
            edits = counted(len(file.edits), "edit")
            text = f"A rescue file with {edits} to these images, {made}, was not applied:"
            self._notices.append(Notice(f"{text} {why} project.", file, may_adopt=True))

    def _finish(self, file: RescueFile, causes: Mapping[int, str]) -> None:
        """Say what was recovered. The edits that the project refused stay in the file."""
        rest = replace(file, edits=tuple(edit for edit in file.edits if id(edit) in causes))
        if count := len(file.edits) - len(rest.edits):
            text = f"Recovered {counted(count, 'edit')} that could not be stored earlier."
            self._notices.append(Notice(text))
        if rest.edits:
            edits, cause = counted(len(rest.edits), "rescued edit"), causes[id(rest.edits[0])]
            self._notices.append(Notice(f"{edits} in {file.path} not recovered: {cause}.", rest))
        if count and file.path.exists():
            with contextlib.suppress(UserError, OSError):
                rest.write()
