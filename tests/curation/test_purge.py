"""After a purge, also one that was stopped and run again, nothing of ours holds the patient."""

import hashlib
import itertools
import shutil
import subprocess
import sys

import numpy as np
import pytest

from mammoviewer import locations
from mammoviewer.__main__ import main
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Edit, Reader, Reading, Role
from mammoviewer.exchange.pacs import transfer as pacs
from mammoviewer.exchange.pacs.folders import folder_for
from mammoviewer.project import backups
from mammoviewer.project.database import Database
from mammoviewer.project.feature_cache import cached
from mammoviewer.project.outbox import Outbox
from mammoviewer.project.rescue.files import rescue_files
from mammoviewer.project.store import Project
from tests.archive import write_study
from tests.project.samples import ANN, add_record, box, read

DIGEST = hashlib.sha256(b"Zyxw.png").hexdigest()
KILLED_IN_VACUUM = """
import os, sys
from mammoviewer.__main__ import main
from mammoviewer.project.database import Database
run = Database.run
def dying(self, sql, values=()):
    if sql == "VACUUM" and self.path.name == "p.mvproj":
        self.connection.set_progress_handler(lambda: os._exit(9), 100)
    return run(self, sql, values)
Database.run = dying
main(sys.argv[1:])
"""


@pytest.fixture
def path(tmp_path, home):
    """Zyxw is in the project, a backup, a half-written backup, a rescue file and the caches."""
    path = tmp_path / "work" / "p.mvproj"
    with Project(path, create=True) as project:
        kept = add_record(project, "kept.png", patient_id="kept")
        image = add_record(project, "Zyxw.png", patient_id="Zyxw-1")
        read(project, image, Reader("t", "Zyxw truth", Role.TRUTH), box(0, note="Zyxw " * 2000))
        read(project, kept, ANN, box(0))
        backup = backups.back_up(path)
        backup.with_name(f".{'a' * 32}.mvproj").write_bytes(backup.read_bytes()[:-5000])
        outbox = Outbox(project)
        project.database.run("PRAGMA query_only = ON")
        for record in project.images.all():
            edit = Edit("Add", put=(box(200, note=record.name),))
            outbox.submit(record.digest, Reading(record.id, ANN), edit)
    cached(DIGEST, "any", lambda: {"values": np.zeros(3)})
    locations.window_settings().parent.mkdir()
    locations.window_settings().write_text("[General]\nfolder=/images/Zyxw\nhanging=CC\n")
    return path


def traces(*folders):
    files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
    words = (b"zyx", b"yxw", DIGEST.encode())
    return [
        f for f in files if any(w in f.read_bytes().lower() + f.parent.name.encode() for w in words)
    ]


def purge(path, which=("--patient", "Zyxw-1")):
    return main(["purge", "--project", str(path), *which, "--yes"])


def test_the_patient_goes_from_everywhere_and_the_others_stay(path, home):
    assert len(traces(path.parent, home)) == 6
    moved = path.parent.rename(path.parent.with_name("moved")) / path.name
    assert purge(moved) == 0
    assert traces(moved.parent, home) == []
    assert "hanging=CC" in locations.window_settings().read_text()
    with Project(moved) as project:
        Outbox(project)
        assert [f.note for f in project.readings.get(1, ANN).findings] == ["", "kept.png"]


def test_another_projects_rescued_edits_stay(path, tmp_path):
    with Project(tmp_path / "other.mvproj", create=True) as other:
        add_record(other, "Zyxw.png", patient_id="Zyxw-1")
    assert purge(other.path) == 0
    assert len(rescue_files()[0].edits) == 2


@pytest.mark.slow
@pytest.mark.parametrize("which", [("--patient", "Zyxw-1"), ("--image", "Zyxw.png")])
def test_a_purge_that_is_stopped_at_any_write_can_be_finished(path, home, tmp_path, which):
    saved = {f: shutil.copytree(f, tmp_path / f"saved-{f.name}") for f in (path.parent, home)}
    run = Database.run
    for stop in itertools.count():
        writes = itertools.count()

        def stopping(self, sql, values=(), stop=stop, writes=writes):
            writing = sql.startswith(("COMMIT", "VACUUM", "INSERT INTO search", "DELETE FROM rec"))
            if writing and next(writes) == stop:
                raise KeyboardInterrupt
            return run(self, sql, values)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Database, "run", stopping)
            if purge(path, which) == 0:
                break
        assert purge(path, which) == 0, stop
        assert traces(path.parent, home) == [], stop
        for folder, copy in saved.items():
            shutil.rmtree(folder)
            shutil.copytree(copy, folder)
    assert stop > 8


@pytest.mark.slow
def test_a_purge_that_is_killed_while_it_rewrites_the_project_can_be_finished(path, home):
    arguments = ["purge", "--project", path, "--patient", "Zyxw-1", "--yes"]
    assert subprocess.run([sys.executable, "-c", KILLED_IN_VACUUM, *arguments]).returncode == 9
    assert purge(path) == 0
    assert traces(path.parent, home) == []


def test_a_patient_who_is_only_in_a_backup_can_be_purged(path, home):
    with Project(path) as project:
        project.images.remove(2)
    assert purge(path) == 0
    assert backups.backups_of(path)[0].path not in traces(path.parent)


def test_an_unknown_patient_is_a_mistake(path, capsys):
    assert purge(path, ("--patient", "nobody")) == 1
    assert "has no patient nobody" in capsys.readouterr().err


def test_a_killed_transfers_files_go_and_images_stay(tmp_path, monkeypatch, capsys):
    path = tmp_path / "work" / "p.mvproj"
    own = write_study(tmp_path / "work" / "own", "Zyxw-1", "20240101")
    for patient in ("Zyxw-1", "kept"):
        files = write_study(tmp_path / patient, patient)
        headers = [ImageRecord.of_file(file).header for file in files]
        arrived = {h.instance_uid: file for h, file in zip(headers, files, strict=True)}
        left = shutil.copytree(files[0].parent, folder_for(path) / f".incoming-{patient}")
        monkeypatch.setattr(pacs.client, "retrieve", lambda *_, arrived=arrived: arrived)
        pacs.retrieve(None, pacs.RemoteStudy(headers[0].study_uid, *[""] * 7, 4), path)
    assert main(["import", str(own[0].parent), "--project", str(path)]) == 0
    assert purge(path) == 0
    (folder,) = {file.parent for file in traces(path.parent) if file not in own}
    assert folder.parent == folder_for(path) and str(folder) in capsys.readouterr().out
    assert len(traces(path.parent)) == 8 and len(list(left.iterdir())) == 4
    with Project(path) as project:
        assert [image.in_place() for image in project.images.all()] == [True] * 4
