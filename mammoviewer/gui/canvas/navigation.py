"""Zoom, pan and window, linked across the views that hang together."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from mammoviewer.gui.canvas.camera import Camera
from mammoviewer.gui.canvas.painting import mapped
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.session import Session
from mammoviewer.imaging.arrays import Box, Floats
from mammoviewer.imaging.framing import all_tissue
from mammoviewer.reading.zoom import tile_corners


class Navigation:
    """Sets the camera and the look of a viewport, and of the others while they are linked."""

    def __init__(self, session: Session, filled: Callable[[], list[Viewport]]) -> None:
        self._session, self._filled = session, filled
        self.linked = True
        self.tile: tuple[int, int] | None = None
        """During a pass at 1:1, the tile's index and the number of tiles."""
        self.study_extent = (0.0, 0.0)
        """The width and height, in units, of the study's largest breast. Fitting leaves it room."""
        self._moved = False

    @property
    def fitted(self) -> bool:
        return not self._moved and self.tile is None

    def fit(self) -> None:
        """Show all views at the one size at which the study's largest breast fits."""
        self._moved, viewports = False, self._filled()
        loaded = [v for v in viewports if v.document and v.document.image]
        zooms = [viewport.placement.fitting_zoom for viewport in loaded or viewports]
        if viewports and all(self.study_extent):
            width, height = self.study_extent
            zooms += [min(v.width() / width, v.height() / height) for v in viewports]
        for viewport in viewports:
            viewport.camera = Camera(min(zooms))
            viewport.update()
        self.tile = None

    def fit_whole(self, viewport: Viewport) -> None:
        """Show the whole of the image, with its labels and empty detector."""
        for view in self.linked_with(viewport):
            header = view.placement.header
            whole = replace(view.placement, box=Box(0, 0, header.columns, header.rows))
            view.camera = Camera(whole.fitting_zoom)
            by = whole.transform(view.camera).map(QPointF()) - view.to_screen(0, 0)
            view.camera = view.placement.panned(view.camera, by)
            view.update()
        self._moved = True

    def keep_in_place(self) -> None:
        """Fit again, or show the tile again, unless the reader has moved the views."""
        if self._moved:
            return
        if self.tile is None:
            self.fit()
        else:
            self.show_tile(self.tile[0])

    def show_tile(self, index: int) -> None:
        """Show all views at 1:1 on this tile of their tissue; -1 is the last."""
        viewports = self._filled()
        loaded = [v for v in viewports if v.document and v.document.image]
        self._moved = False
        if not loaded:
            self.tile = (index, 0)
            return
        cells, sizes = zip(*map(_tissue_on_screen, loaded), strict=True)
        width, height = min(v.width() for v in loaded), min(v.height() for v in loaded)
        corners = tile_corners(np.concatenate(cells), width, height, max(sizes))
        if len(loaded) == sum(not (v.document and v.document.problem) for v in viewports):
            index = min(index, len(corners) - 1) % len(corners)
        left, top = corners[min(index, len(corners) - 1)]
        for viewport in viewports:
            zoom = viewport.placement.actual_zoom
            viewport.camera = Camera(zoom, left / zoom, top / zoom)
            viewport.update()
        self.tile = (index, len(corners))

    def step_tile(self, direction: int) -> bool:
        """Go to the next tile of the pass, or the one before. False past either end."""
        if self.tile is None or not 0 <= self.tile[0] + direction < self.tile[1]:
            return False
        self.show_tile(self.tile[0] + direction)
        return True

    def move(self, viewport: Viewport, camera: Camera) -> None:
        self._moved = True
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


def _tissue_on_screen(viewport: Viewport) -> tuple[Floats, float]:
    """Where the cells of the tissue's mask lie at 1:1, from the justified edge, and their size."""
    assert viewport.document and viewport.document.image
    image, placement = viewport.document.image, viewport.placement
    mask = all_tissue(image)
    cell = np.divide(image.shape, mask.shape)[::-1]
    places = (np.argwhere(mask)[:, ::-1] + 0.5) * cell
    points = mapped(placement.transform(Camera(placement.actual_zoom)), places)
    if placement.inward < 0:
        points[:, 0] = viewport.width() - points[:, 0]
    return points, 2 * cell.max() / placement.pixel_ratio
