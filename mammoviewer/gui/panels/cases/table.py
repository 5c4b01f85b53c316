"""What the list of images and the list of studies share: a table, and a model that reads pages."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from mammoviewer.project.database import StoreError

Entry = TypeVar("Entry")
_PAGE = 16


class CaseModel(QAbstractTableModel, Generic[Entry]):
    """The ids of a listing, and an entry for each that is asked for."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.ids: NDArray[np.intp] = np.zeros(0, np.intp)
        self._read: Callable[[list[int]], dict[int, Entry]] = lambda ids: {}
        self._rows: dict[int, Entry] = {}

    def replace(self, ids: NDArray[np.intp], read: Callable[[list[int]], dict[int, Entry]]) -> None:
        """`read` gives the entries of some ids."""
        self._read, self._rows = read, {}
        if not np.array_equal(self.ids, ids):
            self.beginResetModel()
            self.ids = ids
            self.endResetModel()

    def row(self, place: int) -> Entry | None:
        row_id = int(self.ids[place])
        if row_id not in self._rows:
            start = place - place % _PAGE
            try:
                self._rows |= self._read(self.ids[start : start + _PAGE].tolist())
            except StoreError:  # The list is read anew when the writer has finished.
                return None
        return self._rows.get(row_id)

    def place_of(self, row_id: int) -> int | None:
        places = np.flatnonzero(self.ids == row_id)
        return int(places[0]) if len(places) else None

    def rowCount(self, parent: Any = None) -> int:
        return len(self.ids)

    def columnCount(self, parent: Any = None) -> int:
        return 1

    def data(self, index: Any, role: int = 0) -> Any:
        """The delegates ask for whole rows instead."""
        return None


class CaseRows(QTableView):
    """A table, since a QListView visits every row whenever its model is reset."""

    chosen = Signal(int)
    """The row at this place was clicked, or reached by a key."""
    own_columns: tuple[str, ...] = ()
    """The names of those that it shows."""

    def __init__(self) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.pressed.connect(lambda index: self.chosen.emit(index.row()))
        self.fit_rows()

    def lines(self) -> int:
        """How many lines of text a row holds."""
        return 3 + len(self.own_columns)

    def show_columns(self, names: tuple[str, ...]) -> None:
        if names != self.own_columns:
            self.own_columns = names
            self.fit_rows()

    def fit_rows(self) -> None:
        line = self.fontMetrics().height()
        self.verticalHeader().setDefaultSectionSize(self.lines() * line + 12)
        self.verticalScrollBar().setSingleStep(line)

    def point_at(self, place: int | None, *, scroll: bool = True) -> None:
        """Select a row without choosing it."""
        if place is None:
            self.setCurrentIndex(QModelIndex())
            self.clearSelection()
        elif place != self.currentIndex().row():
            index = self.model().index(place, 0)
            if scroll and not self.viewport().rect().contains(self.visualRect(index).center()):
                self.scrollTo(index, QAbstractItemView.ScrollHint.PositionAtCenter)
            self.setAutoScroll(scroll)
            self.setCurrentIndex(index)
            self.setAutoScroll(True)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.fit_rows()

    def keyboardSearch(self, search: str) -> None:
        """Qt's would ask the model for every row."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if self.currentIndex().row() not in (before, -1):
            self.chosen.emit(self.currentIndex().row())
