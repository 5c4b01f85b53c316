"""The rules of docs/architecture.md that import-linter cannot state."""

import re
from collections import Counter
from pathlib import Path

import mammoviewer

PACKAGE = Path(mammoviewer.__file__).parent
SOURCES = {file.relative_to(PACKAGE): file.read_text("utf-8") for file in PACKAGE.rglob("*.py")}


def test_sql_stands_only_in_the_store():
    sql = re.compile(r"\b(SELECT \S|INSERT INTO|DELETE FROM|UPDATE \w+ SET|PRAGMA )|database\.run")
    assert {path.parts[0] for path, source in SOURCES.items() if sql.search(source)} == {"project"}


def test_no_two_public_classes_share_a_name():
    names = Counter(re.findall(r"^class ([A-Z]\w*)", "\n".join(SOURCES.values()), re.MULTILINE))
    assert names["Study"] == 1 and [name for name, count in names.items() if count > 1] == []
