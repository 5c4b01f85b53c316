"""Which of a table's columns holds which field."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QScrollArea, QWidget

from mammoviewer.exchange.columns import COLUMNS
from mammoviewer.gui.widgets.controls import choice, label

_ABREAST = 3


class ColumnMapping(QScrollArea):
    """A box for each field, in which the user picks its column."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.chosen: dict[str, str] = {}
        """What the user has picked; the other fields stay as they are guessed."""
        self.boxes: dict[str, QComboBox] = {}
        grid, rows = QGridLayout(), -(-len(COLUMNS) // _ABREAST)
        grid.setVerticalSpacing(3)
        for number, (field, column) in enumerate(COLUMNS.items()):
            box = self.boxes[field] = choice({})
            box.setAccessibleName(column.title)
            box.activated.connect(partial(self._pick, field))
            across, down = divmod(number, rows)
            title = label(column.title, "muted", wrap=False)
            grid.addWidget(title, down, 2 * across, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(box, down, 2 * across + 1)
            grid.setColumnStretch(2 * across + 1, 1)
        inside = QWidget()
        inside.setLayout(grid)
        self.setWidget(inside)

    def fill(self, columns: Sequence[str], fields: Mapping[str, int]) -> None:
        for field, box in self.boxes.items():
            box.clear()
            box.addItem("", "")
            for name in filter(None, columns):
                box.addItem(name, name)
            box.setCurrentIndex(box.findData(columns[fields[field]]) if field in fields else 0)

    def _pick(self, field: str, _: int) -> None:
        self.chosen[field] = self.boxes[field].currentData()
        self.changed.emit()
