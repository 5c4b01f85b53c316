"""Leads a learner from page to page."""

from PySide6.QtWidgets import QStackedWidget

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.quiz.opinion import Opinion
from mammoviewer.gui.panels.quiz.pages import QuestionPage, ResultPage, StartPage
from mammoviewer.gui.panels.quiz.sitting import Sitting
from mammoviewer.teaching import quiz

_MOST_LISTED = 30


class QuizPanel(QStackedWidget):
    def __init__(self, bench: Application) -> None:
        super().__init__()
        self._bench, self._session = bench, bench.session
        self.sitting: Sitting | None = None
        self.opinion = Opinion(bench.session, bench.canvas, bench.predictions)
        self._earlier: list[quiz.Attempt] = []
        self.first, self.question, self.last = StartPage(), QuestionPage(), ResultPage()
        for page in (self.first, self.question, self.last):
            self.addWidget(page)
        self.first.name.setText(str(bench.settings.value("quiz/name", "")))
        self.first.start.clicked.connect(self.start)
        self.first.earlier.clicked.connect(lambda index: self.sit(self._earlier[index.row()]))
        self.question.answer.clicked.connect(self._answer)
        for go_on in (self.question.next, self.last.resume):
            go_on.clicked.connect(self._go_on)
        self.question.end.clicked.connect(self._show_result)
        self.last.missed.currentRowChanged.connect(self._look_again)
        self.last.leave.clicked.connect(self.leave)
        self.opinion.changed.connect(lambda: self.question.tell(self.opinion.words()))
        self._session.project_changed.connect(self.leave)
        bench.session.closing.connect(self.leave)
        bench.navigator.study_changed.connect(self._notice_straying)
        bench.readers.changed.connect(self.offer)
        bench.window.panels.changed.connect(self.offer)

    def offer(self) -> None:
        session, project = self._session, self._session.project
        if (
            self.sitting
            or self._bench.window.panels.current != "quiz"
            or self._bench.session.closed
        ):
            return
        self._earlier = quiz.attempts(project, latest=_MOST_LISTED)[::-1]
        results = [quiz.result(project, attempt) for attempt in self._earlier]
        truths = [] if session.blind else quiz.truth_readers(project)
        self.first.offer(truths, results, session.blind, session.presenting)

    def start(self) -> None:
        project, name = self._session.project, self.first.name.text().strip()
        self._bench.settings.setValue("quiz/name", name)
        if truth := project.readers.get(self.first.truth.currentData()):
            self.sit(quiz.start(project, name or "Learner", truth, self.first.count.value()))

    def sit(self, attempt: quiz.Attempt) -> None:
        self.sitting = Sitting(self._bench, attempt)
        self.sitting.changed.connect(self._pose)
        self._go_on()

    def leave(self) -> None:
        sitting, self.sitting = self.sitting, None
        if sitting:
            self.opinion.clear()
            self.setCurrentWidget(self.first)
            sitting.leave()
            if self._bench.navigator.hanging is None and not self._bench.session.closed:
                self._bench.navigator.resume()

    def _answer(self) -> None:
        if self.sitting:
            self.sitting.answer(str(self.question.ratings.checkedId()))

    def _go_on(self) -> None:
        if self.sitting and (number := self.sitting.unanswered()) is not None:
            self.setCurrentWidget(self.question)
            self.sitting.open(number)
        else:
            self._show_result()

    def _pose(self) -> None:
        sitting = self.sitting
        assert sitting
        heading = f"Case {sitting.number + 1} of {len(sitting.attempt.cases)}"
        self.question.pose(heading, sitting.marking, sitting.unanswered() is None)
        self.opinion.clear()
        self.question.tell("")
        if sitting.marking and self.first.model.isChecked():
            self.opinion.ask(sitting.attempt, sitting.case)
            self.question.tell(self.opinion.words())

    def _show_result(self) -> None:
        if self.sitting:
            self.last.report(self.sitting.result())
            self.setCurrentWidget(self.last)

    def _look_again(self, place: int) -> None:
        if self.sitting and 0 <= place < len(self.last.places):
            self.sitting.open(*self.last.places[place])

    def _notice_straying(self) -> None:
        """Opening other files ends the quiz, or their marks would go to the attempt."""
        case = self._bench.navigator.hanging
        if self.sitting and case and not {r.id for r in case.images} & set(self.sitting.case):
            self.leave()
            self._bench.window.notify("You have left the quiz. Its panel lets you go on with it")
