"""The histogram, with the enhancer's curve and the threshold. Dragging in it sets the threshold."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from mammoviewer.gui.canvas.painting import polygon
from mammoviewer.gui.panels.preview.state import LivePreview
from mammoviewer.gui.widgets import theme
from mammoviewer.imaging.arrays import Floats
from mammoviewer.reading.preview import PreviewResult

_BARS = 96


class HistogramView(QWidget):
    """Painted directly, since it is redrawn at every step of a drag."""

    def __init__(self, preview: LivePreview) -> None:
        super().__init__()
        self._preview = preview
        self.setFixedHeight(104)
        self.setCursor(Qt.CursorShape.SplitHCursor)
        self.setToolTip(
            "The tissue's grey values and the enhancer's curve. Drag to set the threshold."
        )
        preview.changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACKGROUND))
            result = self._preview.result
            if result and not result.scope.histogram.is_flat:
                self._paint(painter, result)
            elif result:
                painter.setPen(QColor(theme.MUTED))
                text = "One grey value only" if result.scope.histogram.total else "No tissue here"
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, text)

    def _paint(self, painter: QPainter, result: PreviewResult) -> None:
        histogram, width, height = result.scope.histogram, self.width(), self.height()
        bins = min(_BARS, len(histogram.levels))
        counts, edges = np.histogram(histogram.levels, bins, weights=histogram.counts)
        # Uneven numbers of levels a bar would show as a comb.
        means = counts / np.maximum(np.histogram(histogram.levels, edges)[0], 1)
        bars = counts if len(histogram.levels) > 4 * bins else means
        for index, share in enumerate(bars / bars.max()):
            bar = QRectF(index * width / bins, height, width / bins + 0.5, -share * (height - 6))
            painter.fillRect(bar.normalized(), QColor("#414852"))
        greys = self._greys(result)
        enhanced = result.fit.curve(greys)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if result.settings.enhancer:
            painter.setPen(QPen(QColor(theme.ACCENT), 1.6))
            points = np.column_stack([np.arange(width), height - 2 - enhanced * (height - 4)])
            painter.drawPolyline(polygon(points[::3]))
        if (cut := result.fit.cut) is not None:
            x = float(np.clip(np.sum(enhanced < cut), 1, width - 1))
            painter.setPen(QPen(QColor(theme.PREVIEW), 1.6))
            painter.drawLine(QLineF(x, 0, x, height))
            painter.drawText(round(x + 5 if x < width - 50 else x - 42), 15, f"{cut:.3f}")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        result = self._preview.result
        if result and not result.scope.histogram.is_flat:
            enhanced = result.fit.curve(self._greys(result))
            level = float(enhanced.take(round(event.position().x()), mode="clip"))
            self._preview.change(threshold="manual", threshold_values={"level": level})

    def _greys(self, result: PreviewResult) -> Floats:
        levels = result.scope.histogram.levels
        return np.linspace(levels[0], levels[-1], self.width())
