"""The sheets of an xlsx file as rows of text."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from mammoviewer.exchange.text import FormatError, read_bytes

Line = tuple[int, Sequence[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

_MAX_CELLS = 50_000_000
_LAST_ROW = 1_048_576


def is_workbook(path: Path) -> bool:
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise FormatError(f"{path}: {path.suffix} files are not read; save it as xlsx or CSV UTF-8")
    return path.suffix.lower() in (".xlsx", ".xlsm")


def sheets(path: Path, limit: int) -> list[Callable[[], Iterator[Line]]]:
    """For each visible sheet, a function that reads it from the top."""
    import openpyxl

    data = io.BytesIO(read_bytes(path, limit))
    with _explained(path):
        with zipfile.ZipFile(data) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise FormatError(f"{path}: is too large: it unpacks past {limit // 10**6} MB")
        book = openpyxl.load_workbook(data, read_only=True, data_only=True, keep_links=False)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if not visible:
        raise FormatError(f"{path}: has no rows")
    return [partial(_lines, path, sheet) for sheet in visible]


def _lines(path: Path, sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some writers state a wrong size.
    rows, cells = sheet.iter_rows(values_only=True), 0
    for number in range(1, _LAST_ROW + 1):
        with _explained(path):
            row = next(rows, None)
        if row is None:
            return
        cells += len(row)
        if cells > _MAX_CELLS:
            raise FormatError(f"{path}: is too large: the limit is {_MAX_CELLS:,} cells")
        yield number, [_text(value) for value in row]


def _text(value: object) -> str:
    if isinstance(value, float):
        text = f"{value:.15g}"
        # A true number, unlike text, must not be mistaken for one with a thousands mark.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    return "" if value is None else str(value)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except FormatError:
        raise
    except Exception as error:  # The zip, XML and cell readers each fail in their own ways.
        raise FormatError(f"{path}: is damaged, has a password, or is not an xlsx file") from error
