"""Zoom, pan and window, linked across the views that hang together."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QPointF, QRectF

from mammoviewer.gui.canvas.camera import Camera
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.imaging.arrays import Box

if TYPE_CHECKING:
    from mammoviewer.gui.canvas.grid import ViewportGrid


class Navigation:
    def __init__(self, canvas: "ViewportGrid") -> None:
        self._canvas = canvas
        self.linked = True
        self.fitted = True

    def fit(self) -> None:
        """All views at the one size at which the largest fits."""
        self.fitted = True
        viewports = self._canvas.filled()
        zoom = min((viewport.placement.fitting_zoom for viewport in viewports), default=1)
        for viewport in viewports:
            viewport.camera = Camera(zoom)
        self._canvas.redraw()

    def keep_fitted(self) -> None:
        if self.fitted:
            self.fit()

    def move(self, viewport: Viewport, camera: Camera) -> None:
        self.fitted = False
        for other in self._with(viewport):
            other.camera = camera
            other.update()

    def pan(self, viewport: Viewport, by: QPointF) -> None:
        self.move(viewport, viewport.placement.panned(viewport.camera, by))

    def zoom(self, viewport: Viewport, zoom: float, at: QPointF | None = None) -> None:
        """About `at`, or else the pointer, or else the middle of what is visible."""
        placement = viewport.placement
        if at is None:
            whole = QRectF(0, 0, placement.header.columns, placement.header.rows)
            visible = viewport.transform.mapRect(whole) & QRectF(viewport.rect())
            at = viewport.cursor_at or visible.center()
        self.move(viewport, placement.zoomed(viewport.camera, zoom, at))

    def actual_size(self, viewport: Viewport) -> None:
        """Every linked view at one device pixel a stored pixel, whatever its pixel size."""
        self.zoom(viewport, viewport.placement.actual_zoom)
        for other in self._with(viewport):
            other.camera = replace(other.camera, zoom=other.placement.actual_zoom)

    def centre_on(self, viewport: Viewport, x: float, y: float) -> None:
        self.pan(viewport, QRectF(viewport.rect()).center() - viewport.to_screen(x, y))

    def reveal(self, viewport: Viewport, box: Box) -> None:
        """Bring part of the image into view, if it is not."""
        if not QRectF(viewport.rect()).contains(viewport.to_screen(*box.centre)):
            self.centre_on(viewport, *box.centre)

    def adjust(self, viewport: Viewport, **look: Any) -> None:
        """Set fields of the Look."""
        for other in self._with(viewport):
            assert other.document
            self._canvas.session.set_look(other.document, replace(other.document.look, **look))

    def _with(self, viewport: Viewport) -> list[Viewport]:
        return self._canvas.filled() if self.linked else [viewport]
