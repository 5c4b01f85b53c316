"""Public data sets whose truth is tables. Each is described by a file in resources/data-sets."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import msgspec

from mammoviewer import locations
from mammoviewer.exchange import terms
from mammoviewer.exchange.columns import KNOWN, guess_fields
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.recognise import IMPORTERS
from mammoviewer.exchange.incoming.tables.mapped import (
    MappedTable,
    NamePattern,
    columns_of,
    mapped_fields,
    present,
)
from mammoviewer.exchange.incoming.tables.owners import Owners
from mammoviewer.exchange.incoming.tables.rows import TableReader
from mammoviewer.exchange.table import TableFile, is_table, read_tables
from mammoviewer.exchange.text import FormatError
from mammoviewer.files import visible


@dataclass(frozen=True, eq=False)
class TableLayout:
    """One of a set's tables. `MappedTable` explains the fields that it shares."""

    header: tuple[str, ...]
    """The columns by which it is known."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column of each field, over the guessed one. Empty leaves a field out."""
    guess: bool = True
    given: Mapping[str, str] = field(default_factory=dict)
    keep: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class PublicSet:
    """A data set as it downloads."""

    title: str
    tables: tuple[TableLayout, ...]
    names: tuple[NamePattern, ...] = ()
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    outlines: Mapping[str, str] = field(default_factory=dict)
    """For an annotation format that is part of it, the pattern of its files' names."""
    split_in_name: bool = False
    turned_to_side: bool = False


@dataclass(frozen=True)
class _Part:
    data_set: PublicSet
    layout: TableLayout
    table: TableFile

    @property
    def split(self) -> str:
        return terms.split_in(self.table.path.stem)


@cache
def public_sets() -> list[PublicSet]:
    files = visible(locations.resources() / "data-sets", "*.toml")
    return [msgspec.toml.decode(file.read_bytes(), type=PublicSet) for file in files]


def claims(path: Path, start: bytes) -> bool:
    """Whether it is one of a set's tables, or holds the outlines for a table beside it."""
    for data_set in public_sets():
        is_called = any(_is_called(path, pattern) for pattern in data_set.outlines.values())
        if is_called and any(part.data_set is data_set for part in _parts_beside(path)):
            return True
    return is_table(path) and _part(path, peek=True) is not None


def read(files: Sequence[Path], context: ImportContext) -> None:
    named = [part for file in files if is_table(file) and (part := _part(file, peek=True))]
    beside = [] if context.staged.source.is_dir() else list(_parts_beside(files[0]))
    if not (named or beside):
        raise FormatError(f"{files[0]}: is no table of a public data set that is known here")
    first = (named or beside)[0]
    data_set, staged = first.data_set, context.staged
    staged.title, staged.reader = data_set.title, context.options.reader or data_set.title
    staged.apart = False
    beside = [
        part
        for part in beside
        if (not named or part.layout is not first.layout)
        and (part.split == first.split or not (part.split and first.split))
    ]
    parts = _fullest([part for part in (*named, *beside) if part.data_set is data_set])
    tables = [_mapped(context, part) for part in parts]
    owners = Owners(context)
    for mapped in sorted(tables, key=lambda each: not each.names_files):
        context.check_size(mapped.table.size)
        context.begin(mapped.table.path)
        TableReader(context, mapped, owners).read()
    used = {part.table.path for part in parts}
    for name, pattern in data_set.outlines.items():
        found = sorted(file for file in context.resolver.files if _is_called(file, pattern))[-1:]
        used.update(found)
        if found:
            IMPORTERS[name].module.read(found, context)
    context.consumed |= used
    context.skip_files(*(file for file in files if file not in used))


def _is_called(path: Path, pattern: str) -> bool:
    return Path(path.name.casefold()).match(pattern)


def _parts_beside(file: Path) -> Iterator[_Part]:
    for path in sorted(filter(is_table, file.parent.glob("[!.~]*"))):
        with suppress(FormatError):
            if part := _part(path, peek=True):
                yield part


def _sheets(path: Path, *, peek: bool = False) -> list[TableFile]:
    headers = (n for each in public_sets() for layout in each.tables for n in layout.header)
    tables = read_tables(path, {*KNOWN, *headers}, peek=peek)
    return [replace(table, columns=_numbered(table.columns)) for table in tables]


def _numbered(columns: Sequence[str]) -> tuple[str, ...]:
    """VinDr-Mammo has two columns of one name."""
    first = {name: at for at, name in reversed(list(enumerate(columns)))}
    return tuple(f"{n} ({at + 1})" if n and first[n] < at else n for at, n in enumerate(columns))


def _part(path: Path, *, peek: bool) -> _Part | None:
    return next(_parts(_sheets(path, peek=peek)), None)


def _parts(sheets: Sequence[TableFile]) -> Iterator[_Part]:
    for table in sheets:
        for data_set in public_sets():
            for layout in data_set.tables:
                if all(table.column(name) is not None for name in layout.header):
                    yield _Part(data_set, layout, table)
                    break


def _fullest(parts: Sequence[_Part]) -> list[_Part]:
    """Of a table's editions in one folder, such as `_reduced` or `-v2`, the widest and latest."""
    editions = sorted(parts, key=lambda part: (len(part.table.columns), part.table.path.stem))
    best = {(part.layout, part.split, part.table.path.parent): part for part in editions}
    return sorted(best.values(), key=lambda part: part.data_set.tables.index(part.layout))


def _mapped(context: ImportContext, part: _Part) -> MappedTable:
    data_set, layout, sheets = part.data_set, part.layout, _sheets(part.table.path)
    fitting = (each.table for each in _parts(sheets) if each.layout is layout)
    table = max(fitting, key=lambda sheet: sheet.size)
    context.skip_sheets(sheets, [table])
    own = {f: at for f, n in layout.columns.items() if n and (at := table.column(n)) is not None}
    guessed = (guess_fields(table) if layout.guess else {}).items()
    own |= {f: at for f, at in guessed if f not in layout.columns and at not in own.values()}
    chosen = context.options.columns
    is_source = table.path == context.staged.source
    fields = mapped_fields(table, chosen if is_source else present(table, chosen), own)
    if is_source or not context.staged.columns:
        context.staged.columns, context.staged.fields = table.columns, fields
    names = [
        name
        for name in (data_set.names if fields.get("image") == own.get("image") else ())
        if all(table.column(column) is not None for column in columns_of(name.template))
    ]
    given = {"split": part.split} if data_set.split_in_name else {}
    given |= {name: template for name, template in layout.given.items() if name not in chosen}
    return MappedTable(
        table,
        fields,
        given=given,
        codes=data_set.codes,
        names=names,
        keep=layout.keep,
        published=True,
        turned_to_side=data_set.turned_to_side,
    )
