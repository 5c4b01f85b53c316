"""Painting a prediction: dashed and in the model's colour, unlike a person's finding."""

import textwrap
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Prediction
from mammoviewer.gui.canvas.painting import draw_outline, draw_tag, tag_outline
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.widgets import theme

CLASS_COLOURS = ("#0072b2", theme.MODEL, "#cc79a7", "#00c795", "#d55e00", "#9d9dff")
"""The first class is the background, and is only tinted."""
_MOST_TAGS = 12
_CORNER_LETTERS, _CORNER_LINES = 22, 5
"""The room that a view's corner text takes."""


def paint_map(painter: QPainter, viewport: Viewport, shown: Map) -> None:
    raster = viewport.raster
    if shown.classes:
        codes, table = shown.values.astype(np.uint8), _class_table(len(shown.classes))
    else:
        codes, table = (shown.values.clip(0, 1) * 255).astype(np.uint8), _HEAT
    on_screen = raster.sample(codes, shown.box, smooth=not shown.classes)
    colours = table.take(on_screen, mode="clip")
    viewport.blank_text(raster, colours, shown.box)
    raster.draw(painter, colours, shown.box)


def paint_shapes(
    painter: QPainter, viewport: Viewport, prediction: Prediction, colour: str
) -> None:
    transform = viewport.transform
    for outline in prediction.outlines:
        draw_outline(painter, transform, outline, colour, dashed=True, width=2)
    for rank, mark in enumerate(prediction.marks, 1):
        ring = mark.ring(least_radius=10 / viewport.scale)
        draw_outline(painter, transform, ring, colour, dashed=True, width=2)
        if rank <= _MOST_TAGS:
            tag_outline(painter, transform, ring, f"Mark {rank}: {mark.score:.2f}", colour)


def paint_caption(
    painter: QPainter,
    viewport: Viewport,
    lines: list[str],
    colour: str,
    beside: Sequence[Outline],
    taken: int,
) -> int:
    """Beside the outlines, since readers' tags lie above and below it; else atop the view.

    There it goes below the height that earlier captions have `taken`, and returns its own.
    """
    metrics = painter.fontMetrics()
    letter, room = metrics.averageCharWidth(), viewport.width()
    free = room - 2 * _CORNER_LETTERS * letter
    crowded = not beside and max(map(metrics.horizontalAdvance, lines)) + 8 > free
    letters = max(12, (room // 2 if crowded else room) // (letter + 1))
    lines = [part for line in lines for part in textwrap.wrap(line, letters)]
    width, height = max(map(metrics.horizontalAdvance, lines)) + 8, len(lines) * metrics.height()
    at = QPointF((room - width) / 2, 6 + taken)
    if crowded:  # Below the corner text, on the side away from the chest wall.
        left = viewport.document and viewport.document.record.header.side == "L"
        at = QPointF(room - width - 4 if left else 4, _CORNER_LINES * metrics.height() + taken)
    if beside:
        place = QRectF()
        for box in (outline.bounds for outline in beside):
            place |= viewport.transform.mapRect(
                QRectF(box.x0, box.y0, box.width + 1, box.height + 1)
            )
        if not place.intersects(QRectF(viewport.rect())):
            return 0
        top = place.center().y() - height / 2
        if place.right() + 10 + width <= viewport.width():
            at = QPointF(place.right() + 10, top)
        elif place.left() - 10 - width >= 0:
            at = QPointF(place.left() - 10 - width, top)
        else:
            at = place.topLeft() - QPointF(0, height + 2 * metrics.height())
    draw_tag(painter, at, "\n".join(lines), colour)
    return 0 if beside else height + 8


def _premultiplied(rgb: NDArray[np.number], alpha: NDArray[np.floating]) -> NDArray[np.uint32]:
    """As ARGB."""
    parts = np.rint(np.column_stack([np.full(len(alpha), 255), rgb]) * alpha[:, None])
    return (parts.astype(np.uint32) << np.array([24, 16, 8, 0], np.uint32)).sum(1, np.uint32)


def class_colour(index: int) -> str:
    return CLASS_COLOURS[index and 1 + (index - 1) % (len(CLASS_COLOURS) - 1)]


def _class_table(classes: int) -> NDArray[np.uint32]:
    rgb, alpha = np.zeros((256, 3)), np.zeros(256)
    for index in range(min(classes, 255)):
        colour = QColor(class_colour(index))
        rgb[index], alpha[index] = (
            (colour.red(), colour.green(), colour.blue()),
            0.6 if index else 0.22,
        )
    return _premultiplied(rgb, alpha)


_RAMP = np.linspace(60, 225, 256).astype(np.uint8)[:, None]
_HEAT = _premultiplied(
    cv2.applyColorMap(_RAMP, cv2.COLORMAP_INFERNO)[:, 0, ::-1], np.linspace(0, 0.7, 256)
)
