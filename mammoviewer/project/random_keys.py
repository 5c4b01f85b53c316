"""The key of a project's pseudonyms. It never leaves the project."""

import hashlib

from mammoviewer.project.database import Database
from mammoviewer.project.records import Records

_KIND, _KEY = "secret", "pseudonyms"


def secret_of(database: Database) -> bytes:
    """The stored one. A project of format 1 may have none, and may be read-only, so it derives one.

    The derived key rests on random ids and fine times that no export holds.
    """
    if stored := Records(database).get(_KIND, _KEY):
        with database.decoding():
            return bytes.fromhex(stored)
    firsts = [
        database.run(f"SELECT {columns} ORDER BY rowid LIMIT 1")
        for columns in ("id FROM readers", "time FROM revisions", "digest, modified_ns FROM images")
    ]
    return hashlib.sha256(repr(firsts).encode()).digest()


def store(database: Database) -> None:
    """Keep the key as it now is, whatever becomes of the rows that it was derived from."""
    Records(database).put(_KIND, _KEY, secret_of(database).hex())
