"""Arrays with one number for each image id, stored in blocks.

Reading one whole takes a few rows and changing an entry rewrites one block, so the worklist can
filter, count and sort any project with a handful of numpy operations.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mammoviewer.project.database import Database

BLOCK = 4096


class Columns:
    """Reads and writes packed columns by name."""

    def __init__(self, database: Database, table: str = "columns") -> None:
        self._db, self._table = database, table

    def length(self) -> int:
        """The length of an array that any image id can index."""
        return (self._db.value("SELECT max(id) FROM images") or 0) + 1

    def read(self, name: str, dtype: DTypeLike, length: int) -> NDArray[Any]:
        """A whole column. Entries that were never written are 0."""
        values = np.zeros(length, dtype)
        rows = self._db.run(f"SELECT block, data FROM {self._table} WHERE name = ?", (name,))
        for block, data in rows:
            part = values[block * BLOCK : (block + 1) * BLOCK]
            part.view(np.uint8)[:] = np.frombuffer(data, np.uint8, part.nbytes)
        return values

    def write(self, name: str, dtype: DTypeLike, entries: Mapping[int, Any]) -> None:
        blocks: dict[int, list[int]] = defaultdict(list)
        for image_id in entries:
            blocks[image_id // BLOCK].append(image_id)
        for block, ids in blocks.items():
            stored = self._db.value(
                f"SELECT data FROM {self._table} WHERE name = ? AND block = ?", (name, block)
            )
            before = stored or np.zeros(BLOCK, dtype).tobytes()
            after = np.frombuffer(bytearray(before), dtype)
            after[np.array(ids) % BLOCK] = [entries[image_id] for image_id in ids]
            if after.tobytes() != before:
                self._db.run(
                    f"INSERT INTO {self._table} VALUES (?, ?, ?) ON CONFLICT (name, block)"
                    " DO UPDATE SET data = excluded.data",
                    (name, block, after.tobytes()),
                )

    def names(self, prefix: str) -> list[str]:
        """What follows `prefix` in the names that start with it."""
        rows = self._db.run(
            f"SELECT DISTINCT name FROM {self._table} WHERE name GLOB ?", (prefix + "*",)
        )
        return [name.removeprefix(prefix) for (name,) in rows]
