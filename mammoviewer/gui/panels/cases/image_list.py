"""The list with a row for each image: a thumbnail, three short lines, and badges."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QHelpEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from mammoviewer.gui.panels.cases.painting import (
    Index,
    paint_badges,
    paint_cells,
    paint_text,
    paint_thumbnail,
)
from mammoviewer.gui.panels.cases.table import CaseModel, CaseRows
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.state.thumbnails import ThumbnailCache
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import tooltip
from mammoviewer.project.worklist import Listing
from mammoviewer.reading.list_entries import ListEntry, list_entry


class ImageList(CaseRows):
    """Shows a Listing."""

    def __init__(self, session: Session, thumbnails: ThumbnailCache) -> None:
        super().__init__()
        self._session = session
        self.entries: CaseModel[ListEntry] = CaseModel(self)
        self.setModel(self.entries)
        self.setItemDelegate(_ImageDelegate(session, self.entries, thumbnails))

    def show_listing(self, listing: Listing, *, keep_order: bool) -> None:
        """With `keep_order`, the rows show their new state but stay where they are."""

        def read(ids: list[int]) -> dict[int, ListEntry]:
            rows, visibility = listing.rows(ids, wait=False), self._session.visibility
            order, shown = listing.query.order, self.own_columns
            return {row.image.id: list_entry(row, visibility, order, shown) for row in rows}

        self.entries.replace(self.entries.ids if keep_order else listing.ids, read)
        self.viewport().update()


class _ImageDelegate(QStyledItemDelegate):
    def __init__(
        self, session: Session, model: CaseModel[ListEntry], thumbnails: ThumbnailCache
    ) -> None:
        super().__init__(model)
        self._session, self._model, self._thumbnails = session, model, thumbnails

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._model.row(index.row())
        if row is None:
            return
        whole: QRect = option.rect
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(whole, QColor(theme.HIGHLIGHT))
        elif any(document.record.id == row.image.id for document in self._session.documents):
            painter.fillRect(whole, QColor(theme.FIELD))
        whole = whole.adjusted(0, 0, 0, -option.fontMetrics.height() * len(row.cells))
        frame = QRect(
            whole.x() + 4, whole.y() + 3, (whole.height() - 6) * 5 // 6, whole.height() - 6
        )
        paint_thumbnail(painter, frame, self._thumbnails.get(row.image))

        step, (who, view, found) = frame.height() // 3, row.lines
        line = QRect(frame.right() + 8, frame.top(), whole.right() - frame.right() - 12, step)
        paint_text(painter, line, who, theme.TEXT, name=True)
        beside_badges = paint_badges(painter, line.translated(0, step), row.badges)
        paint_text(painter, beside_badges, view, theme.MUTED)
        paint_text(painter, line.translated(0, 2 * step), found, theme.ACCENT)
        paint_cells(painter, line.translated(0, 2 * step if found else step), row.cells)

    def helpEvent(
        self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        row = self._model.row(index.row()) if index.isValid() else None
        if row is None:
            return False
        QToolTip.showText(event.globalPos(), tooltip(row.tooltip), view)
        return True
