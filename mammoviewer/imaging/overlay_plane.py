"""One frame of a DICOM overlay plane (PS3.3 C.9.2)."""

import zlib
from dataclasses import dataclass

import numpy as np

from mammoviewer.imaging.arrays import Box, Mask


@dataclass(frozen=True)
class OverlayPlane:
    """The box round a plane's set bits, and those bits, compressed."""

    left: int
    top: int
    rows: int
    columns: int
    bits: bytes
    roi: bool = False
    """The bits fill a region of interest. Otherwise they are graphics or text."""

    @staticmethod
    def of_mask(mask: Mask, left: int, top: int, *, roi: bool = False) -> "OverlayPlane | None":
        """None if no bit is set."""
        rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
        if not rows.size:
            return None
        crop = mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        bits = zlib.compress(np.packbits(crop).tobytes())
        left, top = left + int(columns[0]), top + int(rows[0])
        return OverlayPlane(left, top, crop.shape[0], crop.shape[1], bits, roi)

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, self.left + self.columns, self.top + self.rows)

    @property
    def mask(self) -> Mask:
        """The bits in `box`."""
        size = self.rows * self.columns
        packed = np.frombuffer(zlib.decompressobj().decompress(self.bits, size // 8 + 1), np.uint8)
        return np.unpackbits(packed, count=size).view(bool).reshape(self.rows, self.columns)

    def inside(self, shape: tuple[int, int]) -> "OverlayPlane | None":
        """The part that lies on an image of this shape."""
        part = self.box.whole(shape)
        if part == self.box:
            return self
        if not (part.width and part.height):
            return None
        left, top = int(part.x0), int(part.y0)
        mask = self.mask[top - self.top :, left - self.left :][: part.shape[0], : part.shape[1]]
        return OverlayPlane.of_mask(mask, left, top, roi=self.roi)
