"""Projects as each release wrote them, on the demo's phantoms. These files are never rewritten."""

import json
import lzma
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.own_columns import OwnCells, OwnColumn
from mammoviewer.exchange.pseudonyms import Pseudonyms
from mammoviewer.project import backups
from mammoviewer.project.index import Index
from mammoviewer.project.predictions import predictions_of
from mammoviewer.project.purge import purge
from mammoviewer.project.random_keys import id_of
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Query
from mammoviewer.reporting.lesions import state_of
from mammoviewer.teaching import quiz
from tests.project.curated import read_back
from tests.project.samples import ANN, add_record, read

STORED = Path(__file__).parent / "stored"
WAITING_TO_BE_KILLED = """
import sys, time
from pathlib import Path
from mammoviewer.project.database import Database
from mammoviewer.project.store import Project

run = Database.run
def waiting(self, sql, values=()):
    if sql.startswith("PRAGMA cache_spill"):  # Changed pages reach the file, as in a large one.
        run(self, "PRAGMA cache_size = 1")
        sql = "PRAGMA cache_spill = 1"
    if sql == "COMMIT" and run(self, "PRAGMA user_version") == [(5,)]:
        print("waiting", flush=True)
        time.sleep(60)
    return run(self, sql, values)
Database.run = waiting
Project(Path(sys.argv[1]))
"""


def test_format_1_opens_whole(tmp_path):
    path = shutil.copy(STORED / "format-1.sqlite", tmp_path / "old.mvproj")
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
    source = STORED / "format-1-readers.sqlite"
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
    assert contents(old) == (5, before[1]) and contents(backup.path) == before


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


@pytest.fixture(params=[1, 2])
def room(request, tmp_path):
    """A project from `write_reading_room.py`, and what its own release read back from it."""
    stem, path = f"format-{request.param}-reading-room", tmp_path / "room.mvproj"
    path.write_bytes(lzma.decompress((STORED / f"{stem}.sqlite.xz").read_bytes()))
    return path, json.loads(lzma.decompress((STORED / f"{stem}.json.xz").read_bytes()))


def assert_whole(project, expected):
    listing = Listing(project, Query(model="net"))
    readings = [r for image in project.images.all() for r in project.readings.of_image(image.id)]
    studies = [project.studies.of(project.images.get(i)) for i in (1, 11)]
    reports = [Reports(project, study.images, ANN).get() for study in studies]
    found = {
        "readings": [
            [r.image_id, r.reader.name, asdict(r.summary), [f.to_json() for f in r.findings]]
            for r in readings
        ],
        "history": [
            [[v.time, v.author, v.action] for v in project.history.of(r)] for r in readings
        ],
        "scores": [row.score for row in listing.rows(listing.ids.tolist())],
        "results": [[s.prediction.score for s in predictions_of(project, i)] for i in (1, 3)],
        "reports": [asdict(report) for report in reports],
        "quizzes": [quiz.result(project, each).figures() for each in quiz.attempts(project)],
    }
    assert [report.pop("withdrawn") for report in found["reports"]] == [(), ()]  # A later field.
    assert json.loads(json.dumps(found)) == expected
    assert expected["scores"][:3] == [0.8125, None, 0.25] and len(expected["quizzes"]) == 1
    assert project.readings.truth(1).reading.reader.role == "consensus"
    # A name's letter case no longer hides a prior, or splits a study and hides its signed report.
    assert [prior.image_ids for prior in project.studies.priors(studies[0])] == [(5, 6, 7, 8)]
    assert studies[1].image_ids == (9, 10, 11, 12) and len(project.studies.all()) == 5
    for study, report in zip(studies, reports, strict=True):
        own = project.readings.of_study(study, ANN)
        assert own.status(report) == "signed" and report.facts.state == state_of(own)


def test_everything_survives_the_migration(room):
    path, expected = room
    before = contents(path)
    with Project(path, upgrade=False) as project:
        known_as, name = id_of(project.database), pseudonym(project)
    with Project(path) as project:
        assert_whole(project, expected)
        assert pseudonym(project) == name and known_as in ("", id_of(project.database))
    (backup,) = backups.backups_of(path)
    with Project(backup.path) as project:
        assert_whole(project, expected)
    assert contents(path) == (5, before[1]) and contents(backup.path) == before


@pytest.mark.parametrize("obstacle", ["read-only", "locked", "pack"])
def test_an_old_project_that_is_not_upgraded_opens_whole(room, obstacle, monkeypatch):
    path, expected = room
    before, connect = path.read_bytes(), sqlite3.connect
    with closing(connect(path, isolation_level=None)) as other:
        if obstacle == "locked":
            other.execute("BEGIN IMMEDIATE")
        elif obstacle == "read-only":
            monkeypatch.setattr(
                sqlite3, "connect", lambda p, **k: connect(f"file:{p}?mode=ro", uri=True, **k)
            )
        with Project(path, wait=0, upgrade=obstacle != "pack") as project:
            assert_whole(project, expected)
    assert path.read_bytes() == before


