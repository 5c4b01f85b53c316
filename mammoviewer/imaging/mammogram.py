"""One decoded image, or one frame of a tomosynthesis stack."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Box, Mask, Pixels, Values
from mammoviewer.imaging.greyscale import Greyscale, Look
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.overlay_plane import OverlayPlane
from mammoviewer.imaging.pyramid import Pyramid
from mammoviewer.imaging.shutter import Shutter, covered
from mammoviewer.imaging.text_free import Blanking, find_blanking
from mammoviewer.methods.histogram import looked_up
from mammoviewer.methods.segment.breast import breast_mask, spacing_from_size

OVERVIEW_SIZE = 512


@dataclass(frozen=True, eq=False)
class Mammogram:
    """An image's header, stored pixels and display tables."""

    header: Header
    pixels: Pixels
    """Stored values, shifted to start at 0 if they are signed. They index `greyscale`'s tables."""
    greyscale: Greyscale
    frame: int = 0
    colour: bool = False
    """The file holds a colour picture, and `pixels` its luminance."""
    negative: bool = False
    """The file shows a dark breast in white air, which was inverted on reading."""
    shutter: Shutter | None = None
    overlays: tuple[OverlayPlane, ...] = ()
    """The file's own, on this frame."""
    display_notices: tuple[str, ...] = ()
    """Of the file's shutter and overlay planes."""

    def __post_init__(self) -> None:
        # Here, because a decoded image gets a new header when a presentation state is imported.
        saved = tuple(
            w for w in self.header.saved_windows if self.frame in w.frames or not w.frames
        )
        if saved != self.greyscale.saved:
            object.__setattr__(self, "greyscale", replace(self.greyscale, saved=saved))

    @property
    def notices(self) -> tuple[str, ...]:
        """What the reader must be told about the picture."""
        negative = ("Stored as a negative, shown inverted",) * self.negative
        return self.header.notices + negative + self.display_notices

    def shutter_in(self, look: Look) -> Shutter | None:
        """That of the saved window in use, or else the file's."""
        saved = self.greyscale.preset(look).saved
        return (saved and saved.shutter) or self.shutter

    def overlays_in(self, look: Look) -> tuple[OverlayPlane, ...]:
        """The file's, and those of the saved window in use."""
        saved = self.greyscale.preset(look).saved
        return self.overlays + (saved.overlays if saved else ())

    def behind(self, shutter: Shutter) -> Mask:
        """The pixels that a shutter covers."""
        spacing = self.header.spacing
        return covered(shutter, self.shape, spacing.row / spacing.column if spacing else 1.0)

    @property
    def shape(self) -> tuple[int, int]:
        return self.header.shape

    @property
    def box(self) -> Box:
        return Box(0, 0, self.header.columns, self.header.rows)

    @cached_property
    def pyramid(self) -> Pyramid:
        return Pyramid(self.pixels)

    def values(self, box: Box | None = None, shape: tuple[int, int] | None = None) -> Values:
        """What methods see: 0 to 1 after the default VOI, tissue bright, padding 0.

        `box` is cut to the whole pixels that it touches inside the image; `shape` resamples.
        """
        pixels = self.pixels if box is None else self.pixels[box.whole(self.shape).slices]
        values = looked_up(self.greyscale.curve, pixels)
        return values if shape is None else resampled(values, shape)

    @cached_property
    def overview(self) -> Values:
        """The whole image's values, at most `OVERVIEW_SIZE` on the longer side."""
        scale = min(1.0, OVERVIEW_SIZE / max(self.shape))
        level = self.pyramid.level(self.pyramid.index_for(scale))
        rows, columns = (max(1, round(size * scale)) for size in self.shape)
        return resampled(self.greyscale.curve.take(level), (rows, columns))

    @cached_property
    def breast(self) -> Mask:
        """The breast, without air, labels or tape, at the size of `overview`."""
        return breast_mask(self.overview)

    @cached_property
    def blanking(self) -> Blanking:
        """Where burned-in text lies. It first takes up to a second: not for the GUI thread."""
        return find_blanking(self.pixels, self.greyscale, self.overview, self.breast)

    @property
    def blanking_is_known(self) -> bool:
        """Whether `blanking` and `text_free_mask` have been computed."""
        return "blanking" in vars(self)

    @property
    def text_free_mask(self) -> Mask:
        """Every breast with its skin, less any burned-in text, at the size of `overview`."""
        return self.blanking.kept

    @cached_property
    def mm_per_pixel(self) -> float:
        """The pixel size, guessed if unknown: for resampling, never for measuring."""
        if spacing := self.header.spacing:
            return (spacing.row * spacing.column) ** 0.5
        return spacing_from_size(self.breast) * self.breast.shape[0] / self.header.rows

    def tissue(self, box: Box | None = None, shape: tuple[int, int] | None = None) -> Mask:
        """`breast` on the grid of `values(box, shape)`."""
        return self._on_grid(self.breast, box, shape)

    def text_free(self, box: Box | None = None, shape: tuple[int, int] | None = None) -> Mask:
        """`text_free_mask` on the grid of `values(box, shape)`."""
        return self._on_grid(self.text_free_mask, box, shape)

    def _on_grid(self, small: Mask, box: Box | None, shape: tuple[int, int] | None) -> Mask:
        box = self.box if box is None else box.whole(self.shape)
        rows, columns = shape or box.shape
        y = (box.y0 + (np.arange(rows) + 0.5) * box.height / max(rows, 1)) / self.header.rows
        x = (box.x0 + (np.arange(columns) + 0.5) * box.width / max(columns, 1)) / self.shape[1]
        picked = small.take((y * small.shape[0]).astype(int), axis=0, mode="clip")
        return picked.take((x * small.shape[1]).astype(int), axis=1, mode="clip")


def resampled(values: Values, shape: tuple[int, int]) -> Values:
    """Resize to `shape`: area-averaged when shrinking, bilinear when growing."""
    if values.shape == shape:
        return values
    shrinks = shape[0] * shape[1] < values.size
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(values, shape[::-1], interpolation=method), np.float32)
