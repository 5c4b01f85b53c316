"""JSON documents in a project: model results, reports, quiz attempts, the last open image."""

import json
from typing import Any

from mammoviewer.project.database import Database


class Records:
    """Stores and finds documents by kind and key."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, kind: str, key: str, data: Any, *, image_id: int | None = None) -> None:
        """Store or replace a document. With `image_id` it is purged along with that image."""
        with self._db.transaction():
            self._db.run(
                "INSERT INTO records VALUES (?, ?, ?, ?) ON CONFLICT (kind, key) DO UPDATE SET"
                " image_id = excluded.image_id, data = excluded.data",
                (kind, key, image_id, json.dumps(data)),
            )

    def get(self, kind: str, key: str, default: Any = None) -> Any:
        data = self._db.value("SELECT data FROM records WHERE kind = ? AND key = ?", (kind, key))
        with self._db.decoding():
            return default if data is None else json.loads(data)

    def all(self, kind: str, *, image_id: int | None = None) -> dict[str, Any]:
        """The documents of a kind by key, oldest first."""
        where, values = ("", ()) if image_id is None else ("AND image_id = ?", (image_id,))
        rows = self._db.run(
            f"SELECT key, data FROM records WHERE kind = ? {where} ORDER BY rowid", (kind, *values)
        )
        with self._db.decoding():
            return {key: json.loads(data) for key, data in rows}

    def images_since(self, kind: str, row: int) -> dict[int, int]:
        """The images with a document that was added after this row, each with its last row."""
        query = "SELECT image_id, max(rowid) FROM records WHERE kind = ? AND rowid > ? GROUP BY 1"
        return dict(self._db.run(query, (kind, row)))

    def has(self, kind: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM records WHERE kind = ? LIMIT 1", (kind,)))

    def remove(self, kind: str, key: str) -> None:
        self._db.run("DELETE FROM records WHERE kind = ? AND key = ?", (kind, key))
