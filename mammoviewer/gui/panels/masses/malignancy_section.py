"""The score of the selected mass, what it means, and similar cases."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QGridLayout, QToolButton

from mammoviewer.domain.finding import Basis, Kind
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.results import verdict
from mammoviewer.gui.panels.classify.tables import case_name
from mammoviewer.gui.panels.masses.malignancy import Malignancy, Search
from mammoviewer.gui.panels.masses.section import Section, say
from mammoviewer.gui.panels.masses.staff import Staff
from mammoviewer.gui.panels.report.result_choice import ResultChoice
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, label, row, tooltip
from mammoviewer.gui.widgets.figures import picture
from mammoviewer.models.assist.steps import SCORER
from mammoviewer.project.predictions import StoredPrediction

if TYPE_CHECKING:
    from mammoviewer.models.similar import SimilarCase as Match

_THUMBNAIL = 72
_COLUMNS, _ROWS = 3, 2


class MalignancySection(Section):
    def __init__(self, bench: Application, staff: Staff, malignancy: Malignancy) -> None:
        super().__init__(bench, staff, SCORER, "Malignancy")
        self._malignancy = malignancy
        self._matches: list[Match] = []
        self.run = button("Score the mass", malignancy.score)
        self.similar = button("Similar cases", malignancy.find_similar)
        self.score, self.meaning, self.searched = label(), label(role="muted"), label(role="muted")
        self.thumbnails = [self._thumbnail(index) for index in range(_COLUMNS * _ROWS)]
        grid = QGridLayout()
        grid.setSpacing(2)
        for index, thumbnail in enumerate(self.thumbnails):
            grid.addWidget(thumbnail, *divmod(index, _COLUMNS))
        buttons = row(self.run, self.similar)
        self.report = ResultChoice(bench)
        parts = (self.problem, self.score, self.meaning, self.report, self.searched)
        self.arrange(buttons, *parts, grid)

    def present(self, document: Document | None) -> None:
        super().present(document)
        session, staff = self._bench.session, self._staff
        finding = self._malignancy.subject(document) if document else None
        self.run.setEnabled(finding is not None and not session.withholds(document))
        self.similar.setEnabled(finding is not None and not session.blind)
        stored = staff.result(document, SCORER, finding.id) if document and finding else None
        if finding and finding.kind not in (Kind.MASS, Kind.UNSPECIFIED):
            say(self.score, "")
            words = f"No score: this finding's type is {finding.kind}, not a mass."
            say(self.meaning, "" if self.problem.text() else words)
        elif document and stored:
            self._describe(stored, staff.results.staleness(document, stored))
        else:
            say(self.score, "")
            running = document and staff.is_running(document, SCORER)
            idle = "" if finding else "Outline or select a mass first."
            say(self.meaning, "Scoring…" if running else idle)
        words = staff.results.in_words(document, stored) if document and stored else ""
        self.report.offer(document, stored, words if self.score.text() else "")
        shown = document and staff.results.visible(document)
        self._show_search(self._malignancy.search(document) if document and shown else None)

    def _describe(self, stored: StoredPrediction, stale: str) -> None:
        said, counts = stored.prediction, self._staff.card(SCORER).data.counts
        colour = theme.MUTED if stale else theme.MODEL
        self.score.setStyleSheet(f"font-size: 13pt; font-weight: 600; color: {colour}")
        say(self.score, verdict(said))
        share = counts.get("malignant", 0) / max(sum(counts.values()), 1)
        meaning = (
            f"Not this patient's risk: {share:.0%} of the masses that it learned from were "
            f"cancers. The colour shows what drove the score. {said.performance}."
        )
        say(self.meaning, f"{stale}. Score it again." if stale else meaning)

    def _show_search(self, search: Search | None) -> None:
        self._matches = search.matches if search else []
        if search is None:
            words = ""
        elif search.job:
            words = "Comparing with the project's cases…"
        elif search.problem:
            cause = "" if self._bench.session.presenting else search.cause
            words = f"{search.problem} {cause}".strip()
        elif search.matches:
            words = "The most similar masses of other patients:"
        else:
            words = "No other patient in this project has a mass with proven pathology."
        say(self.searched, words)
        for index, thumbnail in enumerate(self.thumbnails):
            thumbnail.setVisible(index < len(self._matches))
        for thumbnail, match in zip(self.thumbnails, self._matches, strict=False):
            finding, record = match.finding, match.record
            basis = "basis not recorded" if finding.basis is Basis.UNKNOWN else finding.basis.value
            name = case_name(self._bench, record.id, record.name)
            thumbnail.setText(finding.pathology.capitalize())
            thumbnail.setIcon(QIcon(QPixmap.fromImage(picture(match.picture))))
            thumbnail.setToolTip(
                tooltip(f"{name}\n{finding.pathology} ({basis}), likeness {match.similarity:.2f}")
            )

    def _thumbnail(self, index: int) -> QToolButton:
        widget = QToolButton()
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        widget.setIconSize(QSize(_THUMBNAIL, _THUMBNAIL))

        def open_case() -> None:
            match = self._matches[index]
            self._bench.navigator.open(match.record.id, match.finding.id)

        widget.clicked.connect(open_case)
        return widget
