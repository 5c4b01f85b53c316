"""A project's id, by which rescue files know it, and the secret key of its pseudonyms."""

import hashlib
import secrets

from mammoviewer.project.database import Database
from mammoviewer.project.records import Records

_SECRET, _ID = ("secret", "pseudonyms"), ("project", "id")


def id_of(database: Database) -> str:
    """The project's id; empty in format 1."""
    return Records(database).get(*_ID, "")


def secret_of(database: Database) -> bytes:
    """The key of the pseudonyms. For a project of format 1, which may be read-only, it is derived.

    The derived key rests on random ids and fine times that no export holds.
    """
    if stored := Records(database).get(*_SECRET):
        with database.decoding():
            return bytes.fromhex(stored)
    firsts = [
        database.run(f"SELECT {columns} ORDER BY rowid LIMIT 1")
        for columns in ("id FROM readers", "time FROM revisions", "digest, modified_ns FROM images")
    ]
    return hashlib.sha256(repr(firsts).encode()).digest()


def create(database: Database, secret: bytes | None = None) -> None:
    records = Records(database)
    records.put(*_SECRET, (secret or secrets.token_bytes(32)).hex())
    records.put(*_ID, secrets.token_hex(16))
