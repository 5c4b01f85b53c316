"""Zoom, pan and window, linked across the views that hang together."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QPointF, QRectF

from mammoviewer.gui.canvas.camera import Camera
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.session import Session
from mammoviewer.imaging.arrays import Box


class Navigation:
    """Sets the camera and the look of a viewport, and of the others while they are linked."""

    def __init__(self, session: Session, filled: Callable[[], list[Viewport]]) -> None:
        self._session, self._filled = session, filled
        self.linked = True
        self.fitted = True

    def fit(self) -> None:
        """Show all views at the one size at which the largest fits."""
        self.fitted = True
        viewports = self._filled()
        zoom = min((viewport.placement.fitting_zoom for viewport in viewports), default=1)
        for viewport in viewports:
            viewport.camera = Camera(zoom)
            viewport.update()

    def keep_fitted(self) -> None:
        if self.fitted:
            self.fit()

    def move(self, viewport: Viewport, camera: Camera) -> None:
        self.fitted = False
        for other in self.linked_with(viewport):
            other.camera = camera
            other.update()

    def pan(self, viewport: Viewport, by: QPointF) -> None:
        self.move(viewport, viewport.placement.panned(viewport.camera, by))

    def zoom(self, viewport: Viewport, zoom: float, at: QPointF | None = None) -> None:
        """Zoom about `at`, or else the pointer, or else the middle of what is visible."""
        placement = viewport.placement
        if at is None:
            whole = QRectF(0, 0, placement.header.columns, placement.header.rows)
            visible = viewport.transform.mapRect(whole) & QRectF(viewport.rect())
            at = viewport.cursor_at or visible.center()
        self.move(viewport, placement.zoomed(viewport.camera, zoom, at))

    def zoom_by(self, viewport: Viewport, factor: float, at: QPointF | None = None) -> None:
        self.zoom(viewport, viewport.camera.zoom * factor, at)

    def actual_size(self, viewport: Viewport) -> None:
        """Show every linked view at one device pixel a stored pixel, whatever its pixel size."""
        self.zoom(viewport, viewport.placement.actual_zoom)
        for other in self.linked_with(viewport):
            other.camera = replace(other.camera, zoom=other.placement.actual_zoom)

    def centre_on(self, viewport: Viewport, x: float, y: float) -> None:
        self.pan(viewport, QRectF(viewport.rect()).center() - viewport.to_screen(x, y))

    def reveal(self, viewport: Viewport, box: Box) -> None:
        """Bring part of the image into view, if it is not."""
        if not QRectF(viewport.rect()).contains(viewport.to_screen(*box.centre)):
            self.centre_on(viewport, *box.centre)

    def adjust(self, viewport: Viewport, **look: Any) -> None:
        """Set fields of the Look."""
        for other in self.linked_with(viewport):
            assert other.document
            self._session.set_look(other.document, replace(other.document.look, **look))

    def linked_with(self, viewport: Viewport) -> list[Viewport]:
        """The viewports that move when this one does, itself included."""
        return self._filled() if self.linked else [viewport]
