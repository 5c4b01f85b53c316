"""The open image as a walk-through's input: the breast alone, without burned-in text."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.imaging.arrays import Box, Mask, Values
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.crop import breast_box, crop, finding_box
from mammoviewer.models.refusals import check_image, check_region
from mammoviewer.progress import Progress, silent

MM_PER_PIXEL = 0.3
_SMALLEST, _GUESSED = 16, 70


@dataclass(frozen=True, eq=False)
class BreastImage:
    """A breast at `MM_PER_PIXEL`, and the box of the finding to work on."""

    values: Values
    """Chest wall on the left, and zero outside the breast and on burned-in text."""
    tissue: Mask
    finding: Box
    guessed: bool = False
    """No finding was selected, so the most mass-like spot stands in."""

    def around(self, margin: float) -> Box:
        box = self.finding
        return box.grown(margin * box.width, margin * box.height).whole(self.values.shape)

    def region(self, margin: float) -> tuple[Values, Mask]:
        area = self.around(margin).slices
        return self.values[area], self.tissue[area]


def breast_image_of(
    image: Mammogram, outline: Outline | None, progress: Progress = silent
) -> BreastImage:
    """Crop and resample the breast. Raises Refusal where a model would."""
    check_image(image)
    breast = crop(image, breast_box(image), MM_PER_PIXEL)
    text_free = image.text_free(breast.box, breast.stored(breast.tissue).shape)
    tissue = breast.tissue & breast.turn.apply(text_free)
    values = breast.values * tissue
    if outline is None:
        x, y = _brightest_blob(values, tissue)
        return BreastImage(values, tissue, Box(x, y, x, y).grown(_GUESSED / 2), guessed=True)
    check_region(image, outline)
    inside = breast.mask(Outline.box(*finding_box(outline, 0).grown(image.shape[0] / 1000)))
    left, top, width, height = cv2.boundingRect(inside.astype(np.uint8))
    box = Box(left, top, left + width, top + height)
    spare = (max(_SMALLEST - side, 0) / 2 for side in (width, height))
    return BreastImage(values, tissue, box.grown(*spare))


def _brightest_blob(values: Values, tissue: Mask) -> tuple[int, int]:
    centre, surround = (cv2.GaussianBlur(values, (0, 0), _GUESSED / k) for k in (6, 3))
    depth = cv2.distanceTransform(np.pad(tissue, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    deep = depth >= min(0.9 * _GUESSED, 0.8 * depth.max())
    y, x = np.unravel_index(np.where(deep, centre - surround, -1).argmax(), values.shape)
    return int(x), int(y)
