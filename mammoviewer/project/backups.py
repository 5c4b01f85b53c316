"""Copies of a project in a folder beside it, and bringing one back."""

import datetime
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.files import cause_of, require_not_held, writing
from mammoviewer.progress import Progress, silent
from mammoviewer.project.database import Database, StoreError, explained
from mammoviewer.project.schema import PROJECT_SUFFIX
from mammoviewer.times import local_time

AUTOMATIC = "automatic"
INTERVAL = datetime.timedelta(minutes=30)
KEEP_LATEST, KEEP_DAYS = 4, 7
_STAMP = "%Y-%m-%dT%H-%M-%S.%fZ"
_PAGES_A_STEP = 2048


@dataclass(frozen=True)
class Backup:
    """A copy of a project, with when and why it was made."""

    path: Path
    time: datetime.datetime
    reason: str

    def when(self) -> str:
        return local_time(self.time.isoformat())


def folder_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.backups")


def is_backup(path: Path) -> bool:
    return path.parent.name.endswith(".backups")


def backups_of(path: Path) -> list[Backup]:
    """A project's backups, newest first."""
    found = []
    for file in folder_of(path).glob(f"*{PROJECT_SUFFIX}"):
        stamp, _, reason = file.stem.partition("_")
        try:
            time = datetime.datetime.strptime(stamp, _STAMP).replace(tzinfo=datetime.UTC)
        except ValueError:
            continue
        found.append(Backup(file, time, reason.replace("-", " ")))
    return sorted(found, key=lambda backup: backup.time, reverse=True)


def can_be_restored(error: StoreError) -> bool:
    return error.damaged and bool(backups_of(error.path))


def back_up(path: Path, reason: str = "manual", progress: Progress = silent) -> Path:
    """Copy the project and check the copy, so that a damaged one displaces no backup."""
    target = _new_name(path, reason, PROJECT_SUFFIX)
    _remove_unfinished(path)
    with closing(_open(path).connection) as source, writing(target) as scratch:
        try:
            _copy(source, scratch, progress)
            _check(scratch)
        except StoreError as error:
            raise StoreError(path if error.damaged else target, error.cause) from error
    if reason == AUTOMATIC:
        _prune(path)
    return target


def back_up_if_due(path: Path, progress: Progress = silent, *, now: bool = False) -> Path | None:
    """Back up a project that has changed since its last backup, unless that is recent."""
    if not path.is_file() or not path.stat().st_size:
        return None
    if backups := backups_of(path):
        last = backups[0].time
        changed = path.stat().st_mtime > last.timestamp()
        recent = abs(datetime.datetime.now(datetime.UTC) - last) < INTERVAL
        if not changed or (recent and not now):
            return None
    return back_up(path, AUTOMATIC, progress)


def restore(path: Path, backup: Path, progress: Progress = silent) -> Path | None:
    """Put a backup in the project's place, and return where the file that was there is kept."""
    _check(backup)
    kept = None
    if path.exists():
        try:
            kept = back_up(path, "before-restore", progress)
        except StoreError as error:
            if not error.damaged:
                raise
            kept = _set_aside(path)
    with closing(_open(backup).connection) as source:
        if path.exists():
            # Through SQLite's locks, so that other windows on the project see a whole state.
            _copy(source, path, silent)
        else:
            with writing(path) as scratch:
                _copy(source, scratch, silent)
    return kept


def _open(path: Path) -> Database:
    return Database(path, create=None, wait=30)


def _check(path: Path) -> None:
    database = _open(path)
    with closing(database.connection):
        database.check()


def _copy(source: sqlite3.Connection, target: Path, progress: Progress) -> None:
    """Copy a database in steps, between which others may store edits."""

    def report(status: int, left: int, total: int) -> None:
        progress(1 - left / max(total, 1), "Backing up the project")

    with explained(target), closing(sqlite3.connect(target)) as copy:
        source.backup(copy, pages=_PAGES_A_STEP, progress=report)


def _new_name(path: Path, reason: str, suffix: str) -> Path:
    return folder_of(path) / f"{datetime.datetime.now(datetime.UTC):{_STAMP}}_{reason}{suffix}"


def _set_aside(path: Path) -> Path:
    target = _new_name(path, "damaged", f"{PROJECT_SUFFIX}-damaged")
    try:
        target.parent.mkdir(exist_ok=True)
        require_not_held(path)
        shutil.move(path, target)
        # A journal left behind would be played into the restored file.
        if (journal := Path(f"{path}-journal")).exists():
            shutil.move(journal, f"{target}-journal")
    except OSError as error:
        raise UserError(f"{path}: cannot be set aside: {cause_of(error)}") from error
    return target


def _prune(path: Path) -> None:
    """Of the automatic backups, keep the latest few and the last of each of the latest days."""
    automatic = [backup for backup in backups_of(path) if backup.reason == AUTOMATIC]
    daily = {backup.time.date(): backup for backup in reversed(automatic)}
    kept = {*automatic[:KEEP_LATEST], *list(daily.values())[-KEEP_DAYS:]}
    for backup in set(automatic) - kept:
        with suppress(OSError):  # On Windows one that is open waits for the next time.
            backup.path.unlink()


def _remove_unfinished(path: Path) -> None:
    """Delete the half copies that killed backups have left. A recent one may still be growing."""
    before = (datetime.datetime.now(datetime.UTC) - INTERVAL).timestamp()
    for file in folder_of(path).glob(f".*{PROJECT_SUFFIX}*"):
        with suppress(OSError):
            if file.stat().st_mtime < before:
                file.unlink()
