"""Projects as each release wrote them, on the demo's phantoms. These files are never rewritten."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.pseudonyms import Pseudonyms
from mammoviewer.project import backups
from mammoviewer.project.index import Index
from mammoviewer.project.predictions import predictions_of
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Query


def test_format_1_opens_whole(tmp_path):
    path = shutil.copy(Path(__file__).parent / "stored/format-1.sqlite", tmp_path / "old.mvproj")
    with Project(path) as project:
        assert project.images.count() == 20
        header = project.images.get(1).header
        assert (header.label, header.study_date, header.spacing.row) == ("RCC", "2026-03-12", 1.875)
        truth, own = project.readings.of_image(1)
        assert [finding.pathology for finding in truth.findings] == ["malignant"]
        mass, point = own.findings
        assert (mass.pathology, mass.note, len(mass.outline.parts[0])) == ("benign", "größer", 2)
        assert point.outline == Outline.point(3.5, 4.5)
        assert project.database.value("SELECT count(*) FROM revisions WHERE finding_id = 'a'") == 2
        (result,) = predictions_of(project, 1)
        assert (result.prediction.score, result.region) == (0.25, mass.outline)


@pytest.fixture
def old(tmp_path):
    """Images 1 to 3 were settled as clear. Both readers then marked a cancer on 1; 2 has an
    imported density, and 3 an imported BI-RADS 5. Image 4 has a second round barely begun."""
    source = Path(__file__).parent / "stored/format-1-readers.sqlite"
    return shutil.copy(source, tmp_path / "old.mvproj")


def contents(path):
    with closing(sqlite3.connect(path)) as file:
        tables = ("images", "readers", "readings", "findings", "revisions")
        rows = [file.execute(f"SELECT * FROM {table}").fetchall() for table in tables]
        return file.execute("PRAGMA user_version").fetchone()[0], rows


def pseudonym(project):
    return Pseudonyms(project).patient(project.images.get(2))


def test_format_1_is_backed_up_and_migrated_once(old):
    before = contents(old)
    for _ in range(2):
        with Project(old) as project:
            assert Listing(project, Query(disagreeing=True)).ids.tolist() == [1, 3]
            one, two, three, four = (project.readings.truth(i).reading for i in (1, 2, 3, 4))
            assert one is None and three is None
            assert (two.status, two.summary.density, len(four.findings)) == ("clear", "b", 1)
    (backup,) = backups.backups_of(old)
    Project(backup.path).close()
    assert contents(old) == (2, before[1]) and contents(backup.path) == before


def test_a_migration_that_stops_changes_nothing(old, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    before = old.read_bytes()
    monkeypatch.setattr(Index, "refresh", stop)
    with pytest.raises(KeyboardInterrupt):
        Project(old)
    assert old.read_bytes() == before


def test_a_read_only_project_opens_and_keeps_its_pseudonyms(old, tmp_path, monkeypatch):
    Project(new := tmp_path / "new.mvproj", create=True).close()
    before, connect = old.read_bytes(), sqlite3.connect
    with monkeypatch.context() as patch:
        patch.setattr(
            sqlite3, "connect", lambda p, **k: connect(f"file:{p}?mode=ro", uri=True, **k)
        )
        names = set()
        for _ in range(2):
            with Project(old) as project, Project(new) as other:
                names.add((pseudonym(project), Pseudonyms(other).of("pat", "P-b")))
    assert old.read_bytes() == before and not backups.backups_of(old)
    ((name, elsewhere),) = names
    with Project(old) as project:
        project.images.remove(1)
        assert pseudonym(project) == name != elsewhere
