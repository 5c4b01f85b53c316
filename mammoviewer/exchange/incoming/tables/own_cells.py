"""The cells of a table's own columns, with numbers and dates in one spelling."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Self

from mammoviewer.domain.own_columns import COLUMN_PREFIX
from mammoviewer.exchange.dates import DateColumn
from mammoviewer.exchange.table import TableFile, TableRow
from mammoviewer.exchange.text import RowError

_ID = re.compile(r"0\d+|\d{16,}")
_WHOLE = re.compile(r"(?<=\d)\.0*$")
_LIKE_A_DATE = re.compile(r"\d{4}\W|\W\d{4}|\d/\d+/\d|\W[A-Za-z]{3}\W\d")


class OwnCellReader:
    """Reads some columns of a table. All of a column's cells decide how each is spelled."""

    def __init__(self, table: TableFile, positions: Iterable[int]) -> None:
        self._table = table
        self._names: dict[int, str] = {}
        taken: set[str] = set()
        for at in positions:
            name = _name_of(table.columns[at]) or f"column {at + 1}"
            self._names[at] = f"{name} ({at + 1})" if name.casefold() in taken else name
            taken.add(name.casefold())
        values: dict[int, set[str]] = {at: set() for at in self._names}
        for row in table.rows({}) if values else ():
            for at, seen in values.items():
                seen.add(row.cell(at))
        self._spellings = {at: self._spelled(cells - {""}) for at, cells in values.items()}

    @classmethod
    def beside(cls, table: TableFile, fields: Mapping[str, int]) -> Self:
        """For all the columns that are not these fields'."""
        return cls(table, (at for at in range(len(table.columns)) if at not in fields.values()))

    def cells(self, row: TableRow, positions: Iterable[int] | None = None) -> dict[str, str]:
        given = ((at, row.cell(at)) for at in (self._names if positions is None else positions))
        return {self._names[at]: self._spellings[at].get(cell, cell) for at, cell in given}

    def _spelled(self, cells: set[str]) -> Mapping[str, str]:
        """Each cell's plain spelling if all are numbers or all are dates; else nothing."""
        if not any(map(_ID.fullmatch, cells)):
            with suppress(RowError):
                return {cell: _WHOLE.sub("", self._table.plain_number(cell, "")) for cell in cells}
        if all(map(_LIKE_A_DATE.search, cells)):
            dates = DateColumn(cells)
            with suppress(RowError):
                days = {cell: dates.iso(cell) for cell in cells}
                return {} if dates.has_months else days
        return {}


def _name_of(header: str) -> str:
    plain = header[1:] if header.startswith(("'=", "'+", "'-", "'@")) else header
    return " ".join(plain.removeprefix(COLUMN_PREFIX).split())
