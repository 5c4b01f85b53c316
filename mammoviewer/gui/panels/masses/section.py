"""What the panel's three parts share: a heading, the model's card, and a choice of model."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLayout, QToolButton, QWidget

from mammoviewer.errors import Refusal
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.masses.staff import Staff
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import choice, column, label, refill, row


class Section(QWidget):
    def __init__(self, bench: Application, staff: Staff, step: str, title: str) -> None:
        super().__init__()
        self._bench, self._staff, self._step = bench, staff, step
        self.card = QToolButton()
        self.card.setToolTip("The model's card: data, credit, figures and limits")
        self.card.setIcon(theme.icon("information-outline"))
        self.card.setAccessibleName(f"{title}: model card")
        self.card.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.card.clicked.connect(self._show_card)
        self.models = choice({})
        self.models.activated.connect(lambda: staff.choose(step, self.models.currentData()))
        self.problem = label(role="warning")
        self._heading = row(label(title, "heading"), None, self.card)

    def arrange(self, *parts: QWidget | QLayout) -> None:
        self.setLayout(layout := column(self._heading, self.models, *parts))
        layout.setContentsMargins(0, 0, 0, 0)

    def present(self, document: Document | None) -> None:
        names = list(self._staff.candidates(self._step))
        refill(self.models, {name: name for name in names})
        self.models.setCurrentIndex(self.models.findData(self._staff.name(self._step)))
        self.models.setVisible(len(names) > 1)
        error = document and self._staff.problem(document, self._step)
        if isinstance(error, Refusal):
            say(self.problem, f"Refused. {error}")
        else:
            cause = "" if self._bench.session.presenting else f" {error}"  # It may name the file.
            say(self.problem, f"The model failed.{cause}" if error else "")

    def _show_card(self) -> None:
        from mammoviewer.gui.panels.classify.card import CardDialog

        card = self._staff.card(self._step)
        self._bench.window.show_dialog(CardDialog(self._bench, self._staff.shelf, card))


def say(widget: QLabel, text: str) -> None:
    widget.setText(text)
    widget.setVisible(bool(text))