def test_an_upgrade_that_cannot_commit_leaves_no_backups(room):
    path, expected = room
    with closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM images").fetchall()
        for _ in range(2):
            with Project(path, wait=0) as project:
                assert_whole(project, expected)
    assert not backups.backups_of(path)


def test_work_in_a_project_that_was_locked_at_first_survives_its_upgrade(room):
    path, _ = room
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        window = Project(path, wait=0)
    with window:
        ids = [add_record(window, name, patient_id="new") for name in "ab"]
        read(window, ids[0], ANN)
        before, name = window.studies.all(), pseudonym(window)
        assert window.database.format() < 3 and before[-1].image_ids == tuple(ids)
        with Project(path) as upgraded:
            assert upgraded.database.format() == 5 and upgraded.studies.all() == before
            ids.append(add_record(window, "c", patient_id="new"))
            assert upgraded.studies.all()[-1].image_ids == tuple(ids)
            assert upgraded.readings.get(ids[0], ANN).summary.clear and pseudonym(upgraded) == name


def test_a_window_follows_an_upgrade_and_a_restore_by_another(room):
    path, _ = room
    with Project(path, upgrade=False) as project:
        add_record(project, "a.png", patient_id="A")
        assert len(project.studies.all()) == 6
        add_record(project, "b.png", patient_id="B")
        assert len(project.studies.all()) == 7
        with Project(path) as other:
            record = project.images.get(22)
            project.images.update(replace(record, header=replace(record.header, patient_id="A")))
            assert len(project.studies.all()) == len(other.studies.all()) == 6
        backups.restore(path, backups.backups_of(path)[0].path)
        assert len(project.studies.all()) == 7


@pytest.mark.slow
def test_a_kill_in_the_middle_of_the_migration_loses_nothing(room):
    path, expected = room
    before, original = contents(path), path.read_bytes()
    command = [sys.executable, "-c", WAITING_TO_BE_KILLED, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        line = child.stdout.readline()
        child.kill()
    assert line == "waiting\n" and path.read_bytes() != original, "the file was half written"
    assert contents(backups.backups_of(path)[0].path) == before
    with Project(path) as project:
        assert_whole(project, expected)
        assert project.database.value("PRAGMA integrity_check") == "ok"
    assert contents(path) == (5, before[1])


@pytest.mark.slow
def test_a_purge_reaches_the_backup_in_the_old_format(room):
    path, _ = room
    assert len(purge(path, "PHANTOM-1").digests) == 8
    (backup,) = backups.backups_of(path)
    for file in (path, backup.path):
        assert b"synthetic phantom-1" not in file.read_bytes().lower()
        assert b"PHANTOM-1" not in file.read_bytes() and b"PHANTOM-2" in file.read_bytes()


def test_format_4_keeps_its_reports_and_takes_own_columns_once_upgraded(tmp_path):
    path = tmp_path / "old.mvproj"
    path.write_bytes(lzma.decompress((STORED / "format-4-worklist.sqlite.xz").read_bytes()))
    expected = json.loads(lzma.decompress((STORED / "format-4-worklist.json.xz").read_bytes()))
    before = contents(path)
    for upgrade in (False, True):
        with Project(path, upgrade=upgrade) as project:
            assert project.own_columns.all() == [] and len(Listing(project, Query("doe"))) == 8
            for study, was in zip(project.studies.all(), expected, strict=True):
                report = Reports(project, study.images, ANN).get()
                status = project.readings.of_study(study, ANN).status(report)
                now = [status, json.loads(json.dumps(asdict(report))) | {"id": was["ann"][1]["id"]}]
                assert now == was["ann"] and list(study.image_ids) == was["images"]
    (backup,) = backups.backups_of(path)
    assert before[0] == 4 and contents(path) == (5, before[1]) and contents(backup.path) == before
    with Project(path) as project:
        project.own_columns.put(3, OwnCells({"site": "Leeds"}))
        assert project.own_columns.all() == [OwnColumn("site")]


def test_format_5_opens_whole(tmp_path):
    path = tmp_path / "old.mvproj"
    path.write_bytes(lzma.decompress((STORED / "format-5-curated.sqlite.xz").read_bytes()))
    expected = json.loads(lzma.decompress((STORED / "format-5-curated.json.xz").read_bytes()))
    assert contents(path)[0] == 5 and all(expected.values())
    found = read_back(path)
    assert {part: found[part] for part in expected} == expected
