"""A slide's plots side by side, in a widget or in a gallery of all stages."""

import math
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QResizeEvent
from PySide6.QtWidgets import QGraphicsScene

from mammoviewer.gui.panels.teaching.charts import CELLS
from mammoviewer.gui.panels.teaching.plot_items import PAPER, SCREEN, ColourScheme, ItemPool
from mammoviewer.teaching.plots import BarChart, Plot, Slide
from mammoviewer.teaching.walkthroughs.stage import Walkthrough

_PAGE_WIDTH, _STAGE_HEIGHT, _MARGIN = 2200, 800, 48


class PlotGrid(pg.GraphicsView):
    """Shows plots, or a message in their place."""

    def __init__(self, scheme: ColourScheme = SCREEN) -> None:
        self.plots: Sequence[Plot] = ()
        self.message = ""
        self._cells = ItemPool(lambda kind: self._added(kind(scheme)))
        super().__init__(background=scheme.background)
        self._muted = QColor(scheme.muted)
        self.setMinimumSize(480, 240)
        self.setInteractive(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)

    def display(self, plots: Sequence[Plot] = (), message: str = "") -> None:
        if message != self.message:
            self.viewport().update()
        self.plots, self.message = plots, message
        self.setAccessibleName(message or "; ".join(plot.title for plot in plots))
        with self._cells.frame() as take:
            for plot, box in zip(plots, self._boxes() if plots else (), strict=True):
                take(CELLS[type(plot)]).display(plot, box, self.font())

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self.display(self.plots, self.message)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.plots:
            self.display(self.plots)

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        painter.setPen(self._muted)
        painter.setFont(self.font())
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.rect().adjusted(60, 0, -60, 0), flags, self.message)

    def _added(self, item: pg.GraphicsWidget) -> pg.GraphicsWidget:
        self.addItem(item)
        return item

    def _boxes(self) -> list[QRectF]:
        """The grid whose cells are largest, and no taller than their plots need."""
        count, line = len(self.plots), self.fontMetrics().height()
        sizes = {
            columns: (self.width() / columns, self.height() / math.ceil(count / columns))
            for columns in range(1, count + 1)
        }
        columns = max(sizes, key=lambda n: min(sizes[n][0], 1.2 * sizes[n][1]))
        width, height = sizes[columns]
        needed = max(
            (4 * len(plot.bars) + 4) * line if isinstance(plot, BarChart) else 1.3 * width
            for plot in self.plots
        )
        dx, dy = line / 2, line / 3 + max(height - needed, 0) / 2
        cell = QRectF(dx, dy, width - 2 * dx, height - 2 * dy)
        return [cell.translated(n % columns * width, n // columns * height) for n in range(count)]


def gallery(walk: Walkthrough, slides: Sequence[Slide], settings: Sequence[str]) -> QImage:
    """Every stage on one white page. It is made of the slides alone, which name nobody."""
    page = QImage(
        _PAGE_WIDTH, _STAGE_HEIGHT * len(slides) + 4 * _MARGIN, QImage.Format.Format_RGB32
    )
    page.fill(QColor(PAPER.background))
    grid, width, top = PlotGrid(PAPER), _PAGE_WIDTH - 2 * _MARGIN, _MARGIN
    with QPainter(page) as painter:

        def paragraph(text: str, size: int, colour: str = PAPER.text, bold: bool = False) -> None:
            nonlocal top
            font = QFont()
            font.setPixelSize(size)
            font.setBold(bold)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            box = QRectF(_MARGIN, top, width, _STAGE_HEIGHT)
            top += round(painter.drawText(box, Qt.TextFlag.TextWordWrap, text).height()) + 6

        paragraph(walk.title, 44, bold=True)
        paragraph(f"{walk.credit}. Drawn by MammoViewer.", 26, PAPER.muted)
        for index, (stage, slide) in enumerate(zip(walk.stages, slides, strict=True)):
            top = 7 * _MARGIN // 2 + index * _STAGE_HEIGHT
            bottom = top + _STAGE_HEIGHT - _MARGIN // 2
            paragraph(f"{index + 1}. {stage.title}", 32, bold=True)
            paragraph(slide.formula or stage.formula, 28)
            paragraph(f"{slide.result} ({settings[index]})".strip(), 24, PAPER.muted)
            grid.setFont(painter.font())
            grid.resize(width, bottom - top)
            grid.display(slide.plots)
            painter.drawPixmap(_MARGIN, top, grid.grab().scaledToWidth(width))
    grid.close()
    return page
