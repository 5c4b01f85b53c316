"""A contact sheet of the findings in the listed images, for spotting wrong labels."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QTransform
from PySide6.QtWidgets import (
    QDialog,
    QListView,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.restrictions import hide_unless
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.painting import draw_outline
from mammoviewer.gui.panels.cases.filters import class_titles, pathology_choice
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.state.thumbnails import ThumbnailCache
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, choice, column, label, refill, row
from mammoviewer.project.thumbnails import square_around
from mammoviewer.project.worklist import classes_meant
from mammoviewer.reading.summaries import brief
from mammoviewer.words import counted

_IMAGES_A_PAGE = 200
_SIDE = 152


@dataclass(frozen=True)
class FindingTile:
    """One finding on the sheet, with its caption."""

    image: ImageRecord
    reading: Reading
    finding: Finding
    caption: tuple[str, ...]
    colour: str


class ContactSheet(QDialog):
    """One for the life of the window; it follows the case list's filters."""

    def __init__(
        self, window: MainWindow, session: Session, readers: ReaderSession, worklist: Worklist
    ) -> None:
        super().__init__(window)
        self.setWindowTitle("Contact sheet")
        self._session, self._readers, self._worklist = session, readers, worklist
        self.tiles: list[FindingTile] = []
        self._page = 0
        self.thumbnails = ThumbnailCache(session, self)
        self.kind = choice({})
        self.pathology = pathology_choice("Any pathology")
        self.grid = QListWidget()
        self.grid.setUniformItemSizes(True)
        self.grid.setViewMode(QListView.ViewMode.IconMode)
        self.grid.setMovement(QListView.Movement.Static)
        self.grid.setResizeMode(QListView.ResizeMode.Adjust)
        self.grid.setItemDelegate(_TileDelegate(self))
        self._count = label(role="muted", wrap=False)
        self._back = button("Previous", lambda: self._turn(self._page - 1))
        self._next = button("Next", lambda: self._turn(self._page + 1))
        self.correct = button("Correct this finding", lambda: self._visit(correct=True))
        hint = label("Double-click a finding to open its image.", "muted", wrap=False)
        for box in (self.kind, self.pathology):
            box.setMinimumContentsLength(12)
            box.currentIndexChanged.connect(lambda: self._turn(0))
        top = row(self.kind, self.pathology, self._count, None, self._back, self._next)
        bottom = row(hint, None, self.correct, button("Close", self.close))
        self.setLayout(column(top, self.grid, bottom))
        self.resize(1010, 660)
        self.grid.itemActivated.connect(lambda: self._visit(correct=False))
        self.grid.currentRowChanged.connect(self._show_choice)
        self.thumbnails.arrived.connect(self.grid.viewport().update)
        hide_unless(session, Content.TRUTH, self.correct)
        worklist.shown.connect(self.follow)

    def open_sheet(self) -> None:
        self.show()
        self.raise_()
        self.follow()

    def follow(self) -> None:
        if not self.isVisible():
            self.tiles = []
            self.grid.clear()
            return
        scheme = self._session.project.labels.scheme()
        refill(self.kind, class_titles(scheme, "Any finding"))
        kind, pathology = self.kind.currentData(), self.pathology.currentData()
        query = self._worklist.query
        query = replace(
            query,
            kind=kind or query.kind,
            pathology=Pathology(pathology) if pathology else query.pathology,
            marked=True,
        )
        project, visibility = self._session.project, self._session.visibility
        ids = self._readers.listing(query).ids
        if self._worklist.by_study and (studies := self._worklist.studies.listing):
            listed = studies.image_ids()
            ids = listed[np.isin(listed, ids)]
        pages = max(-(-len(ids) // _IMAGES_A_PAGE), 1)
        self._page = min(self._page, pages - 1)
        page = ids[self._page * _IMAGES_A_PAGE :][:_IMAGES_A_PAGE].tolist()
        images = {image.id: image for image in project.images.many(page)}
        readings = project.readings.of_images(page)

        def tile(image: ImageRecord, reading: Reading, finding: Finding) -> FindingTile:
            caption = brief(finding), visibility.reading_name(reading), visibility.label(image).name
            return FindingTile(image, reading, finding, caption, scheme.class_of(finding).colour)

        meant = {each.name for each in classes_meant(scheme, query.kind or "")}
        tiles = [
            tile(images[image_id], reading, finding)
            for image_id in page
            for reading in visibility.standing(readings[image_id])
            if query.reader is None or reading.reader.id == query.reader.id
            for finding in reading.findings
            if finding.outline
            and (finding.class_name in meant if query.kind else finding.is_lesion)
            and query.pathology in (None, finding.pathology)
        ]
        if len(tiles) != len(self.tiles):
            self.grid.clear()
            self.grid.addItems([""] * len(tiles))
        self.tiles = tiles
        self.grid.viewport().update()
        where = f" on page {self._page + 1} of {pages}" * (pages > 1)
        self._count.setText(counted(len(tiles), "finding") + where)
        self._back.setEnabled(self._page > 0)
        self._next.setEnabled(self._page < pages - 1)
        self._show_choice()

    def _turn(self, page: int) -> None:
        self._page = page
        self.follow()
        self.grid.scrollToTop()

    def _show_choice(self) -> None:
        self.correct.setEnabled(self.grid.currentRow() >= 0)

    def _visit(self, correct: bool) -> None:
        tile = self.tiles[self.grid.currentRow()]
        self._readers.visit(tile.image.id, tile.reading.reader.id, tile.finding.id, correct=correct)


class _TileDelegate(QStyledItemDelegate):
    def __init__(self, sheet: ContactSheet) -> None:
        super().__init__(sheet)
        self._sheet = sheet

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(_SIDE + 8, _SIDE + 12 + 3 * option.fontMetrics.height())

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        tile = self._sheet.tiles[index.row()]
        finding, image = tile.finding, tile.image
        assert finding.outline
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(theme.HIGHLIGHT))
        frame = QRect(option.rect.x() + 4, option.rect.y() + 4, _SIDE, _SIDE)
        metrics = painter.fontMetrics()
        for number, text in enumerate(tile.caption):
            painter.setPen(QColor(theme.MUTED if number else theme.TEXT))
            baseline = frame.bottom() + (number + 1) * metrics.height()
            painter.drawText(
                frame.x(), baseline, metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, _SIDE)
            )

        painter.fillRect(frame, Qt.GlobalColor.black)
        painter.setRenderHints(
            QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
        )
        box = square_around(finding.outline, image.header)
        if picture := self._sheet.thumbnails.get(image, box, finding.frame):
            painter.drawPixmap(frame, picture)
        scale = _SIDE / box.width
        place = QTransform(
            scale, 0, 0, scale, frame.x() - box.x0 * scale, frame.y() - box.y0 * scale
        )
        draw_outline(painter, place, finding.outline, tile.colour, width=1)
        painter.restore()
