"""Scoring the selected mass, and searching the project for masses like it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.errors import Refusal
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.masses.staff import JOBS, Staff
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.jobs import Job
from mammoviewer.models.assist.steps import SCORER

if TYPE_CHECKING:
    from mammoviewer.models.similar import SimilarCase as Match


@dataclass
class Search:
    about: object
    matches: list["Match"] = field(default_factory=list)
    job: Job | None = None
    problem: str = "The search was stopped."
    """Empty once the search has gone through every case."""
    cause: str = ""
    """Why it failed. It may name a file."""


class Malignancy(QObject):
    def __init__(self, bench: Application, staff: Staff) -> None:
        super().__init__(bench)
        self._bench, self._staff = bench, staff
        self._searches: WeakKeyDictionary[Document, dict[str, Search]] = WeakKeyDictionary()

    def subject(self, document: Document) -> Finding | None:
        """The selected finding, or else the only one."""
        placed = [f for f in document.reading.findings if f.frame == document.shown_frame]
        placed = [finding for finding in placed if finding.outline]
        selected = next((f for f in placed if f.id == document.selected_id), None)
        return selected or (placed[0] if len(placed) == 1 else None)

    def score(self) -> None:
        self._staff.run(SCORER)

    def search(self, document: Document) -> Search | None:
        """The search for the finding as it now is. A blind reader sees no other case's truth."""
        finding = self.subject(document)
        search = self._searches.get(document, {}).get(finding.id) if finding else None
        current = search and search.about == self._about(document)
        return search if current and not self._bench.session.blind else None

    def find_similar(self) -> None:
        bench, document = self._bench, self._bench.session.loaded
        if document is None or bench.session.blind or not (finding := self.subject(document)):
            return
        if finding.kind not in (Kind.MASS, Kind.UNSPECIFIED):
            raise Refusal(f"This finding's type is {finding.kind}. Only masses can be compared.")
        search = Search(self._about(document))
        self._searches.setdefault(document, {})[finding.id] = search

        def grew(matches: list["Match"]) -> None:
            search.matches = matches
            if matches and self.search(document):
                bench.editor.note_model_seen(document)
            self._staff.changed.emit()

        def done(matches: list["Match"]) -> None:
            search.problem = ""
            grew(matches)

        def failed(error: Exception) -> None:
            search.problem, search.cause = "The search failed.", str(error)

        def ended() -> None:
            search.job = None
            self._staff.changed.emit()

        search.job = bench.jobs.start(
            "Finding similar cases",
            JOBS + "find_similar",
            bench.session.project.path,
            self._staff.card(SCORER).path,
            document.record,
            finding,
            done=done,
            partial=grew,
            failed=failed,
            ended=ended,
            key=f"assist/similar/{document.record.id}/{finding.id}",
            owner=document,
            lane="long",
        )
        self._staff.changed.emit()

    def _about(self, document: Document) -> object:
        finding = self.subject(document)
        place = finding and (finding.outline, finding.kind)
        return place, self._staff.name(SCORER)
