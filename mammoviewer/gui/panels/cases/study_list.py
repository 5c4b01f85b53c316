"""The list with a row for each study: compact where it is narrow, and a table where it is wide."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView

from mammoviewer.gui.panels.cases.study_painting import COLUMNS, StudyDelegate
from mammoviewer.gui.panels.cases.table import CaseModel, CaseRows
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.state.thumbnails import ThumbnailCache
from mammoviewer.gui.widgets.controls import tooltip
from mammoviewer.project.study_list import StudyListing
from mammoviewer.project.study_query import StudyOrder, WorklistQuery
from mammoviewer.reading.list_entries import StudyEntry, study_entry

_ORDERS = list(COLUMNS)
_TABLE_FROM = 520
_OWN_WIDTHS = 6, 14
"""The least and the most that an own column's heading may ask for, in line heights."""
_SUSPICION_TIP = (
    "The models' suspicion of the more suspicious breast. Sort by it to see the numbers.\n"
    "A study that you open while they show is recorded as read with a model's help."
)
_UP, _DOWN = Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder


class _StudyModel(CaseModel[StudyEntry]):
    own_columns: tuple[str, ...] = ()

    def columnCount(self, parent: Any = None) -> int:
        return len(COLUMNS) + len(self.own_columns)

    def order_of(self, section: int) -> StudyOrder | str:
        """The order that a column stands for, or an own column's name."""
        orders: list[StudyOrder | str] = [*_ORDERS, *self.own_columns]
        return orders[section]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= self.columnCount():
            return None
        order = self.order_of(section)
        if role == Qt.ItemDataRole.ToolTipRole and order is StudyOrder.SUSPICION:
            return tooltip(_SUSPICION_TIP)
        title = order if isinstance(order, str) else order.value
        return title if role == Qt.ItemDataRole.DisplayRole else None


class StudyList(CaseRows):
    """Shows a StudyListing, and keeps which patients' priors are unfolded."""

    folded = Signal()
    """Priors were folded or unfolded."""
    order_wanted = Signal(object)
    """The heading of this StudyOrder's column, or of this own column, was clicked."""
    widened = Signal(bool)
    wide = False
    """Whether it has room for its columns."""

    def __init__(self, session: Session, thumbnails: ThumbnailCache) -> None:
        super().__init__()
        self._session = session
        self.listing: StudyListing | None = None
        self.unfolded: set[int] = set()
        self._visibility = session.visibility
        self.entries = _StudyModel(self)
        self.setModel(self.entries)
        self._delegate = StudyDelegate(self.entries, thumbnails, self.unfolded)
        self.setItemDelegate(self._delegate)
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        # Otherwise a click on a heading selects its column.
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(lambda at: self.order_wanted.emit(self.entries.order_of(at)))
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.fit_rows()

    def list_studies(self, query: WorklistQuery, open_id: int, *, keep_order: bool) -> StudyListing:
        """With `keep_order`, the rows show their new state but stay where they are.

        Otherwise only the open study's does, and only if the same list is asked for again.
        """
        session, earlier = self._session, self.listing
        again = earlier and (earlier.query, self._visibility) == (query, session.visibility)
        self._visibility = session.visibility
        listing = self.listing = StudyListing(
            session.project,
            query,
            session.visibility,
            unfolded=self.unfolded,
            keep=earlier if keep_order or again else None,
            only=None if keep_order else open_id,
        )

        def read(ids: list[int]) -> dict[int, StudyEntry]:
            rows, shown = listing.rows(ids, wait=False), self.own_columns
            return {
                row.id: study_entry(row, session.visibility, query.order, shown) for row in rows
            }

        scrolled = self.verticalScrollBar().value()
        self.entries.replace(listing.ids, read)
        self._fit_columns()
        if keep_order or again:
            self.updateGeometries()
            self.verticalScrollBar().setValue(scrolled)
            self.point_at(self.entries.place_of(open_id), scroll=False)
        column = _ORDERS.index(query.order) if query.order in COLUMNS else -1
        if query.sort_column:
            column = len(COLUMNS) + self.own_columns.index(query.sort_column.name)
        with QSignalBlocker(header := self.horizontalHeader()):
            header.setSortIndicator(column, _UP if query.order.ascends != query.reverse else _DOWN)
        self.viewport().update()
        return listing

    def show_columns(self, names: tuple[str, ...]) -> None:
        if names != self.own_columns:
            self.entries.beginResetModel()
            self.entries.own_columns = names
            self.entries.endResetModel()
            header = self.horizontalHeader()
            # Beside the patient, as a small screen cuts the table's end off.
            sections = 0, *range(len(COLUMNS), header.count()), *range(1, len(COLUMNS))
            for place, section in enumerate(sections):
                header.moveSection(header.visualIndex(section), place)
        super().show_columns(names)

    def start_afresh(self) -> None:
        """For another project."""
        self.listing = None
        self.unfolded.clear()

    def toggle_priors(self, study_id: int) -> None:
        """Unfold or fold the priors of this study's patient."""
        if self.listing:
            self.unfolded ^= {self.listing.latest_of(study_id)}
            self.folded.emit()

    def full_width(self) -> int:
        """The width that all its columns need."""
        return sum(self._widths()) + self.verticalScrollBar().sizeHint().width()

    def lines(self) -> int:
        return 2 if self.wide else super().lines()

    def fit_rows(self) -> None:
        super().fit_rows()
        if self.model():
            self._fit_columns()

    def _widths(self) -> list[int]:
        line, scored = self.fontMetrics().height(), self.listing and self.listing.query.images.model
        usual = [
            round(width * line) if scored or order is not StudyOrder.SCORE else 0
            for order, width in COLUMNS.items()
        ]
        least, most = (width * line for width in _OWN_WIDTHS)
        needed = (
            self.fontMetrics().horizontalAdvance(name) + 2 * line for name in self.own_columns
        )
        return usual + [min(max(width, least), most) for width in needed]

    def _fit_columns(self) -> None:
        """The patient's column takes the room that is left."""
        header, wide = self.horizontalHeader(), self.width() >= _TABLE_FROM
        if wide != self.wide:
            self.wide = self._delegate.wide = wide
            super().fit_rows()
            self.widened.emit(wide)
        header.setVisible(wide)
        self._delegate.line_height = self.fontMetrics().height()
        widths = [width * wide for width in self._widths()]
        widths[0] = max(widths[0], self.viewport().width() - sum(widths[1:]))
        for column, width in enumerate(widths):
            header.setSectionHidden(column, not width)
            header.resizeSection(column, width)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._folds(event):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._folds(event):
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """A drag would select a row that is not the open study's."""

    def _folds(self, event: QMouseEvent) -> bool:
        """A click on a row's priors folds or unfolds them, and opens nothing."""
        index = self.indexAt(point := event.position().toPoint())
        entry = self.entries.row(index.row()) if index.isValid() else None
        if entry is None or event.button() != Qt.MouseButton.LeftButton or not entry.folds:
            return False
        if not self._delegate.priors_area(self.visualRect(index), index).contains(point):
            return False
        self.toggle_priors(entry.id)
        return True
