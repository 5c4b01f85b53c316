"""Inputs that no model should put a number on."""

import numpy as np

from mammoviewer.errors import Refusal
from mammoviewer.findings.outline import Outline
from mammoviewer.imaging.mammogram import Mammogram

SMALLEST_IMAGE = 32
_LEAST_TISSUE = 0.25
_GRID = (32, 32)


def check_image(image: Mammogram) -> None:
    if image.colour:
        raise Refusal("This is a colour picture, not a mammogram.")
    if image.header.for_processing:
        raise Refusal("This image is FOR PROCESSING. Models read only images FOR PRESENTATION.")
    if min(image.shape) < SMALLEST_IMAGE:
        raise Refusal(f"This image is under {SMALLEST_IMAGE} pixels across.")
    if np.ptp(image.overview) < 1e-5:
        raise Refusal("This image is blank.")


def check_region(image: Mammogram, outline: Outline) -> None:
    box = outline.bounds.whole(image.shape)
    if not (box.width and box.height):
        raise Refusal("The region lies outside the image.")
    inside = outline.mask(_GRID, box) if outline.bounds.width else np.ones(_GRID, bool)
    if not inside.any() or image.tissue(box, _GRID)[inside].mean() < _LEAST_TISSUE:
        raise Refusal("The region lies in air, outside the breast.")
