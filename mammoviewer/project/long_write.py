"""A long write, such as an import, that lets other writers in and is still all or nothing.

It commits in steps, each with an undo log. If it fails or is cancelled, the steps are taken back.
If it is killed, whoever opens the project next takes them back: a lock on a file beside the
project tells them whether it is still running.
"""

import gc
import json
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from mammoviewer.domain.finding import new_id
from mammoviewer.project import backups
from mammoviewer.project.database import BUSY, Database, StoreError, explained
from mammoviewer.project.labels import Labels
from mammoviewer.project.records import Records
from mammoviewer.project.undo_log import UndoLog

STEP_SECONDS = 0.5
"""How long a step works before it commits."""
PAUSE_SECONDS = 0.11
"""Between steps. SQLite makes a waiting connection try again every 0.1 s."""
WAIT_SECONDS = 30.0
"""How long a long write waits for another to end."""
_UNFINISHED = ("long write", "unfinished")
"""While this record exists, the undo log is to be applied. It holds the readers and the classes
from before the write, and a random id of the last step."""
_RESTORED = "a backup was restored during the import, so nothing was imported"

Checkpoint = Callable[[], None]


class LongWrite:
    """Runs long writes on one connection, and takes back those that did not finish."""

    def __init__(self, database: Database) -> None:
        self._db, self._log, self._records = database, UndoLog(database), Records(database)

    @contextmanager
    def steps(self) -> Iterator[Checkpoint]:
        """Gives a function to call often, wherever no image is half written.

        A write that ends within its first step is an ordinary transaction.
        """
        self._wait_for_others()
        readers = [reader_id for (reader_id,) in self._db.run("SELECT id FROM readers")]
        classes = [each.name for each in Labels(self._db).scheme().classes]
        last_step: dict[str, Any] | None = None

        def verify() -> None:
            if self._records.get(*_UNFINISHED) != last_step:
                raise StoreError(self._db.path, _RESTORED if last_step else BUSY)

        def save() -> None:
            nonlocal last_step
            if not last_step:
                lock.enter_context(_locked(self._db.path))
            last_step = {"readers": readers, "classes": classes, "id": new_id()}
            self._records.put(*_UNFINISHED, last_step)
            self._log.save()

        with ExitStack() as lock:
            try:
                self._log.start()
                with self._transactions(verify, save) as checkpoint:
                    yield checkpoint
                    self._records.remove(*_UNFINISHED)
            finally:
                with suppress(StoreError):  # The next opening tries again.
                    self._log.stop()
                    if last_step:
                        self._clear_up()

    def is_unfinished(self) -> bool:
        """Whether a long write is running, or has left something to clear up."""
        return self._log.next_image() is not None or self._records.get(*_UNFINISHED) is not None

    def recover(self) -> None:
        """Take back a killed write, except in a backup or a project that cannot be written."""
        with suppress(StoreError):
            with self._db.impatient():
                if not self.is_unfinished() or backups.is_backup(self._db.path):
                    return
            with _locked(self._db.path):
                self._db.require_writable()
                self._clear_up()

    def _wait_for_others(self) -> None:
        """Even a short write must not build on images that may yet be taken back."""
        deadline = time.monotonic() + WAIT_SECONDS
        while self.is_unfinished():
            if time.monotonic() >= deadline:
                raise StoreError(self._db.path, BUSY)
            time.sleep(PAUSE_SECONDS)
            self.recover()

    def _clear_up(self) -> None:
        with self._transactions() as checkpoint:
            last_step = self._records.get(*_UNFINISHED)
            clear = self._log.undo if last_step else self._log.forget
            while (image_id := self._log.next_image()) is not None:
                clear(image_id)
                checkpoint()
            if last_step:
                self._db.run(
                    "DELETE FROM readers WHERE role = 'truth' AND id NOT IN"
                    " (SELECT value FROM json_each(?) UNION SELECT reader_id FROM remarks)"
                    " AND NOT EXISTS (SELECT 1 FROM readings WHERE reader_id = readers.id)",
                    (json.dumps(last_step["readers"]),),
                )
                if "classes" in last_step:
                    Labels(self._db).remove_unused(keeping=last_step["classes"])
                self._records.remove(*_UNFINISHED)

    @contextmanager
    def _transactions(
        self, after_begin: Checkpoint = lambda: None, before_commit: Checkpoint = lambda: None
    ) -> Iterator[Checkpoint]:
        """A transaction that a checkpoint commits and begins anew once it has run for a while."""
        with ExitStack() as step:

            def begin() -> float:
                step.enter_context(_no_garbage_collection())
                step.enter_context(self._db.transaction())
                after_begin()
                return time.monotonic() + STEP_SECONDS

            due = begin()

            def checkpoint() -> None:
                nonlocal due
                if time.monotonic() >= due:
                    before_commit()
                    step.close()
                    time.sleep(PAUSE_SECONDS)
                    due = begin()

            yield checkpoint


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Put off garbage collection, as one pass over a large import takes over a second."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@contextmanager
def _locked(project: Path) -> Iterator[None]:
    """Hold the import's lock, or raise. It is SQLite's, so it works where the project's does."""
    path = project.resolve().with_name(f"{project.resolve().name}-import")
    with explained(project):
        lock = sqlite3.connect(path, timeout=0, isolation_level=None)
    with closing(lock):
        with explained(project):
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        try:
            yield
        finally:
            lock.close()
            with suppress(OSError):
                path.unlink()
