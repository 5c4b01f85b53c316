"""CSV and xlsx tables as people and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain, islice
from pathlib import Path

from mammoviewer.exchange.text import FormatError, RowError, quoted, read_text
from mammoviewer.exchange.workbook import Line, is_workbook, sheets

MAX_TABLE_BYTES = 200_000_000
MAX_ROWS = 2_000_000
_HEADER_WITHIN = 50
_SEPARATORS = ",;\t|"
_NO_VALUE = frozenset(("na", "n/a", "#n/a", "nan", "null", "-", "–", "—"))
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_FILE = re.compile(r"\w\.[a-z]{3,4}$", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[., '’])\d{3}(?P<rest>[.,]\d+)?", re.ASCII)


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """A name without its letter case, spaces and punctuation: `Box X0` is `boxx0`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[str, ...]
    """The header's cells, as written."""
    lines: Sequence[Line]
    separator: str
    """Empty for a workbook."""

    def column(self, *names: str) -> int | None:
        """The position of the first of these names that the header has."""
        keys = [key_of(column) for column in self.columns]
        for name in names:
            if keys.count(key_of(name)) > 1:
                raise FormatError(f"{self.path}: has two columns called {quoted(name)}")
            if key_of(name) in keys:
                return keys.index(key_of(name))
        return None

    def rows(self, fields: Mapping[str, int]) -> Iterator["Row"]:
        """`fields` gives the position of each column under the name that the caller uses."""
        return (Row(self, line, cells, fields) for line, cells in self.lines)

    def fields(self, names: Mapping[str, Sequence[str]]) -> dict[str, int]:
        """Finds each field under its own name, or else under one of its other names."""
        found = {field: self.column(field, *others) for field, others in names.items()}
        return {field: position for field, position in found.items() if position is not None}

    @cached_property
    def decimal_mark(self) -> str:
        """The mark that the table's other numbers show it to use; empty if they do not."""
        marks: set[str] = set()
        for _, cells in self.lines:
            for cell in cells:
                if grouped := _GROUPED.fullmatch(cell):
                    marks.update((grouped["rest"] or "")[:1])
                elif _NUMBER.fullmatch(cell):
                    marks.update(set(cell) & set(".,"))
        if not self.separator and "," in marks:  # A workbook's points are its true numbers'.
            return ","
        return marks.pop() if len(marks) == 1 else ""


@dataclass(frozen=True)
class Row:
    table: Table
    line: int
    cells: Sequence[str]
    fields: Mapping[str, int]

    @property
    def place(self) -> str:
        return f"{self.table.path.name}, row {self.line}"

    def check(self) -> None:
        """Refuse a row whose cells have slipped, as after a separator inside a value."""
        found, expected = len(self.cells), len(self.table.columns)
        if found > expected:
            raise RowError(
                f"has {found} cells and the header {expected}; "
                "a value that holds the separator needs quotes"
            )

    def text(self, field: str) -> str:
        """Empty for an absent column, an empty cell, `N/A` and the like."""
        position = self.fields.get(field)
        if position is None or position >= len(self.cells):
            return ""
        cell = self.cells[position]
        if cell.startswith("'") and _FORMULA.match(cell):
            return cell[1:]
        return "" if cell.casefold() in _NO_VALUE else cell

    def number(self, field: str) -> float | None:
        cell = text = unicodedata.normalize("NFKC", self.text(field)).replace("−", "-")
        if not text:
            return None
        name = self.table.columns[self.fields[field]]
        text = text.removesuffix("mm" if field.endswith("_mm") else "px").rstrip()
        if grouped := _GROUPED.fullmatch(text):
            mark = grouped["group"]
            if mark in ".," and not grouped["rest"]:
                decimal = self.table.decimal_mark
                if not decimal and (mark == "," or self.table.separator in (";", "")):
                    raise RowError(
                        f"{name} is {quoted(cell)}, where {quoted(mark)} could mark decimals or "
                        "thousands; write it without a thousands mark, or with fewer decimals"
                    )
                text = text if mark == (decimal or ".") else text.replace(mark, "")
            elif mark not in (grouped["rest"] or ""):
                text = text.replace(mark, "")
        value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
        if not math.isfinite(value):
            raise RowError(f"{name} is {quoted(cell)}, which is not a number")
        return value

    def numbers(self, *fields: str) -> tuple[float, ...] | None:
        """Numbers that belong together: all of them, or none."""
        values = [self.number(field) for field in fields]
        given = tuple(value for value in values if value is not None)
        if given and len(given) < len(fields):
            lacking = fields[values.index(None)]
            name = self.table.columns[self.fields[lacking]] if lacking in self.fields else lacking
            raise RowError(f"has no {name}")
        return given or None


