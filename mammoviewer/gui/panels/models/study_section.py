"""The panel's section for the study's result: each breast, and the marks of all views."""

from PySide6.QtWidgets import QWidget

from mammoviewer.domain import study_result
from mammoviewer.domain.study import Study
from mammoviewer.domain.study_result import StudyResult
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.panels.models.mark_actions import MarkActions
from mammoviewer.gui.panels.models.mark_list import MarkList, MarkRow
from mammoviewer.gui.panels.models.model_files import ModelFiles
from mammoviewer.gui.panels.models.result_choice import ResultChoice
from mammoviewer.gui.panels.models.screening import Screening
from mammoviewer.gui.panels.models.section import heading, icon_button
from mammoviewer.gui.panels.models.study_display import WAITING, StudyDisplay
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.marks import MarkReview
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import (
    button,
    column,
    command_button,
    flush,
    label,
    row,
    show_text,
)
from mammoviewer.reading.study_marks import breast_details, breast_name, breast_values

_MOST_BREASTS = 3
"""Right, left, and the images of no known side."""


class StudySection(QWidget):
    """Says nothing of the result, not even whether it is ready, until the reader asks."""

    def __init__(
        self,
        display: StudyDisplay,
        actions: MarkActions,
        files: ModelFiles,
        commands: Commands,
        screening: Screening,
        report: ResultChoice,
    ) -> None:
        super().__init__()
        self._display, self._actions, self._catalogue = display, actions, files.catalogue
        self._commands, self._screening, self.report = commands, screening, report
        self.card = icon_button(
            "information-outline",
            "Study: the model's card, with its data, credit, figures and limits",
            lambda: files.show_card(self._catalogue.cards[study_result.MODEL]),
        )
        self.toggle = command_button("", commands["assist.study"], primary=True)
        self.many = command_button("All listed", commands["assist.assess"])
        self.many.setToolTip("Compute the result of every listed study, and sort by suspicion.")
        self.stop = button("Stop", screening.stop)
        self.status, self.problem = label(role="muted"), label(role="warning")
        self.breasts = [(label(), label()) for _ in range(_MOST_BREASTS)]
        for values, _ in self.breasts:
            values.setStyleSheet(f"font-weight: 600; color: {theme.MODEL}")
        self.outcome, self.calibration = label(), label(role="muted")
        self.table = MarkList(("Mark", "View", "Score"), actions.accept, actions.reject)
        self.table.clicked.connect(lambda: actions.show(self.table.chosen))
        self.table.selectionModel().currentChanged.connect(self._point_out)
        top = row(heading("Study"), self.toggle, self.many, self.stop, self.card)
        top.setStretch(1, 1)
        layout = column(
            *(top, self.status, self.problem),
            *(part for breast in self.breasts for part in breast),
            *(self.calibration, self.outcome, self.table),
            row(self.table.accept, self.table.reject, report.box),
            report,
        )
        self.setLayout(flush(layout))

    def list_models(self) -> None:
        self.card.setEnabled(study_result.MODEL in self._catalogue.cards)

    def present(self, document: Document | None) -> None:
        display, actions = self._display, self._actions
        key = self._commands.key_of("assist.study")
        self.toggle.setText(("Hide" if display.wanted else "Show") + (key and f" ({key})"))
        running = self._screening.model == study_result.MODEL
        self.many.setVisible(not running)
        self.stop.setVisible(running)
        waiting = display.wanted and not display.shown
        show_text(self.status, WAITING if waiting else display.why_withheld * display.withheld)
        cause = actions.session.visibility.text(f" {display.problem}")
        show_text(self.problem, display.problem and f"It could not be computed.{cause}")

        study = actions.navigator.study
        first = (study.standard or study.images)[0] if study else None
        stored = display.stored_on(first) if first else None
        result = StudyResult.of(stored.prediction) if stored else None
        breasts = iter(result.breasts if result else ())
        for values, details in self.breasts:
            breast = next(breasts, None)
            show_text(values, f"{breast_name(breast)}: {breast_values(breast)}" if breast else "")
            show_text(details, breast_details(breast) if breast else "")
        show_text(self.calibration, result.calibration if result else "")
        rows = []
        for each in display.marks():
            state = actions.review.state(actions.report.document_of(each.record), each.mark)
            cells = each.name, each.view, each.mark.score
            rows.append(MarkRow(each.record, each.stored, each.mark, state, cells))
        self.table.list_marks(rows)
        show_text(self.outcome, self._outcome(study, result) if study and result else "")
        self.report.offer(
            document, stored, _for_report(result, rows, actions.review) if result else ""
        )

    def _point_out(self) -> None:
        self._display.chosen = self.table.chosen.mark if self.table.chosen else None
        self._actions.canvas.redraw()

    def _outcome(self, study: Study, result: StudyResult) -> str:
        on_views = ((record, self._display.result_on(record)) for record in study.images)
        missed = [r.header.title or "an image" for r, own in on_views if own and own.not_searched]
        lines = [f"Not searched, or not fully: {', '.join(missed)}."] if missed else []
        if not self.table.items and any(b.suspicion is not None for b in result.breasts):
            lines.append("No mark at this sensitivity. That does not mean normal.")
        return "\n".join(lines)


def _for_report(result: StudyResult, rows: list[MarkRow], review: MarkReview) -> str:
    breasts = (f"{breast_name(b)}: {breast_values(b)}. {breast_details(b)}" for b in result.breasts)
    marks = (
        "{} on {}, {:.2f}".format(*each.cells)
        + (each.state.value and f" ({each.state.value.lower()})")
        for each in rows
    )
    listed = f"Marks: {'; '.join(marks)}." if rows else "No mark."
    masses, clusters = map(review.cut_off, (study_result.MASSES, study_result.CALCIFICATIONS))
    setting = f"Masses are marked from {masses:.2f}, and clusters from {clusters:.2f}."
    return " ".join((*map(str.strip, breasts), listed, setting, result.calibration))
