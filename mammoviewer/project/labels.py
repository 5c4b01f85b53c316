"""A project's label scheme."""

from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.domain.serial import from_plain, to_plain
from mammoviewer.project.database import Database
from mammoviewer.project.records import Records

_RECORD = ("project", "labels")


class Labels:
    """Reads and stores the label scheme."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def scheme(self) -> LabelScheme:
        with self._db.decoding():
            return from_plain(Records(self._db).get(*_RECORD, {}), LabelScheme)

    def put(self, scheme: LabelScheme) -> None:
        Records(self._db).put(*_RECORD, to_plain(scheme))
