"""A read-only table that makes its rows' text only when they come into view."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

from mammoviewer.gui.widgets.controls import tooltip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QTableView, titles: Sequence[str]) -> None:
        super().__init__(parent)
        self.titles = titles
        self.items: Sequence[Any] = ()
        self.cells: Callable[[Any], Sequence[str]] = tuple

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.titles[section] if shown else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self.cells(self.items[index.row()])[index.column()]
        return tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class Listing(QTableView):
    def __init__(self, columns: dict[str, int]) -> None:
        """Each column's title and width in characters. The last takes the rest."""
        super().__init__(showGrid=False, wordWrap=False)
        self.setAlternatingRowColors(True)
        self._rows = _Rows(self, list(columns))
        self.setModel(self._rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for column, width in enumerate(columns.values()):
            self.setColumnWidth(column, width * self.fontMetrics().horizontalAdvance("0"))

    def fill(self, items: Sequence[Any], cells: Callable[[Any], Sequence[str]]) -> None:
        self._rows.beginResetModel()
        self._rows.items, self._rows.cells = items, cells
        self._rows.endResetModel()
