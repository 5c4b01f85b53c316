"""A copy of a project in another place, for when its own cannot be written."""

import contextlib
import sqlite3
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.project.store import Project


def copy_project(project: Project, target: Path) -> None:
    with writing(target) as scratch:
        try:
            with contextlib.closing(sqlite3.connect(scratch)) as copy:
                project.database.connection.backup(copy)
        except sqlite3.Error as error:
            raise UserError(f"{target}: cannot be written: {error}") from error
        # Paths that were relative to the old folder must not be read against the new one.
        with Project(scratch, upgrade=False) as moved, moved.transaction():
            for record in project.images.all():
                moved.images.update(record)
