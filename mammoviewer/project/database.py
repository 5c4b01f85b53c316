"""The connection to a project file: opening it safely, transactions, and errors in plain words."""

import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from mammoviewer.errors import UserError
from mammoviewer.project import schema
from mammoviewer.project.sqlite_features import lack_in_sqlite
from mammoviewer.windows_names import length_fault, name_fault

SQLITE_VERSION = sqlite3.sqlite_version
DAMAGED = "it is damaged, and has been left as it is; restore a backup"
BUSY = "another window or program is writing to it"
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk is full, failing or no longer there",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "its folder is read-only or missing",
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_NOTADB: "it is not a MammoViewer project",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_ERROR: DAMAGED,  # Such as a table or a column that is missing.
}
_NONSENSE = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    sqlite3.Error,
    zlib.error,
)
"""What a damaged cell may raise, in Python or as the value of a further query."""


class StoreError(UserError):
    """The project file could not be read or written. A failed write has changed nothing."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"

    @property
    def damaged(self) -> bool:
        """Whether only a backup can help. A file whose first page is lost looks like no project."""
        return self.cause in (DAMAGED, _CAUSES[sqlite3.SQLITE_NOTADB])


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into a StoreError, in plain words where a user can act on them."""
    try:
        yield
    except sqlite3.ProgrammingError:
        raise  # A mistake of ours, which says nothing about the file.
    except sqlite3.Error as error:
        too_long = _code(error) == sqlite3.SQLITE_CANTOPEN and length_fault(f"{path}-journal")
        cause = too_long or _CAUSES.get(_code(error), f"SQLite says: {error}")
        raise StoreError(path, cause) from error


def _code(error: sqlite3.Error) -> int:
    """The primary result code. Text that is not UTF-8 has none."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF


class Database:
    """A connection to a project file. Each thread and process opens its own."""

    def __init__(
        self, path: Path, *, create: Callable[["Database"], None] | None, wait: float
    ) -> None:
        """With `create`, a missing file is made, and `create` adds its first rows."""
        self.path = path
        self.before_commit: Callable[[Iterable[int]], None] = lambda image_ids: None
        """Is given the images that the transaction has changed."""
        self._changed: set[int] = set()
        self.ungrouped: dict[int, list[tuple[str, str]]] = {}
        """The images that await `StudyIndex`, with the patient ids and UIDs that they had."""
        self.temporary_studies: int | None = None
        """The `version` of the file that its temporary tables of studies show, if it has any."""
        self.writing = False
        """Whether a `transaction` is open."""
        self.damaged = False
        """Once damage has been seen, nothing more is written."""
        if lack := lack_in_sqlite():
            raise StoreError(path, lack)
        if not create and not path.is_file():
            raise StoreError(path, length_fault(path) or "there is no such project")
        if create and (fault := name_fault(path)):
            raise StoreError(path, fault)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(path, f"its folder cannot be made: {error.strerror}") from error
        with explained(path):
            self.connection = sqlite3.connect(path, timeout=wait, isolation_level=None)
        try:
            self._prepare(create)
        except BaseException:
            self.connection.close()
            raise

    def _prepare(self, create: Callable[["Database"], None] | None) -> None:
        # The default rollback journal stays: unlike WAL, it works on network shares.
        self.run("PRAGMA foreign_keys = ON")
        try:
            self.run("PRAGMA synchronous = FULL")  # This reads the header and the schema.
        except UnicodeDecodeError as error:
            raise StoreError(self.path, DAMAGED) from error
        # A long transaction that spills to the file locks readers out, so it may hold 200 MB first.
        self.run("PRAGMA cache_spill = 50000")
        if create and not self.value("PRAGMA page_count"):
            with self.transaction():
                if not self.value("SELECT count(*) FROM sqlite_schema"):
                    self._create_tables()
                    create(self)
        if self.value("PRAGMA application_id") != schema.APPLICATION_ID:
            raise StoreError(self.path, _CAUSES[sqlite3.SQLITE_NOTADB])
        if self.format() > schema.VERSION:
            raise StoreError(self.path, "it was made by a newer MammoViewer; update to open it")

    def _create_tables(self) -> None:
        derived = schema.STUDY_TABLES + schema.WORKLIST_TABLES
        self.run_script(schema.TABLES + derived.format(where="main") + schema.OWN_COLUMN_TABLES)
        self.run(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        self.run(f"PRAGMA user_version = {schema.VERSION}")

    def run(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Run one statement and return all its rows."""
        try:
            return self.connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            self._fail(error)

    def insert(self, sql: str, values: Sequence[Any]) -> int:
        """Add one row and return its id."""
        try:
            return self.connection.execute(sql, values).lastrowid or 0
        except sqlite3.Error as error:
            self._fail(error)

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run one statement for each row of values."""
        try:
            self.connection.executemany(sql, rows)
        except sqlite3.Error as error:
            self._fail(error)

    def run_script(self, script: str) -> None:
        """Run several statements. Unlike `executescript`, it does not commit first."""
        statement = ""
        for line in script.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.run(statement)
                statement = ""

    def _fail(self, error: sqlite3.Error) -> NoReturn:
        self.damaged |= _code(error) == sqlite3.SQLITE_CORRUPT
        with explained(self.path):
            raise error

    def value(self, sql: str, values: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Transactions nest, and the outermost one commits."""
        if self.damaged:
            raise StoreError(self.path, DAMAGED)
        nested = self.connection.in_transaction
        self.run("SAVEPOINT step" if nested else "BEGIN IMMEDIATE")
        was_writing, self.writing = self.writing, True
        try:
            yield
            if not nested and self._changed:
                self.before_commit(self._changed)
            self.run("RELEASE step" if nested else "COMMIT")
        except BaseException:
            if self.connection.in_transaction:
                for statement in ("ROLLBACK TO step", "RELEASE step") if nested else ("ROLLBACK",):
                    self.run(statement)
            raise
        finally:
            self.writing = was_writing
            if not nested:
                self._changed.clear()
                self.ungrouped.clear()

    @contextmanager
    def changing(self, image_id: int) -> Iterator[None]:
        """A transaction that changes something that the worklist knows of this image."""
        with self.transaction():
            self.changed(image_id)
            yield

    def changed(self, image_id: int) -> None:
        """Have the image's entries in the indexes derived again when the transaction commits."""
        self._changed.add(image_id)

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """Fail at once, instead of waiting, while another program holds the file."""
        usual = self.value("PRAGMA busy_timeout")
        self.run("PRAGMA busy_timeout = 0")
        try:
            yield
        finally:
            self.run(f"PRAGMA busy_timeout = {usual}")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several reads that see one state of the file."""
        self.run("SAVEPOINT snapshot")
        try:
            yield
        finally:
            if self.connection.in_transaction:
                self.run("RELEASE snapshot")

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """For turning cells into objects: one that makes no sense is damage."""
        try:
            yield
        except _NONSENSE as error:
            raise StoreError(self.path, DAMAGED) from error

    def require_writable(self) -> None:
        """Raise at once if the file is read-only, or another program is writing to it."""
        with self.impatient(), self.transaction():
            self.run("UPDATE readers SET name = name WHERE 0")

    def format(self) -> int:
        """The version of the file's schema."""
        return self.value("PRAGMA user_version")

    def version(self) -> int:
        """A number that changes whenever another connection has written to the file."""
        return self.value("PRAGMA data_version")

    def check(self) -> None:
        """Read the whole file, and write nothing more to it if it is damaged."""
        if self.value("PRAGMA quick_check(1)") != "ok":
            self.damaged = True
            raise StoreError(self.path, DAMAGED)
