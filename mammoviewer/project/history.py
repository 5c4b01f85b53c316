"""Who changed a reading, when and how."""

import datetime
from dataclasses import dataclass, field, replace

from mammoviewer.findings.finding import Finding
from mammoviewer.findings.reading import Edit, Reading, Summary
from mammoviewer.findings.wording import category, describe
from mammoviewer.project.cells import finding_of, summary_of
from mammoviewer.project.database import Database


def local_time(stored: str) -> str:
    return f"{datetime.datetime.fromisoformat(stored).astimezone():%Y-%m-%d %H:%M:%S}"


@dataclass(frozen=True)
class Revision:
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
    def __init__(self, database: Database) -> None:
        self._db = database

    def of(self, reading: Reading) -> list[Revision]:
        """Oldest first."""
        rows = self._db.run(
            "SELECT time, author, action, finding_id, data, revisions.id FROM revisions"
            " JOIN readings ON readings.id = reading_id"
            " WHERE (image_id, reader_id, round) = (?, ?, ?) ORDER BY revisions.id",
            (reading.image_id, reading.reader.id, reading.round),
        )
        with self._db.decoding():
            return [_revision(*row) for row in rows]


def restoring(reading: Reading, revision: Revision) -> Edit:
    """Brings one finding, or the summary, back to an earlier state. It is itself a revision."""
    if isinstance(revision.state, Summary):
        seen = reading.summary.saw_model or revision.state.saw_model  # It cannot be unseen.
        revision = replace(revision, state=replace(revision.state, saw_model=seen))
    return revision.edit("Restore")


def _revision(
    time: str, author: str, action: str, finding_id: str | None, data: str | None, number: int
) -> Revision:
    local_time(time)  # Raises if it is no time.
    decode = summary_of if finding_id is None else finding_of
    return Revision(
        time, author, action, finding_id, None if data is None else decode(data), number
    )
