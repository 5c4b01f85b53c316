"""Where an image lies in its viewport."""

from dataclasses import dataclass, replace
from enum import Enum

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QTransform

from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.header import Header, Orientation

MOST_ZOOM = 64.0


class Edge(Enum):
    """The side of the viewport that a breast is justified to."""

    LEFT = 0.0
    CENTRE = 0.5
    RIGHT = 1.0


@dataclass(frozen=True)
class Camera:
    """Zoom and pan, free of pixel size and mirrored with the edge, so that views can share it."""

    zoom: float
    """Logical screen pixels a unit."""
    depth: float = 0.0
    """Units of the breast that lie beyond the justified edge."""
    drop: float = 0.0
    """Units from the breast's middle down to the viewport's."""


@dataclass(frozen=True)
class Placement:
    """One image in a viewport of some size."""

    header: Header
    box: Box
    """The part that is fitted and justified: the breast, or else the whole image."""
    orientation: Orientation
    edge: Edge
    pixel: tuple[float, float]
    """Units across and down a stored pixel: millimetres, or whatever makes the views agree."""
    size: QSizeF
    pixel_ratio: float

    @property
    def extent(self) -> tuple[float, float]:
        """The box's width and height as displayed, in units."""
        across, down = self.box.width * self.pixel[0], self.box.height * self.pixel[1]
        return (down, across) if self.orientation.transpose else (across, down)

    @property
    def fitting_zoom(self) -> float:
        width, height = self.extent
        return min(max(self.size.width(), 1) / width, max(self.size.height(), 1) / height)

    @property
    def actual_zoom(self) -> float:
        """One stored pixel on one device pixel."""
        return 1 / (self.pixel[0] * self.pixel_ratio)

    def transform(self, camera: Camera) -> QTransform:
        """From stored pixels to the viewport, with the image's corner on a device pixel."""
        width, height = (length * camera.zoom for length in self.extent)
        left = (
            self.size.width() - width
        ) * self.edge.value - self.inward * camera.depth * camera.zoom
        top = (self.size.height() - height) / 2 - camera.drop * camera.zoom
        turn = self.orientation
        right, down = -1 if turn.flip_x else 1, -1 if turn.flip_y else 1
        sx, sy = self.pixel[0] * camera.zoom, self.pixel[1] * camera.zoom
        before = self.box.x0 * sx, self.box.y0 * sy
        across, above = before[::-1] if turn.transpose else before
        x, y = (
            left + width * turn.flip_x - right * across,
            top + height * turn.flip_y - down * above,
        )
        x, y = (round(value * self.pixel_ratio) / self.pixel_ratio for value in (x, y))
        if turn.transpose:
            return QTransform(0, down * sx, right * sy, 0, x, y)
        return QTransform(right * sx, 0, 0, down * sy, x, y)

    def panned(self, camera: Camera, by: QPointF) -> Camera:
        """The camera moved by screen pixels. Some of the image always stays in view."""
        image = self.transform(camera).mapRect(QRectF(0, 0, self.header.columns, self.header.rows))
        width, height = self.size.width(), self.size.height()
        kept_x, kept_y = 0.02 * (image.width() + width), 0.02 * (image.height() + height)
        x = min(max(by.x(), kept_x - image.right()), width - kept_x - image.left())
        y = min(max(by.y(), kept_y - image.bottom()), height - kept_y - image.top())
        depth = camera.depth - self.inward * x / camera.zoom
        return replace(camera, depth=depth, drop=camera.drop - y / camera.zoom)

    def zoomed(self, camera: Camera, zoom: float, at: QPointF) -> Camera:
        """The camera at another zoom, with the point under `at` where it was."""
        least = min(self.fitting_zoom / 4, self.actual_zoom)
        zoom = min(max(zoom, least), max(MOST_ZOOM * self.actual_zoom, self.fitting_zoom))
        change = 1 / camera.zoom - 1 / zoom
        across = self.inward * (at.x() - self.size.width() * self.edge.value)
        down = at.y() - self.size.height() / 2
        return Camera(zoom, camera.depth + across * change, camera.drop + down * change)

    @property
    def inward(self) -> int:
        """The direction on screen that leads away from the justified edge."""
        return -1 if self.edge is Edge.RIGHT else 1
