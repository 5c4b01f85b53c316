"""The visible part of an image, resampled to device pixels."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRect, QRectF
from PySide6.QtGui import QImage, QPainter, QTransform

from mammoviewer.imaging.arrays import Box, Pixels
from mammoviewer.imaging.mammogram import Mammogram


class Raster:
    """Pixel levels on the device's grid, so that a new window or enhancer is one table look-up."""

    def __init__(self, image: Mammogram, transform: QTransform, view: QRectF, ratio: float) -> None:
        self.image, self.ratio = image, ratio
        self._to_device = transform * QTransform.fromScale(ratio, ratio)
        self._view = QTransform.fromScale(ratio, ratio).mapRect(view).toAlignedRect()
        self.area = self._covered(image.box)
        """The device pixels that `levels` covers."""
        scale = abs(self._to_device.determinant()) ** 0.5
        index = image.pyramid.index_for(scale)
        level = image.pyramid.level(index)
        box = Box(0, 0, level.shape[1] << index, level.shape[0] << index)
        self.levels: Pixels = self._warp(level, box, self.area, smooth=abs(scale - 1) > 1e-6)

    def sample(self, array: NDArray[Any], box: Box, *, smooth: bool = False) -> NDArray[Any]:
        """An array that covers `box` of the image, on the grid of `levels[window(box)]`."""
        return self._warp(array, box, self._covered(box) & self.area, smooth)

    def window(self, box: Box) -> tuple[slice, slice]:
        """The part of `levels` that shows `box` of the image."""
        part = (self._covered(box) & self.area).translated(-self.area.topLeft())
        if part.isEmpty():
            return slice(0, 0), slice(0, 0)
        return slice(part.top(), part.bottom() + 1), slice(part.left(), part.right() + 1)

    def draw(self, painter: QPainter, array: NDArray[Any], box: Box | None = None) -> None:
        """Paint 8-bit greys, or premultiplied ARGB words, made on this grid."""
        if not array.size:
            return
        array = np.ascontiguousarray(array)
        grey = array.dtype == np.uint8
        kind = (
            QImage.Format.Format_Grayscale8 if grey else QImage.Format.Format_ARGB32_Premultiplied
        )
        picture = QImage(array.data, array.shape[1], array.shape[0], array.strides[0], kind)
        picture.setDevicePixelRatio(self.ratio)
        area = self.area if box is None else self._covered(box) & self.area
        painter.drawImage(QPointF(area.topLeft()) / self.ratio, picture)

    def _covered(self, box: Box) -> QRect:
        rect = self._to_device.mapRect(QRectF(box.x0, box.y0, box.width, box.height))
        left, top = round(rect.left()), round(rect.top())
        return QRect(left, top, round(rect.right()) - left, round(rect.bottom()) - top) & self._view

    def _warp(self, array: NDArray[Any], box: Box, area: QRect, smooth: bool) -> NDArray[Any]:
        if area.isEmpty():
            return np.zeros((0, 0), array.dtype)
        # OpenCV counts from pixel centres, Qt and the project from corners.
        back = (
            QTransform.fromTranslate(area.x() + 0.5, area.y() + 0.5)
            * self._to_device.inverted()[0]
            * QTransform.fromTranslate(-box.x0, -box.y0)
            * QTransform.fromScale(array.shape[1] / box.width, array.shape[0] / box.height)
            * QTransform.fromTranslate(-0.5, -0.5)
        )
        matrix = np.array(
            [[back.m11(), back.m21(), back.dx()], [back.m12(), back.m22(), back.dy()]]
        )
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST)
        size = (area.width(), area.height())
        source = array.view(np.uint8) if array.dtype == bool else array
        warped = cv2.warpAffine(source, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return warped.view(array.dtype)
