"""The command palette."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QLineEdit

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.panels.help.table import CommandTable
from mammoviewer.gui.widgets.controls import column

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Palette(QDialog):
    """Finds a command by a few of its letters, and runs it."""

    def __init__(self, commands: Commands) -> None:
        super().__init__(modal=True)
        self.setWindowTitle("Find a command")
        self.field = QLineEdit(placeholderText="Type a command")
        self.table = CommandTable(commands, only_enabled=True)
        self.table.horizontalHeader().hide()
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.field, self.table))
        self.resize(620, 400)
        self.field.textChanged.connect(self.table.search)
        self.field.returnPressed.connect(self._run)
        self.table.clicked.connect(self._run)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _LIST_KEYS:
            self.table.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _run(self) -> None:
        if (command := self.table.chosen) and command.action.isEnabled():
            self.accept()
            QTimer.singleShot(0, command.action, command.action.trigger)
