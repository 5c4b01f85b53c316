"""Brush and eraser."""

from collections.abc import Callable

from PySide6.QtGui import QColor, QPainter, QPen

from mammoviewer.domain import editing
from mammoviewer.domain.outline import Outline
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.tool import Pointer
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.drawing.base import DrawingTool
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.widgets import theme


class BrushSize:
    """The tip's radius on screen, so that zooming in gives a finer brush."""

    def __init__(self, canvas: ViewportGrid) -> None:
        self._canvas = canvas
        self.radius = 12.0

    def scale(self, factor: float) -> None:
        self.radius = min(max(self.radius * factor, 1.5), 150)
        self._canvas.redraw()


class Brush(DrawingTool):
    """Adds strokes of a round tip to a finding."""

    name, title, icon, key = "brush", "Brush", "brush", "U"
    hint = (
        "Paint onto the selected finding, or a new one if none is selected. [ and ] set the size."
    )
    colour = theme.SELECTED

    def __init__(
        self, canvas: ViewportGrid, editor: Editor, notify: Callable[[str], None], size: BrushSize
    ) -> None:
        super().__init__(canvas, editor, notify)
        self._size = size
        self._last = (0.0, 0.0)
        self._outline: Outline | None = None

    def press(self, pointer: Pointer) -> bool:
        self.begin(pointer, pointer.document.selected_area)
        self._outline = self.target.outline if self.target else None
        self._last = pointer.x, pointer.y
        self.drag(pointer)
        return True

    def drag(self, pointer: Pointer) -> None:
        if self.document and self.document.image:
            here = pointer.x, pointer.y
            path = [here] if here == self._last else [self._last, here]
            radius = self._size.radius / pointer.viewport.scale
            self._last = here
            self._outline = self.applied(editing.stroke(path, radius, self.document.image.box))
            self.show(self._outline)

    def applied(self, area: editing.BaseGeometry) -> Outline | None:
        return editing.united(self._outline, area)

    def release(self, pointer: Pointer) -> None:
        self.finish(self._outline, self.title)

    def hover(self, pointer: Pointer) -> None:
        pointer.viewport.update()

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        if at := viewport.cursor_at:
            for pen in (QPen(QColor(0, 0, 0, 160), 3), QPen(QColor(self.colour), 1.2)):
                painter.setPen(pen)
                painter.drawEllipse(at, self._size.radius, self._size.radius)


class Eraser(Brush):
    """Takes strokes of a round tip out of the selected finding."""

    name, title, icon, key = "eraser", "Eraser", "eraser", "X"
    hint = "Erase from the selected finding; inside it, this makes a hole. [ and ] set the size."
    colour = theme.MEASURE

    def press(self, pointer: Pointer) -> bool:
        if pointer.document.selected_area:
            return super().press(pointer)
        self.notify("Select the finding to erase from")
        return True

    def applied(self, area: editing.BaseGeometry) -> Outline | None:
        return self._outline and editing.without(self._outline, area)
