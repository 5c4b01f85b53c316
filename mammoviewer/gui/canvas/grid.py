"""The viewports of a hanging, and what panels draw on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QMarginsF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from mammoviewer.domain.image import ImageRecord
from mammoviewer.gui.canvas.camera import Edge
from mammoviewer.gui.canvas.gestures import Gestures
from mammoviewer.gui.canvas.navigation import Navigation
from mammoviewer.gui.canvas.painting import screen_rect
from mammoviewer.gui.canvas.raster import Raster
from mammoviewer.gui.canvas.tags import begin_tags, finish_tags
from mammoviewer.gui.canvas.tool import Tool
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import flush
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.framing import breast_box
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.orientation import hung_orientation
from mammoviewer.reading.hanging import Slot

Paint = Callable[[QPainter, Viewport], None]
GreyFilter = Callable[[Viewport, Raster, NDArray[np.uint8]], None]
_EDGES = {"R": Edge.RIGHT, "L": Edge.LEFT}
_TAGS_HEIGHT = 85
"""The tags of the layers below are placed once all of those have drawn."""
_USUAL_HEIGHT_MM = 240
_GRIP_MARGINS = QMarginsF(16, 16, 16, 16)


@dataclass(frozen=True)
class _Layer:
    paint: Paint
    height: int
    mark: bool


class ViewportGrid(QWidget):
    """Up to four viewports, with the layers, filters and tools that panels add to them."""

    tool_changed = Signal()
    marks_toggled = Signal(bool)
    painted = Signal()
    arrow_pressed = Signal(int)
    """Down (+1) or Up (-1), while an image has the focus."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.navigation = Navigation(session, self.filled)
        self.gestures = Gestures(self, session, self.navigation)
        self.pointer_moved = self.gestures.pointer_moved
        self.double_clicked = self.gestures.double_clicked
        self.default_tool = self.tool
        self.grey_filters: list[GreyFilter] = []
        """Change the greys in place before they are painted."""
        self.badges: list[Callable[[Viewport], str]] = []
        """Each may give a warning that stays on the image whatever else is hidden."""
        self.handles = self.gestures.handles
        """Things on the image that can be dragged with any tool; they are asked first."""
        self.accepts: list[Callable[[], bool]] = []
        """Asked in turn on Enter, after the tool, until one returns True."""
        self.cancels: list[Callable[[], bool]] = []
        """The same for Esc."""
        self.marks_shown = True
        self.viewports: list[Viewport] = []
        self._pool = [Viewport(self) for _ in range(4)]
        for viewport in self._pool:
            viewport.installEventFilter(self.gestures)
            viewport.resized.connect(self.navigation.keep_in_place)
        self._layers = [_Layer(lambda painter, _: finish_tags(painter), _TAGS_HEIGHT, False)]
        self._second_grid: QGridLayout | None = None
        self._in_study = False
        self._shared: Sequence[ImageRecord] = ()
        self._boxes: dict[int, Box] = {}
        self._arrangement: object = None
        self._placed: dict[Document, object] = {}
        self._grid = flush(QGridLayout(self))
        self._grid.setSpacing(2)
        self._arrange()
        self.gestures.abandoned.connect(self.redraw)
        session.document_changed.connect(self._document_changed)
        session.active_changed.connect(self.redraw)
        session.visibility_changed.connect(self.redraw)

    @property
    def active(self) -> Viewport | None:
        return self.viewport_of(self.session.active)

    @property
    def tool(self) -> Tool:
        return self.gestures.tool

    def on_active(self, run: Callable[..., object], *arguments: object) -> Callable[[], object]:
        """A command's function that calls `run(viewport, *arguments)` with the active viewport."""
        return lambda: self.active and run(self.active, *arguments)

    def focus_active(self) -> None:
        if self.active:
            self.active.setFocus()

    def viewport_of(self, document: Document | None) -> Viewport | None:
        return next((v for v in self.filled() if v.document is document), None)

    def filled(self) -> list[Viewport]:
        return [viewport for viewport in self.viewports if viewport.document]

    def add_layer(self, paint: Paint, height: int = 50, *, mark: bool = True) -> None:
        """`paint` draws in viewport coordinates on each viewport that has an image.

        Findings lie at height 50. The key that hides all marks spares layers that are no `mark`.
        """
        self._layers = sorted([*self._layers, _Layer(paint, height, mark)], key=lambda x: x.height)
        self.redraw()

    def show_marks(self, shown: bool) -> None:
        if shown != self.marks_shown:
            self.marks_shown = shown
            self.marks_toggled.emit(shown)
            self.redraw()

    def filter_greys(self, viewport: Viewport, raster: Raster, greys: NDArray[np.uint8]) -> None:
        for apply in self.grey_filters:
            apply(viewport, raster, greys)

    def paint_layers(self, painter: QPainter, viewport: Viewport) -> None:
        roi = viewport.document.roi if viewport.document else None
        grips = [screen_rect(viewport.transform, roi.bounds) + _GRIP_MARGINS] if roi else []
        begin_tags(painter, [*grips, *viewport.reserved])
        for layer in self._layers:
            if self.marks_shown or not layer.mark:
                painter.save()
                try:
                    layer.paint(painter, viewport)
                finally:
                    painter.restore()

    def paint_tool(self, painter: QPainter, viewport: Viewport) -> None:
        if viewport.is_active or viewport.cursor_at is not None:
            self.tool.paint(painter, viewport)
        if viewport.is_active and len(self.viewports) > 1:
            painter.fillRect(0, 0, viewport.width(), 2, QColor(theme.ACCENT))
        self.painted.emit()

    def redraw(self) -> None:
        for viewport in self.viewports:
            viewport.update()

    def use_tool(self, tool: Tool | None = None) -> None:
        self.gestures.abandon()
        self.gestures.tool = tool or self.default_tool
        for viewport in self._pool:
            viewport.setCursor(self.tool.cursor)
        self.tool_changed.emit()

    def set_study(self, shared: Sequence[ImageRecord], *, in_study: bool) -> None:
        """`shared` are the views that keep one scale. Only `in_study` may a view be mirrored."""
        self._shared, self._in_study = shared, in_study

    def clear(self) -> None:
        self._shared, self._boxes = (), {}
        self.hang([], [])

    def hang(
        self, slots: Sequence[Slot], documents: Sequence[Document], *, keep_place: bool = False
    ) -> None:
        """With `keep_place`, the new views take over the zoom and pan of the old."""
        by_id = {document.record.id: document for document in documents}
        cameras = [viewport.camera for viewport in self.filled()]
        self.viewports = self._pool[: len(slots)]
        for viewport in self._pool:
            if cameras and viewport.document is None:
                viewport.camera = cameras[0]
            viewport.hang(Slot("", None), None, Edge.CENTRE)
        for viewport, slot in zip(self.viewports, slots, strict=True):
            edge = _EDGES.get(slot.label[:1], Edge.CENTRE) if len(slots) > 1 else Edge.CENTRE
            viewport.hang(slot, by_id[slot.record.id] if slot.record else None, edge)
        self._place()
        if not keep_place:
            self.navigation.fit()
        self._arrange()
        self.navigation.keep_in_place()
        self.redraw()

    def use_second_window(self, grid: QGridLayout | None) -> None:
        """Give the second half of each hanging to a layout in another window, or take it back."""
        self._second_grid = grid
        self._arrange()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.arrow_pressed.emit(1 if event.key() == Qt.Key.Key_Down else -1)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _document_changed(self, document: Document) -> None:
        if viewport := self.viewport_of(document):
            if self._placed.get(document) != (document.record.header, document.image is None):
                self._place()
                self.navigation.keep_in_place()
            viewport.update()

    def _place(self) -> None:
        """Give each view its pixel size, its way up, and the box that is fitted."""
        self._placed = {}
        hung = [viewport.document.record for viewport in self.filled() if viewport.document]
        others = [record.header for record in (*hung, *self._shared)]
        for viewport in self.filled():
            assert viewport.document
            record, image = viewport.document.record, viewport.document.image
            header = record.header
            viewport.pixel = _pixel_size(header, others)
            viewport.box = self._box(record, image) or Box(0, 0, header.columns, header.rows)
            turned = hung_orientation(image) if image and self._in_study else None
            viewport.orientation = turned or header.orientation
            self._placed[viewport.document] = (header, image is None)
        extents = [(0.0, 0.0)]
        if any(document.record in self._shared for document in self._placed):
            for record in self._shared:
                image = self.session.loader.cached(record, record.header.middle_frame)
                if box := self._box(record, image):
                    across, down = _pixel_size(record.header, others)
                    extent = box.width * across, box.height * down
                    extents.append(extent[::-1] if record.header.orientation.transpose else extent)
        self.navigation.study_extent = max(w for w, _ in extents), max(h for _, h in extents)

    def _box(self, record: ImageRecord, image: Mammogram | None) -> Box | None:
        """A stack keeps the box of the frame that came first, so that it stands still."""
        if image and record.id not in self._boxes:
            self._boxes[record.id] = breast_box(image)
        return self._boxes.get(record.id)

    def _arrange(self) -> None:
        """Four views stand in a row, or on an upright screen in a square."""
        count = len(self.viewports)
        kept = (count + 1) // 2 if self._second_grid else count
        square = kept == 4 and self.height() > self.width()
        arrangement = (count, kept, square, self._second_grid)
        if arrangement == self._arrangement:
            return
        self._arrangement = arrangement
        for index, viewport in enumerate(self._pool):
            if self._second_grid and kept <= index < count:
                self._second_grid.addWidget(viewport, 0, index - kept)
            else:
                self._grid.removeWidget(viewport)
                self._grid.addWidget(viewport, *(divmod(index, 2) if square else (0, index)))
            viewport.setVisible(index < count)
        self._grid.activate()


def _pixel_size(header: Header, others: Sequence[Header]) -> tuple[float, float]:
    """Millimetres across and down, for display only.

    An image without them takes those of another view of its size, so that calibrating one breast
    does not make it look the larger. Failing that, it is taken to be of the usual height.
    """
    alike = (other.spacing for other in others if other.shape == header.shape)
    if spacing := header.spacing or next(filter(None, alike), None):
        return spacing.column, spacing.row
    return _USUAL_HEIGHT_MM / header.rows, _USUAL_HEIGHT_MM / header.rows
