"""The people, truth files and consensus that have readings in a project."""

import re

from mammoviewer.domain.finding import new_id
from mammoviewer.domain.reading import Reader, Role
from mammoviewer.errors import UserError
from mammoviewer.project.database import Database

IMPORTED_TRUTH, CONSENSUS = "Imported truth", "Consensus"
_RESERVED = re.compile(rf"{CONSENSUS}|{IMPORTED_TRUTH}( \d+| \(.*\))?", re.IGNORECASE)
"""The names that the consensus and imports get, which may not be stored yet."""


class Readers:
    """Adds readers, and finds them by id or name."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> list[Reader]:
        """The readers in the order of adding, without those of quiz attempts."""
        rows = self._db.run(
            "SELECT id, name, role FROM readers WHERE role != 'learner' ORDER BY rowid"
        )
        with self._db.decoding():
            return [Reader(reader_id, name, Role(role)) for reader_id, name, role in rows]

    def add(self, reader: Reader) -> None:
        """Add a reader, unless one has this id. A namesake gets a number after the name."""
        if self._db.value("SELECT 1 FROM readers WHERE id = ?", (reader.id,)):
            return
        taken, name, number = {other.name.casefold() for other in self.all()}, reader.name, 1
        while name.casefold() in taken:
            number += 1
            name = f"{reader.name} ({number})"
        self.put(Reader(reader.id, name, reader.role))

    def get(self, reader_id: str) -> Reader | None:
        return next((reader for reader in self.all() if reader.id == reader_id), None)

    def put(self, reader: Reader) -> None:
        """Add a reader, or rename the one with this id."""
        self._db.run(
            "INSERT INTO readers VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE"
            " SET name = excluded.name",
            (reader.id, reader.name, reader.role),
        )

    def ensure(self, name: str, role: Role) -> Reader:
        """The reader of this name and role, added if there is none."""
        for reader in self.all():
            if (reader.name, reader.role) == (name, role):
                return reader
        reader = Reader(new_id(), name, role)
        self.put(reader)
        return reader

    def person(self, name: str) -> Reader:
        """The person who goes by a typed name, or a new one who is not stored yet."""
        name = " ".join(name.split())
        if not name:
            raise UserError("A reader needs a name")
        alike = [reader for reader in self.all() if reader.name.casefold() == name.casefold()]
        if person := next((reader for reader in alike if reader.role is Role.PERSON), None):
            return person
        if alike or _RESERVED.fullmatch(name):
            consensus = alike[0].role is Role.CONSENSUS if alike else name.title() == CONSENSUS
            owner = "the readers' consensus" if consensus else "imported findings"
            raise UserError(f"The name {name} is reserved for {owner}; choose another")
        return Reader(new_id(), name)

    def named(self, name: str) -> Reader:
        """The reader that a user means by a name, in any letter case, or by an id."""
        readers = self.all()
        wanted = name.strip().casefold()
        found = [reader for reader in readers if wanted in (reader.name.casefold(), reader.id)]
        if len(found) == 1:
            return found[0]
        if found:
            ids = ", ".join(reader.id for reader in found)
            raise UserError(f"{self._db.path}: several readers are called {name}; use an id: {ids}")
        names = ", ".join(reader.name for reader in readers) or "none"
        raise UserError(f"{self._db.path}: has no reader {name}; its readers: {names}")
