"""The quiz panel's pages: setting up, one question, and the result."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QPushButton,
    QRadioButton,
    QSpinBox,
    QWidget,
)

from mammoviewer.domain.reading import Reader
from mammoviewer.gui.app.readers import shown_name
from mammoviewer.gui.panels.readers.comparison import brief
from mammoviewer.gui.widgets.controls import choice, column, label, refill, row
from mammoviewer.teaching import quiz
from mammoviewer.times import local_time
from mammoviewer.words import counted


def _primary(text: str) -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("primary", True)
    return widget


def _plain_list() -> QListWidget:
    widget = QListWidget()
    widget.setWordWrap(True)
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return widget


class StartPage(QWidget):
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
        self.earlier = _plain_list()
        form = QFormLayout()
        form.addRow("Learner", self.name)
        form.addRow("Cases", self.count)
        form.addRow("Truth", self.truth)
        parts = (self.about, form, self.model, self.start, self._heading, self.earlier)
        self.setLayout(layout := column(label("Quiz", "heading"), *parts))
        layout.setStretchFactor(self.earlier, 1)
        layout.addStretch(0)

    def offer(
        self, truths: list[Reader], results: list[quiz.Result], blind: bool, presenting: bool
    ) -> None:
        if blind:
            self.about.setText("A quiz shows the truth, so it cannot be taken in blind mode.")
        elif truths:
            self.about.setText(
                "Mark and rate each case, then see the truth. Your marks never count as truth."
            )
        else:
            self.about.setText("A quiz needs truth. Import some, or choose File > Open the demo.")
        refill(self.truth, {r.id: shown_name(r, presenting) for r in truths})
        self.start.setEnabled(bool(truths) and not blind)
        self.earlier.clear()
        for result in results:
            attempt, figures = result.attempt, result.figures()
            self.earlier.addItem(
                f"{attempt.learner.name}, {local_time(attempt.started)[:-3]}\n"
                f"{figures['Cases']} cases, {result.found} of {result.lesions} lesions found"
            )
        for widget in (self._heading, self.earlier):
            widget.setVisible(bool(results) and not blind)


class QuestionPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.heading, self.feedback, self.model = (
            label(role="heading"),
            label(),
            label(role="muted"),
        )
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

    def pose(self, heading: str, marking: quiz.MarkedCase | None, last: bool) -> None:
        self.heading.setText(heading)
        self.ratings.setExclusive(False)
        for option in self.ratings.buttons():
            option.setChecked(marking is not None and option.text()[0] == marking.rating)
            option.setEnabled(marking is None or option.isChecked())
        self.ratings.setExclusive(True)
        self.answer.setEnabled(False)
        for widget in (self._task, self.answer):
            widget.setVisible(marking is None)
        for widget in (self.feedback, self.next):
            widget.setVisible(marking is not None)
        self.next.setText("See the result" if last else "Next case")
        self.feedback.setText(_feedback(marking) if marking else "")

    def tell(self, opinion: str) -> None:
        self.model.setText(opinion)
        self._model_heading.setVisible(bool(opinion))


def _feedback(marking: quiz.MarkedCase) -> str:
    lines = ["There is no lesion in this case."]
    if marking.lesions:
        verdict = {True: "This is a cancer. ", False: "This is benign. ", None: ""}[
            marking.malignant
        ]
        lines = [f"{verdict}You found {marking.found} of {counted(marking.lesions, 'lesion')}."]
    lines += [f"Missed: {brief(finding).lower()}" for _, finding in marking.missed[:5]]
    if marking.dice:
        lines.append("Dice of your outline: " + ", ".join(f"{d:.2f}" for d in marking.dice[:5]))
    lines.append(f"False marks: {marking.false_marks or 'none'}")
    return "\n".join(lines)


class ResultPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.heading = label(role="heading")
        self._form = QFormLayout()
        self._missed_heading = label(role="heading")
        self.missed = _plain_list()
        self.places: list[tuple[int, int]] = []
        """The case number and the image of each row of `missed`."""
        self.resume, self.leave = QPushButton("Go on"), _primary("Leave the quiz")
        parts = (self.heading, self._form, self._missed_heading, self.missed)
        self.setLayout(column(*parts, row(self.resume, self.leave)))

    def report(self, result: quiz.Result) -> None:
        self.heading.setText(f"Result of {result.attempt.learner.name}")
        while self._form.rowCount():
            self._form.removeRow(0)
        for title, figure in result.figures().items():
            self._form.addRow(label(title, "muted", wrap=False), label(figure))
        self.missed.clear()
        self.places = []
        for number, case in result.cases.items():
            for image_id, finding in case.missed:
                self.missed.addItem(f"Case {number + 1}: {brief(finding).lower()}")
                self.places.append((number, image_id))
        self._missed_heading.setText(
            "Missed: click to look again" if self.places else "Nothing was missed"
        )
        self.resume.setVisible(len(result.cases) < len(result.attempt.cases))