def is_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xlsm")


def read_table(path: Path, known: Collection[str] = (), *, peek: bool = False) -> Table:
    """The header is the early row with most of the `known` names, on any sheet, by any separator.

    `peek` stops after the first rows.
    """
    keys = set(map(key_of, known))
    try:
        candidates = _candidates(path)
        best = max(candidates, key=lambda candidate: _header(candidate[1](), keys)[0])
        separator, start = best[0], _header(best[1](), keys)[1]
        lines = list(islice(_filled(best[1]()), start, 2 * _HEADER_WITHIN if peek else MAX_ROWS))
    except csv.Error as error:
        raise FormatError(f"{path}: is not a sound CSV table: {error}") from error
    if not lines:
        raise FormatError(f"{path}: has no rows")
    if start + len(lines) == MAX_ROWS:
        raise FormatError(f"{path}: is too large: the limit is {MAX_ROWS:,} rows")
    columns = lines[0][1]
    return Table(path, tuple(columns), [line for line in lines if line[1] != columns], separator)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """UTF-8 CSV in which no text can become a spreadsheet formula."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(safe_cell, columns))
        writer.writerows([safe_cell(row.get(column)) for column in columns] for row in rows)


def safe_cell(value: object) -> str:
    """Text that starts like a formula gets an apostrophe, which `Row.text` takes off again."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, float):
        return f"{value:.10g}"
    return "" if value is None else str(value)


def _candidates(path: Path) -> list[tuple[str, Callable[[], Iterator[Line]]]]:
    """Each way to read the file: its separator, and a function that starts at its first line."""
    if is_workbook(path):
        return [("", sheet) for sheet in sheets(path, MAX_TABLE_BYTES)]
    text = read_text(path, MAX_TABLE_BYTES)
    if "\0" in text:
        raise FormatError(f"{path}: is not a UTF-8 CSV or an xlsx table")
    stream = io.StringIO(text, newline="")

    def lines(separator: str) -> Iterator[Line]:
        stream.seek(0)
        reader = csv.reader(chain(stream, ["\n", "\0"]), delimiter=separator, skipinitialspace=True)
        for number, cells in enumerate(reader, 1):
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0"):  # The end mark was read as part of a value.
                raise csv.Error(f"a quote in row {number} is never closed")
            yield number, cells

    return [(separator, partial(lines, separator)) for separator in _SEPARATORS]


def _filled(lines: Iterable[Line]) -> Iterator[Line]:
    for number, raw in lines:
        cells = [cell.strip().strip("\ufeff\u200b") for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _header(lines: Iterable[Line], keys: set[str]) -> tuple[tuple[int, int], int]:
    """How much the best of the first lines looks like a header, and which line that is."""
    first: list[Sequence[str]] = []
    with suppress(csv.Error):  # The wrong separator may cause it; the right one meets it again.
        first.extend(cells for _, cells in islice(_filled(lines), _HEADER_WITHIN))
    if not first:
        return (-1, 0), 0
    hits = [_hits(cells, keys) for cells in first]
    widths = Counter(map(len, first))
    usual = max(widths, key=lambda width: (widths[width], width))
    wide = [len(cells) - cells.count("") >= max(usual - 1, min(usual, 2)) for cells in first]
    start = hits.index(max(hits)) if any(hits) else wide.index(max(wide))
    return (max(hits), len(first[start])), start


def _hits(cells: Sequence[str], keys: set[str]) -> int:
    """A row of data may hold a column's name too, but then beside a number or a file's name."""
    hits = len(keys.intersection(key_of(cell[:100]) for cell in cells))
    data = any(_NUMBER.fullmatch(cell) or _FILE.search(cell[-6:]) for cell in cells)
    return 0 if data and hits < 3 else hits
