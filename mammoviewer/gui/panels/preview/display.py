"""The preview on the image: enhanced greys, the region, and the before-and-after wipe."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.painting import draw_tag, screen_rect
from mammoviewer.gui.canvas.raster import Raster
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.preview.state import LivePreview
from mammoviewer.gui.widgets import theme
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.reading.preview import PreviewResult

_GRIP = 7
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_SHADES = np.array([0, QColor(theme.PREVIEW).rgba()], np.uint32)


class PreviewLayer(Tool):
    """Paints the preview on its viewport. As a tool, it is the handle of the wipe."""

    def __init__(self, canvas: ViewportGrid, preview: LivePreview) -> None:
        self._canvas, self._preview = canvas, preview
        self._showing = False
        canvas.grey_filters.insert(0, self._enhance)
        canvas.badges.append(self._badge)
        canvas.handles.append(self)
        canvas.add_layer(self._paint_region, 30)
        canvas.add_layer(self._paint_wipe, 80, mark=False)
        preview.changed.connect(self._redraw)

    def _redraw(self) -> None:
        if self._showing or self._preview.active:
            self._canvas.redraw()
        self._showing = self._preview.active

    def _result(self, viewport: Viewport) -> PreviewResult | None:
        preview = self._preview
        return preview.result if preview.active and viewport.document is preview.document else None

    def _badge(self, viewport: Viewport) -> str:
        result = self._result(viewport)
        name = result.settings.enhancer if result else ""
        return name and f"ENHANCED: {ENHANCERS[name].title}"

    def _enhance(self, viewport: Viewport, raster: Raster, greys: NDArray[np.uint8]) -> None:
        result = self._result(viewport)
        if not (result and result.settings.enhancer and result.grid.levels.size):
            return
        assert viewport.document
        look, greyscale, grid = viewport.document.look, raster.image.greyscale, result.grid
        table = greyscale.to_screen(result.fit.curve(greyscale.brightness(look)), look.inverted)
        window = raster.window(grid.box)
        first = self._wiped_columns(viewport, raster, window)
        after = table.take(raster.levels[window][:, first:], mode="clip")
        where = raster.sample(grid.inside, grid.box)[:, first:] if result.scope.roi else True
        np.copyto(greys[window][:, first:], after, where=where)

    def _paint_region(self, painter: QPainter, viewport: Viewport) -> None:
        result = self._result(viewport)
        if result is None or result.fit.cut is None:
            return
        (mask, box), raster = result.region, viewport.raster
        if mask.size and (inside := raster.sample(mask, box).view(np.uint8)).size:
            viewport.blank_text(raster, inside, box)
            # The edge alone, as a tint would change the greys that are being judged.
            eroded = cv2.erode(inside, _CROSS, iterations=round(1.5 * raster.ratio))
            shade = np.subtract(inside, eroded, dtype=np.uint8)
            shade[:, : self._wiped_columns(viewport, raster, raster.window(box))] = 0
            raster.draw(painter, _SHADES.take(shade, mode="clip"), box)

    def _span(self, viewport: Viewport) -> QRectF | None:
        """The part of the viewport across which the wipe runs."""
        result = self._result(viewport)
        if result is None or self._preview.wipe is None:
            return None
        return screen_rect(viewport.transform, result.scope.box) & QRectF(viewport.rect())

    def _wipe_x(self, span: QRectF) -> float:
        return span.left() + span.width() * (self._preview.wipe or 0)

    def _wiped_columns(
        self, viewport: Viewport, raster: Raster, window: tuple[slice, slice]
    ) -> int:
        span = self._span(viewport)
        if span is None:
            return 0
        return max(0, round(self._wipe_x(span) * raster.ratio) - raster.area.x() - window[1].start)

    def _paint_wipe(self, painter: QPainter, viewport: Viewport) -> None:
        if span := self._span(viewport):
            x = self._wipe_x(span)
            painter.setPen(QPen(QColor(theme.MEASURE), 1.5))
            painter.drawLine(QLineF(x, span.top(), x, span.bottom()))
            painter.setBrush(QColor(theme.FIELD))
            # At the line's foot, as the lesion is in the middle.
            foot = min(span.bottom() + _GRIP + 2, viewport.height() - _GRIP - 2)
            painter.drawEllipse(QPointF(x, foot), _GRIP, _GRIP)
            y, before = span.top() - 22, painter.fontMetrics().horizontalAdvance("Before") + 12
            draw_tag(painter, QPointF(x - before, y), "Before", theme.MEASURE)
            draw_tag(painter, QPointF(x + 4, y), "After", theme.MEASURE)

    def press(self, pointer: Pointer) -> bool:
        span, at = self._span(pointer.viewport), pointer.position
        if span is None or abs(at.x() - self._wipe_x(span)) > _GRIP + 1:
            return False
        return span.top() < at.y() < span.bottom() + 2 * _GRIP + 2

    def drag(self, pointer: Pointer) -> None:
        if span := self._span(pointer.viewport):
            share = (pointer.position.x() - span.left()) / span.width()
            self._preview.use_wipe(min(max(share, 0), 1))
