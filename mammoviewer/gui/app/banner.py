"""Messages that stay above the images until they are dismissed or no longer hold."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFrame, QPlainTextEdit, QToolButton, QVBoxLayout, QWidget

from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, column, flush, label, row

_MOST_MESSAGES = 3
_LONGEST_LINE = 320
_ABOUT_WINDOW = {"job", "models"}
_ABOUT_PROJECT = {
    "backup",
    "import",
    "merge",
    "opening",
    "outbox",
    "pacs",
    "project",
    "rescue",
    "screening",
}
"""Keys, up to any colon. A message with any other key is about the open study, and goes with it."""


class _Message(QFrame):
    def __init__(
        self,
        text: str,
        actions: Mapping[str, Callable[[], object]],
        dismiss: Callable[[], None] | None,
    ) -> None:
        super().__init__()
        self.setObjectName("message")
        self.text, self.dismissible = text, dismiss is not None
        self.setStyleSheet(
            f"#message {{ background: #33290f; border-left: 3px solid {theme.WARNING}; }}"
        )
        self._line = label()
        self._line.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._details = button("Details", self._show_details)
        self._actions = [button(title, run) for title, run in actions.items()]
        layout = row(self._details, *self._actions)
        layout.insertWidget(0, self._line, 1)
        layout.setContentsMargins(12, 4, 4, 4)
        if dismiss:
            close = QToolButton()
            close.setIcon(theme.icon("close"))
            close.setToolTip("Dismiss")
            close.clicked.connect(dismiss)
            layout.addWidget(close)
        self.setLayout(layout)

    def conceal(self, concealed: bool) -> None:
        first = self.text.partition("\n")[0]
        if len(first) > _LONGEST_LINE:
            first = f"{first[:100]} … {first[-200:]}"
        self._line.setText("There is a message, which may name a file." if concealed else first)
        self._details.setVisible(concealed or first != self.text)
        for action in self._actions:  # One may open a patient's report.
            action.setVisible(not concealed)

    def _show_details(self) -> None:
        dialog = QDialog(self.window())
        dialog.setWindowTitle("Details")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        text = QPlainTextEdit(readOnly=True)
        text.setPlainText(self.text)
        dialog.setLayout(column(text, row(None, button("Close", dialog.accept))))
        dialog.resize(760, 380)
        dialog.show()


class Banner(QWidget):
    """A stack of messages, each under a key."""

    def __init__(self) -> None:
        super().__init__()
        self._messages: dict[str, _Message] = {}
        self._concealed = False
        self._layout = flush(QVBoxLayout(self))
        self._layout.setSpacing(1)

    @property
    def texts(self) -> list[str]:
        return [message.text for message in self._messages.values()]

    def warn(
        self,
        text: str,
        key: str = "",
        actions: Mapping[str, Callable[[], object]] | None = None,
        *,
        dismissible: bool = True,
    ) -> None:
        """Replaces the message of the same key. Lines after the first go behind a button."""
        key = key or text
        shown = key in self._messages and self._messages[key].text == text
        if shown and not (dismissible and actions):
            return
        self.clear(key)
        passing = [name for name, message in self._messages.items() if message.dismissible]
        if len(passing) >= _MOST_MESSAGES:
            self.clear(passing[0])
        message = _Message(text, actions or {}, partial(self.clear, key) if dismissible else None)
        self._messages[key] = message
        self._layout.addWidget(message)
        message.conceal(self._concealed)

    def clear(self, key: str) -> None:
        if message := self._messages.pop(key, None):
            message.hide()
            message.deleteLater()

    def leave_study(self) -> None:
        self._keep(_ABOUT_PROJECT | _ABOUT_WINDOW)

    def leave_project(self) -> None:
        self._keep(_ABOUT_WINDOW)

    def _keep(self, topics: set[str]) -> None:
        for key in list(self._messages):
            if key.partition(":")[0] not in topics:
                self.clear(key)

    def conceal(self, concealed: bool) -> None:
        self._concealed = concealed
        for message in self._messages.values():
            message.conceal(concealed)
