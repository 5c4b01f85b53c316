"""A contact sheet of the findings in the listed images, for spotting wrong labels."""

from dataclasses import dataclass, replace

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

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.truth import standing
from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.painting import draw_outline
from mammoviewer.gui.panels.cases.filters import label_choice
from mammoviewer.gui.panels.cases.pictures import Pictures
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.gui.panels.readers.comparison import brief
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, column, label, row
from mammoviewer.project.thumbnails import Thumbnail, square_around
from mammoviewer.project.worklist import Listing
from mammoviewer.words import counted

_IMAGES_A_PAGE = 200
_SIDE = 152


@dataclass(frozen=True)
class Tile:
    image: ImageRecord
    reading: Reading
    finding: Finding


class ContactSheet(QDialog):
    """One for the life of the window; it follows the case list's filters."""

    def __init__(self, bench: Application, worklist: Worklist) -> None:
        super().__init__(bench.window)
        self.setWindowTitle("Contact sheet")
        self._bench, self._session, self._desk = bench, bench.session, bench.readers
        self._worklist = worklist
        self.tiles: list[Tile] = []
        self._page = 0
        self.pictures = Pictures(bench, self)
        self.kind = label_choice(Kind, "Any finding")
        self.pathology = label_choice(Pathology, "Any pathology")
        self.grid = QListWidget()
        self.grid.setUniformItemSizes(True)
        self.grid.setViewMode(QListView.ViewMode.IconMode)
        self.grid.setMovement(QListView.Movement.Static)
        self.grid.setResizeMode(QListView.ResizeMode.Adjust)
        self.grid.setItemDelegate(_TileDelegate(bench, self))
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
        self.pictures.arrived.connect(self.grid.viewport().update)
        self._session.project_changed.connect(self.pictures.clear)
        worklist.shown.connect(self.follow)

    def follow(self) -> None:
        if not self.isVisible():
            self.tiles = []
            self.grid.clear()
            return
        kind, pathology = self.kind.currentData(), self.pathology.currentData()
        query = self._worklist.model.listing.query
        query = replace(
            query,
            kind=Kind(kind) if kind else query.kind,
            pathology=Pathology(pathology) if pathology else query.pathology,
            marked=True,
        )
        project, blind = self._session.project, self._desk.blind_reader
        ids = Listing(project, query, blind).ids
        pages = max(-(-len(ids) // _IMAGES_A_PAGE), 1)
        self._page = min(self._page, pages - 1)
        page = ids[self._page * _IMAGES_A_PAGE :][:_IMAGES_A_PAGE].tolist()
        images, readings = (
            {i.id: i for i in project.images.many(page)},
            project.readings.of_images(page),
        )
        tiles = [
            Tile(images[image_id], reading, finding)
            for image_id in page
            for reading in self._visible(readings[image_id])
            if query.reader is None or reading.reader.id == query.reader.id
            for finding in reading.findings
            if finding.outline
            and query.kind in (None, finding.kind)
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

    def _visible(self, readings: list[Reading]) -> list[Reading]:
        blind = self._desk.blind_reader
        own = [reading for reading in readings if blind and reading.reader.id == blind.id]
        in_hand = sorted(own, key=lambda reading: reading.round)[-1:]
        if blind is None or any(reading.summary.finished for reading in in_hand):
            return standing(readings)
        return in_hand

    def _turn(self, page: int) -> None:
        self._page = page
        self.follow()
        self.grid.scrollToTop()

    def _show_choice(self) -> None:
        self.correct.setEnabled(self.grid.currentRow() >= 0 and not self._session.blind)

    def _visit(self, correct: bool) -> None:
        tile = self.tiles[self.grid.currentRow()]
        self._desk.visit(tile.image.id, tile.reading.reader.id, tile.finding.id, correct=correct)


class _TileDelegate(QStyledItemDelegate):
    def __init__(self, bench: Application, sheet: ContactSheet) -> None:
        super().__init__(sheet)
        self._bench, self._sheet = bench, sheet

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
        tile, presenting = self._sheet.tiles[index.row()], self._bench.session.presenting
        finding, image = tile.finding, tile.image
        assert finding.outline
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(theme.HIGHLIGHT))
        frame = QRect(option.rect.x() + 4, option.rect.y() + 4, _SIDE, _SIDE)
        metrics = painter.fontMetrics()
        name = f"Image {image.id}" if presenting else image.name
        lines = (brief(finding), self._bench.readers.name_of(tile.reading), name)
        for number, text in enumerate(lines):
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
        if picture := self._sheet.pictures.get(Thumbnail(image, presenting, box, finding.frame)):
            painter.drawPixmap(frame, picture)
        scale = _SIDE / box.width
        place = QTransform(
            scale, 0, 0, scale, frame.x() - box.x0 * scale, frame.y() - box.y0 * scale
        )
        draw_outline(painter, place, finding.outline, theme.FINDING, width=1)
        painter.restore()
