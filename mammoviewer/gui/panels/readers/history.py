"""Who changed the edited reading, when and how, with any state to be brought back."""

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem

from mammoviewer.domain.finding import Finding
from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.painting import draw_outline
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.readers.comparison import brief
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, column, label, row, tooltip
from mammoviewer.project.history import Revision, restoring


class HistoryDialog(QDialog):
    """One for the life of the window; it follows the open image."""

    def __init__(self, bench: Application) -> None:
        super().__init__(bench.window)
        self.setWindowTitle("History")
        self._bench, self._session = bench, bench.session
        self._revisions: list[Revision] = []
        self._heading = label(role="heading")
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setHeaderLabels(["When", "Who", "How", "Finding", "State"])
        self.restore = button("Restore", self._restore, primary=True)
        hint = label("The chosen outline shows on the image. Restoring can be undone.", "muted")
        buttons = row(hint, self.restore, button("Close", self.close))
        buttons.setStretchFactor(hint, 1)
        self.setLayout(column(self._heading, self.table, buttons))
        self.resize(760, 300)
        self.table.currentItemChanged.connect(self._show_choice)
        self.finished.connect(bench.canvas.redraw)
        session = self._session
        for signal in (session.active_changed, session.reading_changed, bench.readers.changed):
            signal.connect(self.follow)
        bench.canvas.add_layer(self._paint, 55)

    def follow(self) -> None:
        if not self.isVisible():
            return
        document, presenting = self._session.active, self._session.presenting
        self._revisions = self._session.project.history.of(document.reading) if document else []
        name = self._bench.readers.name_of(document.reading) if document else ""
        self._heading.setText(f"Reading: {name}" if document else "No image is open")
        findings = document.reading.findings if document else ()
        numbers = {finding.id: str(number) for number, finding in enumerate(findings, 1)}
        self._revisions.reverse()
        self.table.clear()
        for revision in self._revisions:
            state = revision.state
            words = brief(state) if presenting and isinstance(state, Finding) else revision.words()
            which = numbers.get(revision.finding_id, "deleted") if revision.finding_id else ""
            who, how = ("", "") if presenting else (revision.author, revision.action)
            item = QTreeWidgetItem(self.table, [revision.when(), who, how, which, words])
            item.setToolTip(4, tooltip(words))
        for index in range(4):
            self.table.resizeColumnToContents(index)
        self._show_choice()

    def _chosen(self) -> Revision | None:
        index = self.table.currentIndex().row()
        return self._revisions[index] if 0 <= index < len(self._revisions) else None

    def _show_choice(self) -> None:
        self.restore.setEnabled(self._chosen() is not None)
        self._bench.canvas.redraw()

    def _restore(self) -> None:
        if (revision := self._chosen()) and (document := self._session.active):
            self._bench.editor.apply(document, restoring(document.reading, revision))

    def _paint(self, painter: QPainter, viewport: Viewport) -> None:
        revision = (
            self._chosen() if self.isVisible() and viewport is viewport.canvas.active else None
        )
        if revision and isinstance(revision.state, Finding) and revision.state.outline:
            draw_outline(
                painter, viewport.transform, revision.state.outline, theme.MEASURE, width=1
            )
