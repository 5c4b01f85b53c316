"""A quiz in progress: the window shows its cases only, blind, and edits the learner's reading."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from mammoviewer.findings.reading import Edit
from mammoviewer.gui.bench import Bench
from mammoviewer.gui.document import Document
from mammoviewer.gui.features.cases import worklist_of
from mammoviewer.gui.features.readers.desk import desk_of
from mammoviewer.workflows import quiz


class Sitting(QObject):
    changed = Signal()

    def __init__(self, bench: Bench, attempt: quiz.Attempt) -> None:
        super().__init__(bench)
        self._bench, self._session, self._desk = bench, bench.session, desk_of(bench)
        self.attempt = attempt
        self.number = 0
        self.marking: quiz.Marking | None = None
        """How the open case went, once it is answered."""
        self._sidebar_shown = not bench.window.sidebar.isHidden()
        bench.browser.close()
        bench.window.sidebar.hide()
        worklist_of(bench).setEnabled(False)
        bench.browser.neighbour = lambda image_id, direction: None
        bench.editor.guards.append(self._guard)
        self._desk.only = attempt.truth
        self._session.set_mode(blind=True)
        self._session.use_reader(attempt.learner)

    @property
    def case(self) -> tuple[int, ...]:
        return self.attempt.cases[self.number]

    def result(self) -> quiz.Result:
        return quiz.result(self._session.project, self.attempt)

    def unanswered(self) -> int | None:
        answered = self.result().cases
        return next((n for n in range(len(self.attempt.cases)) if n not in answered), None)

    def open(self, number: int, image_id: int | None = None) -> None:
        self.number = number
        self.marking = quiz.mark_case(self._session.project, self.attempt, self.case)
        # A case's first image is the same whatever its truth, so the active view gives no hint.
        self._bench.browser.open(image_id or self.case[0])
        self.changed.emit()

    def answer(self, rating: str) -> None:
        """Final: it reveals the truth of every view of the case."""
        project = self._session.project
        self._bench.stage.use_tool()
        with project.transaction():
            for image in project.images.many(self.case):
                reading = project.readings.get(image.id, self.attempt.learner)
                summary = replace(
                    reading.summary, finished=True, clear=not reading.findings, assessment=rating
                )
                project.readings.apply(reading, Edit("Answer", summary=summary))
        self._session.refresh(force=True)
        self.marking = quiz.mark_case(project, self.attempt, self.case)
        self.changed.emit()

    def leave(self) -> None:
        bench, worklist = self._bench, worklist_of(self._bench)
        bench.editor.guards.remove(self._guard)
        bench.browser.neighbour = worklist.neighbour
        worklist.setEnabled(True)
        bench.window.sidebar.setVisible(self._sidebar_shown)
        self._desk.sit_down()
        self.deleteLater()

    def _guard(self, document: Document, edit: Edit) -> str | None:
        if document.record.id not in self.case:
            return "This image is no part of the question."
        if document.reading.summary.finished:
            return "This case has been answered, so its marks stay as they are."
        if edit.summary and edit.summary.finished:
            return "In a quiz, a case is finished by answering it in the Quiz panel."
        return None
