"""A quiz in progress: the window shows its cases only, blind, and edits the learner's reading."""

from PySide6.QtCore import QObject, Signal

from mammoviewer.domain.reading import Edit
from mammoviewer.domain.study import Study
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.teaching import quiz


class QuizSession(QObject):
    """Holds the window for one attempt, from its construction until `leave`."""

    changed = Signal()
    strayed = Signal()
    """Other files were opened. The quiz must end, or their marks would go to the attempt."""

    def __init__(
        self,
        session: Session,
        editor: Editor,
        navigator: StudyNavigator,
        canvas: ViewportGrid,
        readers: ReaderSession,
        attempt: quiz.Attempt,
    ) -> None:
        super().__init__(session)
        self._session, self._editor, self._navigator = session, editor, navigator
        self._canvas, self._readers = canvas, readers
        self.attempt, self.number = attempt, 0
        navigator.close()
        navigator.study_changed.connect(self._check_study)
        editor.guards.append(self._guard)
        readers.start_quiz(attempt.learner, attempt.truth)

    @property
    def case(self) -> Study:
        return self.attempt.cases[self.number]

    def result(self) -> quiz.QuizResult:
        return quiz.result(self._session.project, self.attempt)

    def open(self, number: int, image_id: int | None = None) -> None:
        self.number = number
        # A case's first image is the same whatever its truth, so the active view gives no hint.
        self._navigator.open(image_id or self.case.image_ids[0])
        self.changed.emit()

    def answer(self, rating: str) -> None:
        self._canvas.use_tool()
        quiz.answer(self._session.project, self.attempt, self.case, rating)
        self._session.refresh(force=True)
        self.changed.emit()

    def leave(self) -> None:
        self._navigator.study_changed.disconnect(self._check_study)
        self._editor.guards.remove(self._guard)
        self._readers.resume()
        if self._navigator.study is None and not self._session.closed:
            self._navigator.resume()
        self.deleteLater()

    def _guard(self, document: Document, edit: Edit) -> str | None:
        return quiz.edit_refusal(self.case, document.reading, edit)

    def _check_study(self) -> None:
        hanging = self._navigator.hanging
        if hanging and not any(image.id in self.case.image_ids for image in hanging.images):
            self.strayed.emit()
