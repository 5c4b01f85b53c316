"""Read-only tables of results."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QAbstractItemView, QDialog, QPushButton, QTreeView

from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application

_ORDER, _ROW = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


class Table(QTreeView):
    """Floats show two decimals and sort by value. None is a dash, and sorts lowest."""

    def __init__(self, titles: Sequence[str], *, sortable: bool = True) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True)
        self.setAlternatingRowColors(True)
        self.items = QStandardItemModel(self)
        self.items.setHorizontalHeaderLabels(titles)
        self.items.setSortRole(_ORDER)
        self.setModel(self.items)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.header().setSortIndicator(-1, Qt.SortOrder.DescendingOrder)
        self.setSortingEnabled(sortable)

    def fill(self, rows: Iterable[Sequence[Any]]) -> None:
        self.items.setRowCount(0)
        for number, values in enumerate(rows):
            cells = [QStandardItem(_text(value)) for value in values]
            for cell, value in zip(cells, values, strict=True):
                cell.setData(-1.0 if value is None else value, _ORDER)
                cell.setData(number, _ROW)
            self.items.appendRow(cells)
        for place in range(self.items.columnCount()):
            self.resizeColumnToContents(place)
            self.setColumnWidth(place, self.columnWidth(place) + 10)

    @property
    def chosen(self) -> int | None:
        """The current row's number as it was filled, however the table is sorted."""
        return self.currentIndex().data(_ROW)


def _text(value: Any) -> str:
    return "–" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def without_default(dialog: QDialog) -> None:
    """So that Enter in a table opens its row, and presses no button."""
    for each in dialog.findChildren(QPushButton):
        each.setAutoDefault(False)


def open_case(bench: Application, project: Path, image_id: int, finding_id: str | None) -> None:
    if bench.session.project.path != project:
        raise UserError("That case is in a project that is no longer open.")
    bench.navigator.open(image_id, finding_id or None)


def case_name(bench: Application, image_id: int, name: str) -> str:
    return f"Image {image_id}" if bench.session.presenting else name
