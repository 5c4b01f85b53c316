"""The rows of a CSV file, read as they are needed."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from mammoviewer.exchange.text import FormatError, decoding, encoding_of, read_bytes
from mammoviewer.exchange.workbook import MAX_CELLS, MAX_ROWS, Line

SEPARATORS = ",;\t|"
_LONGEST_ROW = 1_000_000
_END = "\0"


def read_delimited(path: Path, limit: int) -> bytes:
    """The file's bytes, once counting them has shown it to be within the limits."""
    data = read_bytes(path, limit)
    if _END.encode() in data and _END in data.decode(encoding_of(data), "replace"):
        raise FormatError(f"{path}: is not a UTF-8 CSV or an xlsx table")
    if max(data.count(b"\n"), data.count(b"\r") // 2) > MAX_ROWS:
        raise FormatError(f"{path}: is too large: the limit is {MAX_ROWS:,} rows")
    if max(map(data.count, SEPARATORS.encode())) > MAX_CELLS:
        raise FormatError(f"{path}: is too large: the limit is {MAX_CELLS:,} cells")
    return data


def lines(path: Path, data: bytes, separator: str) -> Iterator[Line]:
    """The numbered rows. Raises csv.Error where the separator does not fit the file."""
    stream = io.TextIOWrapper(io.BytesIO(data), encoding_of(data), newline="")
    number = length = 0

    def pieces() -> Iterator[str]:
        nonlocal length
        while piece := stream.readline(_LONGEST_ROW + 1):
            length += len(piece)
            if length > _LONGEST_ROW:
                raise csv.Error(f"row {number + 1} is longer than {_LONGEST_ROW:,} characters")
            yield piece
        yield from ("\n", _END)

    with decoding(path):
        for cells in csv.reader(pieces(), delimiter=separator, skipinitialspace=True):
            number, length = number + 1, 0
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):  # The end mark was read as part of a value.
                raise csv.Error(f"a quote in row {number} is never closed")
            yield number, cells
