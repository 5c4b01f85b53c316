"""The panel's section for detectors: ranked marks, their cut-off, accepting and rejecting."""

from mammoviewer.domain import study_result
from mammoviewer.domain.cad import is_cad
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.panels.models.cad_view import CadView
from mammoviewer.gui.panels.models.mark_actions import MarkActions
from mammoviewer.gui.panels.models.mark_list import MarkList, MarkRow
from mammoviewer.gui.panels.models.model_files import ModelFiles
from mammoviewer.gui.panels.models.result_choice import ResultChoice
from mammoviewer.gui.panels.models.screening import Screening
from mammoviewer.gui.panels.models.section import ModelSection
from mammoviewer.gui.panels.models.sensitivity import SensitivitySlider, sought
from mammoviewer.gui.panels.models.study_display import StudyDisplay
from mammoviewer.gui.state.catalogue import Purpose
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.widgets.controls import button, command_button, label, row, show_text, tooltip
from mammoviewer.project.predictions import StoredPrediction

_LISTED_ABOVE = "Its marks are listed above, with the study's result."


class DetectionSection(ModelSection):
    """Runs the chosen detector, and lists the marks of the detection that is in front."""

    def __init__(
        self,
        display: StudyDisplay,
        actions: MarkActions,
        files: ModelFiles,
        commands: Commands,
        screening: Screening,
        report: ResultChoice,
    ) -> None:
        super().__init__("Detect", Purpose.DETECT, actions.predictions, files)
        self._commands, self._marks, self._screening = commands, actions.review, screening
        self._display = display
        self._shown: tuple[Document, StoredPrediction] | None = None
        self.run = command_button("", commands["assist.detect"], primary=True)
        self.many = command_button("In listed cases", commands["assist.screen"])
        self.many.setToolTip("Search every listed case in the background, and sort by score.")
        self.stop = button("Stop", screening.stop)
        self.slider, self.outcome = SensitivitySlider(self._marks), label()
        self.table = MarkList(("Mark", "Score", "Type"), actions.accept, actions.reject)
        self.expected = self.slider.expected
        self.accept, self.reject = self.table.accept, self.table.reject
        self.report, self.cad = report, CadView(self._marks)
        self.arrange(
            row(self.run, self.many, self.stop),
            row(self.slider.title, self.slider),
            *(self.expected, self.problem, self.outcome, self.cad, self.table),
            row(self.accept, self.reject, report.box),
            report,
        )
        self.slider.valueChanged.connect(self._bring_forward)
        self.table.clicked.connect(self._bring_forward)
        self.models.activated.connect(self._follow_choice)

    def list_models(self) -> None:
        super().list_models()
        key = self._commands.key_of("assist.detect")
        self.run.setText(f"Find {sought(self.chosen)}" + (key and f" ({key})"))

    def present(self, document: Document | None) -> None:
        super().present(document)
        stored = self._predictions.current(document, Purpose.DETECT) if document else None
        if document and self._is_in_study_result(document, stored):
            stored = None
        self._shown = (document, stored) if document and stored else None
        running = self._screening.model not in ("", study_result.MODEL)
        self.many.setVisible(not running)
        self.stop.setVisible(running)
        imported = stored.prediction if stored and is_cad(stored.prediction) else None
        self.cad.present(imported)
        model = stored.prediction.model if stored else self.chosen.name if self.chosen else ""
        card = self._catalogue.cards.get(model)
        if card and stored and stored.prediction.performance not in ("", card.performance):
            card = None  # The result is of an earlier model of this name.
        self.slider.present("" if imported else model, card)
        words = self._marks.in_words(document, stored.prediction) if document and stored else ""
        self.table.setToolTip(tooltip(" ".join(stored.prediction.notes) if stored else ""))
        self.report.offer(document, stored, words)
        self.table.list_marks(self._rows(document, stored) if document and stored else [])
        show_text(self.outcome, self._outcome(document, stored) if document else "")

    def _is_in_study_result(self, document: Document, stored: StoredPrediction | None) -> bool:
        """Whether the section's marks are on show with the study's."""
        if stored:
            return self._display.repeats(stored)
        wanted = document.record.id, self.chosen and self.chosen.name
        return any((s.image_id, s.prediction.model) == wanted for s in self._display.results)

    def _rows(self, document: Document, stored: StoredPrediction) -> list[MarkRow]:
        letter, rows = self._predictions.letter(document, stored.prediction), []
        for number, (mark, state) in enumerate(self._marks.judged(document, stored.prediction), 1):
            name = f"{letter}{number}" if letter else number
            cells = name, mark.score if mark.rated else None, mark.kind
            rows.append(MarkRow(document.record, stored, mark, state, cells))
        return rows

    def _outcome(self, document: Document, stored: StoredPrediction | None) -> str:
        predictions = self._predictions
        if any(self._purpose.served_by(run.card) for run in predictions.queue.on(document)):
            return "Searching…"
        if stored is None and self._is_in_study_result(document, None):
            return _LISTED_ABOVE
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

    def _follow_choice(self) -> None:
        """The list and the slider go over to the chosen detector's result, if the image has one."""
        for stored in self._predictions.results(self._shown[0]) if self._shown else ():
            if self._shown and stored.prediction.model == self.models.currentData():
                self._predictions.pick(self._shown[0], stored)

    def _bring_forward(self) -> None:
        """The image shows one model's map at a time."""
        if self._shown:
            self._predictions.pick(*self._shown)
