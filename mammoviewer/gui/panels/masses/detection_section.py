"""The detector's ranked marks, its sensitivity, and the search of many cases."""

import math

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from mammoviewer.domain.prediction import Mark
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.tables import Table
from mammoviewer.gui.panels.masses.detection import Detection, Verdict
from mammoviewer.gui.panels.masses.section import Section, say
from mammoviewer.gui.panels.masses.staff import Staff
from mammoviewer.gui.panels.report.result_choice import ResultChoice
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.widgets.controls import button, label, row
from mammoviewer.models.assist.steps import DETECTOR

_STRICTEST, _LOOSEST, _STEPS = 0.9, 0.02, 100
_ROWS_SHOWN = 5


class DetectionSection(Section):
    def __init__(self, bench: Application, staff: Staff, detection: Detection) -> None:
        super().__init__(bench, staff, DETECTOR, "Masses on the image")
        self._detection = detection
        self._judged: list[tuple[Mark, Verdict]] = []
        self.run = button("Find masses", detection.run)
        self.many = button("", self._screen_or_stop)
        self.many.setToolTip("Search every listed case in the background, and sort by score.")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_STEPS)
        self.slider.setAccessibleName("Sensitivity")
        self.slider.setValue(round(_STEPS * math.log(detection.cut_off / _STRICTEST) / _span()))
        self.slider.valueChanged.connect(self._slid)
        self.expected, self.outcome = label(role="muted"), label()
        self.table = Table(("Mark", "Score", ""), sortable=False)
        self.table.selectionModel().currentChanged.connect(self._offer)
        self.table.clicked.connect(self._bring_forward)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.accept = button("Accept", self._accept)
        self.accept.setToolTip("Outline the mass at this mark as your finding.")
        self.reject = button("Reject", self._reject)
        self.report = ResultChoice(bench)
        self.arrange(
            row(self.run, self.many),
            row(label("Sensitivity", wrap=False), self.slider),
            self.expected,
            self.problem,
            self.outcome,
            self.table,
            row(self.accept, self.reject),
            self.report,
        )

    def present(self, document: Document | None) -> None:
        super().present(document)
        session, staff, detection = self._bench.session, self._staff, self._detection
        self.run.setEnabled(document is not None and not session.withholds(document))
        self.many.setText("Stop" if detection.screening else "In listed cases")
        self.many.setEnabled(bool(detection.screening) or not session.blind)
        say(self.expected, self._expectation())
        stored = staff.result(document, DETECTOR) if document else None
        judged = detection.judged(document, stored.prediction) if document and stored else []
        if document and staff.is_running(document, DETECTOR):
            outcome = "Searching…"
        elif stored and not judged:
            outcome = "Searched: no mark at this sensitivity. That does not mean normal."
        elif document and not stored and staff.results.visible(document):
            outcome = "" if staff.problem(document, DETECTOR) else "This image is not searched yet."
        else:
            outcome = ""
        say(self.outcome, outcome)
        words = staff.results.in_words(document, stored) if document and stored else ""
        self.report.offer(document, stored, words)
        if judged != self._judged:
            self._judged = judged
            self._list()
        for widget in (self.table, self.accept, self.reject):
            widget.setVisible(bool(judged))

    def _expectation(self) -> str:
        least = self._detection.cut_off
        card = self._staff.candidates(DETECTOR).get(self._staff.name(DETECTOR))
        words = f"Marks from {least:.2f}."
        if card and (curve := card.figures.get("froc")):
            cuts, false, found = np.array(sorted(curve)).T
            words += (
                f" On test films that found {np.interp(least, cuts, found):.0%} of masses, with "
                f"{np.interp(least, cuts, false):.1f} false marks an image."
            )
        return words

    def _list(self) -> None:
        """Open marks have the numbers that they have on the image."""
        ranks = iter(range(1, len(self._judged) + 1))
        with QSignalBlocker(self.table.selectionModel()):
            self.table.fill(
                (next(ranks) if verdict is Verdict.OPEN else None, mark.score, verdict.value)
                for mark, verdict in self._judged
            )
        verdicts = [verdict for _, verdict in self._judged]
        first = verdicts.index(Verdict.OPEN) if Verdict.OPEN in verdicts else 0
        self.table.setCurrentIndex(self.table.items.index(first, 0))
        rows = min(len(verdicts), _ROWS_SHOWN) * self.table.sizeHintForRow(0)
        self.table.setFixedHeight(max(rows, 0) + self.table.header().sizeHint().height() + 4)
        self._offer()

    def _chosen(self) -> tuple[Mark, Verdict] | None:
        return None if (number := self.table.chosen) is None else self._judged[number]

    def _offer(self) -> None:
        verdict = chosen[1] if (chosen := self._chosen()) else Verdict.TAKEN
        self.accept.setEnabled(verdict is not Verdict.TAKEN)
        self.reject.setEnabled(verdict is not Verdict.TAKEN)
        self.reject.setText("Restore" if verdict is Verdict.REJECTED else "Reject")

    def _screen_or_stop(self) -> None:
        if job := self._detection.screening:
            job.cancel()
        else:
            self._detection.screen()

    def _bring_forward(self) -> None:
        """The image shows one model's map at a time."""
        document = self._bench.session.loaded
        if document and (stored := self._staff.result(document, DETECTOR)):
            self._staff.results.pick(document, stored.key)

    def _accept(self) -> None:
        if (document := self._bench.session.loaded) and (chosen := self._chosen()):
            self._detection.accept(document, chosen[0])

    def _reject(self) -> None:
        if (document := self._bench.session.loaded) and (chosen := self._chosen()):
            self._detection.set_rejected(document, chosen[0], chosen[1] is Verdict.OPEN)

    def _slid(self, value: int) -> None:
        self._detection.set_cut_off(round(_STRICTEST * math.exp(_span() * value / _STEPS), 3))
        self._bring_forward()


def _span() -> float:
    return math.log(_LOOSEST / _STRICTEST)
