"""A stage's exhibits laid out side by side, in a widget or in a gallery of all stages."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mammoviewer.gui.panels.teaching import charts
from mammoviewer.gui.panels.teaching.pens import (
    PAPER,
    SCREEN,
    Shades,
    draw_series,
    line_height,
    write,
)
from mammoviewer.gui.widgets.figures import picture
from mammoviewer.teaching.walkthroughs.exhibits import Bars, Chart, Exhibit, Picture, Scene, Table
from mammoviewer.teaching.walkthroughs.stage import Walkthrough

_TINT = np.array([0.9, 0.62, 0.0])
_SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
_PAGE_WIDTH, _STAGE_HEIGHT, _MARGIN, _SHARPNESS = 1100, 400, 24, 2


class SceneView(QWidget):
    """Shows exhibits, or a message in their place."""

    def __init__(self) -> None:
        super().__init__()
        self.exhibits: Sequence[Exhibit] = ()
        self.message = ""
        self.setMinimumSize(480, 240)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def display(self, exhibits: Sequence[Exhibit] = (), message: str = "") -> None:
        self.exhibits, self.message = exhibits, message
        self.setAccessibleName(message or "; ".join(exhibit.title for exhibit in exhibits))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.fillRect(area, QColor(SCREEN.paper))
            draw_exhibits(painter, area, self.exhibits, SCREEN)
            painter.setPen(QColor(SCREEN.faint))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(area.adjusted(60, 0, -60, 0), flags, self.message)


def gallery(walk: Walkthrough, scenes: Sequence[Scene], settings: Sequence[str]) -> QImage:
    """Every stage on one white page. It is made of the scenes alone, which name nobody."""
    page = QSizeF(_PAGE_WIDTH, _STAGE_HEIGHT * len(scenes) + 4 * _MARGIN)
    image = QImage((page * _SHARPNESS).toSize(), QImage.Format.Format_RGB32)
    image.fill(QColor(PAPER.paper))
    with QPainter(image) as painter:
        painter.scale(_SHARPNESS, _SHARPNESS)
        top: float = _MARGIN

        def paragraph(text: str, size: int, colour: str = PAPER.ink, bold: bool = False) -> None:
            nonlocal top
            font = QFont()
            font.setPixelSize(size)
            font.setBold(bold)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            box = QRectF(_MARGIN, top, _PAGE_WIDTH - 2 * _MARGIN, _STAGE_HEIGHT)
            top += painter.drawText(box, Qt.TextFlag.TextWordWrap, text).height() + 3

        paragraph(walk.title, 22, bold=True)
        paragraph(f"{walk.credit}. Drawn by MammoViewer.", 13, PAPER.faint)
        for index, (stage, scene, words) in enumerate(
            zip(walk.stages, scenes, settings, strict=True)
        ):
            top = 3.5 * _MARGIN + index * _STAGE_HEIGHT
            bottom = top + _STAGE_HEIGHT - _MARGIN / 2
            paragraph(f"{index + 1}. {stage.title}", 16, bold=True)
            paragraph(scene.formula or stage.formula, 14)
            paragraph(f"{scene.result} ({words})".strip(), 12, PAPER.faint)
            area = QRectF(_MARGIN, top, _PAGE_WIDTH - 2 * _MARGIN, bottom - top)
            draw_exhibits(painter, area, scene.exhibits, PAPER)
    return image


def draw_exhibits(
    painter: QPainter, area: QRectF, exhibits: Sequence[Exhibit], shades: Shades
) -> None:
    if not exhibits:
        return
    count, line = len(exhibits), line_height(painter)

    def cell(columns: int) -> QSizeF:
        return QSizeF(area.width() / columns, area.height() / -(-count // columns))

    columns = max(range(1, count + 1), key=lambda n: min(cell(n).width(), 1.2 * cell(n).height()))
    width, height = cell(columns).width(), cell(columns).height()
    tallest = (
        (4 * len(each.bars) + 4) * line if isinstance(each, Bars) else 1.3 * width
        for each in exhibits
    )
    spare = max(height - max(tallest), 0) / 2
    for index, exhibit in enumerate(exhibits):
        down, across = divmod(index, columns)
        box = QRectF(area.left() + across * width, area.top() + down * height, width, height)
        box.adjust(line / 2, line / 3 + spare, -line / 2, -line / 3 - spare)
        painter.save()
        painter.setRenderHints(_SMOOTH)
        write(painter, QRectF(box.left(), box.top(), box.width(), line), exhibit.title, shades.ink)
        _DRAWERS[type(exhibit)](painter, box.adjusted(0, 1.3 * line, 0, 0), exhibit, shades)
        painter.restore()


def _draw_picture(painter: QPainter, area: QRectF, shown: Picture, shades: Shades) -> None:
    values = np.clip(shown.values, 0, 1)
    if shown.tint is not None:
        values = values[..., None] + shown.tint[..., None] * (_TINT - values[..., None])
    pixels = np.rint(values * 255).astype(np.uint8)
    if shown.heat:
        pixels = cv2.applyColorMap(pixels, cv2.COLORMAP_VIRIDIS)[..., ::-1]
    rows, columns = shown.values.shape
    scale = min(area.width() / columns, area.height() / rows)
    box = QRectF(0, 0, scale * columns, scale * rows)
    box.moveCenter(area.center())
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, scale < 1.5 or not shown.heat)
    painter.drawImage(box, picture(pixels))
    painter.setClipRect(box)
    for series in shown.lines:
        points = np.column_stack([series.x, series.y]) * scale + (box.left(), box.top())
        draw_series(painter, series, points, SCREEN)  # The picture is dark on any paper.


_DRAWERS: dict[type, Callable[[QPainter, QRectF, Any, Shades], None]] = {
    Picture: _draw_picture,
    Chart: charts.draw_chart,
    Bars: charts.draw_bars,
    Table: charts.draw_table,
}
