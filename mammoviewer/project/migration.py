"""Bringing a project of an earlier format up to date."""

from contextlib import suppress

from mammoviewer.errors import UserError
from mammoviewer.project import backups, random_keys, schema
from mammoviewer.project.database import Database

_STALE_IN_THE_INDEX = """
SELECT image_id FROM readings GROUP BY 1 HAVING count(*) > 1
UNION SELECT image_id FROM records WHERE kind = 'prediction' AND image_id IS NOT NULL
"""


def migrate(database: Database) -> None:
    """In one transaction, after a backup.

    Formats 1 and 2 have the same tables, so a backup, or a project that cannot be written just
    now, is used as it is.
    """
    if _is_current(database) or backups.is_backup(database.path):
        return
    with suppress(UserError):
        with database.impatient(), database.transaction():
            database.run("UPDATE readers SET name = name WHERE 0")  # Fails if it is read-only.
        backups.back_up(database.path, "before-upgrade")
        with database.transaction():
            if not _is_current(database):
                random_keys.create(database, random_keys.secret_of(database))
                for (image_id,) in database.run(_STALE_IN_THE_INDEX):
                    database.changed(image_id)
                database.run(f"PRAGMA user_version = {schema.VERSION}")


def _is_current(database: Database) -> bool:
    return bool(database.value("PRAGMA user_version") == schema.VERSION)
