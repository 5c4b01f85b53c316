"""A loupe under the pointer while its key is held."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.painting import draw_tag
from mammoviewer.gui.canvas.raster import Raster
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.widgets import theme

_HALF_SIDE = 150
_LEAST_POWER = 2.0


def install(bench: Application) -> None:
    magnifier = bench.parts["magnifier"] = Magnifier(bench)
    bench.commands.add(
        "view.magnify",
        "Magnifier (hold)",
        lambda: magnifier.show(not magnifier.shown),
        menu="View",
        order=112,
        key="M",
        icon="magnify",
        toolbar=True,
        release=lambda: magnifier.show(False),
    )


class Magnifier:
    def __init__(self, bench: Application) -> None:
        self._canvas = bench.canvas
        self.shown = False
        bench.canvas.add_layer(self._paint, 95, mark=False)
        bench.canvas.pointer_moved.connect(lambda pointer: self.shown and pointer.viewport.update())
        bench.canvas.cancels.append(lambda: self.shown and self.show(False))

    def show(self, shown: bool) -> bool:
        self.shown = shown
        if shown and self._canvas.active:
            self._canvas.active.setFocus()
        self._canvas.redraw()
        return True

    def _paint(self, painter: QPainter, viewport: Viewport) -> None:
        at, document = viewport.cursor_at, viewport.document
        if not (self.shown and at is not None and document and document.image):
            return
        ratio = viewport.devicePixelRatioF()
        power = max(_LEAST_POWER, 1 / (viewport.scale * ratio))
        about = (
            QTransform().translate(at.x(), at.y()).scale(power, power).translate(-at.x(), -at.y())
        )
        frame = QRectF(at.x() - _HALF_SIDE, at.y() - _HALF_SIDE, 2 * _HALF_SIDE, 2 * _HALF_SIDE)
        raster = Raster(document.image, viewport.transform * about, frame, ratio)
        painter.fillRect(frame, QColor(0, 0, 0))
        raster.draw(painter, viewport.greys(raster))
        painter.setPen(QPen(QColor(theme.MUTED), 1.5))
        painter.drawRect(frame)
        draw_tag(painter, frame.topLeft(), f"{viewport.scale * ratio * power:.0%}", theme.TEXT)
