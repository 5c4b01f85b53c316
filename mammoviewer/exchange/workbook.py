"""The sheets of an xlsx file as rows of text."""

import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from mammoviewer.exchange.text import FormatError, read_bytes

Line = tuple[int, Sequence[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

MAX_ROWS = 1_048_576
MAX_CELLS = 50_000_000
_MERGED = re.compile(rb"mergeCell\s+ref=[\"']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})[\"']")
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|([-/ ])|([0#])')


def is_workbook(path: Path) -> bool:
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise FormatError(f"{path}: {path.suffix} files are not read; save it as xlsx or CSV UTF-8")
    return path.suffix.lower() in (".xlsx", ".xlsm")


def sheets(path: Path, limit: int) -> tuple[dict[str, Callable[[], Iterator[Line]]], list[str]]:
    """For each visible sheet's title, a function that reads it from the top; and hidden titles."""
    import openpyxl  # Deferred: it would add a tenth of a second to every command.

    data = io.BytesIO(read_bytes(path, limit))
    with _explained(path):
        with zipfile.ZipFile(data) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise FormatError(f"{path}: is too large: it unpacks past {limit // 10**6} MB")
        book = openpyxl.load_workbook(data, read_only=True, data_only=True, keep_links=False)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if not visible:
        raise FormatError(f"{path}: has no rows")
    readers = {s.title: partial(_lines, path, s, cache(partial(_merged, s))) for s in visible}
    return {**readers}, [sheet.title for sheet in book.worksheets if sheet not in visible]


def _merged(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """The column and last row of each cell that spans several rows, by its first row."""
    from openpyxl.utils import column_index_from_string

    found = defaultdict(list)
    with sheet._get_source() as source:  # openpyxl lists merged cells only if it loads every cell.
        for column, first, last in _MERGED.findall(source.read()):
            if int(last) > int(first):
                found[int(first)].append((column_index_from_string(column.decode()) - 1, int(last)))
    return found


def _lines(
    path: Path, sheet: Any, merged: Callable[[], dict[int, list[tuple[int, int]]]]
) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some writers state a wrong size.
    rows, count = sheet.iter_rows(), 0
    spans: dict[int, tuple[int, str]] = {}
    for number in range(1, MAX_ROWS + 1):
        with _explained(path):
            if (row := next(rows, None)) is None:
                return
            cells, starting = list(map(_text, row)), merged().get(number, ())
        if any(cells):
            spans = {column: span for column, span in spans.items() if span[0] >= number}
            for column, (_, text) in spans.items():
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
        spans |= {column: (last, cells[column]) for column, last in starting if column < len(cells)}
        count += len(cells)
        if count > MAX_CELLS:
            raise FormatError(f"{path}: is too large: the limit is {MAX_CELLS:,} cells")
        yield number, cells


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    whole = type(value) in (int, float) and value >= 0 and value == value // 1
    if whole and (layout := _id_layout(cell.number_format)):
        return _laid_out(f"{int(value)}", layout)
    if isinstance(value, float):
        text = f"{value:.15g}"
        # A true number, unlike text, must not be mistaken for one with a thousands mark.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    return str(value)


@lru_cache(maxsize=256)
def _id_layout(number_format: str) -> list[tuple[str, str]]:
    """Fixed text and digit places of a format for ids, such as `0000` or `"P-"000`; else empty."""
    first = number_format.partition(";")[0]
    if _FORMAT_PART.sub("", first):
        return []
    layout = [("".join(part[:3]), part[3]) for part in _FORMAT_PART.findall(first)]
    padded = sum(place == "0" for _, place in layout) > 1
    prefixed = bool(layout) and layout[0][0].strip()[:1].isalpha()
    return layout if (padded or prefixed) and any(place for _, place in layout) else []


def _laid_out(digits: str, layout: list[tuple[str, str]]) -> str:
    """Fill the layout's places from the right. The first takes the digits that remain."""
    first = next(index for index, (_, place) in enumerate(layout) if place)
    shown = ""
    for index, (text, place) in reversed(list(enumerate(layout))):
        if place:
            cut = 0 if index == first else -1
            text, digits = digits[cut:] or place.strip("#"), digits[:cut]
        shown = text + shown
    return shown


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except FormatError:
        raise
    except Exception as error:  # The zip, XML and cell readers each fail in their own ways.
        raise FormatError(f"{path}: is damaged, has a password, or is not an xlsx file") from error
