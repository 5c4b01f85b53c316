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
    """8 bits, oriented, windowed and shuttered; `longest` limits the longer side."""
    brightness = image.greyscale.brightness(Look())
    table = image.greyscale.to_screen(enhance(brightness) if enhance else brightness)
    scale = min(1.0, longest / max(image.shape)) if longest else 1.0
    shown = table.take(image.pyramid.level(image.pyramid.index_for(scale)))
    if shutter := image.shutter_in(Look()):
        step = 1 << image.pyramid.index_for(scale)
        behind = image.behind(shutter)[::step, ::step]
        shown[behind[: shown.shape[0], : shown.shape[1]]] = shutter.grey
    if scale < 1:
        size = [max(1, round(length * scale)) for length in image.shape[::-1]]
        shown = cv2.resize(shown, size, interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(image.header.orientation.apply(shown))
