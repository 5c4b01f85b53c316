"""Who changed the edited reading, when and how, with any state to be brought back."""

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QDialog

from mammoviewer.domain.finding import Finding
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.painting import draw_outline
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, column, label, row
from mammoviewer.gui.widgets.table import Table
from mammoviewer.project.history import Revision, restoring
from mammoviewer.reading.summaries import brief


class HistoryDialog(QDialog):
    """One for the life of the window; it follows the open image."""

    def __init__(
        self,
        window: MainWindow,
        session: Session,
        editor: Editor,
        canvas: ViewportGrid,
        readers: ReaderSession,
        lesions: LesionEditor,
    ) -> None:
        super().__init__(window)
        self.setWindowTitle("History")
        self._session, self._editor, self._canvas = session, editor, canvas
        self._lesions = lesions
        self._heading = label(role="heading")
        self.table = Table("When", "Who", "How", "Finding", "State")
        self.restore = button("Restore", self._restore, primary=True)
        hint = label("The chosen outline shows on the image. Restoring can be undone.", "muted")
        buttons = row(hint, self.restore, button("Close", self.close))
        buttons.setStretchFactor(hint, 1)
        self.setLayout(column(self._heading, self.table, buttons))
        self.resize(760, 300)
        self.table.selectionModel().currentRowChanged.connect(self._show_choice)
        self.finished.connect(canvas.redraw)
        for signal in (session.active_changed, session.reading_changed, readers.changed):
            signal.connect(self.follow)
        canvas.add_layer(self._paint, 55)

    def open_history(self) -> None:
        self.show()
        self.raise_()
        self.follow()

    def follow(self) -> None:
        if not self.isVisible():
            return
        document, visibility = self._session.active, self._session.visibility
        name = visibility.reading_name(document.reading) if document else ""
        self._heading.setText(f"Reading: {name}" if document else "No image is open")
        numbers = self._lesions.numbers(document) if document else {}

        def cells(revision: Revision) -> tuple[str, ...]:
            state, words = revision.state, revision.words()
            which = str(numbers.get(revision.finding_id, "deleted")) if revision.finding_id else ""
            who, how = visibility.text(revision.author), visibility.text(revision.action)
            words = visibility.text(words, brief(state)) if isinstance(state, Finding) else words
            return revision.when(), who, how, which, words

        revisions = self._session.project.history.of(document.reading) if document else []
        self.table.fill(reversed(revisions), cells)
        self._show_choice()

    def _show_choice(self) -> None:
        self.restore.setEnabled(self.table.chosen is not None)
        self._canvas.redraw()

    def _restore(self) -> None:
        if (revision := self.table.chosen) and (document := self._session.active):
            self._editor.apply(document, restoring(document.reading, revision))

    def _paint(self, painter: QPainter, viewport: Viewport) -> None:
        revision = (
            self.table.chosen if self.isVisible() and viewport is self._canvas.active else None
        )
        if revision and isinstance(revision.state, Finding) and revision.state.outline:
            draw_outline(
                painter, viewport.transform, revision.state.outline, theme.MEASURE, width=1
            )
