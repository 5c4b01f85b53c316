"""CSV and xlsx tables as people and spreadsheets save them."""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path

from mammoviewer.domain.own_columns import COLUMN_PREFIX
from mammoviewer.exchange import delimited
from mammoviewer.exchange.text import FormatError, RowError, quoted
from mammoviewer.exchange.workbook import Line, is_workbook, sheets

MAX_TABLE_BYTES = 200_000_000
_HEADER_WITHIN = 50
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
class TableFile:
    """A CSV file or a sheet, with its header."""

    path: Path
    columns: tuple[str, ...]
    """The header's cells, as written."""
    lines: Callable[[], Iterator[Line]]
    """Reads those below the header."""
    size: int
    """The number of lines."""
    separator: str = ""
    """Empty for a workbook."""
    sheet: str = ""
    """Its title, in a workbook of several."""
    hidden_sheets: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.path.name}, sheet {quoted(self.sheet)}" if self.sheet else self.path.name

    def column(self, *names: str) -> int | None:
        """The position of the first of these names that the header has."""
        keys = ["" if name.startswith(COLUMN_PREFIX) else key_of(name) for name in self.columns]
        for name in names:
            if name.startswith(COLUMN_PREFIX) and name in self.columns:
                return self.columns.index(name)
            if keys.count(key_of(name)) > 1:
                raise FormatError(f"{self.path}: has two columns called {quoted(name)}")
            if key_of(name) in keys:
                return keys.index(key_of(name))
        return None

    def rows(self, fields: Mapping[str, int]) -> Iterator["TableRow"]:
        """The rows below the header. `fields` gives each field's column."""
        return (TableRow(self, line, cells, fields) for line, cells in self.lines())

    def fields(self, names: Mapping[str, Sequence[str]]) -> dict[str, int]:
        """Finds each field under its own name, or else under one of its other names."""
        found = {field: self.column(field, *others) for field, others in names.items()}
        return {field: position for field, position in found.items() if position is not None}

    @cached_property
    def decimal_mark(self) -> str:
        """The mark that the table's other numbers show it to use; empty if they do not."""
        marks: set[str] = set()
        for _, cells in self.lines():
            for cell in cells:
                if grouped := _GROUPED.fullmatch(cell):
                    marks.update((grouped["rest"] or "")[:1])
                elif _NUMBER.fullmatch(cell):
                    marks.update(set(cell) & set(".,"))
        if not self.separator and "," in marks:  # A workbook's points are its true numbers'.
            return ","
        return marks.pop() if len(marks) == 1 else ""

    def plain_number(self, cell: str, column: str, unit: str = "") -> str:
        """A cell's number with a decimal point and no thousands mark. Raises RowError."""
        text = unicodedata.normalize("NFKC", cell).replace("−", "-").removesuffix(unit).rstrip()
        if grouped := _GROUPED.fullmatch(text):
            mark = grouped["group"]
            if mark in ".," and not grouped["rest"]:
                decimal = self.decimal_mark
                if not decimal and (mark == "," or self.separator in (";", "")):
                    raise RowError(
                        f"{column} is {quoted(cell)}, where {quoted(mark)} could mark decimals or "
                        "thousands; write it without a thousands mark, or with fewer decimals"
                    )
                text = text if mark == (decimal or ".") else text.replace(mark, "")
            elif mark not in (grouped["rest"] or ""):
                text = text.replace(mark, "")
        if not (_NUMBER.fullmatch(text) and math.isfinite(float(text.replace(",", ".")))):
            raise RowError(f"{column} is {quoted(cell)}, which is not a number")
        return text.replace(",", ".")


@dataclass(frozen=True)
class TableRow:
    """A row of a table, whose cells are read by field name."""

    table: TableFile
    line: int
    cells: Sequence[str]
    fields: Mapping[str, int]

    @property
    def place(self) -> str:
        return f"{self.table.name}, row {self.line}"

    def check(self) -> None:
        """Refuse a row whose cells have slipped, as after a separator inside a value."""
        found, expected = len(self.cells), len(self.table.columns)
        if found > expected:
            raise RowError(
                f"has {found} cells and the header {expected}; "
                "a value that holds the separator needs quotes"
            )

    def text(self, field: str) -> str:
        """A cell's text; empty for an absent column, an empty cell, `N/A` and the like."""
        return self.cell(self.fields.get(field))

    def cell(self, position: int | None) -> str:
        if position is None or position >= len(self.cells):
            return ""
        cell = self.cells[position]
        if cell.startswith("'") and _FORMULA.match(cell):
            return cell[1:]
        return "" if cell.casefold() in _NO_VALUE else cell

    def number(self, field: str) -> float | None:
        cell = self.text(field)
        if not cell:
            return None
        return float(self.table.plain_number(cell, self.table.columns[self.fields[field]], "px"))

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
    """By its suffix. A spreadsheet's text files end in .txt, and have tabs."""
    if path.suffix.lower() == ".txt":
        with suppress(OSError), path.open("rb") as file:
            return b"\t" in file.read(4096)
    return path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xlsm")


