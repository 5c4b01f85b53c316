"""Arrays with one number for each image id, stored in blocks.

Reading one whole takes a few rows and changing an entry rewrites one block, so the worklist can
filter, count and sort any project with a handful of numpy operations.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.project.database import Database

BLOCK = 4096


class Columns:
    """Reads and writes packed columns by name."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def length(self) -> int:
        """The length of an array that any image id can index."""
        return (self._db.value("SELECT max(id) FROM images") or 0) + 1

    def read(self, name: str, dtype: str, length: int) -> NDArray[Any]:
        """A whole column. Entries that were never written are 0."""
        values = np.zeros(length, dtype)
        for block, data in self._db.run("SELECT block, data FROM columns WHERE name = ?", (name,)):
            part = values[block * BLOCK : (block + 1) * BLOCK]
            part[:] = np.frombuffer(data, dtype, len(part))
        return values

    def write(self, name: str, dtype: str, entries: Mapping[int, int]) -> None:
        blocks: dict[int, list[int]] = defaultdict(list)
        for image_id in entries:
            blocks[image_id // BLOCK].append(image_id)
        for block, ids in blocks.items():
            stored = self._db.value(
                "SELECT data FROM columns WHERE name = ? AND block = ?", (name, block)
            )
            before = np.frombuffer(stored, dtype) if stored else np.zeros(BLOCK, dtype)
            after = before.copy()
            after[np.array(ids) % BLOCK] = [entries[image_id] for image_id in ids]
            if not np.array_equal(before, after):
                self._db.run(
                    "INSERT INTO columns VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET"
                    " data = excluded.data",
                    (name, block, after.tobytes()),
                )

    def names(self, prefix: str) -> list[str]:
        """What follows `prefix` in the names that start with it."""
        rows = self._db.run("SELECT DISTINCT name FROM columns WHERE name GLOB ?", (prefix + "*",))
        return [name.removeprefix(prefix) for (name,) in rows]
