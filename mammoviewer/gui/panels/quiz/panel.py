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
from mammoviewer.words import counted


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
        self.quiz_session: QuizSession | None = None
        self.start_page, self.question, self.result_page = StartPage(), QuestionPage(), ResultPage()
        for page in (self.start_page, self.question, self.result_page):
            self.addWidget(page)
        self.start_page.name.setText(str(settings.value("quiz/name", "")))
        self.start_page.start.clicked.connect(self._start)
        self.start_page.resumed.connect(self._begin)
        self.question.answer.clicked.connect(self._answer)
        for go_on in (self.question.next, self.result_page.resume):
            go_on.clicked.connect(self._go_on)
        self.question.end.clicked.connect(self._show_result)
        self.result_page.missed.currentRowChanged.connect(self._look_again)
        self.result_page.leave.clicked.connect(self._leave)
        opinion.changed.connect(lambda: self.question.show_opinion(opinion.words()))
        session.project_changed.connect(self._leave)
        session.closing.connect(self._leave)
        window.panels.changed.connect(self.refresh)

    def refresh(self) -> None:
        """Fill the start page, if it is in view."""
        session = self._session
        if self._window.panels.current == "quiz" and not (self.quiz_session or session.closed):
            self.start_page.fill(session.project, session.visibility)

    def _start(self) -> None:
        project, name = self._session.project, self.start_page.name.text().strip()
        self._settings.setValue("quiz/name", name)
        if truth := project.readers.get(self.start_page.truth.currentData()):
            wanted = self.start_page.count.value()
            self._begin(attempt := quiz.start(project, name or "Learner", truth, wanted))
            if len(attempt.cases) < wanted:
                self._window.notify(f"This truth has only {counted(len(attempt.cases), 'case')}")

    def _begin(self, attempt: quiz.Attempt) -> None:
        self._window.workspaces.choose("teach", "quiz")
        self.quiz_session = self._new_session(attempt)
        self.quiz_session.changed.connect(self._show_question)
        self.quiz_session.strayed.connect(self._interrupt)
        self._go_on()

    def _leave(self) -> None:
        running, self.quiz_session = self.quiz_session, None
        if running:
            self._opinion.clear()
            self.setCurrentWidget(self.start_page)
            running.leave()

    def _interrupt(self) -> None:
        self._leave()
        self._window.notify("You have left the quiz. Its panel lets you go on with it")

    def _answer(self) -> None:
        if self.quiz_session:
            self.quiz_session.answer(str(self.question.ratings.checkedId()))

    def _go_on(self) -> None:
        if self.quiz_session and (number := self.quiz_session.result().next_case) is not None:
            self.setCurrentWidget(self.question)
            self.quiz_session.open(number)
        else:
            self._show_result()

    def _show_question(self) -> None:
        assert self.quiz_session
        result, number = self.quiz_session.result(), self.quiz_session.number
        self.question.fill(result, number)
        self._opinion.clear()
        asked = number in result.cases and self.start_page.model.isChecked()
        if asked:
            self._opinion.ask(result.attempt, self.quiz_session.case.image_ids)
        self.question.show_opinion(self._opinion.words() if asked else "")

    def _show_result(self) -> None:
        if self.quiz_session:
            self.result_page.fill(self.quiz_session.result())
            self.setCurrentWidget(self.result_page)

    def _look_again(self, place: int) -> None:
        if self.quiz_session and 0 <= place < len(self.result_page.places):
            self.quiz_session.open(*self.result_page.places[place])
