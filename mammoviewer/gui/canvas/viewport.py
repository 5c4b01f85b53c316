"""One image on screen."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent, QTransform
from PySide6.QtWidgets import QWidget

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.canvas.camera import Camera, Edge, Placement
from mammoviewer.gui.canvas.raster import Raster
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.header import Orientation
from mammoviewer.reading.hanging import Slot


class ViewportHost(Protocol):
    """What a viewport needs of the grid that holds it."""

    session: Session

    @property
    def active(self) -> "Viewport | None": ...
    def filter_greys(
        self, viewport: "Viewport", raster: Raster, greys: NDArray[np.uint8]
    ) -> None: ...
    def paint_layers(self, painter: QPainter, viewport: "Viewport") -> None: ...
    def paint_tool(self, painter: QPainter, viewport: "Viewport") -> None: ...


class Viewport(QWidget):
    """Paints one document through its camera, and maps between image and screen."""

    resized = Signal()

    def __init__(self, canvas: ViewportHost) -> None:
        super().__init__()
        self.canvas = canvas
        self.slot = Slot("", None)
        self.document: Document | None = None
        self.edge = Edge.CENTRE
        self.orientation = Orientation()
        self.pixel = (1.0, 1.0)
        self.box = Box(0, 0, 1, 1)
        self.camera = Camera(1.0)
        self.cursor_at: QPointF | None = None
        self.reserved: list[QRectF] = []
        """Where the corner text stood at the last paint. Tags keep off it."""
        self._raster: tuple[object, Raster] | None = None
        self._figure_ratio: float | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMinimumSize(40, 40)

    def hang(self, slot: Slot, document: Document | None, edge: Edge) -> None:
        self.slot, self.document, self.edge, self._raster = slot, document, edge, None

    @property
    def is_active(self) -> bool:
        return self.document is not None and self.document is self.canvas.session.active

    @property
    def placement(self) -> Placement:
        assert self.document
        header, size = self.document.record.header, QSizeF(self.size())
        ratio = self.devicePixelRatioF()
        return Placement(header, self.box, self.orientation, self.edge, self.pixel, size, ratio)

    @property
    def transform(self) -> QTransform:
        """From stored pixels to this widget."""
        return self.placement.transform(self.camera)

    @property
    def scale(self) -> float:
        """Logical screen pixels a stored pixel."""
        return self.camera.zoom * self.pixel[0]

    @property
    def raster(self) -> Raster:
        assert self.document and self.document.picture
        image, transform = self.document.picture, self.transform
        key = (image, transform, self.size(), self._figure_ratio or self.devicePixelRatioF())
        if self._raster is None or self._raster[0] != key:
            self._raster = key, Raster(image, transform, QRectF(self.rect()), key[3])
        return self._raster[1]

    def to_screen(self, x: float, y: float) -> QPointF:
        return self.transform.map(QPointF(x, y))

    def to_image(self, position: QPointF) -> tuple[float, float]:
        point = self.transform.inverted()[0].map(position)
        return point.x(), point.y()

    def covers_breast(self, place: QRectF) -> bool:
        """Whether a part of the widget shows tissue. Stacks are left out, to keep cine quick."""
        image = self.document and self.document.image
        if not image or image.header.frames > 1:
            return False
        under = self.transform.inverted()[0].mapRect(place)
        box = Box(under.left(), under.top(), under.right(), under.bottom()).whole(image.shape)
        return bool(box.width and box.height and image.tissue(box, (8, 8)).any())

    def greys(self, raster: Raster) -> NDArray[np.uint8]:
        """A raster of this viewport's image through the reader's window, and the grey filters."""
        assert self.document
        look, greyscale = self.document.look, raster.image.greyscale
        table = greyscale.to_screen(greyscale.brightness(look), look.inverted)
        greys = table.take(raster.levels, mode="clip")
        if greys.size:
            self.canvas.filter_greys(self, raster, greys)
            self.blank_text(raster, greys)
        return greys

    def blank_text(self, raster: Raster, values: NDArray[Any], box: Box | None = None) -> None:
        """While identity is hidden, set to 0 what lies on burned-in text, or may.

        `values` follow the pixels of the raster, or of `box` in it, and so show the letters.
        """
        if self.canvas.session.visibility.allows(Content.IDENTITY):
            return
        if raster.image.blanking_is_known:
            kept = raster.sample(raster.image.text_free_mask, raster.image.box)
            values *= kept if box is None else kept[raster.window(box)]
        else:
            values[:] = 0

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter)
            if self.document and self.document.image:
                self.canvas.paint_tool(painter, self)

    def paint_figure(self, painter: QPainter, ratio: float) -> None:
        """Paint at `ratio` pixels a logical one, without the tool's handles."""
        self._figure_ratio = ratio
        try:
            self._paint(painter)
        finally:
            self._figure_ratio = None

    def _paint(self, painter: QPainter) -> None:
        painter.setClipRect(self.rect())
        painter.fillRect(self.rect(), Qt.GlobalColor.black)
        if self.document and self.document.image:
            self.raster.draw(painter, self.greys(self.raster))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.canvas.paint_layers(painter, self)
        else:
            self._paint_absence(painter)

    def _paint_absence(self, painter: QPainter) -> None:
        name = ("prior " if self.slot.prior else "") + self.slot.label
        text = f"No {name}" if self.document is None else "Opening…"
        if self.document is None and self.slot.in_parts:
            text = f"The {name} was taken only in parts.\nThey are among the extra views."
        if self.document and (problem := self.document.problem):
            text = self.canvas.session.visibility.text(problem, "This image cannot be opened")
        painter.setPen(QColor(theme.MUTED))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.rect().adjusted(16, 0, -16, 0), flags, text)

    def leaveEvent(self, event: QEvent) -> None:
        self.cursor_at = None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()
