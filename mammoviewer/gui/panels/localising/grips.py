"""Showing the landmarks, and dragging them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from mammoviewer.domain.landmarks import Correction, Landmarks
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.painting import draw_line, mapped
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.localising.painting import draw_nipple, draw_note
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.widgets import theme
from mammoviewer.imaging.arrays import Floats

_NIPPLE, _TOP, _MIDDLE, _BOTTOM = range(4)
_ALONG = np.array([[0.2], [0.5], [0.8]])
"""The wall's grips stand back from its ends, which lie on the image's edge."""
_NIPPLE_RADIUS = 9


@dataclass
class _Grab:
    start: Pointer
    grip: int
    landmarks: Landmarks
    before: Correction
    moved: bool = False

    def correction(self, to: Pointer) -> Correction:
        grips, header = _grips(self.landmarks), to.document.record.header
        shift = np.subtract((to.x, to.y), (self.start.x, self.start.y)) * self.moved
        wanted = (grips[self.grip] + shift).clip(0, header.shape[::-1])
        if self.grip == _NIPPLE:
            return replace(self.before, nipple=(float(wanted[0]), float(wanted[1])))
        grips[slice(_TOP, None) if self.grip == _MIDDLE else self.grip] += wanted - grips[self.grip]
        along = (grips[_BOTTOM] - grips[_TOP]) / (_ALONG[2] - _ALONG[0])
        if np.hypot(*along) < 4 * to.reach:  # Its grips could no longer be told apart.
            return self.before
        top = grips[_TOP] - _ALONG[0] * along
        (x0, y0), (x1, y1) = top.tolist(), (top + along).tolist()
        return replace(self.before, wall=((x0, y0), (x1, y1)))


class LandmarkGrips(Tool):
    """While the landmarks are shown, their grips can be dragged with any tool."""

    def __init__(self, canvas: ViewportGrid, editor: Editor, notify: Callable[[str], None]) -> None:
        self._canvas, self._editor, self._store = canvas, editor, editor.landmarks
        self._notify = notify
        self.shown = False
        self._grab: _Grab | None = None
        canvas.handles.append(self)
        canvas.add_layer(self._paint_landmarks, 45)
        canvas.gestures.abandoned.connect(self.cancel)

    def show(self, shown: bool) -> None:
        self.shown = shown
        if shown:
            self._canvas.show_marks(True)
            self._notify(
                "Drag the ring or a square to correct it; click an orange one to confirm it"
            )
        self._canvas.redraw()

    def press(self, pointer: Pointer) -> bool:
        if not (self.shown and self._canvas.marks_shown):
            return False
        record = pointer.document.record
        landmarks, before = self._store.of(record), self._store.correction(record)
        if not (landmarks and before):
            return False
        on_screen = mapped(pointer.viewport.transform, _grips(landmarks))
        gaps = np.hypot(*(on_screen - (pointer.position.x(), pointer.position.y())).T)
        if gaps.min() <= _NIPPLE_RADIUS + 2:
            self._grab = _Grab(pointer, int(gaps.argmin()), landmarks, before)
        return self._grab is not None

    def drag(self, pointer: Pointer) -> None:
        if grab := self._grab:
            grab.moved |= (pointer.position - grab.start.position).manhattanLength() >= 3
            if grab.moved:
                self._store.set_draft(pointer.document.record, grab.correction(pointer))

    def release(self, pointer: Pointer) -> None:
        if grab := self._grab:
            self.cancel()
            landmarks, nipple = grab.landmarks, grab.grip == _NIPPLE
            if grab.moved or not (landmarks.nipple_is if nipple else landmarks.wall_is).sure:
                name = "nipple" if nipple else landmarks.wall_name
                action = f"{'Move' if grab.moved else 'Confirm'} {name}"
                self._editor.correct(pointer.document, grab.correction(pointer), action)

    def cancel(self) -> bool:
        grab, self._grab = self._grab, None
        if grab:
            self._store.set_draft(grab.start.document.record, None)
        return grab is not None

    def _paint_landmarks(self, painter: QPainter, viewport: Viewport) -> None:
        document = viewport.document
        if not (self.shown and document and (landmarks := self._store.of(document.record))):
            return
        colour = theme.MEASURE if landmarks.wall_is.sure else theme.WARNING
        draw_line(painter, mapped(viewport.transform, np.array(landmarks.wall)), colour, width=1)
        painter.setPen(QColor(0, 0, 0))
        painter.setBrush(QColor(colour))
        for x, y in mapped(viewport.transform, _grips(landmarks))[_TOP:]:
            painter.drawRect(QRectF(x - 4.5, y - 4.5, 9, 9))
        draw_nipple(painter, viewport, landmarks, _NIPPLE_RADIUS)
        draw_note(painter, viewport, landmarks, landmarks.doubts, theme.WARNING)


def _grips(landmarks: Landmarks) -> Floats:
    top, bottom = np.array(landmarks.wall)
    return np.vstack([landmarks.nipple, top + _ALONG * (bottom - top)])
