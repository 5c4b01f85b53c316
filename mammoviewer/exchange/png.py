"""The PNG writer for arrays."""

from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from mammoviewer.exchange.own_files import stamped_png


def write_png(path: Path, pixels: NDArray[Any], stamp: str = "") -> None:
    """Write greys, or a mask as 0 and 255. The only metadata is `stamp`, for `is_our_png`."""
    pixels = pixels * np.uint8(255) if pixels.dtype == bool else pixels
    data = bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels), level=2))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(stamped_png(data, stamp) if stamp else data)