def read_table(path: Path, known: Collection[str] = (), *, peek: bool = False) -> TableFile:
    """Read a CSV file, or the sheet whose header has most of the `known` names."""
    keys = set(map(key_of, known))
    tables = read_tables(path, known, peek=peek)
    return max(tables, key=lambda table: (_hits(table.columns, keys), len(table.columns)))


def read_tables(path: Path, known: Collection[str] = (), *, peek: bool = False) -> list[TableFile]:
    """One for a CSV file, and one for each visible sheet of a workbook that is not empty.

    The header is the early row with most of the `known` names, by any separator. `peek` stops
    after the first rows.
    """
    keys, last = set(map(key_of, known)), 2 * _HEADER_WITHIN if peek else None
    if is_workbook(path):
        # Parsing a sheet is slow, and its size is bounded by the file's, so its lines are kept.
        read, hidden = sheets(path, MAX_TABLE_BYTES)
        kept = {title: list(islice(_filled(lines()), last)) for title, lines in read.items()}
        kept = {title: lines for title, lines in kept.items() if lines}
        tables = [
            _table(path, lines.__iter__, keys, sheet=title * (len(kept) > 1))
            for title, lines in kept.items()
        ]
        tables = [replace(table, hidden_sheets=tuple(hidden)) for table in tables]
    else:
        data = delimited.read_delimited(path, MAX_TABLE_BYTES)

        def lines(separator: str) -> Iterator[Line]:
            return islice(_filled(delimited.lines(path, data, separator)), last)

        separator = max(delimited.SEPARATORS, key=lambda each: _header(lines(each), keys)[0])
        try:
            filled = next(lines(separator), None)
            tables = [_table(path, partial(lines, separator), keys, separator)] if filled else []
        except csv.Error as error:
            raise FormatError(f"{path}: is not a sound CSV table: {error}") from error
    if not tables:
        raise FormatError(f"{path}: has no rows")
    return tables


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """UTF-8 CSV in which no text can become a spreadsheet formula."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(safe_cell, columns))
        writer.writerows([safe_cell(row.get(column)) for column in columns] for row in rows)


def safe_cell(value: object) -> str:
    """A cell's text, with an apostrophe before a formula, which `TableRow.text` removes."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, float):
        return f"{value:.10g}"
    return "" if value is None else str(value)


def _table(
    path: Path,
    lines: Callable[[], Iterator[Line]],
    keys: set[str],
    separator: str = "",
    sheet: str = "",
) -> TableFile:
    start = _header(lines(), keys)[1]
    columns = next(islice(lines(), start, None))[1]

    def below() -> Iterator[Line]:
        return (line for line in islice(lines(), start, None) if line[1] != columns)

    return TableFile(path, tuple(columns), below, sum(1 for _ in below()), separator, sheet)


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
        first.extend(cells for _, cells in islice(lines, _HEADER_WITHIN))
    if not first:
        return (-1, 0), 0
    hits = [_hits(cells, keys) for cells in first]
    widths = Counter(map(len, first))
    usual = max(widths, key=lambda width: (widths[width], width))
    wide = [len(cells) - cells.count("") >= max(usual - 1, min(usual, 2)) for cells in first]
    start = hits.index(max(hits)) if any(hits) else wide.index(max(wide))
    return (max(hits), len(first[start])), start


def _hits(cells: Sequence[str], keys: set[str]) -> int:
    """How many cells are known column names; 0 for a few beside a number or a file's name."""
    hits = len(keys.intersection(key_of(cell[:100]) for cell in cells))
    data = any(_NUMBER.fullmatch(cell) or _FILE.search(cell[-6:]) for cell in cells)
    return 0 if data and hits < 3 else hits
