"""A reader's report on one study, and how it is stored. A finished report only gains addenda."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reader
from mammoviewer.domain.report import Addendum, Facts, Lesion, Report, Sighting
from mammoviewer.errors import UserError
from mammoviewer.project.store import Project

KIND = "report"
_VERSION = 1


@dataclass(frozen=True)
class Reports:
    """One reader's report on the study that these images make up."""

    project: Project
    images: Sequence[ImageRecord]
    reader: Reader
    round: int | None = None
    """None for the reader's latest report."""

    def get(self) -> Report:
        """An empty draft if there is none."""
        return self._stored()[1]

    def enter(self, entries: Mapping[str, str]) -> Report:
        def change(report: Report) -> Report:
            _require_draft(report)
            return replace(report, entries={**report.entries, **entries})

        return self._change(change)

    def finish(self, facts: Facts, author: str) -> Report:
        def change(report: Report) -> Report:
            _require_draft(report)
            return replace(report, author=author, finished=_now(), facts=facts)

        return self._change(change)

    def add_addendum(
        self, author: str, text: str, assessment: str = "", management: str = ""
    ) -> Report:
        def change(report: Report) -> Report:
            if not report.finished:
                raise UserError("The report is still a draft, so it can be changed itself")
            if not text.strip():
                raise UserError("An addendum needs its text")
            addendum = Addendum(_now(), author, text.strip(), assessment, management)
            return replace(report, addenda=(*report.addenda, addendum))

        return self._change(change)

    def _change(self, change: Callable[[Report], Report]) -> Report:
        with self.project.transaction():
            image_id, report = self._stored()
            report = change(report)
            data = asdict(report) | {"version": _VERSION}
            self.project.records.put(KIND, report.id, data, image_id=image_id)
        return report

    def _stored(self) -> tuple[int, Report]:
        """A report hangs on one of the study's images, so that it is purged with the patient."""
        own = [
            (image.id, data)
            for image in self.images
            for data in self.project.records.all(KIND, image_id=image.id).values()
            if data["reader_id"] == self.reader.id and self.round in (None, data["round"])
        ]
        if not own:
            return self.images[0].id, Report(
                self.reader.id, self.reader.name, round=self.round or 1
            )
        image_id, data = max(own, key=lambda pair: pair[1]["round"])
        if data.pop("version") > _VERSION:
            raise UserError(f"{self.project.path}: a newer MammoViewer made this study's report")
        return image_id, _report(data)


def _require_draft(report: Report) -> None:
    if report.finished:
        raise UserError("The report is finished and cannot be changed; add an addendum")


def _now() -> str:
    return datetime.datetime.now().astimezone().isoformat(timespec="seconds")


def _report(data: dict[str, Any]) -> Report:
    if facts := data["facts"]:
        for lesion in facts["lesions"]:
            lesion["sightings"] = tuple(Sighting(**one) for one in lesion["sightings"])
        facts["lesions"] = tuple(Lesion(**lesion) for lesion in facts["lesions"])
        for name in ("overviews", "model_results"):
            facts[name] = tuple(map(tuple, facts[name]))
        data["facts"] = Facts(**facts)
    data["addenda"] = tuple(Addendum(**addendum) for addendum in data["addenda"])
    return Report(**data)
