"""Draws what a DICOM file lays over its picture: overlay planes and display shutters."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor, QPainter

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.raster import Raster
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.widgets import theme
from mammoviewer.imaging.overlay_plane import OverlayPlane

_COLOURS = np.array([0, QColor(theme.MEASURE).rgba()], np.uint32)


class ShutterFilter:
    """Covers what lies behind each image's shutter, until the reader opens them."""

    def __init__(self, commands: Commands, canvas: ViewportGrid) -> None:
        self._canvas, self._open = canvas, False
        add = commands.section("View", 301)
        add("view.shutters", "Show what shutters cover", self._set_open, "Shift+H", checked=False)
        canvas.grey_filters.append(self._cover)
        canvas.badges.append(self._badge)

    def _set_open(self, opened: bool) -> None:
        self._open = opened
        self._canvas.redraw()

    def _cover(self, viewport: Viewport, raster: Raster, greys: NDArray[np.uint8]) -> None:
        assert viewport.document
        image = raster.image
        if not self._open and (shutter := image.shutter_in(viewport.document.look)):
            greys[raster.sample(image.behind(shutter), image.box)] = shutter.grey

    def _badge(self, viewport: Viewport) -> str:
        """The file's own shutter is among the image's notices."""
        document = viewport.document
        image = document.image if document else None
        if not (document and image and (shutter := image.shutter_in(document.look))):
            return ""
        return "SHUTTER OPEN" if self._open else "" if shutter is image.shutter else shutter.words


def install(commands: Commands, canvas: ViewportGrid) -> ShutterFilter:
    canvas.add_layer(_paint_planes, 20)
    return ShutterFilter(commands, canvas)


def _paint_planes(painter: QPainter, viewport: Viewport) -> None:
    """A plane may spell a name, or show where someone else saw a lesion."""
    document, visibility = viewport.document, viewport.canvas.session.visibility
    assert document and document.image
    planes = visibility.items(Content.IDENTITY, document.image.overlays_in(document.look))
    for plane in visibility.about_image(document.reading, planes):
        raster = viewport.raster
        step = 1 << max(0, int(np.ceil(-np.log2(viewport.scale * raster.ratio))))
        shown = raster.sample(_reduced(plane, step), plane.box)
        if plane.roi and shown.size:  # Only its edge, so that the lesion stays in sight.
            width = round(1.5 * raster.ratio)
            within = cv2.erode(shown, np.ones((3, 3)), iterations=width, borderValue=(0,))
            shown = shown - within
        raster.draw(painter, _COLOURS.take(shown), plane.box)


@lru_cache(maxsize=16)
def _reduced(plane: OverlayPlane, step: int) -> NDArray[np.uint8]:
    """1 where any of `step` by `step` bits is set, so that thin lines outlast zooming out."""
    mask = plane.mask
    for axis in (0, 1):
        mask = np.logical_or.reduceat(mask, np.arange(0, mask.shape[axis], step), axis)
    return mask.view(np.uint8)
