"""An edit that waits for its project: its JSON form, and storing it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mammoviewer.domain.landmarks import Correction
from mammoviewer.domain.reading import Edit, Reader, Reading
from mammoviewer.domain.serial import from_plain, to_plain
from mammoviewer.project.landmarks import store_correction
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.times import local_time


@dataclass(frozen=True)
class WaitingEdit:
    """A change to a reading, a report or landmarks, with its image known by digest."""

    digest: str
    reader: Reader
    round: int
    change: Edit | Correction | Mapping[str, str]
    """To the image's reading or its landmarks, or entries for its study's report."""
    author: str = ""
    time: str = ""
    """When it began to wait; empty for an edit that is stored at once."""

    def is_stored(self, project: Project) -> bool:
        """Whether another window or a command has stored it from the rescue file."""
        if not (self.time and isinstance(self.change, Edit)):
            return False
        return bool(
            project.database.value(
                "SELECT 1 FROM revisions JOIN readings ON readings.id = reading_id"
                " JOIN images ON images.id = image_id"
                " WHERE (digest, reader_id, round, time, action) = (?, ?, ?, ?, ?)",
                (self.digest, self.reader.id, self.round, self.time, self.change.action),
            )
        )

    def store(self, project: Project) -> str:
        """Store it, or else return why the project cannot take it."""
        image = project.images.by_digest(self.digest)
        if image is None:
            return "the image is no longer in the project"
        if isinstance(self.change, Edit):
            reading = Reading(image.id, self.reader, self.round)
            project.readings.apply(reading, self.change, self.author, time=self.time)
            return ""
        if isinstance(self.change, Correction):
            store_correction(project, image.id, self.reader.id, self.change, self.time)
            return ""
        reports = Reports(project, project.studies.of(image).images, self.reader, self.round)
        report = reports.get()
        if any(report[name] != value for name, value in self.change.items()):
            if report.finished:
                return "the report was finished meanwhile, and needs an addendum"
            reports.enter(self.change)
        return ""

    def to_json(self) -> dict[str, Any]:
        """An edit's fields stand beside the others, and other changes under their own key."""
        data = to_plain(self)
        change = data.pop("change")
        key = "landmarks" if isinstance(self.change, Correction) else "entries"
        return data | (change if isinstance(self.change, Edit) else {key: change})

    @staticmethod
    def from_json(data: dict[str, Any]) -> "WaitingEdit":
        change: Edit | Correction | dict[str, str]
        if "entries" in data:
            change = from_plain(data["entries"], dict[str, str])
        elif "landmarks" in data:
            change = from_plain(data["landmarks"], Correction)
        else:
            change = from_plain(data, Edit)
        waiting = WaitingEdit(
            from_plain(data["digest"], str),
            from_plain(data["reader"], Reader),
            from_plain(data["round"], int),
            change,
            from_plain(data["author"], str),
            from_plain(data.get("time", ""), str),
        )
        waiting._check()
        return waiting

    def _check(self) -> None:
        """Raise ValueError for a field that the project could not store, or not read back."""
        if self.time:
            local_time(self.time)
        if not 0 < self.round < 2**31:
            raise ValueError("no such round")
        keys = [self.digest, self.reader.id, self.reader.name, self.author]
        if isinstance(edit := self.change, Edit):
            keys += [edit.action, *edit.remove, *(finding.id for finding in edit.put)]
        "".join(keys).encode()
