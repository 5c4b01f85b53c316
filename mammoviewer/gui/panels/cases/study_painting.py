"""How a study's row looks: three lines beside its views, or a cell for each column."""

from collections.abc import Collection

from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QFont, QHelpEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from mammoviewer.domain.study import StudyStatus
from mammoviewer.gui.panels.cases.painting import (
    Index,
    icon,
    paint_badges,
    paint_cells,
    paint_text,
    paint_thumbnail,
)
from mammoviewer.gui.panels.cases.table import CaseModel
from mammoviewer.gui.state.thumbnails import ThumbnailCache
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import tooltip
from mammoviewer.project.study_query import StudyOrder
from mammoviewer.reading.list_entries import SUSPICION_HIDDEN, StudyEntry

COLUMNS = {
    StudyOrder.PATIENT: 11,
    StudyOrder.AGE: 3.6,
    StudyOrder.DATE: 6,
    StudyOrder.VIEWS: 9.4,
    StudyOrder.PRIORS: 4.4,
    StudyOrder.STATUS: 4.8,
    StudyOrder.ASSESSMENT: 7.8,
    StudyOrder.SUSPICION: 5.8,
    StudyOrder.SCORE: 6.6,
}
"""The table's columns, with their widths in line heights."""
_ORDERS = list(COLUMNS)
_STATUS_COLOURS = {
    StudyStatus.UNREAD: theme.ACCENT,
    StudyStatus.DRAFT: theme.SELECTED,
    StudyStatus.SIGNED: theme.PREVIEW,
}
_INDENT = 12


