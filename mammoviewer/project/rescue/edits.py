"""An edit that waits for its project: its JSON form, and storing it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.reading import Edit, Reader, Reading, Role, Summary
from mammoviewer.project.store import Project


@dataclass(frozen=True)
class WaitingEdit:
    digest: str
    reader: Reader
    round: int
    change: Edit | Mapping[str, str]
    """To the image's reading, or entries for its study's report."""
    author: str = ""
    time: str = ""
    """When it began to wait; empty for an edit that is stored at once."""

    def is_stored(self, project: Project) -> bool:
        """Another window or a command may have taken it from the rescue file."""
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
        """Returns why the project cannot take it, or nothing."""
        image = project.images.by_digest(self.digest)
        if image is None:
            return "the image is no longer in the project"
        if isinstance(self.change, Edit):
            reading = Reading(image.id, self.reader, self.round)
            project.readings.apply(reading, self.change, self.author, time=self.time)
            return ""
        from mammoviewer.project.reports import Reports  # Launch is spared it.

        reports = Reports(project, project.studies.of(image).images, self.reader, self.round)
        report = reports.get()
        if any(report[name] != value for name, value in self.change.items()):
            if report.finished:
                return "the report was finished meanwhile, and needs an addendum"
            reports.enter(self.change)
        return ""

    def to_json(self) -> dict[str, Any]:
        data = {
            "digest": self.digest,
            "reader": asdict(self.reader),
            "round": self.round,
            "author": self.author,
            "time": self.time,
        }
        if not isinstance(edit := self.change, Edit):
            return data | {"entries": dict(edit)}
        return data | {
            "action": edit.action,
            "put": [finding.to_json() for finding in edit.put],
            "remove": edit.remove,
            "summary": edit.summary and asdict(edit.summary),
        }

    @staticmethod
    def from_json(data: dict[str, Any]) -> "WaitingEdit":
        who = data["reader"]
        change: Edit | dict[str, str]
        if "entries" in data:
            change = dict(data["entries"])
        else:
            change = Edit(
                str(data["action"]),
                tuple(map(Finding.from_json, data["put"])),
                tuple(map(str, data["remove"])),
                data["summary"] and Summary(**data["summary"]),
            )
        return WaitingEdit(
            str(data["digest"]),
            Reader(str(who["id"]), str(who["name"]), Role(who["role"])),
            int(data["round"]),
            change,
            str(data["author"]),
            str(data.get("time", "")),
        )
