"""Colours, text and marks for drawing exhibits, on the dark screen or on white paper."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from mammoviewer.gui.canvas.painting import polygon
from mammoviewer.gui.widgets import theme
from mammoviewer.teaching.walkthroughs.exhibits import Series

Align = Qt.AlignmentFlag
LEFT, RIGHT = Align.AlignLeft | Align.AlignVCenter, Align.AlignRight | Align.AlignVCenter


@dataclass(frozen=True)
class Shades:
    paper: str
    ink: str
    faint: str
    grid: str
    colours: tuple[str, ...]
    """In the order of the exhibits' colour numbers."""


SCREEN = Shades(
    theme.BACKGROUND,
    theme.TEXT,
    theme.MUTED,
    theme.FIELD,
    (
        theme.ACCENT,
        theme.MODEL,
        theme.PREVIEW,
        theme.OTHERS[0],
        theme.SELECTED,
        theme.MUTED,
        "#fff",
    ),
)
PAPER = Shades(
    "#fff",
    "#111",
    "#555",
    "#e4e4e4",
    ("#0072b2", "#e08600", "#009e73", "#cc79a7", "#b8a800", "#888", "#000"),
)


def line_height(painter: QPainter) -> float:
    return QFontMetricsF(painter.font()).height()


def text_width(painter: QPainter, text: str) -> float:
    return QFontMetricsF(painter.font()).horizontalAdvance(text)


def write(
    painter: QPainter, box: QRectF, text: str, colour: str, align: Align = Align.AlignCenter
) -> None:
    """One line, shortened if it must be."""
    metrics = QFontMetricsF(painter.font())
    painter.setPen(QColor(colour))
    painter.drawText(
        box, align, metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width() + 1)
    )


def draw_series(
    painter: QPainter, series: Series, points: np.ndarray, shades: Shades, floor: float = 0
) -> None:
    """`points` and `floor`, down to which a fill reaches, are in the painter's pixels."""
    colour, size = QColor(shades.colours[series.colour]), line_height(painter)
    if series.style == "fill":
        colour.setAlpha(90)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        feet = [[points[-1, 0], floor], [points[0, 0], floor]]
        painter.drawPolygon(polygon(np.vstack([points, feet])))
    elif series.style in ("dots", "star"):
        painter.setPen(QPen(QColor(shades.paper), 0.8))
        painter.setBrush(colour)
        radius = size * (0.21 if len(points) < 100 else 0.16)
        turn = np.arange(10) * np.pi / 5
        star = (size * np.tile([0.6, 0.25], 5) * [np.sin(turn), -np.cos(turn)]).T
        for point in points:
            if series.style == "star":
                painter.drawPolygon(polygon(point + star))
            else:
                painter.drawEllipse(QPointF(*point), radius, radius)
    else:
        style = Qt.PenStyle.DashLine if series.style == "dashes" else Qt.PenStyle.SolidLine
        painter.setPen(QPen(colour, size / 9, style, j=Qt.PenJoinStyle.RoundJoin))
        painter.drawPolyline(polygon(points[:: len(points) // 1000 + 1]))
    painter.setBrush(Qt.BrushStyle.NoBrush)
