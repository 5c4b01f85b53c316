"""Type a few letters of any command, and run it."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QLineEdit

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.help.table import CommandTable
from mammoviewer.gui.widgets.controls import column

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Palette(QDialog):
    def __init__(self, bench: Application) -> None:
        super().__init__(bench.window, modal=True)
        self.setWindowTitle("Find a command")
        self._commands = bench.commands
        self.field = QLineEdit(placeholderText="Type a command")
        self.table = CommandTable(bench.commands, only_enabled=True)
        self.table.setHeaderHidden(True)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.field, self.table))
        self.resize(620, 400)
        self.field.textChanged.connect(self.table.search)
        self.field.returnPressed.connect(self._run)
        self.table.itemClicked.connect(self._run)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _LIST_KEYS:
            self.table.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _run(self) -> None:
        if name := self.table.chosen:
            self.accept()
            QTimer.singleShot(0, self._commands[name], self._commands[name].trigger)
