"""The columns of a user's table that are none of our fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class ColumnType(StrEnum):
    """What all of a column's cells are."""

    NUMBER = "number"
    YES_NO = "yes or no"
    DATE = "date"
    TEXT = "text"


@dataclass(frozen=True)
class OwnColumn:
    """A column that a project holds."""

    name: str
    type: ColumnType = ColumnType.TEXT


@dataclass(frozen=True)
class OwnCells:
    """One image's cells, by column. None is empty, and any may name the patient.

    A number has a decimal point and a date is ISO 8601. Other text is as it was given.
    """

    image: Mapping[str, str] = field(default_factory=dict)
    findings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By finding id, for columns whose cells differ between the rows of one image."""
