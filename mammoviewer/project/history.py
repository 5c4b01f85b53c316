"""Who changed a reading, when and how."""

from dataclasses import dataclass, field, replace
from itertools import groupby

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.reading import Edit, Reader, Reading, Role, Summary
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.domain.serial import decode
from mammoviewer.domain.truth import Change
from mammoviewer.domain.wording import category, describe
from mammoviewer.project.cells import finding_of
from mammoviewer.project.database import Database
from mammoviewer.project.labels import Labels
from mammoviewer.times import local_time


@dataclass(frozen=True)
class Revision:
    """A state that a finding or a summary has had, with who made it and when."""

    time: str
    """ISO 8601, in UTC."""
    author: str
    action: str
    finding_id: str | None
    """None for a change to the summary."""
    state: Finding | Summary | None
    """None for a finding's removal."""
    id: int = field(default=0, compare=False)
    """Its number in this project. A merged revision equals its original, whatever its number."""

    def when(self) -> str:
        return local_time(self.time)

    def words(self) -> str:
        state = self.state
        if state is None:
            return "Removed."
        if isinstance(state, Finding):
            made = f"{state.origin}{state.method and ', '}{state.method}"
            seen = "; a model's result had been seen" if state.saw_model else ""
            return f"{describe(state)} ({made}{seen})"
        parts = (
            "Clear." * state.clear,
            "Done." if state.finished else "Not done.",
            state.density and f"Density {state.density}.",
            category(state.assessment),
        )
        return " ".join(filter(None, parts))

    def edit(self, action: str) -> Edit:
        """The edit that brings this state about."""
        if isinstance(self.state, Summary):
            return Edit(action, summary=self.state)
        if self.state is None:
            return Edit(action, remove=(self.finding_id or "",))
        return Edit(action, put=(self.state,))


class History:
    """Reads the revisions of readings."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def of(self, reading: Reading) -> list[Revision]:
        """A reading's revisions, oldest first."""
        rows = self._db.run(
            "SELECT time, author, action, finding_id, data, revisions.id FROM revisions"
            " JOIN readings ON readings.id = reading_id"
            " WHERE (image_id, reader_id, round) = (?, ?, ?) ORDER BY revisions.id",
            (reading.image_id, reading.reader.id, reading.round),
        )
        scheme = Labels(self._db).scheme()
        with self._db.decoding():
            return [_revision(scheme, *row) for row in rows]

    def changes(self, image_id: int) -> list[Change]:
        """The edits of all the image's readings, oldest first. Quiz attempts are left out."""
        rows = self._db.run(
            "SELECT reader_id, name, role, round, time, author, action, finding_id, data,"
            " revisions.id FROM revisions JOIN readings ON readings.id = reading_id"
            " JOIN readers ON readers.id = reader_id"
            " WHERE image_id = ? AND role != 'learner' ORDER BY revisions.id",
            (image_id,),
        )
        scheme = Labels(self._db).scheme()
        changes: list[Change] = []
        readings: dict[tuple[str, int], Reading] = {}
        with self._db.decoding():
            for (reader_id, name, role, round_, *_), own in groupby(rows, lambda row: row[:7]):
                empty = Reading(image_id, Reader(reader_id, name, Role(role)), int(round_))
                before = readings.get((reader_id, round_), empty)
                edit = _one_edit([_revision(scheme, *row[4:]) for row in own])
                changes.append((before, edit))
                readings[reader_id, round_] = before.after(edit)
        return changes


def _one_edit(revisions: list[Revision]) -> Edit:
    last = {revision.finding_id: revision.state for revision in revisions}
    return Edit(
        revisions[0].action,
        tuple(state for state in last.values() if isinstance(state, Finding)),
        tuple(key for key, state in last.items() if key and state is None),
        next((state for state in last.values() if isinstance(state, Summary)), None),
    )


def restoring(reading: Reading, revision: Revision) -> Edit:
    """Brings one finding, or the summary, back to an earlier state. It is itself a revision."""
    if isinstance(revision.state, Summary):
        seen = reading.summary.saw_model or revision.state.saw_model  # It cannot be unseen.
        revision = replace(revision, state=replace(revision.state, saw_model=seen))
    return revision.edit("Restore")


def _revision(
    scheme: LabelScheme,
    time: str,
    author: str,
    action: str,
    finding_id: str | None,
    data: str | None,
    number: int,
) -> Revision:
    local_time(time)  # Raises if it is no time.
    if data is None:
        return Revision(time, author, action, finding_id, None, number)
    state = decode(data, Summary) if finding_id is None else scheme.applied(finding_of(data))
    return Revision(time, author, action, finding_id, state, number)
