"""Opening a DICOM file, and reading its attributes without trusting them."""

import datetime
import io
import os
import warnings
import zlib
from pathlib import Path
from typing import Any

import pydicom
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.errors import BytesLengthException
from pydicom.multival import MultiValue

from mammoviewer.imaging.errors import MAX_PIXELS, ImageError

# Its warnings quote attribute values, names and dates among them.
warnings.filterwarnings("ignore", module=r"pydicom\b")

_ABSURD = 1e30
"""Products of larger numbers overflow. NaN fails the comparison too."""


class _Bounded(io.BufferedReader):
    """A file that caps each read at its size, since a damaged length would allocate it all."""

    def __init__(self, name: str, mode: str = "rb") -> None:
        super().__init__(io.FileIO(name, mode))
        self._size = os.fstat(self.fileno()).st_size

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size and min(size, self._size))


def read_dataset(path: Path, *, stop_before_pixels: bool = False) -> Dataset:
    """All attributes, with or without a preamble; large values stay on disk until asked for."""
    _refuse_inflation_past_limit(path)
    with _Bounded(str(path)) as file:
        dataset = pydicom.dcmread(
            file, force=True, defer_size="256 KB", stop_before_pixels=stop_before_pixels
        )
    dataset.fileobj_type = _Bounded
    if not dataset.file_meta.get("TransferSyntaxUID"):
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset


def _refuse_inflation_past_limit(path: Path) -> None:
    """pydicom inflates a deflated file in one piece."""
    with path.open("rb") as file:
        start = file.read(4096)
        if start[128:134] != b"DICM\x02\x00" or b"1.2.840.10008.1.2.1.99" not in start:
            return
        file.seek(144 + int.from_bytes(start[140:144], "little"))
        inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
        while not inflater.eof and (chunk := file.read(16384)):
            size += len(inflater.decompress(chunk))
            if size > 3 * MAX_PIXELS:
                raise ImageError(f"is too large: it inflates past {3 * MAX_PIXELS // 10**6} MB")


def items(dataset: Dataset, keyword: str) -> list[Any]:
    """An attribute's values or sequence items; none if it is absent, empty or malformed."""
    try:
        value = dataset.get(keyword)
    except (ValueError, TypeError, BytesLengthException):
        return []
    if value is None or value == "":
        return []
    return list(value) if isinstance(value, MultiValue | list | pydicom.Sequence) else [value]


def text(dataset: Dataset, keyword: str) -> str:
    """An attribute's values joined by backslashes; empty if it is absent."""
    return "\\".join(str(value).strip() for value in items(dataset, keyword))


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """An attribute's values as numbers; none if any is malformed or absurdly large."""
    try:
        values = [float(value) for value in items(dataset, keyword)]
    except (ValueError, TypeError):
        return []
    return values if all(abs(value) < _ABSURD for value in values) else []


def number(dataset: Dataset, keyword: str, default: float = 0) -> float:
    return next(iter(numbers(dataset, keyword)), default)


def iso_date(value: str) -> str:
    """Empty for an invalid date, such as the `00000000` of de-identified files."""
    try:
        return datetime.date.fromisoformat(value.replace(".", "")).isoformat()
    except ValueError:
        return ""


def spoken_name(value: str) -> str:
    """The first group of a person name that is filled in, with spaces between its parts."""
    groups = (" ".join(group.replace("^", " ").split()) for group in value.split("="))
    return next(filter(None, groups), "")


def functional_group(dataset: Dataset, keyword: str, frame: int = 0) -> Dataset:
    """The frame's own item, or else the shared one, or else the data set itself."""
    groups = items(dataset, "PerFrameFunctionalGroupsSequence")[frame : frame + 1]
    for group in groups + items(dataset, "SharedFunctionalGroupsSequence"):
        if found := items(group, keyword):
            return found[0]
    return dataset
