"""A reader's report on one study, and how it is stored. A finished report only gains addenda."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reader
from mammoviewer.domain.report import Addendum, Facts, Report, Withdrawal
from mammoviewer.domain.serial import from_plain, to_plain
from mammoviewer.errors import UserError
from mammoviewer.project.database import StoreError
from mammoviewer.project.store import Project
from mammoviewer.project.stored_reports import KIND, precedence, signed_at
from mammoviewer.times import now

_ISSUED = "report issued"
_VERSION = 2
"""Version 2 adds withdrawn signatures, and where a composition came from."""


@dataclass(frozen=True)
class Reports:
    """One reader's report on the study that these images make up."""

    project: Project
    images: Sequence[ImageRecord]
    reader: Reader
    round: int | None = None
    """None for the reader's latest report."""

    def get(self) -> Report:
        """The stored report, or else an empty draft."""
        return self._stored()[1]

    def earlier(self) -> list[Report]:
        """The round's other signed reports, the latest first. Only merged studies have any."""
        last = self.get()
        others = (report for _, report in self._all() if report.id != last.id)
        signed = (report for report in others if report.finished and report.round == last.round)
        return sorted(signed, key=signed_at, reverse=True)

    def enter(self, entries: Mapping[str, str]) -> Report:
        with self.project.transaction():
            report = self._draft()
            return self._put(replace(report, entries={**report.entries, **entries}))

    def finish(self, facts: Facts, author: str) -> Report:
        with self.project.transaction():
            return self._put(replace(self._draft(), author=author, finished=now(), facts=facts))

    def withdraw(self, signed: Report, entries: Mapping[str, str]) -> Report:
        """Take this signature back, and leave a draft with these entries."""
        with self.project.transaction():
            report = self.get()
            if (report.id, report.finished) != (signed.id, signed.finished):
                raise UserError("That signature no longer stands, so it cannot be taken back")
            if report.addenda or self.project.records.get(_ISSUED, report.id):
                why = "has an addendum" if report.addenda else "has been saved or sent"
                raise UserError(f"The report {why}, so it can be changed only by an addendum")
            withdrawal = Withdrawal(report.finished, report.author, report.entries, now())
            withdrawn = (*report.withdrawn, withdrawal)
            draft = replace(report, author=self.reader.name, finished="", facts=None)
            return self._put(replace(draft, entries=dict(entries), withdrawn=withdrawn))

    def note_issued(self) -> None:
        """Call when a signed report leaves the project. It then cannot be taken back.

        A project that is read-only can still give out its reports.
        """
        image_id, report = self._stored()
        if report.finished and not self.project.records.get(_ISSUED, report.id):
            with suppress(StoreError):
                self.project.records.put(_ISSUED, report.id, now(), image_id=image_id)

    def add_addendum(
        self, author: str, text: str, assessment: str = "", management: str = ""
    ) -> Report:
        with self.project.transaction():
            report = self.get()
            if not report.finished:
                raise UserError("The report is still a draft, so it can be changed itself")
            if not text.strip():
                raise UserError("An addendum needs its text")
            addendum = Addendum(now(), author, text.strip(), assessment, management)
            return self._put(replace(report, addenda=(*report.addenda, addendum)))

    def _draft(self) -> Report:
        if (report := self.get()).finished:
            raise UserError("The report is finished and cannot be changed; add an addendum")
        return report

    def _put(self, report: Report) -> Report:
        data = to_plain(report) | {"version": _VERSION}
        with self.project.database.changing(image_id := self._stored()[0]):
            self.project.records.put(KIND, report.id, data, image_id=image_id)
        return report

    def _stored(self) -> tuple[int, Report]:
        """The report, and the image that it is stored with so that it is purged with the patient.

        Studies that have become one may bring a report each. The last to be signed then stands.
        """
        empty = self.images[0].id, Report(self.reader.id, self.reader.name, round=self.round or 1)
        return max(self._all(), key=lambda own: precedence(own[1]), default=empty)

    def _all(self) -> list[tuple[int, Report]]:
        with self.project.database.decoding():
            return [
                (image.id, _decoded(self.project, data))
                for image in self.images
                for data in self.project.records.all(KIND, image_id=image.id).values()
                if data["reader_id"] == self.reader.id and self.round in (None, data["round"])
            ]


def signed_reports(project: Project, images: Sequence[ImageRecord]) -> list[Report]:
    """Every reader's signed reports on a study, the latest first."""
    stored = (d for image in images for d in project.records.all(KIND, image_id=image.id).values())
    signed = (_decoded(project, data) for data in stored if data["finished"])
    with project.database.decoding():
        return sorted(signed, key=signed_at, reverse=True)


def _decoded(project: Project, data: dict[str, Any]) -> Report:
    if data["version"] > _VERSION:
        raise UserError(f"{project.path}: a newer MammoViewer made this study's report")
    signed_at(report := from_plain(data, Report))  # Raises if it is no time.
    return report
