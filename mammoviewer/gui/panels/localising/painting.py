"""What the bands and the landmarks both draw."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from mammoviewer.domain.landmarks import Landmarks
from mammoviewer.gui.canvas.painting import draw_line, draw_tag, mapped
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.widgets import theme

_TURN = np.linspace(0, 2 * np.pi, 25)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])


def draw_nipple(painter: QPainter, viewport: Viewport, landmarks: Landmarks, radius: float) -> None:
    centre = mapped(viewport.transform, np.array([landmarks.nipple]))
    colour = theme.MEASURE if landmarks.nipple_is.sure else theme.WARNING
    draw_line(painter, centre + radius * _CIRCLE, colour, width=1.2)


def draw_note(
    painter: QPainter, viewport: Viewport, landmarks: Landmarks, lines: Sequence[str], colour: str
) -> None:
    """Text in the upper corner on the nipple's side, where there is air."""
    nipple, *wall = mapped(viewport.transform, np.array([landmarks.nipple, *landmarks.wall]))
    x = viewport.width() if nipple[0] > np.mean(wall, axis=0)[0] else 0
    if lines:
        draw_tag(painter, QPointF(x, 30), "\n".join(lines), colour)
