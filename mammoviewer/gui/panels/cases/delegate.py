"""One row of the case list: a thumbnail, three short lines, and marks for its state."""

from functools import cache

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QHelpEvent, QIcon, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from mammoviewer.domain.finding import Kind, Pathology
from mammoviewer.domain.reading import Status
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.cases.model import ListingModel
from mammoviewer.gui.panels.cases.pictures import Pictures
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import tooltip
from mammoviewer.project.thumbnails import Thumbnail
from mammoviewer.project.worklist import DISAGREE_FROM, Order, Row

Index = QModelIndex | QPersistentModelIndex
_icon = cache(theme.icon)


def lines_of(row: Row, presenting: bool, order: Order) -> tuple[str, str, str]:
    image, header = row.image, row.image.header
    if presenting:
        who, what = f"Image {image.id}", header.label
    elif header.dicom or header.study_date:
        who = header.patient_name or header.patient_id or image.name
        what = f"{header.label}  {header.study_date}".strip()
    else:
        who, what = image.name, f"{header.label}  {image.split}".strip()
    kinds = [kind.value for kind in row.kinds if kind is not Kind.UNSPECIFIED] or ["finding"]
    known = [pathology.value for pathology in row.pathologies if pathology is not Pathology.UNKNOWN]
    said = {Status.UNREAD: "", Status.CLEAR: "clear"}.get(row.status, ", ".join(kinds + known))
    if order is Order.DISAGREEMENT and row.disagreement is not None:
        what = f"{header.label}  differ by {row.disagreement:.2f}".strip()
    elif row.score is not None and order is Order.SCORE:
        what = f"{header.label}  score {row.score:.2f}".strip()
    return who, what, said.capitalize()


def marks_of(row: Row) -> list[tuple[str, str, str]]:
    """Icon, colour and meaning."""
    disputed = (row.disagreement or 0) >= DISAGREE_FROM and not row.settled
    marks = (
        (row.done, "check-bold", theme.PREVIEW, "Done"),
        (row.settled, "gavel", theme.MUTED, "Has a consensus"),
        (disputed, "not-equal-variant", theme.WARNING, "Readers disagree"),
        (row.audited, "alert-outline", theme.WARNING, "The audit found a problem"),
        (row.flagged, "flag", theme.WARNING, "Flagged"),
        (row.commented, "comment-outline", theme.MUTED, "Has a comment"),
    )
    return [(icon, colour, meaning) for shown, icon, colour, meaning in marks if shown]


class RowDelegate(QStyledItemDelegate):
    def __init__(
        self, bench: Application, model: ListingModel, pictures: Pictures, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._session, self._model, self._pictures = bench.session, model, pictures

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
        marks = marks_of(row)
        for number, (name, colour, _) in enumerate(marks, 1):
            icon: QIcon = _icon(name, colour)
            icon.paint(
                painter, line.right() - number * step + 2, line.top() + step + 1, step - 2, step - 2
            )
        lines = lines_of(row, self._session.presenting, self._model.listing.query.order)
        for number, text in enumerate(lines):
            room = line.width() - (len(marks) * step if number == 1 else 0)
            cut = Qt.TextElideMode.ElideRight if number else Qt.TextElideMode.ElideMiddle
            painter.setPen(
                QColor(theme.MUTED if number == 1 else theme.ACCENT if number else theme.TEXT)
            )
            flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
            painter.drawText(
                line.translated(0, number * step), flags, metrics.elidedText(text, cut, room)
            )

    def _paint_picture(self, painter: QPainter, frame: QRect, row: Row) -> None:
        painter.fillRect(frame, Qt.GlobalColor.black)
        picture = self._pictures.get(Thumbnail(row.image, self._session.presenting))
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
        presenting = self._session.presenting
        lines = [*lines_of(row, presenting, Order.ADDED), *(mark[2] for mark in marks_of(row))]
        # Folders are often named after the labels of what they hold.
        lines += [] if presenting or self._session.blind else [str(row.image.path)]
        QToolTip.showText(event.globalPos(), tooltip("\n".join(filter(None, lines))), view)
        return True
