"""The dates in a table's column, as people and spreadsheets write them."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from mammoviewer.exchange.text import RowError, quoted

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_BESIDE = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|[t ]\d\d?:\d\d.*"
)
"""A weekday, an ordinal's ending or a time of day."""
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(\d{6})?([.,]0+)?")
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)[-/]?(0[1-9]|1[0-2])(\.0+)?")
_SERIAL = re.compile(r"(\d{5})([.,]\d+)?")
_SERIAL_ZERO, _EARLIEST_SERIAL = datetime.date(1899, 12, 30), datetime.date(1980, 1, 1)
_DAY_FIRST, _MONTH_FIRST = "dmy", "mdy"


class DateColumn:
    """Reads dates. The column's other cells decide whether 01/02/2024 starts with its day."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._given = cells
        self.has_months = False
        """Whether a date that gave only a month has been read, as that month's first day."""

    def iso(self, cell: str) -> str:
        """The date as 2024-02-01; empty for an empty cell. Raises RowError."""
        if (month := _YEAR_AND_MONTH.fullmatch(cell)) and self._only_months:
            self.has_months = True
            return f"{month[1]}-{month[2]}-01"
        if (day := _serial_day(cell)) and self._only_serials:
            return day
        dates = _readings(cell) if cell else {}
        if len(set(dates.values())) > 1:
            # Dots are the convention of countries that put the day first.
            orders = self._orders or ({_DAY_FIRST} if re.match(r"\d+\.", cell) else set())
            if len(orders) != 1:
                raise RowError(
                    f"date is {quoted(cell)}, where the day or the month could come first; "
                    "write it as YYYY-MM-DD"
                )
            return dates[min(orders)]
        if cell and not dates:
            raise RowError(f"date is {quoted(cell)}, which is no date; write it as YYYY-MM-DD")
        return min(dates.values(), default="")

    @cached_property
    def _cells(self) -> set[str]:
        return set(self._given)

    @cached_property
    def _numbers(self) -> list[str]:
        """The cells of five or six digits, which could also be such as 310120."""
        return [cell for cell in self._cells if re.fullmatch(r"\d{5,6}([.,]\d+)?", cell)]

    @cached_property
    def _only_months(self) -> bool:
        return all(map(_YEAR_AND_MONTH.fullmatch, self._numbers))

    @cached_property
    def _only_serials(self) -> bool:
        return all(map(_serial_day, self._numbers))

    @cached_property
    def _orders(self) -> set[str]:
        """The orders that some cell proves, as 31/01/2024 does."""
        readings = map(_readings, self._cells)
        return {min(dates) for dates in readings if len(dates) == 1} & {_DAY_FIRST, _MONTH_FIRST}


def _serial_day(cell: str) -> str:
    """The date that a spreadsheet means by this count of days, if a mammogram could have it."""
    if not (serial := _SERIAL.fullmatch(cell)):
        return ""
    day = _SERIAL_ZERO + datetime.timedelta(int(serial[1]))
    return day.isoformat() if _EARLIEST_SERIAL <= day <= datetime.date.today() else ""


def _readings(cell: str) -> dict[str, str]:
    """The dates that a cell could mean, by the order of day, month and year."""
    text = _BESIDE.sub("", unicodedata.normalize("NFKC", cell[:100]).casefold())
    compact = _COMPACT.fullmatch(text)
    parts = list(compact.groups()[:3]) if compact else re.findall(r"[a-z]+|[0-9]+", text)
    if len(parts) != 3:
        return {}
    if len(parts[0]) == 4 and parts[0].isdecimal():
        orders = {"ymd": parts}
    elif parts[0].isalpha() or parts[1].isalpha():
        orders = {"named": [parts[2], *sorted(parts[:2], key=str.isdecimal)]}
    elif len(parts[2]) != 4 and "-" in text:  # 19-03-12 could as well start with its year.
        return {}
    else:
        orders = {_DAY_FIRST: parts[::-1], _MONTH_FIRST: [parts[2], *parts[:2]]}
    dates = {}
    for order, (year, month, day) in orders.items():
        with suppress(ValueError, OverflowError):
            dates[order] = datetime.date(_year(year), _month(month), int(day)).isoformat()
    return dates


def _year(text: str) -> int:
    """Two digits mean the latest such year that has begun."""
    now = datetime.date.today().year
    year = now - (now - int(text)) % 100 if len(text) == 2 else int(text)
    if not 1900 <= year <= 9999:
        raise ValueError(text)
    return year


def _month(text: str) -> int:
    if text.isalpha() and len(text) >= 3:
        return [name.startswith(text) for name in _MONTHS].index(True) + 1
    return int(text)
