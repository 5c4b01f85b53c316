"""The parts from which the rows of both lists are painted."""

from collections.abc import Mapping, Sequence
from functools import cache

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from mammoviewer.gui.widgets import theme
from mammoviewer.reading.list_entries import Badge, cell_lines

Index = QModelIndex | QPersistentModelIndex
icon = cache(theme.icon)
_BADGES = {
    Badge.DONE: ("check-bold", theme.PREVIEW),
    Badge.SETTLED: ("gavel", theme.MUTED),
    Badge.UNSETTLED: ("gavel", theme.WARNING),
    Badge.DISPUTED: ("not-equal-variant", theme.WARNING),
    Badge.AUDITED: ("alert-outline", theme.WARNING),
    Badge.FLAGGED: ("flag", theme.WARNING),
    Badge.COMMENTED: ("comment-outline", theme.MUTED),
    Badge.SHARED_ID: ("account-alert", theme.WARNING),
}


def paint_text(painter: QPainter, line: QRect, text: str, colour: str, name: bool = False) -> QRect:
    """Returns the rest of the line. A name that is too long keeps both its ends."""
    metrics = painter.fontMetrics()
    cut = Qt.TextElideMode.ElideMiddle if name else Qt.TextElideMode.ElideRight
    text = metrics.elidedText(text, cut, line.width())
    painter.setPen(QColor(colour))
    painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
    return line.adjusted(metrics.horizontalAdvance(text), 0, 0, 0)


def paint_cells(painter: QPainter, above: QRect, cells: Mapping[str, str]) -> None:
    """A line for each own column, below a row's last usual line."""
    height = painter.fontMetrics().height()
    for number, text in enumerate(cell_lines(cells)):
        line = QRect(above.x(), above.bottom() + number * height, above.width(), height)
        paint_text(painter, line, text, theme.MUTED)


def paint_badges(painter: QPainter, line: QRect, badges: Sequence[Badge]) -> QRect:
    """At the line's right end. Returns the rest of the line."""
    side = line.height()
    for badge in badges:
        line = line.adjusted(0, 0, -side, 0)
        icon(*_BADGES[badge]).paint(painter, line.right() + 2, line.top() + 1, side - 2, side - 2)
    return line


def paint_thumbnail(painter: QPainter, frame: QRect, picture: QPixmap | None) -> None:
    """`picture` is None while it is being made, and null if the image cannot be opened."""
    painter.fillRect(frame, Qt.GlobalColor.black)
    if picture is None:
        return
    if picture.isNull():
        rim = frame.width() // 4
        icon("image-off-outline", theme.MUTED).paint(painter, frame.adjusted(rim, rim, -rim, -rim))
        return
    target = QRect()
    target.setSize(picture.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio))
    target.moveCenter(frame.center())
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawPixmap(target, picture)
