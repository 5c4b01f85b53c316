"""One row of the case list: a thumbnail, three short lines, and badges."""

from functools import cache

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QHelpEvent, QIcon, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from mammoviewer.gui.panels.cases.model import ListingModel
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.state.thumbnails import ThumbnailCache
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import tooltip
from mammoviewer.reading.list_entries import Badge, ListEntry

Index = QModelIndex | QPersistentModelIndex
_icon = cache(theme.icon)
_BADGES = {
    Badge.DONE: ("check-bold", theme.PREVIEW),
    Badge.SETTLED: ("gavel", theme.MUTED),
    Badge.UNSETTLED: ("gavel", theme.WARNING),
    Badge.DISPUTED: ("not-equal-variant", theme.WARNING),
    Badge.AUDITED: ("alert-outline", theme.WARNING),
    Badge.FLAGGED: ("flag", theme.WARNING),
    Badge.COMMENTED: ("comment-outline", theme.MUTED),
}


class RowDelegate(QStyledItemDelegate):
    """Paints a ListEntry."""

    def __init__(self, session: Session, model: ListingModel, thumbnails: ThumbnailCache) -> None:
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
        frame = QRect(
            whole.x() + 4, whole.y() + 3, (whole.height() - 6) * 5 // 6, whole.height() - 6
        )
        self._paint_picture(painter, frame, row)

        metrics, step = painter.fontMetrics(), frame.height() // 3
        line = QRect(frame.right() + 8, frame.top(), whole.right() - frame.right() - 12, step)
        for number, badge in enumerate(row.badges, 1):
            icon: QIcon = _icon(*_BADGES[badge])
            icon.paint(
                painter, line.right() - number * step + 2, line.top() + step + 1, step - 2, step - 2
            )
        for number, text in enumerate(row.lines):
            room = line.width() - (len(row.badges) * step if number == 1 else 0)
            cut = Qt.TextElideMode.ElideRight if number else Qt.TextElideMode.ElideMiddle
            painter.setPen(
                QColor(theme.MUTED if number == 1 else theme.ACCENT if number else theme.TEXT)
            )
            flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
            painter.drawText(
                line.translated(0, number * step), flags, metrics.elidedText(text, cut, room)
            )

    def _paint_picture(self, painter: QPainter, frame: QRect, row: ListEntry) -> None:
        painter.fillRect(frame, Qt.GlobalColor.black)
        picture = self._thumbnails.get(row.image)
        if picture is None:
            return
        if picture.isNull():
            _icon("image-off-outline", theme.MUTED).paint(painter, frame.adjusted(12, 12, -12, -12))
            return
        target = QRect()
        target.setSize(picture.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio))
        target.moveCenter(frame.center())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawPixmap(target, picture)

    def helpEvent(
        self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        row = self._model.row(index.row()) if index.isValid() else None
        if row is None:
            return False
        QToolTip.showText(event.globalPos(), tooltip(row.tooltip), view)
        return True
