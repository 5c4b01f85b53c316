"""What the panel's sections share: a heading, a choice of model, its card, and its failures."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QLayout, QToolButton, QWidget

from mammoviewer.gui.panels.models.model_files import ModelFiles
from mammoviewer.gui.state.catalogue import Purpose
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import (
    choice,
    column,
    flush,
    label,
    refill,
    row,
    show_text,
    tooltip,
)
from mammoviewer.models.card_text import performance_in_words
from mammoviewer.models.library import is_shipped
from mammoviewer.models.model_file import Card
from mammoviewer.models.tasks import task_named


class ModelSection(QWidget):
    """The part of the Models panel for one purpose."""

    def __init__(
        self, title: str, purpose: Purpose, predictions: PredictionService, files: ModelFiles
    ) -> None:
        super().__init__()
        self._purpose, self._predictions, self._catalogue = purpose, predictions, files.catalogue
        self.chosen: Card | None = None
        self.card = icon_button(
            "information-outline",
            f"{title}: the model's card, with its data, credit, figures and limits",
            lambda: files.show_card(self._catalogue.require(purpose)),
        )
        self.models = choice({})
        self.models.setAccessibleName(f"{title} model")
        self.models.setMaxVisibleItems(20)
        self.models.activated.connect(lambda: self._catalogue.choose(self.models.currentData()))
        self.problem = label(role="warning")
        self._heading = heading(title)

    def arrange(self, *parts: QWidget | QLayout) -> None:
        top = row(self._heading, self.models, self.card)
        top.setStretch(1, 1)
        self.setLayout(flush(column(top, *parts)))

    def list_models(self) -> None:
        """Follow the catalogue."""
        cards, box = self._catalogue.offered(self._purpose), self.models
        self.chosen = self._catalogue.chosen(self._purpose)
        refill(box, {n: c.recipe.title if is_shipped(c.path) else n for n, c in cards.items()})
        for index, card in enumerate(cards.values()):
            tested = performance_in_words(card.performance)
            tip = tooltip(f"{card.name}\n{task_named(card.task).title}\n{tested}")
            box.setItemData(index, tip, Qt.ItemDataRole.ToolTipRole)
        box.setCurrentIndex(box.findData(self.chosen and self.chosen.name))
        self.card.setEnabled(self.chosen is not None)

    def present(self, document: Document | None) -> None:
        """Follow the active image and its results."""
        failures = self._predictions.failures(document, self._purpose) if document else {}
        own = self.chosen and self.chosen.name
        lines = (
            words if model == own else f"{words} ({model})" for model, words in failures.items()
        )
        show_text(self.problem, "\n".join(lines))


def heading(title: str) -> QLabel:
    widget = label(title, "heading", wrap=False)
    widget.setStyleSheet("padding-top: 0; min-width: 3.4em")
    return widget


def icon_button(icon: str, tip: str, run: Callable[[], object]) -> QToolButton:
    widget = QToolButton()
    widget.setIcon(theme.icon(icon))
    widget.setToolTip(tip)
    widget.setAccessibleName(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: run())
    return widget


def rule() -> QFrame:
    line = QFrame()
    line.setFixedHeight(1)
    line.setStyleSheet(f"background: {theme.BORDER}")
    return line
