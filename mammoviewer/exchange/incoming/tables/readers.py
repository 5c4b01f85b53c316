"""Which of several tables add to one truth, and which are other readers' or mere copies."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mammoviewer.exchange.columns import IMAGE_KEY, LABEL_FIELDS, PLACE_FIELDS, image_of
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.tables.mapped import MappedTable
from mammoviewer.exchange.table import TableRow, key_of

MAIN_TABLES = ("manifest", "findings")
_FINDING_FIELDS = PLACE_FIELDS | {"pathology", "malignant", "cancer", "finding", "label"}


def use_read_by(tables: Sequence[MappedTable]) -> None:
    """Take `read_by` for the reader if it gives an image several, which no export of ours does."""
    columns = [(each, each.table.fields({"reader": ["read_by"]})) for each in tables]
    readers: dict[str, set[str]] = defaultdict(set)
    for each, column in columns:
        if each.table.column("read_by") is not None:
            for row in each.table.rows(column | each.fields):
                readers[row.text(IMAGE_KEY) or image_of(row)].add(row.text("reader"))
    if any(len(names - {""}) > 1 for names in readers.values()):
        for each, column in columns:
            each.fields |= column | each.fields


@dataclass(eq=False)
class _Ground:
    """What a table speaks of."""

    mapped: MappedTable
    images: set[str]
    kinds: set[str]
    fields: frozenset[str]
    rows: set[tuple[str, ...]]

    def repeats(self, other: "_Ground") -> bool:
        if not self.kinds & other.kinds or len(self.images & other.images) <= len(self.images) / 2:
            return False
        shared = bool(self.fields & other.fields & _FINDING_FIELDS)
        if self.mapped.table.path == other.mapped.table.path:
            return shared and bool(self.mapped.table.sheet)
        alike = self.mapped.has_places == other.mapped.has_places
        return (shared and alike) or (bool(self.fields) and self.fields == other.fields)


def with_readers(context: ImportContext, tables: Sequence[MappedTable]) -> list[MappedTable]:
    """The tables to import. One that goes over another's ground again gets its own reader."""
    if len({(each.table.path, each.table.sheet) for each in tables}) < 2:
        return list(tables)
    grounds = [_ground(each) for each in tables]
    by_image: dict[str, list[_Ground]] = defaultdict(list)
    for ground in grounds:
        for image in ground.images:
            by_image[image].append(ground)
    used: list[_Ground] = []
    for ground in grounds:
        table = ground.mapped.table
        near = Counter(other for image in ground.images for other in by_image[image])
        repeated = [other for other in near if other is not ground and ground.repeats(other)]
        elsewhere = [other for other in repeated if other.mapped.table.path != table.path]
        if any(_gives_way(ground, other, earlier=other in used) for other in elsewhere):
            continue
        if any(other in used for other in repeated):
            name = table.sheet or context.place_of(table.path).rpartition(".")[0]
            reader = ground.mapped.reader = f"{context.staged.reader} ({name})"
            what = "table" if elsewhere else "sheet"
            context.note(
                f"{table.name} repeats an earlier {what}'s images, so it is reader {reader}"
            )
        used.append(ground)
    return [ground.mapped for ground in used]


def _gives_way(own: _Ground, other: _Ground, *, earlier: bool) -> bool:
    """Whether the other is the folder's main table, or has all of this one's rows."""
    main, is_main = (g.mapped.table.path.stem.lower() in MAIN_TABLES for g in (other, own))
    if main != is_main:
        return main
    return own.fields == other.fields and (
        own.rows < other.rows or (earlier and own.rows == other.rows)
    )


def _ground(mapped: MappedTable) -> _Ground:
    fields = frozenset(mapped.fields.keys() & (PLACE_FIELDS | {*LABEL_FIELDS, "density"}))
    ground = _Ground(mapped, set(), set(), fields, set())
    for row in mapped.rows() if "reader" not in mapped.fields else ():
        ground.images.add(image := _image(row))
        ground.kinds.add(key_of(row.text("finding")))
        ground.rows.add((image, *map(row.text, sorted(fields))))
    return ground


def _image(row: TableRow) -> str:
    """A name such as LCC.png means another image in each case's folder."""
    name = row.text(IMAGE_KEY) or row.text("image")
    path = row.table.path.parent / name
    if name and os.path.isfile(path):  # noqa: PTH113 (is_file() raises for a long name)
        return os.path.normpath(path)
    return key_of(name) or "/".join(map(row.text, ("patient_id", "study", "date", "side", "view")))
