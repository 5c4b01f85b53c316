"""The dense area on the images: a tint, inside a line round the tissue that counts."""

import cv2
import numpy as np
from PySide6.QtGui import QColor, QPainter

from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.density.areas import DenseAreas
from mammoviewer.gui.widgets import theme
from mammoviewer.methods.density.area import DenseArea

_BGRA = np.array([QColor(theme.PREVIEW).rgba()], np.uint32).view(np.uint8)
_SHADES = np.outer((0, 0.35, 0.65), _BGRA).astype(np.uint8).view(np.uint32).ravel()
"""Premultiplied: clear, the tint, the line."""
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class DenseOverlay:
    """Paints each viewport's dense area, and gives its percentage for the corner."""

    def __init__(self, canvas: ViewportGrid, areas: DenseAreas) -> None:
        self._canvas, self._areas = canvas, areas
        canvas.add_layer(self._paint, 25)
        canvas.badges.append(self._badge)
        areas.changed.connect(canvas.redraw)

    def _area(self, viewport: Viewport) -> tuple[DenseArea, float] | None:
        document = viewport.document
        area = self._areas.of(document) if document and self._areas.active else ""
        if document is None or isinstance(area, str):
            return None
        threshold = self._areas.threshold(document)
        return area, area.automatic if threshold is None else threshold

    def _badge(self, viewport: Viewport) -> str:
        found = self._area(viewport) if self._canvas.marks_shown else None
        return f"Dense area {100 * found[0].share(found[1]):.0f} %" if found else ""

    def _paint(self, painter: QPainter, viewport: Viewport) -> None:
        if not (found := self._area(viewport)) or viewport.raster.area.isEmpty():
            return
        (area, threshold), raster = found, viewport.raster
        box = raster.image.box
        counted = raster.sample(area.counted * np.uint8(255), box, smooth=True) > 127
        dense = counted & (raster.sample(area.levels, box, smooth=True) > threshold)
        within = cv2.erode(counted.view(np.uint8), _CROSS, iterations=round(raster.ratio))
        shade = dense.view(np.uint8)
        shade[counted & ~within.view(bool)] = 2
        viewport.blank_text(raster, shade, box)
        raster.draw(painter, _SHADES.take(shade), box)
