"""Leads a learner from page to page."""

from collections.abc import Callable

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QStackedWidget

from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.quiz.opinion import Opinion
from mammoviewer.gui.panels.quiz.pages import QuestionPage, ResultPage, StartPage
from mammoviewer.gui.panels.quiz.session import QuizSession
from mammoviewer.gui.state.session import Session
from mammoviewer.teaching import quiz


class QuizPanel(QStackedWidget):
    """The start, question and result pages, and the QuizSession that they show."""

    def __init__(
        self,
        session: Session,
        window: MainWindow,
        settings: QSettings,
        opinion: Opinion,
        new_session: Callable[[quiz.Attempt], QuizSession],
    ) -> None:
        super().__init__()
        self._session, self._window, self._settings = session, window, settings
        self._opinion, self._new_session = opinion, new_session
        self.sitting: QuizSession | None = None
        self.first, self.question, self.last = StartPage(), QuestionPage(), ResultPage()
        for page in (self.first, self.question, self.last):
            self.addWidget(page)
        self.first.name.setText(str(settings.value("quiz/name", "")))
        self.first.start.clicked.connect(self._start)
        self.first.resumed.connect(self._begin)
        self.question.answer.clicked.connect(self._answer)
        for go_on in (self.question.next, self.last.resume):
            go_on.clicked.connect(self._go_on)
        self.question.end.clicked.connect(self._show_result)
        self.last.missed.currentRowChanged.connect(self._look_again)
        self.last.leave.clicked.connect(self._leave)
        opinion.changed.connect(lambda: self.question.show_opinion(opinion.words()))
        session.project_changed.connect(self._leave)
        session.visibility_changed.connect(self._refill_feedback)
        session.closing.connect(self._leave)
        window.panels.changed.connect(self.refresh)

    def refresh(self) -> None:
        """Fill the start page, if it is in view."""
        session = self._session
        if self._window.panels.current == "quiz" and not (self.sitting or session.closed):
            self.first.fill(session.project, session.visibility)

    def _start(self) -> None:
        project, name = self._session.project, self.first.name.text().strip()
        self._settings.setValue("quiz/name", name)
        if truth := project.readers.get(self.first.truth.currentData()):
            self._begin(quiz.start(project, name or "Learner", truth, self.first.count.value()))

    def _begin(self, attempt: quiz.Attempt) -> None:
        self.sitting = self._new_session(attempt)
        self.sitting.changed.connect(self._show_question)
        self.sitting.strayed.connect(self._interrupt)
        self._go_on()

    def _leave(self) -> None:
        running, self.sitting = self.sitting, None
        if running:
            self._opinion.clear()
            self.setCurrentWidget(self.first)
            running.leave()

    def _interrupt(self) -> None:
        self._leave()
        self._window.notify("You have left the quiz. Its panel lets you go on with it")

    def _answer(self) -> None:
        if self.sitting:
            self.sitting.answer(str(self.question.ratings.checkedId()))

    def _go_on(self) -> None:
        if self.sitting and (number := self.sitting.result().next_case) is not None:
            self.setCurrentWidget(self.question)
            self.sitting.open(number)
        else:
            self._show_result()

    def _show_question(self) -> None:
        assert self.sitting
        result, number = self.sitting.result(), self.sitting.number
        self.question.fill(result, number, self._session.visibility)
        self._opinion.clear()
        asked = number in result.cases and self.first.model.isChecked()
        if asked:
            self._opinion.ask(result.attempt, self.sitting.case.image_ids)
        self.question.show_opinion(self._opinion.words() if asked else "")

    def _show_result(self) -> None:
        if self.sitting:
            self.last.fill(self.sitting.result(), self._session.visibility)
            self.setCurrentWidget(self.last)

    def _refill_feedback(self) -> None:
        if self.sitting:
            result, visibility = self.sitting.result(), self._session.visibility
            self.last.fill(result, visibility)
            if self.sitting.number in result.cases:
                self.question.fill(result, self.sitting.number, visibility)

    def _look_again(self, place: int) -> None:
        if self.sitting and 0 <= place < len(self.last.places):
            self.sitting.open(*self.last.places[place])
