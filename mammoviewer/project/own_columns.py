"""The cells of users' own columns."""

from collections.abc import Iterable

from mammoviewer.domain.own_columns import OwnCells, OwnColumn
from mammoviewer.domain.serial import from_plain, to_plain
from mammoviewer.errors import UserError
from mammoviewer.project.database import Database
from mammoviewer.project.records import Records

_KIND = "own columns"


class OwnColumns:
    """Stores and finds each image's own cells."""

    def __init__(self, database: Database) -> None:
        self._db, self._records = database, Records(database)

    def all(self) -> list[OwnColumn]:
        names = (
            name
            for cells in self._records.all(_KIND).values()
            for row in (cells["image"], *cells["findings"].values())
            for name in row
        )
        return [OwnColumn(name) for name in dict.fromkeys(names)]

    def named(self, name: str) -> OwnColumn:
        """The column that a user means by a name, in any letter case."""
        columns = self.all()
        for column in columns:
            if column.name.casefold() == name.strip().casefold():
                return column
        names = ", ".join(column.name for column in columns) or "none"
        raise UserError(f"{self._db.path}: has no column {name}; its own columns: {names}")

    def of(self, image_id: int) -> OwnCells:
        with self._db.decoding():
            return from_plain(self._records.get(_KIND, str(image_id), {}), OwnCells)

    def of_images(self, image_ids: Iterable[int]) -> dict[int, OwnCells]:
        return {image_id: self.of(image_id) for image_id in image_ids}

    def put(self, image_id: int, cells: OwnCells) -> None:
        """Replace all of the image's cells."""
        with self._db.changing(image_id):
            self._records.put(_KIND, str(image_id), to_plain(cells), image_id=image_id)
