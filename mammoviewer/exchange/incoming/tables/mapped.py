"""A table with the meaning of its columns."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from mammoviewer.exchange import terms
from mammoviewer.exchange.columns import (
    ALSO_OWN,
    COLUMNS,
    IMAGE_KEY,
    PLACE_FIELDS,
    guess_fields,
)
from mammoviewer.exchange.table import TableFile, TableRow, key_of
from mammoviewer.exchange.text import FormatError, quoted

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


@dataclass(frozen=True)
class NamePattern:
    """One way in which a published set's files are named."""

    template: str
    """With columns in braces."""
    old: str = ""
    """A regular expression for a part that copies of the set have changed."""
    new: str = ""


@dataclass(eq=False)
class MappedTable:
    """A table, and what an import makes of it."""

    table: TableFile
    fields: dict[str, int]
    """The position of each field's column."""
    reader: str = ""
    """Empty for the import's own reader."""
    given: Mapping[str, str] = field(default_factory=dict)
    """A template for each field that has no column, or an empty cell."""
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For a field, regular expressions and what each stands for. The first that matches counts."""
    names: Sequence[NamePattern] = ()
    keep: Sequence[str] = ()
    """Fields whose columns are own columns too."""
    published: bool = False
    """Users often hold only a part of its images."""
    turned_to_side: bool = False
    """Its boxes are for a picture turned by 180°, where that puts the chest wall on its side."""

    @property
    def names_files(self) -> bool:
        return "image" in self.fields or bool(self.names)

    @property
    def has_places(self) -> bool:
        return not PLACE_FIELDS.isdisjoint(self.fields)

    @property
    def is_ours(self) -> bool:
        return IMAGE_KEY in self.fields

    def other_columns(self) -> list[int]:
        kept = {self.fields.get(name) for name in self.keep}
        used = set(self.fields.values()) - kept
        columns = enumerate(self.table.columns)
        also = () if self.is_ours else ALSO_OWN
        return [at for at, name in columns if at not in used or key_of(name) in also]

    def rows(self) -> Iterator[TableRow]:
        if not (self.given or self.codes):
            return self.table.rows(self.fields)
        lines = self.table.lines()
        return (_CodedRow(self.table, line, cells, self.fields, self) for line, cells in lines)

    def filled(self, template: str, row: TableRow) -> str:
        return _PLACEHOLDER.sub(lambda m: terms.category(row.cell(self._column(m[1]))), template)

    def file_names(self, row: TableRow) -> list[str]:
        names = (re.sub(n.old, n.new, self.filled(n.template, row)) for n in self.names)
        return list(dict.fromkeys(filter(None, names)))

    def decoded(self, name: str, cell: str) -> str:
        for pattern, term in self.codes.get(name, {}).items():
            if match := re.fullmatch(pattern, terms.category(cell), re.IGNORECASE):
                return match.expand(term)
        return cell

    @cached_property
    def _column(self) -> Callable[[str], int | None]:
        return cache(self.table.column)


@dataclass(frozen=True)
class _CodedRow(TableRow):
    mapped: MappedTable

    def text(self, field: str) -> str:
        mapped, cell = self.mapped, super().text(field)
        if not cell and field in mapped.given:
            cell = mapped.filled(mapped.given[field], self)
        return cell and mapped.decoded(field, cell)


def columns_of(template: str) -> list[str]:
    return _PLACEHOLDER.findall(template)


def mapped_fields(
    table: TableFile, columns: Mapping[str, str], guessed: Mapping[str, int] | None = None
) -> dict[str, int]:
    """The guessed columns, overruled by the user's."""
    chosen = {}
    for name, column in columns.items():
        if name not in COLUMNS:
            raise FormatError(f"{quoted(name)} is not a field; the fields: {', '.join(COLUMNS)}")
        if column and (position := table.column(column)) is None:
            raise FormatError(f"{table.path}: has no column called {quoted(column)}")
        if column and position is not None:
            is_cancer = name == "malignant" and "cancer" in key_of(column)
            chosen["cancer" if is_cancer else name] = position
    guesses = (guess_fields(table) if guessed is None else guessed).items()
    return {f: at for f, at in guesses if f not in columns and at not in chosen.values()} | chosen


def present(table: TableFile, columns: Mapping[str, str]) -> dict[str, str]:
    """The user's choices that concern this table, which is one of several."""
    return {f: name for f, name in columns.items() if not name or table.column(name) is not None}
