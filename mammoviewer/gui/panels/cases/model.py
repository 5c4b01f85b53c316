"""A listing as a Qt model that reads only the rows in view."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex

from mammoviewer.gui.state.session import Session
from mammoviewer.project.database import StoreError
from mammoviewer.project.worklist import Listing
from mammoviewer.reading.list_entries import ListEntry, list_entry

_PAGE = 32


class ListingModel(QAbstractListModel):
    """The ids of a listing, and a ListEntry for each that is asked for."""

    def __init__(self, session: Session, listing: Listing, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.listing, self.ids = listing, listing.ids
        self._rows: dict[int, ListEntry] = {}

    def replace(self, listing: Listing, *, keep_order: bool) -> None:
        """With `keep_order`, the rows show their new state but stay where they are."""
        self.listing, self._rows = listing, {}
        if not keep_order and not np.array_equal(self.ids, listing.ids):
            self.beginResetModel()
            self.ids = listing.ids
            self.endResetModel()

    def row(self, place: int) -> ListEntry | None:
        image_id = int(self.ids[place])
        if image_id not in self._rows:
            start = place - place % _PAGE
            try:
                page = self.listing.rows(self.ids[start : start + _PAGE].tolist(), wait=False)
            except StoreError:  # The list is read anew when the writer has finished.
                return None
            visibility, order = self._session.visibility, self.listing.query.order
            self._rows |= {row.image.id: list_entry(row, visibility, order) for row in page}
        return self._rows.get(image_id)

    def rowCount(self, parent: Any = None) -> int:
        return len(self.ids)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = 0) -> Any:
        """The delegate asks for whole rows instead."""
        return None
