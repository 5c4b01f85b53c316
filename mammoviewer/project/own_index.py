"""The index by which own columns are typed, filtered, sorted and searched.

It is derived from the images' records. A file of an earlier format has no such tables.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.own_columns import CellFilter, ColumnType, OwnCells, OwnColumn, typed
from mammoviewer.imaging.arrays import Mask
from mammoviewer.project import schema
from mammoviewer.project.database import Database

_TYPES = (ColumnType.NUMBER, ColumnType.DATE, ColumnType.YES_NO, ColumnType.TEXT)
"""A cell's type is stored as its place here, which also orders the cells of a mixed column."""
_TYPE_OF_COLUMN = "(SELECT {}(type) FROM own_cells WHERE column_id = own_columns.id)"
_OF_COLUMN = "own_cells WHERE column_id = (SELECT id FROM own_columns WHERE key = ?)"


class OwnIndex:
    """Keeps the index in step with the cells, and answers from it."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def exists(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM sqlite_schema WHERE name = 'own_columns'"))

    def create(self) -> None:
        if not self.exists():
            self._db.run_script(schema.OWN_COLUMN_TABLES)

    def columns(self) -> list[OwnColumn]:
        """A column whose cells are of several types is text."""
        least, most = map(_TYPE_OF_COLUMN.format, ("min", "max"))
        sql = f"SELECT name, {least}, {most} FROM own_columns ORDER BY id"
        rows = self._db.run(sql) if self.exists() else []
        with self._db.decoding():
            return [
                OwnColumn(name, _TYPES[a] if a == b and a is not None else ColumnType.TEXT)
                for name, a, b in rows
            ]

    def register(self, names: Iterable[str]) -> dict[str, tuple[int, str]]:
        """The id and the stored name of each of these columns. New ones are added."""
        keys = {name: name.strip().casefold() for name in names}
        if not keys:
            return {}
        self.create()
        known = {row[0]: row[1:] for row in self._db.run("SELECT key, id, name FROM own_columns")}
        for name, key in keys.items():
            if key not in known:
                sql = "INSERT INTO own_columns (key, name) VALUES (?, ?)"
                known[key] = self._db.insert(sql, (key, name.strip())), name.strip()
        return {name: known[key] for name, key in keys.items()}

    def refresh(self, cells: Mapping[int, OwnCells]) -> None:
        columns = {image_id: own.by_column() for image_id, own in cells.items()}
        known = self.register(name for own in columns.values() for name in own)
        if not self.exists():
            return
        for image_id, own in columns.items():
            wanted = {(known[name][0], *_entry(cell)) for name in own for cell in own[name]}
            self._store_cells(image_id, wanted)
            self._store_words(image_id, "\n".join(cell for name in own for cell in own[name]))

    def forget_empty_columns(self) -> None:
        if self.exists():
            self._db.run(f"DELETE FROM own_columns WHERE {_TYPE_OF_COLUMN.format('min')} IS NULL")

    def filled(self, column: OwnColumn) -> NDArray[np.intp]:
        """The ids of the images that have a cell in a column."""
        return np.unique(self._ids(column))

    def examples(self, column: OwnColumn, most: int) -> list[int]:
        """An image id for each of a column's first values."""
        sql = f"SELECT min(image_id) FROM {_OF_COLUMN} GROUP BY type, value LIMIT ?"
        return [image_id for (image_id,) in self._db.run(sql, (column.name.casefold(), most))]

    def passing(self, test: CellFilter, length: int) -> Mask:
        """By image id."""
        found, negated = np.zeros(length, bool), test.operator == "!="
        if not test.value:
            found[self._ids(test.column)] = True
            return found if negated else ~found
        condition = f"AND type = ? AND value {'=' if negated else test.operator} ?"
        found[self._ids(test.column, condition, *_entry(test.value))] = True
        return ~found if negated else found

    def ranks(self, column: OwnColumn, length: int, *, descending: bool) -> NDArray[np.uint32]:
        """By image id: the greater the rank, the earlier its first cell comes. 0 is no cell."""
        ((ids, counts),) = self._db.run(
            "SELECT group_concat(ids), group_concat(n) FROM"
            f" (SELECT group_concat(image_id) AS ids, count(*) AS n FROM {_OF_COLUMN}"
            " GROUP BY type, value ORDER BY type, value)",
            (column.name.casefold(),),
        )
        sizes = _numbers(counts)
        places = np.arange(1, len(sizes) + 1, dtype=np.uint32)
        ranks = np.zeros(length, np.uint32)
        np.maximum.at(
            ranks, _numbers(ids), np.repeat(places if descending else places[::-1], sizes)
        )
        return ranks

    def _ids(self, column: OwnColumn, condition: str = "", *values: Any) -> NDArray[np.intp]:
        sql = f"SELECT group_concat(image_id) FROM {_OF_COLUMN} {condition}"
        return _numbers(self._db.value(sql, (column.name.casefold(), *values)))

    def _store_cells(self, image_id: int, wanted: set[tuple[Any, ...]]) -> None:
        sql = "SELECT column_id, type, value FROM own_cells WHERE image_id = ?"
        stored = set(self._db.run(sql, (image_id,)))
        self._db.run_many(
            "DELETE FROM own_cells WHERE (image_id, column_id, type, value) = (?, ?, ?, ?)",
            ((image_id, *entry) for entry in stored - wanted),
        )
        self._db.run_many(
            "INSERT INTO own_cells VALUES (?, ?, ?, ?)",
            ((image_id, *entry) for entry in wanted - stored),
        )

    def _store_words(self, image_id: int, words: str) -> None:
        stored = self._db.value("SELECT cells FROM own_search WHERE rowid = ?", (image_id,))
        if stored and stored != words:
            self._db.run("DELETE FROM own_search WHERE rowid = ?", (image_id,))
        if words and stored != words:
            self._db.run("INSERT INTO own_search (rowid, cells) VALUES (?, ?)", (image_id, words))


def _entry(cell: str) -> tuple[int, float | str]:
    kind, value = typed(cell)
    return _TYPES.index(kind), value


def _numbers(listed: str | None) -> NDArray[np.intp]:
    return np.fromstring(listed or "", np.intp, sep=",")
