"""The read-only table. It makes a row's text only when the row comes into view."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

from mammoviewer.gui.widgets.controls import tooltip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_WIDEST = 48
"""Characters. A longer cell is cut short, and its tooltip has the rest."""


class _TableModel(QAbstractTableModel):
    def __init__(self, parent: QTableView, titles: Sequence[str]) -> None:
        super().__init__(parent)
        self.titles = titles
        self.items: list[Any] = []
        self.cells: Callable[[Any], Sequence[Any]] = tuple

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.titles[section] if shown else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        cell = self.cells(self.items[index.row()])[index.column()]
        text = "–" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell)
        return tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else text

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        def key(row: int) -> tuple[bool, Any]:
            cell = self.cells(self.items[row])[column]
            return cell is not None, cell

        if column < 0:
            return
        self.layoutAboutToBeChanged.emit()
        descending = order == Qt.SortOrder.DescendingOrder
        rows = sorted(range(len(self.items)), key=key, reverse=descending)
        self.items[:] = [self.items[row] for row in rows]
        held = self.persistentIndexList()  # The view's current row and selection.
        moved = [self.index(rows.index(index.row()), index.column()) for index in held]
        self.changePersistentIndexList(held, moved)
        self.layoutChanged.emit()


class Table(QTableView):
    """A row for each item. Floats show two decimals; None is a dash, and sorts lowest."""

    def __init__(self, *titles: str, sortable: bool = False) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._model = _TableModel(self, titles)
        self.setModel(self._model)
        self.setAlternatingRowColors(True)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSortIndicator(-1, Qt.SortOrder.DescendingOrder)
        header.setResizeContentsPrecision(50)
        self.setSortingEnabled(sortable)

    @property
    def items(self) -> Sequence[Any]:
        """In the order in which they are shown."""
        return self._model.items

    @property
    def chosen(self) -> Any:
        """The current row's item, or None."""
        index = self.currentIndex()
        return self.items[index.row()] if index.isValid() else None

    def fill(self, items: Iterable[Any], cells: Callable[[Any], Sequence[Any]] = tuple) -> None:
        """`cells` gives an item's row. By default each item is a row itself."""
        model, header = self._model, self.horizontalHeader()
        model.beginResetModel()
        model.items, model.cells = list(items), cells
        model.endResetModel()
        if self.isSortingEnabled():
            model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        widest = _WIDEST * self.fontMetrics().horizontalAdvance("0")
        for column in range(model.columnCount() - 1):
            self.resizeColumnToContents(column)
            self.setColumnWidth(column, min(self.columnWidth(column) + 12, widest))

    def whole_width(self) -> int:
        """The width at which no column is cut off."""
        last = self._model.columnCount() - 1
        needed = max(self.sizeHintForColumn(last), self.horizontalHeader().sectionSizeHint(last))
        border = self.verticalScrollBar().sizeHint().width() + 2 * self.frameWidth()
        return sum(map(self.columnWidth, range(last))) + needed + border
