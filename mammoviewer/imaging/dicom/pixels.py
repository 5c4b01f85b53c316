"""Decoding one frame, leaving the others on disk. imagecodecs does it, as it releases the GIL."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydicom import encaps, uid
from pydicom.dataelem import RawDataElement
from pydicom.dataset import Dataset
from pydicom.pixels import apply_color_lut, as_pixel_options, convert_color_space, get_decoder
from pydicom.pixels.utils import get_expected_length

from mammoviewer.imaging.arrays import Pixels
from mammoviewer.imaging.dicom.dataset import functional_group, number, text
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.luminance import luminance

_HTJ2K = (uid.HTJ2K, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL)
_CODECS = {
    **dict.fromkeys(uid.JPEGTransferSyntaxes, "jpeg8_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "jpeg2k_decode"),
    **dict.fromkeys(_HTJ2K, "htj2k_decode"),
}
_JPEG_FRAME_MARKERS = (0xC0, 0xC1, 0xC2, 0xC3, 0xF7)


def check_pixels(path: Path, dataset: Dataset) -> None:
    """Refuse what can be seen to be undecodable without decoding it."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax not in (*_CODECS, uid.RLELossless, *uid.UncompressedTransferSyntaxes):
        raise ImageError(f"has a transfer syntax that is not supported: {syntax.name}")
    if number(dataset, "BitsAllocated") not in (8, 16):
        raise ImageError(f"has {text(dataset, 'BitsAllocated')} bits a pixel, not 8 or 16")
    if number(dataset, "SamplesPerPixel", 1) not in (1, 3):
        raise ImageError("is neither a grey nor a colour picture")
    if not syntax.is_compressed:
        with _pixel_data(path, dataset) as (_, length):
            if length < get_expected_length(dataset):
                raise ImageError("is cut off: it holds fewer pixels than its header says")


def stored_range(dataset: Dataset) -> tuple[int, int]:
    """The lowest stored value that the file's bits allow, and the number of levels."""
    allocated = int(number(dataset, "BitsAllocated"))
    levels = 1 << min(max(int(number(dataset, "BitsStored", allocated)), 1), allocated)
    return (-levels // 2 if number(dataset, "PixelRepresentation") else 0), levels


def decode(path: Path, dataset: Dataset, frame: int) -> tuple[Pixels, bool]:
    """The frame's levels, counted from the lowest of `stored_range`; and whether it is colour."""
    syntax = dataset.file_meta.TransferSyntaxUID
    options = as_pixel_options(dataset, pixel_keyword="PixelData")
    with _pixel_data(path, dataset) as (source, _):
        if syntax in _CODECS:
            count = options["number_of_frames"]
            offsets = options.get("extended_offsets")
            data = encaps.get_frame(source, frame, number_of_frames=count, extended_offsets=offsets)
            array = _decompressed(data, dataset)
        else:
            options["pixel_vr"] = dataset.get_item("PixelData", keep_deferred=True).VR
            array, _ = get_decoder(syntax).as_array(source, index=frame, **options)
    if text(dataset, "PhotometricInterpretation") == "PALETTE COLOR":
        array = apply_color_lut(array, dataset)
    if array.ndim == 3:
        return luminance(array)
    if "2k" in _CODECS.get(syntax, ""):
        array = _within_bits(array, data, dataset)
    lowest, levels = stored_range(dataset)
    pixels = np.array(array, np.uint16) if array.dtype != np.uint16 else array
    if not pixels.flags.writeable:
        pixels = pixels.copy()
    if lowest:
        pixels += np.uint16(-lowest)
    # Drops unused high bits and, with the sum above, turns two's complement into a count.
    pixels &= np.uint16(levels - 1)
    return pixels, False


def _within_bits(array: NDArray[Any], data: bytes, dataset: Dataset) -> NDArray[Any]:
    """Reconcile JPEG 2000 values with a Bits Stored that is too small for them.

    The code stream's precision decides (PS3.5 8.2.4), and is put in the data set. But if the
    file's window was made for Bits Stored, the values were scaled up, and are scaled back.
    """
    lowest, levels = stored_range(dataset)
    precision = (data[data.find(b"\xff\x4f\xff\x51") + 42] & 0x7F) + 1
    if 1 << precision <= levels:
        return array
    least, most = int(array.min()), int(array.max())
    if least >= lowest and most < (levels if array.dtype.kind == "u" else lowest + levels):
        return array
    if precision > 16:
        raise ImageError(f"has {precision} bits a pixel, and the limit is 16")
    voi = functional_group(dataset, "FrameVOILUTSequence")
    top = number(voi, "WindowCenter") + number(voi, "WindowWidth") / 2
    if 0 < top <= 1.5 * levels and most >= 4 * levels and number(dataset, "RescaleSlope", 1) == 1:
        return array >> (precision - levels.bit_length() + 1)
    dataset.BitsAllocated, dataset.BitsStored = 16, precision
    return array


@contextmanager
def _pixel_data(path: Path, dataset: Dataset) -> Iterator[tuple[BinaryIO, int]]:
    """A stream at the first byte of the pixel data, and how many bytes there are."""
    element = dataset.get_item("PixelData", keep_deferred=True)
    deferred = isinstance(element, RawDataElement) and element.value is None
    if not deferred or dataset.file_meta.TransferSyntaxUID.is_deflated:
        data = dataset.PixelData or b""
        yield io.BytesIO(data), len(data)
        return
    assert isinstance(element, RawDataElement)
    with path.open("rb") as file:
        file.seek(element.value_tell)
        yield file, min(element.length, path.stat().st_size - element.value_tell)


def _decompressed(data: bytes, dataset: Dataset) -> NDArray[Any]:
    codec = _CODECS[dataset.file_meta.TransferSyntaxUID]
    if _claimed_shape(data, "2k" in codec) != (dataset.Rows, dataset.Columns):
        raise ImageError("is damaged: its compressed pixels are not of the size that it states")
    if b"\xff\xd9" not in data[-4096:]:
        raise ImageError("is cut off: its compressed pixels end too soon")
    photometric = text(dataset, "PhotometricInterpretation")
    options: dict[str, Any] = {"numthreads": 2} if codec == "jpeg2k_decode" else {}
    if codec == "jpeg8_decode" and photometric == "RGB":
        options = {"colorspace": "RGB", "outcolorspace": "RGB"}
    array = getattr(imagecodecs, codec)(data, **options)
    if array.ndim == 3 and array.shape[:2] != (dataset.Rows, dataset.Columns):
        array = np.moveaxis(array, 0, -1)
    if photometric == "YBR_FULL" and codec != "jpeg8_decode":
        array = convert_color_space(array, photometric, "RGB")
    return array


def _claimed_shape(data: bytes, jpeg2000: bool) -> tuple[int, int] | None:
    """The size in the code stream's own header, which is what a decoder allocates."""
    if jpeg2000:
        size = data.find(b"\xff\x4f\xff\x51")
        right, bottom, left, top = struct.unpack_from(">4I", data, size + 8)
        return bottom - top, right - left
    at = 2
    while at + 9 < len(data) and data[at] == 0xFF:
        if data[at + 1] in _JPEG_FRAME_MARKERS:
            return struct.unpack_from(">HH", data, at + 5)
        at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
    return None
