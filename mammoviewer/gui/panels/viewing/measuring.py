"""Ruler and angle. Measurements are kept in the project, for each reader and frame."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from mammoviewer.domain import measure
from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.painting import draw_line, draw_tag, mapped
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.widgets import theme
from mammoviewer.imaging.header import Spacing

Points = list[list[float]]
"""Two for a ruler, three for an angle."""

_KIND = "measurements"


def install(bench: Application) -> None:
    measures = bench.parts["measures"] = Measures(bench)
    bench.window.add_tool(Ruler(measures), order=300)
    bench.window.add_tool(Angle(measures), order=301)
    bench.commands.add(
        "measure.clear",
        "Remove rulers and angles",
        measures.clear,
        menu="Draw",
        order=302,
        enabled=lambda: bench.session.loaded,
    )
    bench.canvas.add_layer(measures.paint, 60)


def reading(points: Points, spacing: Spacing | None) -> str:
    if len(points) == 3:
        return f"{measure.angle(points[0], points[1], points[2], spacing):.1f}°"
    length = measure.distance(points[0], points[1], spacing)
    return f"{length:.1f} {measure.unit(spacing)}, {measure.basis(spacing)}"


class Measures:
    def __init__(self, bench: Application) -> None:
        self._bench = bench
        self._open: dict[str, list[Points]] = {}
        bench.navigator.study_changed.connect(self._open.clear)

    def of(self, document: Document) -> list[Points]:
        key = self._key(document)
        if key not in self._open:
            self._open[key] = self._bench.session.project.records.get(_KIND, key, [])
        return self._open[key]

    def store(self, document: Document) -> None:
        self._bench.canvas.redraw()
        records = self._bench.session.project.records
        records.put(_KIND, self._key(document), self.of(document), image_id=document.record.id)

    def clear(self) -> None:
        self._bench.canvas.gestures.abandon()
        if document := self._bench.session.loaded:
            self.of(document).clear()
            self.store(document)

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        assert viewport.document
        for points in self.of(viewport.document):
            line = mapped(viewport.transform, np.array(points))
            draw_line(painter, line, theme.MEASURE, width=1.2)
            for x, y in line:
                painter.drawEllipse(QPointF(x, y), 2.5, 2.5)
            if viewport.rect().contains(int(line[1, 0]), int(line[1, 1])):
                text = reading(points, viewport.document.record.header.spacing)
                draw_tag(painter, QPointF(*line[1] + 7), text, theme.MEASURE)

    def _key(self, document: Document) -> str:
        return f"{document.record.id} {document.reading.reader.id} {document.shown_frame}"


class Ruler(Tool):
    name, title, icon, key = "ruler", "Ruler", "ruler", "R"
    hint = "Drag to measure. Drag an end to adjust it; Ctrl+click an end to remove the ruler."
    count = 2

    def __init__(self, measures: Measures) -> None:
        self._measures = measures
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
        lines = self._measures.of(pointer.document)
        self._before = [[list(point) for point in points] for points in lines]
        for points in lines:
            for index, point in enumerate(points):
                if measure.distance(point, pointer.point, None) <= pointer.reach:
                    if pointer.control:
                        lines.remove(points)
                        self._measures.store(pointer.document)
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
            self._measures.store(document)

    def cancel(self) -> bool:
        held, self._held = self._held, None
        if held:
            self._measures.of(held[0])[:] = self._before
        return held is not None


class Angle(Ruler):
    name, title, icon, key = "angle", "Angle", "angle-acute", "A"
    hint = "Click an end, the corner and the other end. Ctrl+click a point to remove the angle."
    count = 3
