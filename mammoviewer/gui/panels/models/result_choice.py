"""The check box that puts one model result in the report."""

from PySide6.QtWidgets import QCheckBox, QWidget

from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import column, flush, label, tooltip
from mammoviewer.project.predictions import StoredPrediction
from mammoviewer.reporting.chosen import chosen_words, entry_name, entry_value


class ResultChoice(QWidget):
    """Says what the report holds, where that differs. Its owner places `box`."""

    def __init__(self, session: Session, navigator: StudyNavigator, report: ReportSession) -> None:
        super().__init__()
        self._session, self._navigator, self._report = session, navigator, report
        self._offered: tuple[StoredPrediction, str] | None = None
        self.box = QCheckBox("Put in the report")
        self.words = label(role="muted")
        self.setLayout(flush(column(self.words)))
        self.box.clicked.connect(self._clicked)
        report.changed.connect(self._show)
        self.box.hide()
        self.hide()

    def offer(self, document: Document | None, stored: StoredPrediction | None, words: str) -> None:
        """`words` is the result as it is shown; empty for one that cannot go in a report."""
        study, offered = self._navigator.study, None
        if study and document and stored and words:
            own = not stored.finding_id or document.reading.finding(stored.finding_id)
            if own and stored.image_id in study.image_ids:
                offered = stored, words
        if offered != self._offered:
            self._offered = offered
            self._show()

    def _show(self) -> None:
        report = self._report.report() if self._offered and not self._session.closed else None
        self.box.setVisible(report is not None)
        self.hide()
        if report and self._offered:
            stored, words = self._offered
            chosen = chosen_words(report, stored)
            self.box.setChecked(bool(chosen))
            self.box.setEnabled(not report.finished)
            self.box.setToolTip(tooltip("The report is finished." if report.finished else words))
            self.words.setText(f"The report says: {chosen}")
            self.setVisible(bool(chosen) and chosen != words)

    def _clicked(self, checked: bool) -> None:
        if self._offered:
            value = entry_value(*self._offered) if checked else ""
            self._report.choose(
                entry_name(self._offered[0]), value, "Choose a result for the report"
            )
