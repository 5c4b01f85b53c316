"""Synthetic mammograms with known lesions, for the demo, the tests and the pictures.

A left breast is drawn and a right one is its mirror image. The modules of this package give a point
as the complex number x + iy, in millimetres.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Floats, Mask, Pixels
from mammoviewer.imaging.greyscale import plain_greyscale
from mammoviewer.imaging.header import Header, Spacing, SpacingBasis
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.phantom.contour import Contour
from mammoviewer.imaging.phantom.grid import FIELD_MM, PixelGrid
from mammoviewer.imaging.phantom.lesions import Lesion, add_lesion
from mammoviewer.imaging.phantom.tissue import draw_tissue

__all__ = ["FIELD_MM", "TOP", "Lesion", "Phantom", "draw_phantom"]

TOP = 4095
_TISSUE_ROWS = 256, 2048
"""Tissue is drawn with no fewer and no more rows, and then resized."""
_NOISE = 0.008


@dataclass(frozen=True, eq=False)
class Phantom:
    """A synthetic mammogram with its lesions and breast mask."""

    image: Mammogram
    lesions: tuple[Lesion, ...]
    rings: tuple[Floats, ...]
    """Each lesion's true outline, as rows of (x, y)."""
    breast: Mask


def draw_phantom(
    *,
    side: str = "L",
    view: str = "MLO",
    lesions: Sequence[Lesion] = (),
    shape: tuple[int, int] = (1024, 832),
    density: float = 0.4,
    seed: int = 0,
    woman: int = 0,
    visit: int = 0,
) -> Phantom:
    """A 12-bit image, hung the conventional way. `density` runs from fatty (0) to dense (1).

    `seed` gives the tissue's pattern. Phantoms of one `woman` above 0 share their size and the
    spread of their glands. Another `visit` shows the same tissue, positioned a little differently.
    """
    contour = Contour.of(view, woman, visit)
    grid = PixelGrid.over(contour.width, shape[0])
    drawn = PixelGrid.over(contour.width, int(np.clip(shape[0], *_TISSUE_ROWS)))
    value = grid.resampled(draw_tissue(contour, drawn, density, seed), drawn)
    centres = [contour.place(lesion.depth, lesion.offset) for lesion in lesions]
    outlines = [
        add_lesion(value, grid, lesion, centre, np.random.default_rng([seed, number, 1]))
        for number, (lesion, centre) in enumerate(zip(lesions, centres, strict=True))
    ]
    noise = np.random.default_rng([seed, visit, 2]).standard_normal(grid.shape, np.float32)
    value += _NOISE * cv2.GaussianBlur(noise, (3, 3), 0.45)

    pixels: Pixels = np.zeros(shape, np.uint16)
    inside = grid.filled(contour.outline) | grid.filled(contour.nipple_outline)
    pixels[:, : grid.shape[1]] = (np.clip(value * TOP, 1, TOP) * inside)[:, : shape[1]]
    rings = [np.column_stack([each.real, each.imag]) / grid.mm for each in outlines]
    if side == "R":
        pixels = pixels[:, ::-1].copy()
        rings = [ring * (-1, 1) + (shape[1], 0) for ring in rings]
    spacing = Spacing(grid.mm, grid.mm, SpacingBasis.CORRECTED)
    header = Header(*shape, side=side, view=view, spacing=spacing, synthetic=True)
    image = Mammogram(header, pixels, plain_greyscale(TOP))
    return Phantom(image, tuple(lesions), tuple(rings), pixels > 0)
