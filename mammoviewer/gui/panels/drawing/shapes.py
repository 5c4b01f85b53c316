"""Tools that draw a new shape, or add it to or cut it from the selected finding."""

from math import dist
from typing import Any

import numpy as np
from PySide6.QtGui import QPainter

from mammoviewer.domain import editing
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.gui.canvas.painting import draw_line, mapped
from mammoviewer.gui.canvas.tool import Pointer
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.drawing.base import DrawingTool
from mammoviewer.gui.widgets import theme

_COMBINE = "Shift adds a part to the selected finding, Ctrl cuts a hole."


class ShapeTool(DrawingTool):
    """Collects the points of a shape, and combines that with the selected finding."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.points: list[tuple[float, float]] = []
        self._cutting = False

    def start(self, pointer: Pointer) -> None:
        self.cancel()
        combining = pointer.shift or pointer.control
        self.begin(pointer, pointer.document.selected_area if combining else None)
        self.points, self._cutting = [pointer.point], pointer.control

    def combined(self, shape: Outline | None) -> Outline | None:
        base = self.target.outline if self.target else None
        if base is None or shape is None:
            return shape or base
        return (editing.without if self._cutting else editing.united)(base, to_geometry(shape))

    def complete(self, shape: Outline | None) -> None:
        verb = "Draw" if self.target is None else "Cut" if self._cutting else "Add"
        self.points = []
        self.finish(self.combined(shape), f"{verb} {self.name}")
        if shape:
            self.canvas.use_tool()

    def cancel(self) -> bool:
        self.points = []
        return super().cancel()

    def paint_path(
        self, painter: QPainter, viewport: Viewport, points: list[tuple[float, float]]
    ) -> None:
        if len(points) > 1 and viewport.document is self.document:
            draw_line(painter, mapped(viewport.transform, np.array(points)), theme.SELECTED)


class BoxTool(ShapeTool):
    """Drags a box from corner to corner."""

    name, title, icon, key = "box", "Box", "rectangle-outline", "B"
    hint = f"Drag a box. {_COMBINE}"
    make = staticmethod(Outline.box)

    def press(self, pointer: Pointer) -> bool:
        self.start(pointer)
        return True

    def drag(self, pointer: Pointer) -> None:
        self.show(self.combined(self._shape(pointer)))

    def release(self, pointer: Pointer) -> None:
        self.complete(self._shape(pointer))

    def _shape(self, pointer: Pointer) -> Outline | None:
        if not self.points:
            return None
        shape = self.make(*self.points[0], *pointer.point)
        sides = sorted((shape.bounds.width, shape.bounds.height))
        return shape if sides[0] > 0 and sides[1] > pointer.reach / 2 else None


class EllipseTool(BoxTool):
    """Drags an ellipse within a box."""

    name, title, icon, key = "ellipse", "Ellipse", "ellipse-outline", "E"
    hint = f"Drag an ellipse. {_COMBINE}"
    make = staticmethod(Outline.ellipse)


class PolygonTool(ShapeTool):
    """Builds a polygon corner by corner."""

    name, title, icon, key = "polygon", "Polygon", "vector-polygon", "P"
    hint = f"Click each corner, then the first one or Enter. Ctrl+Z takes a corner back. {_COMBINE}"

    def press(self, pointer: Pointer) -> bool:
        if self.document is not pointer.document:
            self.start(pointer)
        elif len(self.points) > 2 and dist(self.points[0], pointer.point) < pointer.reach:
            self.accept()
        elif dist(self.points[-1], pointer.point) > pointer.reach / 3:
            self.points.append(pointer.point)
        self.editor.history_changed.emit()  # Undo can now take a corner back.
        return True

    def double_click(self, pointer: Pointer) -> bool:
        """Two quick clicks on different places are two corners."""
        if self.points and dist(self.points[-1], pointer.point) < pointer.reach and self.accept():
            return True
        return self.press(pointer)

    def hover(self, pointer: Pointer) -> None:
        if self.points:
            pointer.viewport.update()

    def accept(self) -> bool:
        if len(self.points) < 3:
            return bool(self.points)
        self.complete(editing.enclosed(self.points))
        return True

    def step_back(self) -> bool:
        if len(self.points) < 2:
            return False
        self.points.pop()
        return True

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        at = viewport.cursor_at
        following = [viewport.to_image(at)] if at and self.points else []
        self.paint_path(painter, viewport, self.points + following)
        if self.points and viewport.document is self.document:
            painter.drawEllipse(viewport.to_screen(*self.points[0]), 5, 5)


class Freehand(ShapeTool):
    """Encloses the path of a drag."""

    name, title, icon, key = "freehand", "Freehand", "lasso", "F"
    hint = f"Draw round the finding. {_COMBINE}"

    def press(self, pointer: Pointer) -> bool:
        self.start(pointer)
        return True

    def drag(self, pointer: Pointer) -> None:
        if self.points and dist(self.points[-1], pointer.point) > pointer.reach / 4:
            self.points.append(pointer.point)
            pointer.viewport.update()

    def release(self, pointer: Pointer) -> None:
        self.drag(pointer)
        self.complete(editing.enclosed(self.points, pointer.reach / 14))

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        self.paint_path(painter, viewport, self.points)


class Redraw(Freehand):
    """Replaces a stretch of a contour with the path of a drag."""

    name, title, icon, key = "redraw", "Redraw part of a contour", "vector-curve", "C"
    hint = "Start on a contour, draw its new course, and end on it again."

    def press(self, pointer: Pointer) -> bool:
        near = [
            (editing.nearest_edge(finding.outline, pointer.x, pointer.y)[1], finding)
            for finding in pointer.document.placed()
            if finding.outline and finding.outline.bounds.width
        ]
        near = [(gap, finding) for gap, finding in near if gap < 4 * pointer.reach]
        if not near:
            self.notify("Start on the contour that you want to redraw")
            return True
        selected = pointer.document.selected_id
        _, target = min(near, key=lambda item: (item[1].id != selected, item[0]))
        self.begin(pointer, target)
        self.points = [pointer.point]
        return True

    def release(self, pointer: Pointer) -> None:
        self.drag(pointer)
        outline = self.target.outline if self.target else None
        if outline and len(self.points) > 2:
            self.finish(editing.redrawn(outline, self.points) or outline, "Redraw contour")
        self.cancel()


class PointTool(DrawingTool):
    """Marks a point with each click."""

    name, title, icon, key = "point", "Point", "crosshairs", "O"
    hint = "Click to mark a point."

    def press(self, pointer: Pointer) -> bool:
        if pointer.point == (pointer.x, pointer.y):
            self.begin(pointer, None)
            self.finish(Outline.point(*pointer.point), "Mark point")
        return True
