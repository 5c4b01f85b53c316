"""Writing arrays as PNG files."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from mammoviewer.exchange.own_files import stamped_png
from mammoviewer.imaging.png import png_bytes


def write_png(path: Path, pixels: NDArray[Any], stamp: str = "") -> None:
    """Write greys, or a mask as 0 and 255. The only metadata is `stamp`, for `is_our_png`."""
    data = png_bytes(pixels)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(stamped_png(data, stamp) if stamp else data)
