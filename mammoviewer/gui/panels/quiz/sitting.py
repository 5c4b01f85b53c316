"""A quiz in progress: the window shows its cases only, blind, and edits the learner's reading."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from mammoviewer.domain.reading import Edit
from mammoviewer.gui.application import Application
from mammoviewer.gui.state.document import Document
from mammoviewer.teaching import quiz


class Sitting(QObject):
    changed = Signal()

    def __init__(self, bench: Application, attempt: quiz.Attempt) -> None:
        super().__init__(bench)
        self._bench, self._session, self._desk = bench, bench.session, bench.readers
        self.attempt = attempt
        self.number = 0
        self.marking: quiz.MarkedCase | None = None
        """How the open case went, once it is answered."""
        bench.navigator.close()
        bench.editor.guards.append(self._guard)
        self._desk.start_quiz(attempt.learner, attempt.truth)

    @property
    def case(self) -> tuple[int, ...]:
        return self.attempt.cases[self.number].image_ids

    def result(self) -> quiz.Result:
        return quiz.result(self._session.project, self.attempt)

    def unanswered(self) -> int | None:
        answered = self.result().cases
        return next((n for n in range(len(self.attempt.cases)) if n not in answered), None)

    def open(self, number: int, image_id: int | None = None) -> None:
        self.number = number
        self.marking = quiz.mark_case(
            self._session.project, self.attempt, self.attempt.cases[self.number]
        )
        # A case's first image is the same whatever its truth, so the active view gives no hint.
        self._bench.navigator.open(image_id or self.case[0])
        self.changed.emit()

    def answer(self, rating: str) -> None:
        """Final: it reveals the truth of every view of the case."""
        project = self._session.project
        self._bench.canvas.use_tool()
        with project.transaction():
            for image in project.images.many(self.case):
                reading = project.readings.get(image.id, self.attempt.learner)
                summary = replace(
                    reading.summary, finished=True, clear=not reading.findings, assessment=rating
                )
                project.readings.apply(reading, Edit("Answer", summary=summary))
        self._session.refresh(force=True)
        self.marking = quiz.mark_case(project, self.attempt, self.attempt.cases[self.number])
        self.changed.emit()

    def leave(self) -> None:
        self._bench.editor.guards.remove(self._guard)
        self._desk.resume()
        self.deleteLater()

    def _guard(self, document: Document, edit: Edit) -> str | None:
        if document.record.id not in self.case:
            return "This image is no part of the question."
        if document.reading.summary.finished:
            return "This case has been answered, so its marks stay as they are."
        if edit.summary and edit.summary.finished:
            return "In a quiz, a case is finished by answering it in the Quiz panel."
        return None
