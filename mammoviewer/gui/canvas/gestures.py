"""Sends the mouse to panning, windowing, frames or the current tool."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QPointF, Qt

from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.imaging.greyscale import Look

if TYPE_CHECKING:
    from mammoviewer.gui.canvas.grid import ViewportGrid

_ZOOM_A_NOTCH = 1.2
_PIXELS_A_WIDTH = 500
_PIXELS_A_DOUBLING = 220


@dataclass
class _Drag:
    kind: Literal["pan", "window", "tool"]
    button: Qt.MouseButton
    start: Pointer
    last: QPointF
    look: Look
    tool: Tool
    moved: bool = False


class Gestures:
    def __init__(self, canvas: "ViewportGrid") -> None:
        self._canvas = canvas
        self._drag: _Drag | None = None
        self._notches = 0.0
        self.panning = False
        """The pan key is down."""

    def press(self, pointer: Pointer, button: Qt.MouseButton, double: bool = False) -> None:
        if self._drag and self._drag.button != button:
            return
        self._drag = None
        left, tool = button == Qt.MouseButton.LeftButton, self._canvas.tool
        kind: Literal["pan", "window", "tool"] = "window"
        if button == Qt.MouseButton.MiddleButton or (left and self.panning):
            kind = "pan"
        elif left and (handle := next((h for h in self._canvas.handles if h.press(pointer)), None)):
            kind, tool = "tool", handle
        elif left and (tool.double_click(pointer) if double else tool.press(pointer)):
            kind = "tool"
        elif left and double:
            self._canvas.double_clicked.emit()
            return
        self._drag = _Drag(kind, button, pointer, pointer.position, pointer.document.look, tool)
        pointer.viewport.update()

    def move(self, pointer: Pointer) -> None:
        drag, canvas = self._drag, self._canvas
        if drag is None:
            canvas.tool.hover(pointer)
        elif drag.start.document is not pointer.document:
            return
        elif drag.kind == "tool":
            drag.tool.drag(pointer)
        elif drag.kind == "pan":
            canvas.navigation.pan(pointer.viewport, pointer.position - drag.last)
        elif drag.moved or (pointer.position - drag.start.position).manhattanLength() >= 3:
            moved, drag.moved = pointer.position - drag.start.position, True
            canvas.navigation.adjust(
                pointer.viewport,
                shift=min(max(drag.look.shift + moved.y() / _PIXELS_A_WIDTH, -8), 8),
                stretch=min(max(drag.look.stretch + moved.x() / _PIXELS_A_DOUBLING, -8), 6),
            )
        if drag:
            drag.last = pointer.position
        canvas.pointer_moved.emit(pointer)

    def release(self, pointer: Pointer, button: Qt.MouseButton) -> None:
        drag = self._drag
        if drag and drag.button == button:
            self._drag = None
            if drag.kind == "tool" and drag.start.document is pointer.document:
                drag.tool.release(pointer)
                pointer.viewport.update()
            elif drag.kind == "window" and button == Qt.MouseButton.LeftButton and not drag.moved:
                self._canvas.tool.click(pointer)

    def abandon(self) -> bool:
        """Drop the gesture in progress, and say whether the tool had something to drop."""
        self._drag = None
        dropped = self._canvas.tool.cancel()
        self._canvas.redraw()
        return dropped

    def wheel(self, viewport: Viewport, notches: float, at: QPointF, control: bool) -> None:
        assert viewport.document
        if viewport.document.record.header.frames > 1 and not control:
            self._notches -= notches
            steps = int(self._notches)
            self._notches -= steps
            self.step_frame(viewport, steps)
        else:
            self._canvas.navigation.zoom(
                viewport, viewport.camera.zoom * _ZOOM_A_NOTCH**notches, at
            )

    def step_frame(self, viewport: Viewport, steps: int) -> None:
        document, session = viewport.document, self._canvas.session
        if document is None or not steps:
            return
        order = document.record.header.frame_order
        place = min(max(order.index(document.frame) + steps, 0), len(order) - 1)
        self.abandon()
        session.set_frame(document, order[place])
        ahead = (
            order[place + 1 : place + 4] if steps > 0 else order[max(0, place - 3) : place][::-1]
        )
        session.loader.prefetch([(document.record, frame) for frame in ahead])
