"""Turns mouse events on the viewports into panning, windowing, frame steps or calls of a tool."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QWheelEvent

from mammoviewer.errors import UserError
from mammoviewer.gui.canvas.navigation import Navigation
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.session import Session
from mammoviewer.imaging.greyscale import Look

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


class Gestures(QObject):
    """The event filter of every viewport. It holds the current tool and the drag in progress."""

    pointer_moved = Signal(object)
    double_clicked = Signal()
    abandoned = Signal()

    def __init__(self, parent: QObject, session: Session, navigation: Navigation) -> None:
        super().__init__(parent)
        self._session, self._navigation = session, navigation
        self._drag: _Drag | None = None
        self._notches = 0.0
        self.tool = Tool()
        self.handles: list[Tool] = []
        self.panning = False
        """The pan key is down."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (handle := _HANDLERS.get(event.type())) is None or not isinstance(watched, Viewport):
            return False
        try:
            handle(self, watched, event)
        except UserError as error:
            # PySide puts words of its own in front of an error that leaves an event handler.
            sys.excepthook(type(error), error, None)
        return True

    def abandon(self) -> bool:
        """Drop the gesture in progress, and say whether the tool had something to drop."""
        self._drag = None
        dropped = self.tool.cancel()
        self.abandoned.emit()
        return dropped

    def step_frame(self, viewport: Viewport, steps: int) -> None:
        """Move through a stack in position order, and prefetch the frames ahead."""
        document, session = viewport.document, self._session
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

    def _press(self, viewport: Viewport, event: QMouseEvent) -> None:
        double, button = event.type() == QEvent.Type.MouseButtonDblClick, event.button()
        activates = not double and not viewport.is_active
        if viewport.document:
            self._session.activate(viewport.document)
        pointer = _pointer(viewport, event)
        if pointer is None or (self._drag and self._drag.button != button):
            return
        self._drag, pointer = None, replace(pointer, activates=activates)
        left, tool = button == Qt.MouseButton.LeftButton, self.tool
        kind: Literal["pan", "window", "tool"] = "window"
        if button == Qt.MouseButton.MiddleButton or (left and self.panning):
            kind = "pan"
        elif left and (handle := next((h for h in self.handles if h.press(pointer)), None)):
            kind, tool = "tool", handle
        elif left and (tool.double_click(pointer) if double else tool.press(pointer)):
            kind = "tool"
        elif left and double:
            self.double_clicked.emit()
            return
        self._drag = _Drag(kind, button, pointer, pointer.position, pointer.document.look, tool)
        viewport.update()

    def _move(self, viewport: Viewport, event: QMouseEvent) -> None:
        viewport.cursor_at = event.position()
        drag, pointer = self._drag, _pointer(viewport, event)
        if pointer is None or (drag and drag.start.document is not pointer.document):
            return
        if drag is None:
            self.tool.hover(pointer)
        elif drag.kind == "tool":
            drag.tool.drag(pointer)
        elif drag.kind == "pan":
            self._navigation.pan(viewport, pointer.position - drag.last)
        elif drag.moved or (pointer.position - drag.start.position).manhattanLength() >= 3:
            moved, drag.moved = pointer.position - drag.start.position, True
            self._navigation.adjust(
                viewport,
                shift=min(max(drag.look.shift + moved.y() / _PIXELS_A_WIDTH, -8), 8),
                stretch=min(max(drag.look.stretch + moved.x() / _PIXELS_A_DOUBLING, -8), 6),
            )
        if drag:
            drag.last = pointer.position
        self.pointer_moved.emit(pointer)

    def _release(self, viewport: Viewport, event: QMouseEvent) -> None:
        drag, pointer, button = self._drag, _pointer(viewport, event), event.button()
        if pointer and drag and drag.button == button:
            self._drag = None
            if drag.kind == "tool" and drag.start.document is pointer.document:
                drag.tool.release(pointer)
                viewport.update()
            elif drag.kind == "window" and button == Qt.MouseButton.LeftButton and not drag.moved:
                self.tool.click(pointer)

    def _wheel(self, viewport: Viewport, event: QWheelEvent) -> None:
        if not (viewport.document and viewport.document.image):
            return
        notches = event.angleDelta().y() / 120
        control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if viewport.document.record.header.frames > 1 and not control:
            self._notches -= notches
            steps = int(self._notches)
            self._notches -= steps
            self.step_frame(viewport, steps)
        else:
            self._navigation.zoom_by(viewport, _ZOOM_A_NOTCH**notches, event.position())

    def _pinch(self, viewport: Viewport, event: QNativeGestureEvent) -> None:
        if viewport.document and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._navigation.zoom_by(viewport, 1 + event.value(), event.position())


_HANDLERS: dict[QEvent.Type, Callable[[Gestures, Viewport, Any], None]] = {
    QEvent.Type.MouseButtonPress: Gestures._press,
    QEvent.Type.MouseButtonDblClick: Gestures._press,
    QEvent.Type.MouseMove: Gestures._move,
    QEvent.Type.MouseButtonRelease: Gestures._release,
    QEvent.Type.Wheel: Gestures._wheel,
    QEvent.Type.NativeGesture: Gestures._pinch,
}


def _pointer(viewport: Viewport, event: QMouseEvent) -> Pointer | None:
    if not (viewport.document and viewport.document.image):
        return None
    keys, modifier, at = event.modifiers(), Qt.KeyboardModifier, event.position()
    shift, control = bool(keys & modifier.ShiftModifier), bool(keys & modifier.ControlModifier)
    return Pointer(viewport, viewport.document, at, *viewport.to_image(at), shift, control)
