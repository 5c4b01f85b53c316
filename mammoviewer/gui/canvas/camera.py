"""Where an image lies in its viewport."""

from dataclasses import dataclass, replace
from enum import Enum

from PySide6.QtCore import QPointF, QSizeF
from PySide6.QtGui import QTransform

from mammoviewer.imaging.header import Header, Orientation

MOST_ZOOM = 64.0


class Edge(Enum):
    """The side of the viewport that an image is justified to."""

    LEFT = 0.0
    CENTRE = 0.5
    RIGHT = 1.0


@dataclass(frozen=True)
class Camera:
    """Zoom and pan, free of pixel size and mirrored with the edge, so that views can share it."""

    zoom: float
    """Logical screen pixels a unit."""
    depth: float = 0.0
    """Units of the image that lie beyond the justified edge."""
    drop: float = 0.0
    """Units from the image's middle down to the viewport's."""


@dataclass(frozen=True)
class Placement:
    """One image in a viewport of some size."""

    header: Header
    orientation: Orientation
    edge: Edge
    pixel: tuple[float, float]
    """Units across and down a stored pixel: millimetres, or whatever makes the views agree."""
    size: QSizeF
    pixel_ratio: float

    @property
    def extent(self) -> tuple[float, float]:
        """The image's width and height as displayed, in units."""
        across, down = self.header.columns * self.pixel[0], self.header.rows * self.pixel[1]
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
        ) * self.edge.value - self._inward * camera.depth * camera.zoom
        top = (self.size.height() - height) / 2 - camera.drop * camera.zoom
        turn = self.orientation
        x, y = left + width * turn.flip_x, top + height * turn.flip_y
        x, y = (round(value * self.pixel_ratio) / self.pixel_ratio for value in (x, y))
        right, down = -1 if turn.flip_x else 1, -1 if turn.flip_y else 1
        sx, sy = self.pixel[0] * camera.zoom, self.pixel[1] * camera.zoom
        if turn.transpose:
            return QTransform(0, down * sx, right * sy, 0, x, y)
        return QTransform(right * sx, 0, 0, down * sy, x, y)

    def panned(self, camera: Camera, by: QPointF) -> Camera:
        """The camera moved by screen pixels. Some of the image always stays in view."""
        width, height = self.extent
        view_width, view_height = self.size.width() / camera.zoom, self.size.height() / camera.zoom
        depth = camera.depth - self._inward * by.x() / camera.zoom
        middle = (width - view_width) / 2 if self.edge is not Edge.CENTRE else 0
        reach_x, reach_y = 0.48 * (width + view_width), 0.48 * (height + view_height)
        return replace(
            camera,
            depth=min(max(depth, middle - reach_x), middle + reach_x),
            drop=min(max(camera.drop - by.y() / camera.zoom, -reach_y), reach_y),
        )

    def zoomed(self, camera: Camera, zoom: float, at: QPointF) -> Camera:
        """The camera at another zoom, with the point under `at` where it was."""
        least = min(self.fitting_zoom / 4, self.actual_zoom)
        zoom = min(max(zoom, least), max(MOST_ZOOM * self.actual_zoom, self.fitting_zoom))
        change = 1 / camera.zoom - 1 / zoom
        across = self._inward * (at.x() - self.size.width() * self.edge.value)
        down = at.y() - self.size.height() / 2
        return Camera(zoom, camera.depth + across * change, camera.drop + down * change)

    @property
    def _inward(self) -> int:
        return -1 if self.edge is Edge.RIGHT else 1
