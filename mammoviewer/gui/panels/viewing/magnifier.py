"""A loupe under the pointer while its key is held."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.painting import draw_tag
from mammoviewer.gui.canvas.raster import Raster
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.widgets import theme

_HALF_SIDE = 150
_LEAST_POWER = 2.0


class Magnifier:
    """The layer that paints the loupe, and its command."""

    def __init__(self, commands: Commands, canvas: ViewportGrid) -> None:
        self._canvas = canvas
        self.shown = False
        toggle, hide = lambda: self.show(not self.shown), lambda: self.show(False)
        add = commands.section("View", 112)
        add("view.magnify", "Magnifier (hold)", toggle, "M", toolbar="magnify", release=hide)
        canvas.add_layer(self._paint, 95, mark=False)
        canvas.pointer_moved.connect(lambda pointer: self.shown and pointer.viewport.update())
        canvas.cancels.append(lambda: self.shown and hide())

    def show(self, shown: bool) -> bool:
        self.shown = shown
        if shown:
            self._canvas.focus_active()
        self._canvas.redraw()
        return True

    def _paint(self, painter: QPainter, viewport: Viewport) -> None:
        at, document = viewport.cursor_at, viewport.document
        if not (self.shown and at is not None and document and document.picture):
            return
        ratio = viewport.devicePixelRatioF()
        power = max(_LEAST_POWER, 1 / (viewport.scale * ratio))
        about = (
            QTransform().translate(at.x(), at.y()).scale(power, power).translate(-at.x(), -at.y())
        )
        frame = QRectF(at.x() - _HALF_SIDE, at.y() - _HALF_SIDE, 2 * _HALF_SIDE, 2 * _HALF_SIDE)
        raster = Raster(document.picture, viewport.transform * about, frame, ratio)
        painter.fillRect(frame, QColor(0, 0, 0))
        raster.draw(painter, viewport.greys(raster))
        painter.setPen(QPen(QColor(theme.MUTED), 1.5))
        painter.drawRect(frame)
        draw_tag(painter, frame.topLeft(), f"{viewport.scale * ratio * power:.0%}", theme.TEXT)
