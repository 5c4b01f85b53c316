"""Projects need no more than SQLite 3.34, which RHEL 9 has."""

import ast
import re
import sqlite3
from pathlib import Path

import pytest

from mammoviewer import project
from mammoviewer.__main__ import main
from mammoviewer.project.sqlite_features import lack_in_sqlite

NEWER = re.compile(
    r"\bRETURNING\b|ON CONFLICT DO UPDATE|\bDROP COLUMN\b|\bMATERIALIZED\b|\bSTRICT\b|->"
    r"|\b(RIGHT|FULL)( OUTER)? JOIN\b|\bDISTINCT FROM\b|\bcontentless_|\bpragma_table_list\b"
    r"|\b(unixepoch|timediff|format|concat|concat_ws|string_agg|octet_length|unhex|unistr|if|sign"
    r"|jsonb\w*|json_pretty|json_error_position|ceil|ceiling|floor|trunc|sqrt|pow|power|exp|ln"
    r"|log|log2|log10|mod|pi|a?sin|a?cos|a?tan2?|degrees|radians)\("
    r"|\b(group_concat|json_group_array)\([^()]* ORDER BY\b"
)
"""What SQLite's release notes add from 3.35 on."""


def newer_sql(source):
    tree = ast.parse(source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = [n for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in docstrings]
    texts = [" ".join(node.value.split()) for node in constants if isinstance(node.value, str)]
    return [text for text in texts if NEWER.search(text)]


@pytest.mark.parametrize(
    "source",
    [
        'run("INSERT INTO a VALUES (?)" " RETURNING id")',
        'run(f"INSERT INTO {table} VALUES (?) ON CONFLICT" " DO UPDATE SET b = 1")',
        "QUERY = \"SELECT data ->> '$.kind' FROM records\"",
        'run("SELECT floor(size) FROM images")',
    ],
)
def test_newer_sql_is_recognised(source):
    assert newer_sql(source)


def test_the_store_has_no_newer_sql():
    files = list(Path(project.__file__).parent.rglob("*.py"))
    assert len(files) > 40
    assert [text for file in files for text in newer_sql(file.read_bytes())] == []


@pytest.fixture
def asked_afresh():
    lack_in_sqlite.cache_clear()
    yield
    lack_in_sqlite.cache_clear()


def test_an_older_sqlite_is_named_and_no_project_is_called_damaged(
    asked_afresh, monkeypatch, tmp_path, capsys
):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.26.0")
    (path := tmp_path / "a.mvproj").write_bytes(b"untouched")
    assert main(["worklist", "--project", str(path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "SQLite 3.26.0 is too old" in line and "3.34" in line
    assert path.read_bytes() == b"untouched"


def test_a_missing_extension_is_named(asked_afresh, monkeypatch):
    class WithoutSearch(sqlite3.Connection):
        def execute(self, sql):
            return super().execute(sql.replace("fts5", "absent"))

    monkeypatch.setattr(sqlite3, "connect", WithoutSearch)
    assert "was built without FTS5" in lack_in_sqlite()
