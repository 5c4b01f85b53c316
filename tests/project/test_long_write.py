"""An import that commits in steps lets others write, and still happens wholly or not at all."""

import csv
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from PIL import Image

from mammoviewer.domain.reading import Edit
from mammoviewer.errors import Cancelled
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.project import long_write
from mammoviewer.project.database import StoreError
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Query, Show
from tests.project.samples import ANN, add_record, box, read

WAITING_TO_BE_KILLED = """
import sys, time
from pathlib import Path
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.project import long_write

def wait(seconds):
    if len(steps) == 4:
        print("waiting", flush=True)
        sleep(60)
    steps.append(seconds)
steps, sleep, time.sleep, long_write.STEP_SECONDS = [], time.sleep, wait, 0
import_source(Path(sys.argv[1]), Path(sys.argv[2]))
"""
TABLES = "images copies readers readings findings revisions records problems patients studies"


def write_table(folder, images, x=1, patient="P"):
    with (folder / "table.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(("image", "patient_id", "pathology", "x0", "y0", "x1", "y1"))
        for number in images:
            if not (path := folder / f"{number}.png").exists():
                Image.fromarray(np.full((16, 16), number, np.uint8)).save(path)
            table.writerow((path.name, f"{patient}{number // 2}", "benign", x, 1, x + 4, 9))
    return folder / "table.csv"


def state(path):
    with Project(path) as project:
        rows = {n: sorted(project.database.run(f"SELECT * FROM {n}")) for n in TABLES.split()}
        return rows, Listing(project, Query(text="png", show=Show.FINDINGS)).ids.tolist()


@pytest.fixture
def path(tmp_path, monkeypatch):
    """Images 1 to 4 have been imported. Each image of the next import is a step."""
    import_source(write_table(tmp_path, range(1, 5)), tmp_path / "p.mvproj")
    monkeypatch.setattr(long_write, "STEP_SECONDS", 0)
    monkeypatch.setattr(long_write, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(long_write, "WAIT_SECONDS", 0)
    return tmp_path / "p.mvproj"


@pytest.fixture
def table(path):
    """It changes images 1 to 3, takes back what it said of 4, and adds 5 to 7."""
    return write_table(path.parent, (1, 2, 3, 5, 6, 7), x=2, patient="Q")


def stopping(at, error=Cancelled):
    def progress(done, text):
        if text == "Storing" and done >= 0.9 + 0.1 * at - 1e-9:
            raise error

    return progress


def between_steps(monkeypatch, step, action):
    steps = []

    def pause(seconds):
        steps.append(seconds)
        if len(steps) == step:
            action()

    monkeypatch.setattr(long_write.time, "sleep", pause)


def test_a_finished_import_keeps_no_log(path, table):
    outcome = import_source(table, path)[1]
    rows, marked = state(path)
    assert (outcome.new_images, outcome.withdrawn, marked) == (3, 1, [1, 2, 3, 5, 6, 7])
    assert {row[0] for row in rows["records"]} == {"secret", "project", "imported"}
    assert not list(path.parent.glob("*-import*"))


@pytest.mark.parametrize(("at", "error"), [(0.3, Cancelled), (0.8, OSError), (1, Cancelled)])
def test_a_stopped_import_is_taken_back(path, table, at, error):
    before = state(path)
    for target in (path, new := path.with_name("new.mvproj")):
        with pytest.raises(error):
            import_source(table, target, progress=stopping(at, error))
    with Project(path, upgrade=False) as project:
        assert not project.long_write.is_unfinished()
    assert state(path) == before and not list(path.parent.glob(f"{new.name}*"))


def test_taking_back_keeps_what_others_did_meanwhile(path, table, monkeypatch):
    def work():
        with Project(path, wait=0) as project:
            assert project.images.count() == 7, "opening must not take a running import back"
            read(project, 1, ANN, box(0))
            truth = project.readings.of_image(2)[0]
            project.readings.apply(truth, Edit("Add", (box(0, note="curated"),)))
            read(project, 5, ANN)
            add_record(project, "other.png")
            with pytest.raises(StoreError, match="another window"):
                import_source(table, path)

    between_steps(monkeypatch, 6, work)
    with pytest.raises(Cancelled):
        import_source(table, path, progress=stopping(1))
    with Project(path) as project:
        assert [image.id for image in project.images.all()] == [1, 2, 3, 4, 5, 8]
        truth, own = project.readings.of_image(1)
        assert (truth.findings[0].outline.bounds.x0, len(own.findings)) == (1, 1)
        assert project.readings.of_image(2)[0].findings[-1].note == "curated"
        assert project.readings.get(5, ANN).summary.clear


@pytest.mark.slow
def test_a_killed_import_is_taken_back_at_the_next_opening(path, table):
    before = state(path)
    command = [sys.executable, "-c", WAITING_TO_BE_KILLED, table, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "waiting\n"
            assert state(path)[1] == [1, 2, 3, 4, 5, 6]
        finally:
            child.kill()
    assert state(path) == before and not list(path.parent.glob("*-import*"))


@pytest.mark.slow
def test_a_waiting_writer_gets_in_between_steps(tmp_path):
    path, stored = tmp_path / "p.mvproj", threading.Event()

    def edit():
        with Project(path, wait=2) as other:
            add_record(other, "other.png")
        stored.set()

    with Project(path, create=True) as project, project.long_write.steps() as checkpoint:
        (thread := threading.Thread(target=edit)).start()
        while thread.is_alive():
            time.sleep(0.01)
            checkpoint()
    assert stored.is_set()
