"""Bringing a project of an earlier format up to date."""

from contextlib import suppress

from mammoviewer.errors import UserError
from mammoviewer.project import backups, random_keys, schema
from mammoviewer.project.database import Database
from mammoviewer.project.own_index import OwnIndex
from mammoviewer.project.study_columns import StudyColumns
from mammoviewer.project.study_index import MEMBERSHIP, StudyIndex

_STALE_IN_FORMAT_1 = """
SELECT image_id FROM readings GROUP BY 1 HAVING count(*) > 1
UNION SELECT image_id FROM records WHERE kind = 'prediction' AND image_id IS NOT NULL
"""
_PARTED_IN_FORMAT_3 = f"""
SELECT image_id FROM {MEMBERSHIP}
WHERE family IN (SELECT family FROM patients GROUP BY 1 HAVING count(*) > 1)
"""
"""Format 3 parted a patient over a middle name or an accent."""


def migrate(database: Database, study_columns: StudyColumns) -> None:
    """Upgrade the file in one transaction, after a backup.

    An upgrade only adds what can be derived, so a backup, or a project that cannot be written
    just now, is used as it is.
    """
    if database.format() == schema.VERSION or backups.is_backup(database.path):
        return
    with suppress(UserError, OSError):
        database.require_writable()
        backup = backups.back_up(database.path, "before-upgrade")
        try:
            _upgrade(database, study_columns)
        except UserError:  # Nothing has changed, and each opening would leave another copy.
            backup.unlink(missing_ok=True)


def _upgrade(database: Database, study_columns: StudyColumns) -> None:
    with database.transaction():
        found = database.format()  # Another window may have upgraded it meanwhile.
        if found < 2:
            random_keys.create(database, random_keys.secret_of(database))
            for (image_id,) in database.run(_STALE_IN_FORMAT_1):
                database.changed(image_id)
        if found < schema.FIRST_WITH_STUDIES:
            StudyIndex(database).build()
        elif found == 3:
            for (image_id,) in database.run(_PARTED_IN_FORMAT_3):
                database.changed(image_id)
                StudyIndex(database).note(image_id)
            StudyIndex(database).refresh()
        if found < schema.FIRST_WITH_WORKLIST:
            study_columns.build()
        OwnIndex(database).create()
        database.run(f"PRAGMA user_version = {max(found, schema.VERSION)}")
