"""One sheet of all keys, on which they can be rebound."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QKeySequenceEdit, QLineEdit

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.panels.help.table import CommandTable
from mammoviewer.gui.widgets.controls import button, column, label, row
from mammoviewer.words import with_native_keys

_MOUSE = (
    "Right drag, or left drag beside any finding: window and level.  Middle drag: pan.  "
    "Wheel or pinch: zoom; in tomosynthesis the wheel changes the frame, and Ctrl+wheel zooms.  "
    "Double click: one view or the whole hanging."
)


class KeySheet(QDialog):
    """Lists the commands with their keys, and gives the chosen one another key."""

    def __init__(self, commands: Commands) -> None:
        super().__init__(modal=True)
        self.setWindowTitle("Keys and mouse")
        self._commands = commands
        self.field = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.table = CommandTable(commands, only_enabled=False)
        self.key = QKeySequenceEdit(maximumSequenceLength=1)
        self.outcome = label(role="warning")
        controls = row(
            label("New key", wrap=False),
            self.key,
            button("No key", lambda: self.rebind(QKeySequence())),
            button("Reset all", self._reset),
            button("Close", self.accept),
        )
        self.setLayout(
            column(
                label(with_native_keys(_MOUSE), "muted"),
                self.field,
                self.table,
                self.outcome,
                controls,
            )
        )
        self.resize(700, 580)
        self.field.textChanged.connect(self.table.search)
        self.key.editingFinished.connect(self._typed)

    def rebind(self, key: QKeySequence) -> None:
        if command := self.table.chosen:
            loser = self._commands.rebind(command.name, key)
            self.outcome.setText(
                f"“{loser.action.text()}” had that key, and now has none." if loser else ""
            )
            self._refill()

    def _typed(self) -> None:
        key = self.key.keySequence()
        if not key.isEmpty():
            self.key.clear()
            self.rebind(key)

    def _reset(self) -> None:
        self._commands.reset_keys()
        self.outcome.clear()
        self._refill()

    def _refill(self) -> None:
        place = self.table.currentIndex().row()
        self.table.search(self.field.text())
        self.table.selectRow(place)
