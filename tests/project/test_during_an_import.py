"""What others do to a project while another process is between two steps of an import."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace

import pytest

from mammoviewer.api.exporting import export_data
from mammoviewer.curation.merging import merge
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.project import backups, long_write
from mammoviewer.project.copying import copy_project
from mammoviewer.project.database import StoreError
from mammoviewer.project.purge import purge
from mammoviewer.project.remarks import Remark
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from tests.project.samples import ANN, BOB, box, read, score
from tests.project.test_long_write import state, write_table

pytestmark = pytest.mark.slow
IMPORTER = """
import sys, time
from pathlib import Path
from mammoviewer.errors import Cancelled, UserError
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.project import long_write

def pause(seconds):
    steps.append(seconds)
    if len(steps) == 10:
        print("waiting", flush=True)
        if input() == "cancel":
            raise Cancelled
steps, time.sleep, long_write.STEP_SECONDS = [], pause, 0
try:
    import_source(Path(sys.argv[1]), Path(sys.argv[2]))
    print("imported")
except (Cancelled, UserError) as error:
    print(error)
"""


@pytest.fixture
def path(tmp_path):
    import_source(write_table(tmp_path, range(1, 4)), tmp_path / "p.mvproj")
    return tmp_path / "p.mvproj"


@contextmanager
def importing(path, then):
    """The import has changed images 1 to 3 and added 4 to 10. Gives a list for its last words."""
    table, said = write_table(path.parent, range(1, 13), x=2, patient="Q"), []
    command = [sys.executable, "-c", IMPORTER, table, path]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            assert child.stdout.readline() == "waiting\n"
            yield said
            if then != "kill":
                said.append(child.communicate(f"{then}\n")[0])
        finally:
            child.kill()


def ids(project):
    return [image.id for image in project.images.all()]


@pytest.mark.parametrize("then", ["cancel", "kill"])
def test_work_of_every_kind_outlasts_the_import(path, then):
    pack = path.parent / "pack" / "reading.mvproj"
    with importing(path, then), Project(path) as project:
        read(project, 4, ANN, box(0))
        project.remarks.put(5, Remark(ANN, comment="Look"))
        Reports(project, [project.images.get(6)], ANN).enter({"indication": "Lump"})
        project.records.put("measurements", "7/ann", [1], image_id=7)
        project.records.put("rejected-marks", "8/ann", [1], image_id=8)
        project.records.put("window", "last image", 10, image_id=10)
        for image_id in (1, 10):
            score(project, image_id, 0.5)
        with Project(pack, create=True) as returned:
            read(returned, returned.images.add(project.images.get(9)).id, BOB)
        merge(project, pack)
        project.images.update(replace(project.images.get(2), split="test"))
    with Project(path) as project:
        assert ids(project) == list(range(1, 10)) and project.scores.models() == ["m"]
        assert len(project.records.all("prediction")) == 1
        assert project.readings.get(4, ANN).findings and project.readings.get(9, BOB).summary.clear
        corrected = project.images.get(2)
        assert (corrected.split, corrected.header.patient_id) == ("test", "P1")
        assert not project.long_write.is_unfinished()
        assert not project.database.run("PRAGMA foreign_key_check")


def test_a_backup_or_a_copy_holds_no_half_import(path):
    before, copy = state(path), path.parent / "elsewhere" / "copy.mvproj"
    with importing(path, "finish") as said, Project(path) as project:
        backup = backups.back_up(path)
        copy_project(project, copy)
    assert said == ["imported\n"] and state(path)[1] == list(range(1, 13))
    backups.restore(path, backup)
    assert state(path) == before
    with Project(path) as project, Project(copy) as copied:
        assert copied.images.all() == project.images.all()
        assert copied.readings.of_images(ids(copied)) == project.readings.of_images(ids(project))


def test_an_import_stops_when_a_backup_is_restored_under_it(path):
    before, backup = state(path), backups.back_up(path)
    with importing(path, "finish") as said:
        backups.restore(path, backup)
    assert "restored" in said[0] and state(path) == before


def test_a_second_import_waits_however_small(path, monkeypatch):
    """It would find its image there already, and lose it when the first is taken back."""
    with ThreadPoolExecutor() as pool:
        with importing(path, "kill"):
            with monkeypatch.context() as patch, pytest.raises(StoreError, match="another window"):
                patch.setattr(long_write, "WAIT_SECONDS", 0)
                import_source(path.parent / "5.png", path)
            second = pool.submit(import_source, path.parent / "5.png", path)
            assert not wait([second], 0.3).done
        assert second.result()[1].new_images == 1
    with Project(path) as project:
        assert [image.name for image in project.images.all()][3:] == ["5.png"]


def test_an_export_shows_what_has_arrived_and_stops_nothing(path):
    with importing(path, "finish") as said:
        export_data(path, path.parent / "out")
    assert said == ["imported\n"] and any((path.parent / "out").glob("*.csv"))


@pytest.mark.parametrize("then", ["cancel", "finish"])
def test_a_purged_patient_does_not_come_back(path, then):
    with importing(path, then):
        assert len(purge(path, "Q1").digests) == 2
    with Project(path) as project:
        assert ids(project) == ([1] if then == "cancel" else [1, *range(4, 13)])
        assert not project.database.run("PRAGMA foreign_key_check")
