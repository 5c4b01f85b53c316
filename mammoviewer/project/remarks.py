"""Readers' flags and comments on images. They are no part of a reading, and are not exported."""

from dataclasses import dataclass

from mammoviewer.domain.reading import Reader, Role
from mammoviewer.project.database import Database
from mammoviewer.project.readers import Readers


@dataclass(frozen=True)
class Remark:
    """One reader's flag and comment on an image."""

    reader: Reader
    flagged: bool = False
    comment: str = ""


class Remarks:
    """Stores and finds remarks."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, image_id: int, remark: Remark) -> None:
        key = (image_id, remark.reader.id)
        with self._db.changing(image_id):
            self._db.run("DELETE FROM remarks WHERE (image_id, reader_id) = (?, ?)", key)
            if remark.flagged or remark.comment:
                Readers(self._db).add(remark.reader)
                self._db.run(
                    "INSERT INTO remarks VALUES (?, ?, ?, ?)",
                    (*key, remark.flagged, remark.comment),
                )

    def of_image(self, image_id: int) -> list[Remark]:
        rows = self._db.run(
            "SELECT id, name, role, flagged, comment FROM remarks"
            " JOIN readers ON id = reader_id WHERE image_id = ? ORDER BY readers.rowid",
            (image_id,),
        )
        return [
            Remark(Reader(reader_id, name, Role(role)), bool(flagged), comment)
            for reader_id, name, role, flagged, comment in rows
        ]

    def get(self, image_id: int, reader: Reader) -> Remark:
        own = (remark for remark in self.of_image(image_id) if remark.reader.id == reader.id)
        return next(own, Remark(reader))
