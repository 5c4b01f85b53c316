"""A trial of the decoders for compressed DICOM pixels."""

from typing import Any

import imagecodecs
import numpy as np

_LOSSLESS: dict[str, tuple[str, dict[str, Any]]] = {
    "JPEG": ("jpeg8", {"lossless": True, "bitspersample": 12}),
    "JPEG-LS": ("jpegls", {}),
    "JPEG 2000": ("jpeg2k", {"reversible": True}),
    "HTJ2K": ("htj2k", {"reversible": True}),
}


def decoders_work() -> dict[str, bool]:
    """Whether each gives back a small 12-bit picture exactly."""
    return {title: _round_trip(*codec) for title, codec in _LOSSLESS.items()}


def _round_trip(codec: str, options: dict[str, Any]) -> bool:
    pixels = np.arange(4096, dtype=np.uint16).reshape(64, 64)
    try:
        data = getattr(imagecodecs, f"{codec}_encode")(pixels, **options)
        return np.array_equal(getattr(imagecodecs, f"{codec}_decode")(data), pixels)
    except (ImportError, RuntimeError):
        return False
