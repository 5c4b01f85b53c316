"""The detector's marks: which are shown, accepting and rejecting them, and searching many cases."""

import math
from dataclasses import replace
from enum import Enum
from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject

from mammoviewer.domain.finding import Finding, Kind, Origin
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.tables import case_name
from mammoviewer.gui.panels.masses.staff import JOBS, Staff
from mammoviewer.gui.panels.masses.tool import holds
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.jobs import Job
from mammoviewer.models.assist.steps import DETECTOR, OUTLINER
from mammoviewer.words import counted

REJECTED = "rejected-marks"
USUAL_CUT_OFF = 0.2
_MOST_LISTED_FAILURES = 5


class Verdict(Enum):
    OPEN = ""
    TAKEN = "In a finding"
    REJECTED = "Rejected"


class Detection(QObject):
    def __init__(self, bench: Application, staff: Staff) -> None:
        super().__init__(bench)
        self._bench, self._staff, self._session = bench, staff, bench.session
        self._rejected: WeakKeyDictionary[Document, dict[str, list[list[float]]]]
        self._rejected = WeakKeyDictionary()
        self.cut_off = float(str(bench.settings.value("assist/cut-off", USUAL_CUT_OFF)))
        self.screening: Job | None = None
        staff.results.adjusters.append(self._only_open_marks)
        staff.results.describers["detect"] = self._in_words
        self._session.store_changed.connect(self._rejected.clear)

    def run(self) -> None:
        self._staff.run(DETECTOR)

    def set_cut_off(self, score: float) -> None:
        self.cut_off = score
        self._bench.settings.setValue("assist/cut-off", score)
        self._announce()

    def judged(self, document: Document, said: Prediction) -> list[tuple[Mark, Verdict]]:
        """The marks that reach the cut-off, best first."""
        marks = (mark for mark in said.marks if mark.score >= self.cut_off)
        return [(mark, self._verdict(document, mark)) for mark in marks]

    def accept(self, document: Document, mark: Mark) -> None:
        """The outliner traces the mass at the mark. Undo brings the mark back."""
        bench, frame = self._bench, document.shown_frame
        method = f"{self._staff.name(DETECTOR)}, {self._staff.name(OUTLINER)}"

        add = bench.editor.adder(document, "Accept mark")

        def done(outline: Outline) -> None:
            if document.shown_frame != frame or not _is_taken(document, mark):
                add(Finding(outline, Kind.MASS, origin=Origin.MODEL, method=method))

        if self._verdict(document, mark) is Verdict.REJECTED:
            self.set_rejected(document, mark, False)
        bench.jobs.start(
            "Outlining the mark",
            JOBS + "outline",
            self._staff.card(OUTLINER).path,
            document.record,
            frame,
            Outline.point(mark.x, mark.y),
            done=done,
        )

    def set_rejected(self, document: Document, mark: Mark, rejected: bool) -> None:
        """Kept by place and reader, so that it holds for a later run and for another model."""
        places = [place for place in self._places(document) if not _covers(place, mark)]
        places += [[mark.x, mark.y, mark.radius]] if rejected else []
        records, key = self._session.project.records, self._key(document)
        records.put(REJECTED, key, places, image_id=document.record.id)
        self._rejected.pop(document, None)
        self._announce()

    def screen(self) -> None:
        """Search the listed cases. A new start goes on where the last ended."""
        bench, project = self._bench, self._session.project
        if self.screening:
            raise UserError("The listed cases are being searched. Stop that search first.")
        card, ids = self._staff.card(DETECTOR), [int(i) for i in bench.navigator.listed]
        if not ids:
            raise UserError("No case is listed.")

        def done(result: tuple[list[dict[str, Any]], list[str]]) -> None:
            if self._session.project.path == project.path:
                failed = [
                    (r["image_id"], r["image"], r["reason"]) for r in result[0] if "reason" in r
                ]
                self._report(len(result[0]) - len(failed), failed)

        def ended() -> None:
            self.screening = None
            if self._session.project.path == project.path:
                self._session.refresh(force=True)
                self._sort_by(card.name)
            self._announce()

        self.screening = bench.jobs.start(
            "Finding masses",
            JOBS + "predict_images",
            project.path,
            card.path,
            ids,
            "",
            done=done,
            ended=ended,
            lane="long",
        )
        self._announce()

    def _sort_by(self, model: str) -> None:
        self._bench.navigator.ranking_wanted.emit(model)

    def _report(self, searched: int, failed: list[tuple[int, str, str]]) -> None:
        self._bench.window.notify(
            f"Images searched: {searched}. The list is sorted by the highest mark."
        )
        if failed:
            lines = [f"Not searched, and so last in the list without a score: {len(failed)}."]
            lines += [
                f"{case_name(self._bench, image_id, name)}: {reason}"
                for image_id, name, reason in failed[:_MOST_LISTED_FAILURES]
            ]
            self._bench.window.warn("\n".join(lines), "screening")

    def _in_words(self, document: Document, said: Prediction) -> str:
        marks = [
            f"{mark.score:.2f}" + (verdict.value and f" ({verdict.value.lower()})")
            for mark, verdict in self.judged(document, said)
        ]
        if not marks:
            return f"No mark from {self.cut_off:.2f}. That does not mean normal."
        return f"{counted(len(marks), 'mark')} from {self.cut_off:.2f}: {', '.join(marks)}"

    def _only_open_marks(self, document: Document, said: Prediction) -> Prediction:
        if said.task != "detect":
            return said
        judged = self.judged(document, said)
        return replace(said, marks=tuple(m for m, verdict in judged if verdict is Verdict.OPEN))

    def _verdict(self, document: Document, mark: Mark) -> Verdict:
        if _is_taken(document, mark):
            return Verdict.TAKEN
        rejected = any(_covers(place, mark) for place in self._places(document))
        return Verdict.REJECTED if rejected else Verdict.OPEN

    def _places(self, document: Document) -> list[list[float]]:
        if document not in self._rejected:
            records = self._session.project.records
            self._rejected[document] = records.all(REJECTED, image_id=document.record.id)
        return self._rejected[document].get(self._key(document), [])

    def _key(self, document: Document) -> str:
        return f"{document.record.id}/{document.shown_frame}/{document.reading.reader.id}"

    def _announce(self) -> None:
        self._bench.canvas.redraw()
        self._staff.changed.emit()


def _covers(place: list[float], mark: Mark) -> bool:
    return math.dist(place[:2], (mark.x, mark.y)) <= place[2]


def _is_taken(document: Document, mark: Mark) -> bool:
    return any(
        finding.outline and holds(finding.outline, mark.x, mark.y)
        for finding in document.reading.findings
        if finding.frame == document.shown_frame
    )
