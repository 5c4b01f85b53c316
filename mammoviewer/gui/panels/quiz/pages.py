"""The quiz panel's pages: setting up, one question, and the result."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QSpinBox,
    QWidget,
)

from mammoviewer.domain.visibility import Content, Visibility
from mammoviewer.gui.widgets.controls import choice, column, label, plain_list, refill, row
from mammoviewer.project.store import Project
from mammoviewer.reading.summaries import brief
from mammoviewer.teaching import quiz
from mammoviewer.times import local_time
from mammoviewer.words import counted, plain_title

_MOST_LISTED = 30
_VERDICTS = {True: "This is a cancer. ", False: "This is benign. ", None: ""}
_INVITATION = "Mark and rate each case, then see the truth. Your marks never count as truth."
_NO_TRUTH = "A quiz needs truth. Import some, or choose File > Open the demo."
_NOT_WHILE_BLIND = "A quiz shows the truth, so it cannot be taken in blind mode."


def _primary(text: str) -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("primary", True)
    return widget


class StartPage(QWidget):
    """The settings of a new quiz, and the earlier attempts."""

    resumed = Signal(object)
    """The Attempt that was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.about = label(role="muted")
        self.name = QLineEdit(placeholderText="Your name")
        self.count = QSpinBox(minimum=1, maximum=500, value=10)
        self.truth = choice({})
        self.model = QCheckBox("Show the model after each answer")
        self.model.setChecked(True)
        self.start = _primary("Start the quiz")
        self._heading = label("Earlier attempts: click one to go on or look back", "heading")
        self._attempts: list[quiz.Attempt] = []
        self.earlier = plain_list()
        self.earlier.clicked.connect(lambda index: self.resumed.emit(self._attempts[index.row()]))
        form = QFormLayout()
        form.addRow("Learner", self.name)
        form.addRow("Cases", self.count)
        form.addRow("Truth", self.truth)
        parts = (self.about, form, self.model, self.start, self._heading, self.earlier)
        self.setLayout(layout := column(label("Quiz", "heading"), *parts))
        layout.setStretchFactor(self.earlier, 1)
        layout.addStretch(0)

    def fill(self, project: Project, visibility: Visibility) -> None:
        truths = visibility.items(Content.TRUTH, quiz.truth_readers(project))
        about = _INVITATION if truths else _NO_TRUTH
        self.about.setText(visibility.text(about, _NOT_WHILE_BLIND, Content.TRUTH))
        refill(self.truth, {reader.id: visibility.reader_name(reader) for reader in truths})
        self.start.setEnabled(bool(truths))
        self._attempts = visibility.items(Content.TRUTH, quiz.attempts(project, _MOST_LISTED)[::-1])
        self.earlier.clear()
        for attempt in self._attempts:
            result = quiz.result(project, attempt)
            self.earlier.addItem(
                f"{attempt.learner.name}, {local_time(attempt.started)[:-3]}\n"
                f"{len(result.cases)} of {len(attempt.cases)} cases, "
                f"{result.found} of {result.lesions} lesions found"
            )
        for widget in (self._heading, self.earlier):
            widget.setVisible(bool(self._attempts))


class QuestionPage(QWidget):
    """The ratings to choose from, and after the answer the feedback."""

    def __init__(self) -> None:
        super().__init__()
        self.heading, self.feedback = label(role="heading"), label()
        self.model = label(role="muted")
        self._task = label(
            "Outline or click each lesion with a tool from the toolbar, then rate the case.",
            "muted",
        )
        self._model_heading = label("The model", "heading")
        self.ratings = QButtonGroup(self)
        for rating, words in quiz.RATINGS.items():
            self.ratings.addButton(QRadioButton(f"{rating}  {words}"), int(rating))
        self.answer, self.next = _primary("Answer"), _primary("Next case")
        self.end = QPushButton("End the quiz")
        self.setLayout(
            column(
                self.heading,
                self._task,
                *self.ratings.buttons(),
                self.answer,
                self.feedback,
                self.next,
                self._model_heading,
                self.model,
                None,
                row(None, self.end),
            )
        )
        self.ratings.idClicked.connect(lambda: self.answer.setEnabled(True))

    def fill(self, result: quiz.QuizResult, number: int) -> None:
        marked = result.cases.get(number)
        self.heading.setText(f"Case {number + 1} of {len(result.attempt.cases)}")
        self.ratings.setExclusive(False)
        for option in self.ratings.buttons():
            option.setChecked(marked is not None and option.text()[0] == marked.rating)
            option.setEnabled(marked is None or option.isChecked())
        self.ratings.setExclusive(True)
        self.answer.setEnabled(False)
        for widget in (self._task, self.answer):
            widget.setVisible(marked is None)
        for widget in (self.feedback, self.next):
            widget.setVisible(marked is not None)
        self.next.setText("See the result" if result.next_case is None else "Next case")
        self.feedback.setText(_feedback(marked) if marked else "")

    def show_opinion(self, opinion: str) -> None:
        self.model.setText(opinion)
        self._model_heading.setVisible(bool(opinion))


def _feedback(marked: quiz.MarkedCase) -> str:
    lines = ["There is no lesion in this case."]
    if marked.lesions:
        verdict = _VERDICTS[marked.malignant]
        lines = [f"{verdict}You found {marked.found} of {counted(marked.lesions, 'lesion')}."]
    lines += [f"Missed: {brief(finding).lower()}" for _, finding in marked.missed[:5]]
    if marked.dice:
        overlaps = ", ".join(f"{dice:.2f}" for dice in marked.dice[:5])
        lines.append(f"Your outline's overlap (Dice): {overlaps}")
    lines.append(f"False marks: {marked.false_marks or 'none'}")
    return "\n".join(lines)


class ResultPage(QWidget):
    """An attempt's figures and its missed lesions."""

    def __init__(self) -> None:
        super().__init__()
        self.heading = label(role="heading")
        self._form = QFormLayout()
        self._missed_heading = label(role="heading")
        self.missed = plain_list()
        self.places: list[tuple[int, int]] = []
        """The case number and the image of each row of `missed`."""
        self.resume, self.leave = QPushButton("Go on"), _primary("Leave the quiz")
        parts = (self.heading, self._form, self._missed_heading, self.missed)
        self.setLayout(column(*parts, row(self.resume, self.leave)))

    def fill(self, result: quiz.QuizResult) -> None:
        self.heading.setText(f"Result of {result.attempt.learner.name}")
        while self._form.rowCount():
            self._form.removeRow(0)
        for title, figure in result.figures().items():
            self._form.addRow(label(plain_title(title), "muted", wrap=False), label(figure))
        self.missed.clear()
        self.places = []
        for number, case in result.cases.items():
            for image_id, finding in case.missed:
                self.missed.addItem(f"Case {number + 1}: {brief(finding).lower()}")
                self.places.append((number, image_id))
        self._missed_heading.setText(
            "Missed: click to look again" if self.places else "Nothing was missed"
        )
        self.resume.setVisible(result.next_case is not None)
