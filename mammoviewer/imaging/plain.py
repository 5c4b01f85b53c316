"""PGM, PNG, TIFF and JPEG files, with all their bits."""

import re
import warnings
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mammoviewer.imaging.errors import MAX_PIXELS, ImageError, check_size
from mammoviewer.imaging.greyscale import plain_greyscale, used_range
from mammoviewer.imaging.header import Header, Orientation
from mammoviewer.imaging.luminance import luminance
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.polarity import is_negative

_SIGNATURES = {
    "png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "jpeg": re.compile(rb"\xff\xd8\xff"),
    "tiff": re.compile(rb"II[*+]\x00|MM\x00[*+]"),
    "pgm": re.compile(rb"P[25]\s"),
}
_PGM_HEADER = re.compile(rb"P([25])" + rb"(?:\s|#[^\r\n]*[\r\n])+(\d+)" * 3 + rb"\s")
_EXIF_ORIENTATION = 0x0112
_ORIENTATIONS = {
    2: Orientation(flip_x=True),
    3: Orientation(flip_x=True, flip_y=True),
    4: Orientation(flip_y=True),
    5: Orientation(transpose=True),
    6: Orientation(transpose=True, flip_x=True),
    7: Orientation(transpose=True, flip_x=True, flip_y=True),
    8: Orientation(transpose=True, flip_y=True),
}


def format_of(start: bytes) -> str | None:
    """The image format whose signature a file starts with, if any."""
    return next((name for name, pattern in _SIGNATURES.items() if pattern.match(start)), None)


def read_header(path: Path, kind: str) -> Header:
    """The size and orientation of a file of this format, without decoding it."""
    turn = 1
    notices: tuple[str, ...] = ()
    if kind == "pgm":
        _, columns, rows, _, _ = _pgm_header(path)
    elif kind == "tiff":
        import tifffile  # Deferred: at the top it would add 27 ms to every launch.

        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            rows, columns = page.imagelength, page.imagewidth
            turn = int(page.tags.valueof(_EXIF_ORIENTATION, 1))
            if page.samplesperpixel > 4 or page.imagedepth > 1:
                raise ImageError("is neither a grey nor a colour picture")
            if tiff.pages.is_multipage:
                notices = ("Only the first page is shown",)
    else:
        try:
            with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
                columns, rows = picture.size
                turn = picture.getexif().get(_EXIF_ORIENTATION, 1) if kind == "jpeg" else 1
        except Image.DecompressionBombError as error:
            limit = MAX_PIXELS // 1_000_000
            raise ImageError(f"is too large: the limit is {limit} million pixels") from error
    check_size(rows, columns)
    orientation = _ORIENTATIONS.get(turn, Orientation())
    return Header(rows, columns, orientation=orientation, notices=notices)


def read_image(path: Path, kind: str, header: Header) -> Mammogram:
    """Decode a file of this format, and invert it if it is a negative."""
    top, monochrome1 = 0, False
    if kind == "pgm":
        array, top = _pgm(path)
    elif kind == "tiff":
        array, monochrome1 = _tiff(path)
    elif kind == "png":
        array = imagecodecs.png_decode(path.read_bytes())
    else:
        with Image.open(path) as picture:
            array = np.asarray(picture if picture.mode == "L" else picture.convert("RGB"))
    pixels, colour = luminance(_as_levels(array))
    # Many writers state 65535 whatever they hold.
    top = top if pixels.max() <= top < 65535 and top else used_range(pixels)
    greyscale = plain_greyscale(top, monochrome1=monochrome1)
    # The negative of 12-bit values in a 16-bit file uses only the top of the range.
    used = min(top, used_range(np.uint16(top) - pixels.min(keepdims=True)))
    stretched = 1 - (1 - greyscale.curve) * np.float32(top / used)
    if colour or not is_negative(pixels, greyscale.curve if monochrome1 else stretched):
        return Mammogram(header, pixels, greyscale, colour=colour)
    if not monochrome1:
        # A negative is made by subtracting from the top of the range, or from the brightest pixel.
        pixels = np.uint16(top if pixels.max() > 0.8 * top else pixels.max()) - pixels
        top = min(top, used_range(pixels))
    return Mammogram(header, pixels, plain_greyscale(top), negative=True)


def _pgm_header(path: Path) -> tuple[bool, int, int, int, int]:
    with path.open("rb") as file:
        match = _PGM_HEADER.match(file.read(65536))
    if not match:
        raise ImageError("has a damaged PGM header")
    kind, columns, rows, top = map(int, match.groups())
    check_size(rows, columns)
    if path.stat().st_size - match.end() < rows * columns * (2 if top > 255 else 1):
        raise ImageError("is cut off: it holds fewer pixels than its header says")
    return kind == 5, columns, rows, top, match.end()


def _pgm(path: Path) -> tuple[NDArray[Any], int]:
    binary, columns, rows, top, offset = _pgm_header(path)
    with path.open("rb") as file:
        file.seek(offset)
        dtype = ">u2" if top > 255 else "u1"
        flat = np.fromfile(file, dtype if binary else int, rows * columns, "" if binary else " ")
    return flat.reshape(rows, columns), top


def _tiff(path: Path) -> tuple[NDArray[Any], bool]:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        array = page.asarray()
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            return (page.colormap.T >> 8)[array], False
        if page.axes.startswith("S"):
            array = np.moveaxis(array, 0, -1)
        return array, page.photometric == tifffile.PHOTOMETRIC.MINISWHITE


def _as_levels(array: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers that fit 16 bits stay as they are; anything else is spread over 16 bits."""
    if array.dtype == bool:
        return array * np.uint8(255)
    if array.dtype.kind in "ui" and array.min() >= 0 and array.max() <= 65535:
        return array
    finite = np.nan_to_num(array.astype(np.float32), posinf=0, neginf=0)
    low, high = float(finite.min()), float(finite.max())
    if low >= 0 and high <= 1:
        low, high = 0, 1
    return np.rint((finite - low) * (65535 / ((high - low) or 1))).clip(0, 65535)
