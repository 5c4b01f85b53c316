"""The panel's section for detectors: ranked marks, their cut-off, accepting and rejecting."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider

from mammoviewer.domain.cad import is_cad
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.prediction import Mark
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.panels.models.cad_view import CadView
from mammoviewer.gui.panels.models.model_files import ModelFiles
from mammoviewer.gui.panels.models.result_choice import ResultChoice
from mammoviewer.gui.panels.models.screening import Screening
from mammoviewer.gui.panels.models.section import ModelSection
from mammoviewer.gui.state.catalogue import Purpose
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.marks import MarkReview, MarkState
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.widgets.controls import button, command_button, label, row, show_text, tooltip
from mammoviewer.gui.widgets.table import Table
from mammoviewer.models.model_file import Card
from mammoviewer.models.tasks import TASKS
from mammoviewer.project.predictions import StoredPrediction

_STRICTEST, _STEPS = 0.9, 100
_SPAN = math.log(0.02 / _STRICTEST)
_ROWS_SHOWN = 4
_PLURALS = {Kind.MASS: "masses", Kind.CALCIFICATION: "calcifications"}


class _MarkRow(NamedTuple):
    number: int
    """Its place among all of the result's marks, as on the image."""
    mark: Mark
    state: MarkState
    letter: str


class DetectionSection(ModelSection):
    """Runs the chosen detector, and lists the marks of the detection that is in front."""

    def __init__(
        self,
        predictions: PredictionService,
        files: ModelFiles,
        commands: Commands,
        marks: MarkReview,
        screening: Screening,
        report: ResultChoice,
    ) -> None:
        super().__init__("Detect", Purpose.DETECT, predictions, files)
        self._commands, self._marks, self._screening = commands, marks, screening
        self._shown: tuple[Document, StoredPrediction] | None = None
        self.run = command_button("", commands["assist.detect"], primary=True)
        self.many = command_button("In listed cases", commands["assist.screen"])
        self.many.setToolTip("Search every listed case in the background, and sort by score.")
        self.stop = button("Stop", screening.stop)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_STEPS)
        self.slider.setAccessibleName("Sensitivity")
        self.slider.setValue(round(_STEPS * math.log(marks.cut_off / _STRICTEST) / _SPAN))
        self.expected, self.outcome = label(role="muted"), label()
        self.table = Table("Mark", "Score", "Type", "")
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.accept = button("Accept", self._accept)
        self.accept.setToolTip("Make this mark your finding. Undo takes it back.")
        self.reject = button("Reject", self._reject)
        self.report, self.cad = report, CadView(marks)
        self._slider_title = label("Sensitivity", wrap=False)
        self.arrange(
            row(self.run, self.many, self.stop),
            row(self._slider_title, self.slider),
            *(self.expected, self.problem, self.outcome, self.cad, self.table),
            row(self.accept, self.reject, report.box),
            report,
        )
        self.slider.valueChanged.connect(self._slid)
        self.table.selectionModel().currentChanged.connect(self._offer)
        self.table.clicked.connect(self._bring_forward)

    def list_models(self) -> None:
        super().list_models()
        key = self._commands.key_of("assist.detect")
        self.run.setText(f"Find {_sought(self.chosen)}" + (key and f" ({key})"))

    def present(self, document: Document | None) -> None:
        super().present(document)
        stored = self._predictions.current(document, Purpose.DETECT) if document else None
        self._shown = (document, stored) if document and stored else None
        self.many.setVisible(self._screening.job is None)
        self.stop.setVisible(self._screening.job is not None)
        card = self._catalogue.cards.get(stored.prediction.model) if stored else self.chosen
        self.expected.setText(_expectation(card, self._marks.cut_off))
        imported = stored.prediction if stored and is_cad(stored.prediction) else None
        self.cad.present(imported)
        for widget in (self._slider_title, self.slider, self.expected):
            widget.setVisible(imported is None)
        judged, words, letter = [], "", ""
        if document and stored:
            judged = self._marks.judged(document, stored.prediction)
            letter = self._predictions.letter(document, stored.prediction)
            words = self._marks.in_words(document, stored.prediction)
        self.table.setToolTip(tooltip(" ".join(stored.prediction.notes) if stored else ""))
        self.report.offer(document, stored, words)
        self._list(judged, letter)
        show_text(self.outcome, self._outcome(document, stored) if document else "")

    def _outcome(self, document: Document, stored: StoredPrediction | None) -> str:
        predictions = self._predictions
        if any(self._purpose.served_by(run.card) for run in predictions.queue.on(document)):
            return "Searching…"
        if stored is None:
            unsearched = predictions.visible(document, ["This image is not searched yet."])
            return "" if self.problem.text() else "".join(unsearched)
        if is_cad(stored.prediction):
            return ""
        model, lines = stored.prediction.model, []
        if self.chosen is None or model != self.chosen.name:
            lines.append(f"The result is {model}'s.")
        if not self.table.items:
            lines.append("Searched: no mark at this sensitivity. That does not mean normal.")
        return " ".join(lines)

    def _list(self, judged: list[tuple[Mark, MarkState]], letter: str) -> None:
        table, rows = self.table, [_MarkRow(n, *each, letter) for n, each in enumerate(judged, 1)]
        for widget in (table, self.accept, self.reject):
            widget.setVisible(bool(rows))
        if rows != table.items:
            table.fill(rows, _cells)
            table.selectRow(next((r.number - 1 for r in rows if r.state is MarkState.OPEN), 0))
            height = min(len(rows), _ROWS_SHOWN) * table.verticalHeader().defaultSectionSize()
            table.setFixedHeight(height + table.horizontalHeader().sizeHint().height() + 2)
            self._offer()

    def _offer(self) -> None:
        state = self.table.chosen.state if self.table.chosen else MarkState.TAKEN
        self.accept.setEnabled(state is not MarkState.TAKEN)
        self.reject.setEnabled(state is not MarkState.TAKEN)
        self.reject.setText("Restore" if state is MarkState.REJECTED else "Reject")

    def _accept(self) -> None:
        if self._shown and (chosen := self.table.chosen):
            document, stored = self._shown
            self._marks.accept(document, chosen.mark, stored.prediction.model)

    def _reject(self) -> None:
        if self._shown and (chosen := self.table.chosen):
            self._marks.set_rejected(self._shown[0], chosen.mark, chosen.state is MarkState.OPEN)

    def _slid(self, value: int) -> None:
        self._marks.set_cut_off(round(_STRICTEST * math.exp(_SPAN * value / _STEPS), 3))
        self._bring_forward()

    def _bring_forward(self) -> None:
        """The image shows one model's map at a time."""
        if self._shown:
            self._predictions.pick(*self._shown)


def _cells(row: _MarkRow) -> tuple[object, ...]:
    mark = row.mark
    state = row.state.value or "Optional" * bool(mark.operating_point)
    name = f"{row.letter}{row.number}" if row.letter else row.number
    return name, mark.score if mark.rated else None, mark.kind, state


def _sought(card: Card | None) -> str:
    kinds = TASKS[card.task].kinds if card else ()
    return _PLURALS.get(kinds[0], "lesions") if len(kinds) == 1 else "lesions"


def _expectation(card: Card | None, least: float) -> str:
    words = f"Marks from {least:.2f}."
    if card and (curve := card.figures.get("froc")):
        cuts, false, found = np.array(sorted(curve)).T
        tested = (
            "On test films" if card.figures.get("optimistic") else "Tested on new patients' films,"
        )
        words += (
            f" {tested} that found {np.interp(least, cuts, found):.0%} of {_sought(card)}, "
            f"with {np.interp(least, cuts, false):.1f} false marks an image."
        )
    return words
