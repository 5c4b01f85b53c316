"""Small parts from which the panels are built."""

import html
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QFocusEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QListWidget,
    QMessageBox,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from mammoviewer.gui.widgets.wrapping_box import WrappingBox

L = TypeVar("L", bound=QLayout)


def label(text: str = "", role: str = "", *, wrap: bool = True) -> QLabel:
    """A label that is always plain text, so it is safe for what a user or a file supplies.

    role: `muted`, `heading` or `warning`.
    """
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    return widget


def show_text(widget: QLabel, text: str) -> None:
    """Set a label's text. An empty label takes no room."""
    widget.setText(text)
    widget.setVisible(bool(text))


def plain_list(*, wrap: bool = True) -> QListWidget:
    """A list that fits its width, by wrapping or else cutting its lines."""
    widget = QListWidget()
    widget.setWordWrap(wrap)
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return widget


def tooltip(text: str) -> str:
    """Text for a tooltip, escaped, as Qt would guess that some text is HTML."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    """Text for a menu item or a button, where Qt would take an ampersand for a key's mark."""
    return text.replace("&", "&&")


class _Button(QPushButton):
    """Enter presses it only if it has the focus, or was made its dialog's default.

    Qt would make a dialog's first button the default, whatever that button does.
    """

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.setAutoDefault(False)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.setAutoDefault(True)
        super().focusInEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.setAutoDefault(False)


def button(text: str, run: Callable[[], object], *, primary: bool = False) -> QPushButton:
    widget = _Button(text)
    widget.setProperty("primary", primary)
    widget.clicked.connect(lambda: run())
    return widget


def command_button(text: str, action: QAction, *, primary: bool = False) -> QPushButton:
    """A button for a command, enabled when the command is."""
    widget = button(text, action.trigger, primary=primary)
    widget.setEnabled(action.isEnabled())
    action.enabledChanged.connect(widget.setEnabled)
    return widget


def choice(options: dict[str, str]) -> QComboBox:
    """A box of values and their titles. A title that is too long for it takes more lines."""
    widget = WrappingBox()
    for value, title in options.items():
        widget.addItem(title, value)
    return widget


def refill(box: QComboBox, options: dict[str, str]) -> None:
    """Give a `choice` new options, silently. What was chosen stays, where it still can."""
    if [(box.itemData(i), box.itemText(i)) for i in range(box.count())] != list(options.items()):
        with QSignalBlocker(box):
            chosen = box.currentData()
            box.clear()
            for value, title in options.items():
                box.addItem(title, value)
            box.setCurrentIndex(max(box.findData(chosen), 0))


def row(*parts: QWidget | QLayout | None) -> QHBoxLayout:
    """Widgets and layouts side by side. None stands for stretch."""
    layout = QHBoxLayout()
    _fill(layout, parts)
    return layout


def column(*parts: QWidget | QLayout | None) -> QVBoxLayout:
    """Widgets and layouts from top to bottom. None stands for stretch."""
    layout = QVBoxLayout()
    _fill(layout, parts)
    return layout


def flush(layout: L) -> L:
    """The layout without margins, for a widget that stands inside another layout."""
    layout.setContentsMargins(0, 0, 0, 0)
    return layout


def group(layout: QLayout) -> QWidget:
    """A layout as one widget, which can be hidden or disabled as a whole."""
    widget = QWidget()
    widget.setLayout(flush(layout))
    return widget


def confirm(parent: QWidget, question: str, yes: str) -> bool:
    """Ask before something that cannot be undone. Cancel is the default."""
    box = QMessageBox(parent)
    box.setWindowTitle("MammoViewer")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    agree = box.addButton(yes, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    agreed = box.clickedButton() is agree
    box.deleteLater()
    return agreed


def _fill(layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...]) -> None:
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
