"""The columns of a user's table that are none of our fields."""

import datetime
import math
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum

from mammoviewer.domain.visibility import Content
from mammoviewer.errors import UserError

COLUMN_PREFIX = "column:"
"""Starts an own column's name where it stands among fields, orders or tasks."""
CELLS = Content.IDENTITY | Content.TRUTH | Content.PROJECT
"""What own columns may hold, so every mode hides them."""
_NUMBER = re.compile(r"[+-]?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
"""Digits with a leading zero, or more than a float holds, are an id."""
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d[\d:.+Z-]*)?", re.ASCII)
_ANSWERS = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}


class ColumnType(StrEnum):
    """What all of a column's cells are."""

    NUMBER = "number"
    YES_NO = "yes or no"
    DATE = "date"
    TEXT = "text"

    @property
    def has_ranges(self) -> bool:
        return self in (ColumnType.NUMBER, ColumnType.DATE)


def typed(cell: str) -> tuple[ColumnType, float | str]:
    """A cell's own type, and the value by which it is compared and sorted."""
    text = cell.strip().casefold()
    if _NUMBER.fullmatch(text) and math.isfinite(number := float(text)):
        return ColumnType.NUMBER, number
    if text in _ANSWERS:
        return ColumnType.YES_NO, _ANSWERS[text]
    if date := _DATE.fullmatch(cell.strip()):
        with suppress(ValueError):
            return ColumnType.DATE, datetime.date.fromisoformat(date[1]).isoformat()
    return ColumnType.TEXT, text


@dataclass(frozen=True)
class OwnColumn:
    """A column that a project holds."""

    name: str
    type: ColumnType = ColumnType.TEXT

    def value_in(self, cells: Sequence[str]) -> object:
        """`value_of` the only cell. Findings whose cells differ give a list."""
        values = [*map(self.value_of, cells)]
        return values if len(values) > 1 else next(iter(values), None)

    def value_of(self, cell: str) -> float | str | None:
        """A cell as a script wants it: a number, a bool or text, and None if it is empty."""
        if not cell or self.type in (ColumnType.TEXT, ColumnType.DATE):
            return cell or None
        return int(cell) if cell.lstrip("+-").isdecimal() else typed(cell)[1]


@dataclass(frozen=True)
class OwnCells:
    """One image's cells, by column. None is empty, and any may name the patient.

    A number has a decimal point and a date is ISO 8601. Other text is as it was given.
    """

    image: Mapping[str, str] = field(default_factory=dict)
    findings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By finding id, for columns whose cells differ between the rows of one image."""

    def by_column(self) -> dict[str, list[str]]:
        """Each column's different cells, of the image and of its findings."""
        found: dict[str, dict[str, None]] = {}
        for row in (self.image, *self.findings.values()):
            for name, cell in row.items():
                found.setdefault(name, {})[cell] = None
        return {name: list(cells) for name, cells in found.items()}

    def of_finding(self, finding_id: str) -> dict[str, str]:
        return {**self.image, **self.findings.get(finding_id, {})}

    def renamed(self, names: Mapping[str, str]) -> "OwnCells":
        """Only the filled cells of these columns, under the names that they map to."""

        def kept(row: Mapping[str, str]) -> dict[str, str]:
            return {names[name]: cell for name, cell in row.items() if name in names and cell}

        findings = {key: own for key, row in self.findings.items() if (own := kept(row))}
        return OwnCells(kept(self.image), findings)

    def only(self, names: Collection[str]) -> "OwnCells":
        return self.renamed({name: name for name in names})


OPERATORS = ("!=", "<=", ">=", "=", "<", ">")


@dataclass(frozen=True)
class CellFilter:
    """A test of a column's cells, which an image passes if one of its cells does.

    `=` with no value asks for no cell. `!=` passes exactly what `=` does not.
    """

    column: OwnColumn
    operator: str
    value: str

    def __post_init__(self) -> None:
        name, kind = self.column.name, self.column.type
        equality = self.operator in ("=", "!=")
        if not equality and not kind.has_ranges:
            raise UserError(f"{name} holds {kind}, so it takes = and !=, but not {self.operator}")
        fits = kind is ColumnType.TEXT or typed(self.value)[0] is kind
        if not (fits or (equality and not self.value)):
            like = {
                ColumnType.NUMBER: "a number such as 12.5",
                ColumnType.DATE: "a date such as 2024-01-31",
            }
            raise UserError(f"{name} takes {like.get(kind, kind)}, and not {self.value!r}")
