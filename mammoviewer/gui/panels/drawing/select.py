"""The default tool: select, move, resize, and drag, add or delete vertices."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from mammoviewer.domain import editing
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.gui.canvas.painting import mapped, polygon
from mammoviewer.gui.canvas.tool import Pointer
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.drawing.base import DrawingTool
from mammoviewer.gui.widgets import theme
from mammoviewer.imaging.arrays import Box

_GRIPS = [(u, v) for u in (0, 0.5, 1) for v in (0, 0.5, 1) if (u, v) != (0.5, 0.5)]
_GRIP_GAP = 12
"""Screen pixels from a polygon to its resize grips, which keeps them off its vertices."""
_VERTEX_GAP = 7


class SelectTool(DrawingTool):
    """Selects a finding, and edits the selected one by its grips, vertices and edges."""

    name, title, icon, key = "select", "Select and edit", "cursor-default-outline", "V"
    hint = (
        "Drag for window and level, middle-drag or Space to pan, wheel to zoom. "
        "Select an outline, then drag it, a vertex or an edge; Ctrl+click deletes a vertex."
    )
    cursor = Qt.CursorShape.ArrowCursor

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._change: Callable[[Pointer], Outline] | None = None
        self._action = ""
        self._pressed_at: QPointF | None = None

    def press(self, pointer: Pointer) -> bool:
        if not self.canvas.marks_shown:
            return False
        self._pressed_at, document = pointer.position, pointer.document
        self._change = None
        selected = None if pointer.activates else document.selected
        if selected and document.roi and self._grab(pointer, selected, document.roi):
            return True
        finding = _finding_at(pointer)
        if finding is None or finding.outline is None:
            return False
        if selected and selected.id == finding.id:
            self._start(pointer, finding, "Move", _mover(finding.outline, pointer))
        else:  # The drag may have been meant for window and level.
            self.session.select(document, finding.id)
        return True

    def click(self, pointer: Pointer) -> None:
        self.session.select(pointer.document, None)

    def drag(self, pointer: Pointer) -> None:
        if self._pressed_at and (pointer.position - self._pressed_at).manhattanLength() < 3:
            return  # A click with an unsteady hand changes nothing.
        self._pressed_at = None
        if self._change:
            self.show(self._change(pointer))

    def release(self, pointer: Pointer) -> None:
        change, self._change = self._change, None
        if change and self._pressed_at is None:
            self.finish(change(pointer), self._action)
        self.cancel()

    def hover(self, pointer: Pointer) -> None:
        outline, shapes = pointer.document.roi, Qt.CursorShape
        cursor = shapes.ArrowCursor
        if outline and self.canvas.marks_shown:
            if _grip_at(pointer, outline) or (
                outline.shape is Shape.POLYGON
                and editing.nearest_edge(outline, pointer.x, pointer.y)[1] < pointer.reach
            ):
                cursor = shapes.CrossCursor
            elif editing.contains(outline, pointer.x, pointer.y):
                cursor = shapes.SizeAllCursor
        pointer.viewport.setCursor(cursor)

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        outline = viewport.document.roi if viewport.document and viewport.is_active else None
        if outline is None or outline.shape is Shape.POINT or not self.canvas.marks_shown:
            return
        if outline.shape is Shape.POLYGON:
            _paint_vertices(painter, viewport, outline)
        painter.setPen(QColor(0, 0, 0))
        painter.setBrush(QColor(theme.SELECTED))
        for _, (x, y) in _grips(outline, viewport.scale):
            at = viewport.to_screen(x, y)
            painter.drawRect(QRectF(at.x() - 3.5, at.y() - 3.5, 7, 7))

    def _grab(self, pointer: Pointer, finding: Finding, outline: Outline) -> bool:
        """Take hold of a grip, a vertex or an edge of the selected outline."""
        if grip := _grip_at(pointer, outline):
            self._start(pointer, finding, "Resize", _resizer(outline, grip, pointer))
            return True
        if outline.shape is not Shape.POLYGON:
            return False
        # A small outline must keep a middle by which it can be moved.
        reach = pointer.reach
        if editing.contains(outline, pointer.x, pointer.y):
            reach = min(reach, min(outline.bounds.width, outline.bounds.height) / 5)
        spot, gap = editing.nearest_vertex(outline, pointer.x, pointer.y)
        action = "Move vertex"
        if gap <= reach and pointer.control:
            self.begin(pointer, finding)
            self.finish(editing.delete_vertex(outline, spot) or outline, "Delete vertex")
            return True
        if gap > reach:
            edge, gap = editing.nearest_edge(outline, pointer.x, pointer.y)
            if gap > reach:
                return False
            outline, spot = editing.insert_vertex(outline, edge, *pointer.point)
            action = "Add vertex"
        self._start(
            pointer, finding, action, lambda to: editing.move_vertex(outline, spot, *to.point)
        )
        return True

    def _start(
        self, pointer: Pointer, finding: Finding, action: str, change: Callable[[Pointer], Outline]
    ) -> None:
        self.begin(pointer, finding)
        self._action, self._change = action, change


def _paint_vertices(painter: QPainter, viewport: Viewport, outline: Outline) -> None:
    points = mapped(viewport.transform, np.concatenate(list(outline.rings())))
    # Handles would bury a dense outline; they appear as the user zooms in.
    if len(points) > 1 and np.median(np.hypot(*np.diff(points, axis=0).T)) > _VERTEX_GAP / 2:
        inside = ((points >= 0) & (points <= (viewport.width(), viewport.height()))).all(axis=1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(QColor(theme.SELECTED), 4))
        painter.drawPoints(polygon(points[inside]))


def _finding_at(pointer: Pointer) -> Finding | None:
    """The smallest finding under the pointer, so that one inside another can be picked.

    Anatomy may cover the breast, where a drag sets window and level, so its edge picks it.
    """
    hits = []
    for finding in pointer.document.placed():
        outline = finding.outline
        assert outline
        near = editing.nearest_edge(outline, pointer.x, pointer.y)[1] < 1.3 * pointer.reach
        filled = finding.is_lesion or finding.id == pointer.document.selected_id
        if near or (filled and editing.contains(outline, pointer.x, pointer.y)):
            hits.append((outline.bounds.width * outline.bounds.height, finding))
    return min(hits, key=lambda hit: hit[0])[1] if hits else None


def _grips(outline: Outline, scale: float) -> list[tuple[tuple[float, float], tuple[float, float]]]:
    """Each grip's place within the bounds, and in the image."""
    if outline.shape is Shape.POINT:
        return []
    small = min(outline.bounds.width, outline.bounds.height) * scale < 24
    loose = outline.shape is Shape.POLYGON or small
    box = outline.bounds.grown(_GRIP_GAP / scale if loose else 0)
    grips = [grip for grip in _GRIPS if not loose or 0.5 not in grip]
    return [((u, v), (box.x0 + u * box.width, box.y0 + v * box.height)) for u, v in grips]


