"""Telling DICOM files by their first bytes, without loading pydicom."""

from pathlib import Path

# Without a preamble a data set starts with group 0002 or 0008, in either byte order.
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00", b"\x00\x08")
_DIRECTORY_CLASS = b"1.2.840.10008.1.3.10"


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def is_dicom(start: bytes) -> bool:
    return start[128:132] == b"DICM" or start[:2] in _FIRST_GROUPS


def is_dicomdir(path: Path) -> bool:
    """By the class in its file meta information, whatever it is called."""
    try:
        start = first_bytes(path) if path.is_file() else b""
    except OSError:
        return False
    return is_dicom(start) and _DIRECTORY_CLASS in start
