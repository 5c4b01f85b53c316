"""Rendering an image to 8 bits with its default window."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.greyscale import Look
from mammoviewer.imaging.mammogram import Mammogram


def render(
    image: Mammogram,
    *,
    longest: int | None = None,
    enhance: Callable[[Floats], Floats] | None = None,
) -> NDArray[np.uint8]:
    """8 bits, oriented and windowed; at full size unless `longest` limits the longer side."""
    brightness = image.greyscale.brightness(Look())
    table = image.greyscale.to_screen(enhance(brightness) if enhance else brightness)
    scale = min(1.0, longest / max(image.shape)) if longest else 1.0
    shown = table.take(image.pyramid.level(image.pyramid.index_for(scale)))
    if scale < 1:
        size = [max(1, round(length * scale)) for length in image.shape[::-1]]
        shown = cv2.resize(shown, size, interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(image.header.orientation.apply(shown))
