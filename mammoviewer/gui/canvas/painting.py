"""Outlines and text on an image, legible on both black and white."""

import numpy as np
import shiboken6
from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.gui.canvas.tags import Tag, add_tag, is_small, keep_tags_off
from mammoviewer.imaging.arrays import Box, Floats

_SHADOW = QColor(0, 0, 0, 150)
_MANY_VERTICES = 300


def mapped(transform: QTransform, points: Floats) -> Floats:
    matrix = np.array([[transform.m11(), transform.m12()], [transform.m21(), transform.m22()]])
    return points @ matrix + (transform.dx(), transform.dy())


def polygon(points: Floats) -> QPolygonF:
    """Points as a QPolygonF, copied in one piece: a QPointF for each is far too slow."""
    result = QPolygonF()
    result.resize(len(points))
    if len(points):
        memory = shiboken6.VoidPtr(result.data(), 16 * len(points), True)  # type: ignore[call-arg, arg-type]
        np.frombuffer(memory, np.float64)[:] = points.ravel()  # type: ignore[call-overload]
    return result


def draw_line(
    painter: QPainter, points: Floats, colour: str, *, dashed: bool = False, width: float = 1.6
) -> None:
    """A line through points of the viewport."""
    if len(points) <= _MANY_VERTICES:
        line = polygon(points)
        painter.setPen(QPen(_SHADOW, width + 1.6))
        painter.drawPolyline(line)
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        painter.setPen(QPen(QColor(colour), width, style))
        painter.drawPolyline(line)
        return
    # Qt strokes wide lines in quadratic time, and hairlines in linear time.
    step = 1 / painter.device().devicePixelRatioF()
    count = max(2, round(width / step))
    strokes = [(_SHADOW, count * step, count * step)]
    strokes += [
        (QColor(colour), *shift) for i in range(count) for shift in {(i * step, 0), (0, i * step)}
    ]
    for shade, dx, dy in strokes:
        pen = QPen(shade, 0)
        if dashed:
            pen.setDashPattern([7 / step, 4 / step])
        painter.setPen(pen)
        centring = (count - 1) * step / 2
        painter.drawPolyline(polygon(points + np.array([dx - centring, dy - centring])))


def draw_outline(
    painter: QPainter,
    transform: QTransform,
    outline: Outline,
    colour: str,
    *,
    dashed: bool = False,
    width: float = 1.6,
) -> None:
    keep_tags_off(painter, _extent(transform, outline))
    if outline.shape is Shape.POINT:
        centre = transform.map(QPointF(*outline.bounds.centre))
        for pen in (QPen(_SHADOW, width + 1.6), QPen(QColor(colour), width)):
            painter.setPen(pen)
            for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
                painter.drawLine(
                    QLineF(centre + QPointF(dx, dy) * 4, centre + QPointF(dx, dy) * 11)
                )
        return
    for ring in outline.rings():
        points = mapped(transform, np.concatenate([ring, ring[:1]]))
        draw_line(painter, points, colour, dashed=dashed, width=width)


def screen_rect(transform: QTransform, box: Box) -> QRectF:
    return transform.mapRect(QRectF(box.x0, box.y0, box.width, box.height))


def draw_tag(painter: QPainter, at: QPointF, text: str, colour: str) -> None:
    """Text on a dark plate with its top left near `at`, off outlines and other tags."""
    add_tag(painter, Tag(text, colour, at))


def tag_outline(
    painter: QPainter,
    transform: QTransform,
    outline: Outline,
    text: str,
    colour: str,
    *,
    short: str = "",
    needed: bool = False,
    above: bool = False,
) -> None:
    """A tag beside an outline that is in view, if there is room. `short` is for small viewports."""
    rect = _extent(transform, outline)
    if rect.intersects(painter.clipBoundingRect()):
        text = short if short and is_small(painter) else text
        rise = QPointF(0, painter.fontMetrics().height() + 4)
        at = rect.topLeft() - rise if above else rect.bottomLeft() + QPointF(0, 2)
        add_tag(painter, Tag(text, colour, at, rect, needed))


def _extent(transform: QTransform, outline: Outline) -> QRectF:
    """What an outline takes on screen, with its line and the margin that a reader looks at."""
    rect = screen_rect(transform, outline.bounds)
    margin = 12 if outline.shape is Shape.POINT else 6
    return rect + QMarginsF(margin, margin, margin, margin)
