"""Ruler and angle. Measurements are kept in the project, for each reader and frame."""

import numpy as np
from PySide6.QtCore import QObject, QPointF
from PySide6.QtGui import QPainter

from mammoviewer.domain import measure
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.painting import draw_line, draw_tag, mapped
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.reading.captions import measurement_caption

Points = list[list[float]]
"""Two for a ruler, three for an angle."""

_KIND = "measurements"


class Measurements(QObject):
    """The rulers and angles of the open images, and the layer that paints them."""

    def __init__(self, canvas: ViewportGrid, navigator: StudyNavigator) -> None:
        super().__init__(canvas)
        self._canvas, self._session = canvas, canvas.session
        self._open: dict[str, list[Points]] = {}
        navigator.study_changed.connect(self._open.clear)
        canvas.add_layer(self._paint, 60)

    def of(self, document: Document) -> list[Points]:
        key = self._key(document)
        if key not in self._open:
            self._open[key] = self._session.project.records.get(_KIND, key, [])
        return self._open[key]

    def store(self, document: Document) -> None:
        self._canvas.redraw()
        records = self._session.project.records
        records.put(_KIND, self._key(document), self.of(document), image_id=document.record.id)

    def clear(self) -> None:
        self._canvas.gestures.abandon()
        if document := self._session.loaded:
            self.of(document).clear()
            self.store(document)

    def _paint(self, painter: QPainter, viewport: Viewport) -> None:
        assert viewport.document
        for points in self.of(viewport.document):
            line = mapped(viewport.transform, np.array(points))
            draw_line(painter, line, theme.MEASURE, width=1.2)
            for x, y in line:
                painter.drawEllipse(QPointF(x, y), 2.5, 2.5)
            if viewport.rect().contains(int(line[1, 0]), int(line[1, 1])):
                text = measurement_caption(points, viewport.document.record.header.spacing)
                draw_tag(painter, QPointF(*line[1] + 7), text, theme.MEASURE)

    def _key(self, document: Document) -> str:
        return f"{document.record.id} {document.reading.reader.id} {document.shown_frame}"


class Ruler(Tool):
    """Lays a ruler, and moves or removes the points of any measurement."""

    name, title, icon, key = "ruler", "Ruler", "ruler", "R"
    hint = "Drag to measure. Drag an end to adjust it; Ctrl+click an end to remove the ruler."
    count = 2

    def __init__(self, measurements: Measurements) -> None:
        self._measurements = measurements
        self._held: tuple[Document, Points, int] | None = None
        self._before: list[Points] = []
        self._new = False

    @property
    def busy(self) -> bool:
        return self._held is not None

    def press(self, pointer: Pointer) -> bool:
        if self._held and self._held[0] is pointer.document:
            self.drag(pointer)
            return True
        self.cancel()
        lines = self._measurements.of(pointer.document)
        self._before = [[list(point) for point in points] for points in lines]
        for points in lines:
            for index, point in enumerate(points):
                if measure.distance(point, pointer.point, None) <= pointer.reach:
                    if pointer.control:
                        lines.remove(points)
                        self._measurements.store(pointer.document)
                    else:
                        self._held, self._new = (pointer.document, points, index), False
                    return True
        lines.append([list(pointer.point), list(pointer.point)])
        self._held, self._new = (pointer.document, lines[-1], 1), True
        return True

    def drag(self, pointer: Pointer) -> None:
        if self._held and self._held[0] is pointer.document:
            _, points, index = self._held
            points[index] = list(pointer.point)
            pointer.viewport.update()

    hover = drag

    def release(self, pointer: Pointer) -> None:
        if self._held is None:
            return
        document, points, index = self._held
        if self._new and measure.distance(points[index - 1], points[index], None) < pointer.reach:
            return  # A click, not a drag: the point follows the pointer until the next click.
        if self._new and len(points) < self.count:
            points.append(list(pointer.point))
            self._held = document, points, index + 1
        else:
            self._held = None
            self._measurements.store(document)

    def cancel(self) -> bool:
        held, self._held = self._held, None
        if held:
            self._measurements.of(held[0])[:] = self._before
        return held is not None


class Angle(Ruler):
    """Lays an angle."""

    name, title, icon, key = "angle", "Angle", "angle-acute", "A"
    hint = "Click an end, the corner and the other end. Ctrl+click a point to remove the angle."
    count = 3


def add_tools(
    commands: Commands, session: Session, window: MainWindow, measurements: Measurements
) -> None:
    window.add_tool(Ruler(measurements), order=300)
    window.add_tool(Angle(measurements), order=301)
    add = commands.section("Draw", 302, enabled=lambda: session.loaded)
    add("measure.clear", "Remove rulers and angles", measurements.clear)
