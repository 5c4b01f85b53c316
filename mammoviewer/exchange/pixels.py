"""Pictures that may leave: pixels only, with whatever lies outside the breast blanked."""

from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
from numpy.typing import NDArray

from mammoviewer.imaging.arrays import Mask
from mammoviewer.imaging.mammogram import Mammogram


def kept_region(image: Mammogram) -> Mask:
    """At full size: the breast with its skin line, and no label, tape or burned-in text."""
    region = image.text_free_mask * np.uint8(255)
    return cv2.resize(region, image.shape[::-1], interpolation=cv2.INTER_LINEAR) > 127


def blanked(image: Mammogram) -> NDArray[Any]:
    """Stored orientation, the default look, tissue bright; 8 bits if the source has no more."""
    curve = image.greyscale.curve
    depth = np.uint8 if len(curve) <= 256 or image.pixels.max() < 256 else np.uint16
    levels = np.rint(curve * np.iinfo(depth).max).astype(depth)
    return levels.take(image.pixels) * kept_region(image)


def write_png(path: Path, pixels: NDArray[Any]) -> None:
    """With no text or other metadata. A mask becomes 0 and 255."""
    pixels = pixels * np.uint8(255) if pixels.dtype == bool else pixels
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels), level=2))
