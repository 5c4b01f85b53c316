"""The cells of users' own columns. An image's are one record, and `own_index.py` finds them."""

import json
import re
from collections.abc import Iterable

from mammoviewer.domain.own_columns import OPERATORS, CellFilter, OwnCells, OwnColumn
from mammoviewer.domain.serial import decode, to_plain
from mammoviewer.errors import UserError
from mammoviewer.progress import Progress, silent
from mammoviewer.project.database import Database
from mammoviewer.project.long_write import LongWrite
from mammoviewer.project.own_index import OwnIndex
from mammoviewer.project.records import Records

KIND = "own columns"
_BATCH = 200


class OwnColumns:
    """Stores and finds each image's own cells."""

    def __init__(self, database: Database) -> None:
        self._db, self._records = database, Records(database)
        self.index = OwnIndex(database)

    def all(self) -> list[OwnColumn]:
        """In the order in which they came. A type follows the cells as each transaction commits."""
        return self.index.columns()

    def named(self, name: str) -> OwnColumn:
        """The column that a user means by a name, in any letter case."""
        columns = self.all()
        for column in columns:
            if column.name.casefold() == name.strip().casefold():
                return column
        names = ", ".join(column.name for column in columns) or "none"
        problem = " ".join(f"has no column {name}; its own columns: {names}".split())
        raise UserError(f"{self._db.path}: {problem}")

    def filter_from(self, text: str) -> CellFilter:
        """The filter that a text such as `age>=50` means. A name may hold an operator itself."""
        known = {column.name.casefold() for column in self.all()}
        found = list(re.finditer("|".join(OPERATORS), text))
        if not found:
            raise UserError(f"{text!r} is no filter; write it like site=Leeds, age>=50 or site=")
        fitting = (at for at in reversed(found) if text[: at.start()].strip().casefold() in known)
        at = next(fitting, found[0])
        return CellFilter(self.named(text[: at.start()]), at[0], text[at.end() :].strip())

    def of(self, image_id: int) -> OwnCells:
        return self.of_images([image_id])[image_id]

    def of_images(self, image_ids: Iterable[int]) -> dict[int, OwnCells]:
        found = dict.fromkeys(image_ids, OwnCells())
        rows = self._db.run(
            "SELECT image_id, data FROM records INDEXED BY records_by_image"
            " WHERE image_id IN (SELECT value FROM json_each(?)) AND kind = ?",
            (json.dumps(list(found)), KIND),
        )
        with self._db.decoding():
            return found | {image_id: decode(data, OwnCells) for image_id, data in rows}

    def choices(self, column: OwnColumn, most: int) -> list[str]:
        """A column's first different cells, in its order."""
        images = self.of_images(self.index.examples(column, most)).values()
        cells = (cell for own in images for cell in own.by_column().get(column.name, ()))
        return list(dict.fromkeys(cells))

    def put(self, image_id: int, cells: OwnCells) -> None:
        """Replace all of the image's cells. A column keeps the letter case that it first had."""
        with self._db.changing(image_id):
            filled = cells.only(cells.by_column())
            names = self.index.register(filled.by_column())
            self._store(image_id, filled.renamed({name: own for name, (_, own) in names.items()}))

    def remove(self, name: str, progress: Progress = silent) -> None:
        """Delete a column, wholly or not at all. Others can store edits meanwhile."""
        with LongWrite(self._db).steps() as checkpoint:
            column = self.named(name)
            others = [other.name for other in self.all() if other != column]
            ids = self.index.filled(column).tolist()
            for start in range(0, len(ids), _BATCH):
                progress(start / len(ids), "Deleting a column")
                having = self.of_images(ids[start : start + _BATCH])
                rest = {image_id: cells.only(others) for image_id, cells in having.items()}
                for image_id, cells in rest.items():
                    self._store(image_id, cells)
                self.index.refresh(rest)
                checkpoint()
            self.index.forget_empty_columns()

    def refresh(self, image_ids: list[int]) -> None:
        self.index.refresh(self.of_images(image_ids))

    def _store(self, image_id: int, cells: OwnCells) -> None:
        if cells == OwnCells():
            self._records.remove(KIND, str(image_id))
        else:
            self._records.put(KIND, str(image_id), to_plain(cells), image_id=image_id)
