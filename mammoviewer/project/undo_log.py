"""A log of the rows that a connection changes, by which committed changes can be taken back."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from mammoviewer.domain.finding import new_id
from mammoviewer.project.database import Database
from mammoviewer.project.images import Images
from mammoviewer.project.records import Records
from mammoviewer.project.study_index import StudyIndex

KIND = "undo"
"""A record of this kind lists changes to one image: table, event, and a key or a row or two."""
_OF_READING = "(SELECT image_id FROM readings WHERE id = {row}.reading_id)"
_TABLES = {  # The key of each, and the image that a row belongs to.
    "images": (["id"], "{row}.id"),
    "copies": (["image_id", "path"], "{row}.image_id"),
    "problems": (["image_id", "rule", "text", "reader_id", "finding_id"], "{row}.image_id"),
    "records": (["kind", "key"], "{row}.image_id"),
    "readings": (["id"], "{row}.image_id"),
    "findings": (["reading_id", "id"], _OF_READING),
    "revisions": (["id"], _OF_READING),
}
_NOT_WORK = "('undo', 'imported', 'prediction', 'window', 'own columns')"
"""The kinds of record that nobody would miss. One of any other kind keeps its image."""
_EVENTS = ("INSERT", "UPDATE", "DELETE")


class UndoLog:
    """Triggers note each change in a temporary table, and `save` moves the notes into the file."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def start(self) -> None:
        self._db.run("CREATE TEMP TABLE changes (image_id, name, event, change)")
        for table, (key, image) in _TABLES.items():
            columns = self._columns(table)
            old, new = _array("old", columns), _array("new", columns)
            for event, rows in zip(
                _EVENTS, (_array("new", key), f"{old}, {new}", old), strict=True
            ):
                owner = image.format(row="old" if event == "DELETE" else "new")
                self._db.run(
                    f"CREATE TEMP TRIGGER log_{table}_{event} AFTER {event} ON main.{table} BEGIN"
                    f" INSERT INTO changes VALUES ({owner}, '{table}', '{event}',"
                    f" json_array('{table}', '{event}', {rows})); END"
                )

    def stop(self) -> None:
        for table in _TABLES:
            for event in _EVENTS:
                self._db.run(f"DROP TRIGGER IF EXISTS temp.log_{table}_{event}")
        self._db.run("DROP TABLE IF EXISTS temp.changes")

    def save(self) -> None:
        """Store the notes. A new image is removed whole, so it needs only its revisions' ids."""
        step, changes = new_id(), defaultdict(list)
        for image_id, change in self._db.run(
            "SELECT image_id, change FROM changes WHERE name IN ('images', 'revisions')"
            " OR image_id NOT IN (SELECT image_id FROM changes"
            " WHERE name = 'images' AND event = 'INSERT') ORDER BY rowid"
        ):
            changes[image_id].append(change)
        changes.pop(None, None)  # Records that are about no image.
        self._db.run_many(
            "INSERT INTO records VALUES (?, ?, ?, ?)",
            ((KIND, f"{step}/{i}", i, f"[{','.join(own)}]") for i, own in changes.items()),
        )
        self._db.run("DELETE FROM changes")

    def next_image(self) -> int | None:
        """An image that has saved changes."""
        return self._db.value("SELECT image_id FROM records WHERE kind = ? LIMIT 1", (KIND,))

    def forget(self, image_id: int) -> None:
        self._db.run(
            "DELETE FROM records INDEXED BY records_by_image WHERE image_id = ? AND kind = ?",
            (image_id, KIND),
        )

    def undo(self, image_id: int) -> None:
        """Take back an image's changes, unless that would destroy what someone has done since."""
        saved = Records(self._db).all(KIND, image_id=image_id).values()
        with self._db.decoding():
            changes = [change for step in saved for change in step]
            revisions = {rows[0][0] for table, _, *rows in changes if table == "revisions"}
            if ["images", "INSERT", [image_id]] in changes:
                if not self._has_others_work(image_id, revisions):
                    Images(self._db).remove(image_id)
            elif not self._was_revised_since(revisions):
                self._db.changed(image_id)
                StudyIndex(self._db).note(image_id)
                for change in reversed(changes):
                    self._reverse(*change)
        self.forget(image_id)

    def _has_others_work(self, image_id: int, revisions: set[int]) -> bool:
        return bool(
            self._db.value(
                "SELECT 1 FROM revisions JOIN readings ON readings.id = reading_id"
                " WHERE image_id = ?1 AND revisions.id NOT IN (SELECT value FROM json_each(?2))"
                " UNION ALL SELECT 1 FROM remarks WHERE image_id = ?1"
                f" UNION ALL SELECT 1 FROM records WHERE image_id = ?1 AND kind NOT IN {_NOT_WORK}",
                (image_id, json.dumps(list(revisions))),
            )
        )

    def _was_revised_since(self, revisions: set[int]) -> bool:
        """Whether someone has gone on to edit a reading that these revisions belong to."""
        return bool(
            self._db.value(
                "SELECT 1 FROM revisions AS own JOIN revisions AS later USING (reading_id)"
                " WHERE own.id IN (SELECT value FROM json_each(?1)) AND later.id > own.id"
                " AND later.id NOT IN (SELECT value FROM json_each(?1))",
                (json.dumps(list(revisions)),),
            )
        )

    def _reverse(
        self, table: str, event: str, row: list[Any], after: list[Any] | None = None
    ) -> None:
        key = _TABLES[table][0]
        if event == "INSERT":
            self._db.run(f"DELETE FROM {table} WHERE {_each(key, ' AND ')}", row)
        elif after is None:
            self._db.run(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        else:
            # Others' changes stay: those to other cells, and those to the same ones.
            cells = zip(self._columns(table), row, after, strict=True)
            names, old, new = zip(*(c for c in cells if c[1] != c[2] or c[0] in key), strict=True)
            self._db.run(
                f"UPDATE {table} SET {_each(names, ', ')} WHERE {_each(names, ' AND ', 'IS')}",
                old + new,
            )

    def _columns(self, table: str) -> list[str]:
        rows = self._db.run("SELECT name FROM pragma_table_info(?)", (table,))
        return [name for (name,) in rows]


def _array(row: str, columns: list[str]) -> str:
    return f"json_array({', '.join(f'{row}.{_quoted(column)}' for column in columns)})"


def _each(columns: Iterable[str], separator: str, operator: str = "=") -> str:
    return separator.join(f"{_quoted(column)} {operator} ?" for column in columns)


def _quoted(column: str) -> str:
    return '"{}"'.format(column.replace('"', '""'))
