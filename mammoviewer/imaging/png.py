"""The PNG encoder for arrays."""

from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray


def png_bytes(pixels: NDArray[Any]) -> bytes:
    """Greys, or a mask as 0 and 255, with no metadata."""
    pixels = pixels * np.uint8(255) if pixels.dtype == bool else pixels
    return bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels), level=2))