class StudyDelegate(QStyledItemDelegate):
    """Paints a StudyEntry."""

    def __init__(
        self, model: CaseModel[StudyEntry], thumbnails: ThumbnailCache, unfolded: Collection[int]
    ) -> None:
        super().__init__(model)
        self._model, self._thumbnails, self._unfolded = model, thumbnails, unfolded
        self.wide, self.line_height = False, 0

    def priors_area(self, cell: QRect, index: Index) -> QRect:
        """The part of a cell where a click unfolds the priors."""
        if self.wide:
            return cell if index.column() == _ORDERS.index(StudyOrder.PRIORS) else QRect()
        if entry := self._model.row(index.row()):
            cell = cell.adjusted(0, 0, 0, -self.line_height * len(entry.cells))
        rim = cell.height() // 5
        return cell.adjusted(cell.width() - 3 * rim, rim, 0, -rim)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry = self._model.row(index.row())
        if entry is None:
            return
        cell: QRect = option.rect
        painter.save()
        painter.setFont(option.font)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(cell, QColor(theme.HIGHLIGHT))
        elif not entry.latest:
            painter.fillRect(cell, QColor(theme.PANEL))
        painter.fillRect(cell.adjusted(0, cell.height() - 1, 0, 0), QColor(theme.FIELD))
        indent = _INDENT * (not entry.latest and index.column() == 0)
        inside = cell.adjusted(6 + indent, 3, -2, -4)
        if (own := index.column() - len(COLUMNS)) >= 0:
            paint_text(painter, inside, list(entry.cells.values())[own], theme.TEXT)
        elif self.wide:
            self._paint_cell(painter, inside, entry, _ORDERS[index.column()])
        else:
            below = 4 + self.line_height * len(entry.cells)
            self._paint_compact(painter, cell.adjusted(3 + indent, 3, -3, -below), entry)
        painter.restore()

    def _paint_compact(self, painter: QPainter, area: QRect, entry: StudyEntry) -> None:
        height = area.height() // 2
        width = height * 4 // 5
        for place, record in enumerate(entry.views):
            x, y = area.x() + place % 2 * width, area.y() + place // 2 * height
            if record:
                paint_thumbnail(painter, QRect(x, y, width, height), self._thumbnails.get(record))
        first, second, third = _lines(area.adjusted(2 * width + 6, 0, 0, 0), 3)
        if entry.folds:
            fold = second.adjusted(second.width() - 2 * second.height() + 6, 0, 0, 0)
            second.setRight(fold.left() - 1)
            self._paint_priors(painter, fold, entry)
        self._paint_name(painter, first, entry)
        parts = (
            (entry.date, entry.age and f"{entry.age} y") if entry.latest else ("Prior", entry.date)
        )
        when = " · ".join(filter(None, parts))
        paint_text(painter, second, when or entry.patient_id, theme.MUTED)
        paint_cells(painter, third, entry.cells)
        third = _paint_status(painter, paint_badges(painter, third, entry.badges), entry)
        colour = theme.WARNING if entry.recalled else theme.MUTED
        paint_text(painter, third.adjusted(7, 0, 0, 0), entry.remark, colour)

    def _paint_cell(
        self, painter: QPainter, area: QRect, entry: StudyEntry, column: StudyOrder
    ) -> None:
        first, second = _lines(area, 2)
        middle = first.translated(0, first.height() // 2)
        match column:
            case StudyOrder.PATIENT:
                below = "Same id, another name" if entry.warning else entry.patient_id
                self._paint_name(painter, first if below or entry.badges else middle, entry)
                colour = theme.WARNING if entry.warning else theme.MUTED
                paint_text(painter, paint_badges(painter, second, entry.badges), below, colour)
            case StudyOrder.VIEWS:
                frame = QRect(area.x(), area.y(), area.height() * 4 // 5, area.height())
                for record in entry.views:
                    if record:
                        paint_thumbnail(painter, frame, self._thumbnails.get(record))
                    frame.translate(frame.width(), 0)
                middle.setLeft(frame.left() + 4)
                paint_text(painter, middle, f"+{entry.more}" * bool(entry.more), theme.MUTED)
            case StudyOrder.PRIORS if entry.folds:
                self._paint_priors(painter, middle, entry)
            case StudyOrder.PRIORS if not entry.latest:
                paint_text(painter, middle, "Prior", theme.MUTED)
            case StudyOrder.STATUS:
                _paint_status(painter, middle, entry)
            case StudyOrder.ASSESSMENT:
                both = entry.assessment and entry.findings
                colour = theme.WARNING if entry.recalled else theme.TEXT
                paint_text(painter, first if both else middle, entry.assessment, colour)
                paint_text(painter, second if both else middle, entry.findings, theme.MUTED)
            case StudyOrder.SUSPICION:
                colour = theme.MUTED if entry.suspicion == SUSPICION_HIDDEN else theme.MODEL
                paint_text(painter, middle, entry.suspicion, colour)
            case StudyOrder.AGE | StudyOrder.DATE | StudyOrder.SCORE:
                paint_text(painter, middle, getattr(entry, column.name.lower()), theme.TEXT)

    def _paint_name(self, painter: QPainter, line: QRect, entry: StudyEntry) -> None:
        """Work that is waiting is in bold, as unread mail is."""
        painter.save()
        if entry.latest and entry.status is not StudyStatus.SIGNED:
            font = painter.font()
            font.setWeight(QFont.Weight.DemiBold)
            painter.setFont(font)
        paint_text(painter, line, entry.patient, theme.TEXT, name=True)
        painter.restore()

    def _paint_priors(self, painter: QPainter, line: QRect, entry: StudyEntry) -> None:
        arrow = "chevron-down" if entry.under in self._unfolded else "chevron-right"
        side = line.height()
        icon(arrow, theme.TEXT).paint(painter, line.x() - 3, line.y(), side, side)
        paint_text(painter, line.adjusted(side - 3, 0, 3, 0), str(entry.priors), theme.TEXT)

    def helpEvent(
        self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        entry = self._model.row(index.row()) if index.isValid() else None
        if entry is None:
            return False
        QToolTip.showText(event.globalPos(), tooltip(entry.tooltip), view)
        return True


def _lines(area: QRect, count: int) -> list[QRect]:
    step = area.height() // count
    return [QRect(area.x(), area.y() + n * step, area.width(), step) for n in range(count)]


def _paint_status(painter: QPainter, line: QRect, entry: StudyEntry) -> QRect:
    waiting = entry.latest or entry.status is not StudyStatus.UNREAD
    colour = _STATUS_COLOURS[entry.status] if waiting else theme.MUTED
    return paint_text(painter, line, entry.status.capitalize(), colour)