def _grip_at(pointer: Pointer, outline: Outline) -> tuple[float, float] | None:
    for grip, (x, y) in _grips(outline, pointer.viewport.scale):
        if max(abs(x - pointer.x), abs(y - pointer.y)) <= pointer.reach:
            return grip
    return None


def _mover(outline: Outline, start: Pointer) -> Callable[[Pointer], Outline]:
    rows, columns = start.document.record.header.shape
    box = outline.bounds

    def moved(to: Pointer) -> Outline:
        dx = min(max(to.x - start.x, min(-box.x0, 0)), max(columns - box.x1, 0))
        dy = min(max(to.y - start.y, min(-box.y0, 0)), max(rows - box.y1, 0))
        return outline.moved(dx, dy)

    return moved


def _resizer(
    outline: Outline, grip: tuple[float, float], start: Pointer
) -> Callable[[Pointer], Outline]:
    rows, columns = start.document.record.header.shape
    box = outline.bounds

    def span(low: float, high: float, side: float, by: float, size: int) -> tuple[float, float]:
        if side == 0:
            return min(max(low + by, 0), high - 1), high
        return (low, max(min(high + by, size), low + 1)) if side == 1 else (low, high)

    def resized(to: Pointer) -> Outline:
        x0, x1 = span(box.x0, box.x1, grip[0], to.x - start.x, columns)
        y0, y1 = span(box.y0, box.y1, grip[1], to.y - start.y, rows)
        return editing.fitted(outline, Box(x0, y0, x1, y1))

    return resized
