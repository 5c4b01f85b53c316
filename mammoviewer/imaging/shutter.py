"""Display shutters (PS3.3 C.7.6.11 and C.7.6.15). They never change what methods see."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Mask
from mammoviewer.imaging.overlay_plane import OverlayPlane


@dataclass(frozen=True)
class Shutter:
    """A pixel shows only if every shape leaves it open. Rows and columns count from 0."""

    rectangle: tuple[int, ...] = ()
    """The first and last open column, then the first and last open row."""
    circle: tuple[int, ...] = ()
    """The centre's row and column, and the radius along a row."""
    polygon: tuple[int, ...] = ()
    """The row and column of each vertex."""
    bitmap: OverlayPlane | None = None
    """Its set bits are covered."""
    grey: int = 0
    """From 0 to 255."""

    @property
    def words(self) -> str:
        shapes = {
            "rectangular": self.rectangle,
            "circular": self.circle,
            "polygonal": self.polygon,
            "bitmap": self.bitmap,
        }
        return f"Display shutter ({', '.join(name for name, shape in shapes.items() if shape)})"


@lru_cache(maxsize=8)
def covered(shutter: Shutter, shape: tuple[int, int], aspect: float) -> Mask:
    """The pixels behind a shutter. `aspect` is a pixel's height over its width."""
    hidden = np.zeros(shape, bool)
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    if shutter.rectangle:
        left, right, top, bottom = shutter.rectangle
        hidden |= (columns < left) | (columns > right)
        hidden |= (rows < top) | (rows > bottom)
    if shutter.circle:
        row, column, radius = shutter.circle
        hidden |= (columns - column) ** 2 > radius**2 - ((rows - row) * aspect) ** 2
    if shutter.polygon:
        vertices = np.reshape(shutter.polygon, (-1, 2))[:, ::-1].astype(np.int32)
        hidden |= cv2.fillPoly(np.zeros(shape, np.uint8), [vertices], (1,)) == 0
    if shutter.bitmap and (plane := shutter.bitmap.inside(shape)):
        hidden[plane.box.slices] |= plane.mask
    return hidden
