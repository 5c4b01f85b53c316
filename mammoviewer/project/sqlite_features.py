"""What a project needs of the SQLite that Python was built with."""

import sqlite3
from contextlib import closing
from functools import cache

OLDEST = (3, 34)
"""The first with the trigram search, and RHEL 9's. Our SQL uses nothing newer, so no statement
returns the rows that it changes, and each upsert names its conflict."""
_EXTENSIONS = {
    "JSON": "SELECT json_valid('0')",
    "FTS5": "CREATE VIRTUAL TABLE probe USING fts5 (text, tokenize = 'trigram')",
}


@cache
def lack_in_sqlite() -> str:
    """Why no project can be opened with this SQLite; empty if it has all that is needed."""
    this = f"this Python's SQLite {sqlite3.sqlite_version}"
    advice = "use a Python whose SQLite is {}.{} or newer, with JSON and FTS5".format(*OLDEST)
    if sqlite3.sqlite_version_info < OLDEST:
        return f"{this} is too old; {advice}"
    with closing(sqlite3.connect(":memory:")) as connection:
        for name, statement in _EXTENSIONS.items():
            try:
                connection.execute(statement)
            except sqlite3.OperationalError:
                return f"{this} was built without {name}; {advice}"
    return ""
