"""History, backups, relinking and purging."""

import datetime
import os
import shutil
from dataclasses import replace

import pytest

from mammoviewer.domain.finding import Pathology
from mammoviewer.domain.reading import Edit
from mammoviewer.project import backups
from mammoviewer.project.database import StoreError
from mammoviewer.project.history import restoring
from mammoviewer.project.problems import Problem
from mammoviewer.project.purge import purge
from mammoviewer.project.relink import relink
from mammoviewer.project.remarks import Remark
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Query
from tests.project.samples import ANN, add_picture, add_record, box, breast, read, score
from tests.projects import opened

pytestmark = pytest.mark.slow


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "work" / "p.mvproj", create=True) as project:
        for number in range(30):
            read(project, add_record(project, f"{number}.png", patient_id="kept"), ANN, box(number))
        yield project


def test_any_revision_can_be_restored_also_after_a_removal(project):
    reading = project.readings.get(1, ANN)
    (first,) = reading.findings
    changed = replace(first, pathology=Pathology.BENIGN)
    project.readings.apply(reading, Edit("Label", (changed,)), "Bob")
    project.readings.apply(reading, Edit("Delete", remove=(first.id,)))
    project.readings.apply(reading, restoring(reading, project.history.of(reading)[0]), "Cem")

    assert project.readings.get(1, ANN).findings == (first,)
    assert [(r.author, r.action, r.state) for r in project.history.of(reading) if r.finding_id] == [
        ("Ann", "Read", first),
        ("Bob", "Label", changed),
        ("Ann", "Delete", None),
        ("Cem", "Restore", first),
    ]


def test_restoring_keeps_the_state_that_it_replaces(project):
    backup = backups.back_up(project.path)
    add_record(project, "later.png")
    kept = backups.restore(project.path, backup)
    assert project.images.count() == len(Listing(project, Query())) == 30
    with Project(kept) as before:
        assert before.images.count() == 31


@pytest.mark.parametrize("harm", ["first page", "middle", "cut off"])
def test_a_damaged_project_is_never_overwritten(project, harm):
    good = backups.back_up(project.path)
    project.close()
    data = bytearray(project.path.read_bytes())
    if harm == "cut off":
        del data[len(data) // 2 :]
    else:
        start = 0 if harm == "first page" else 4096
        data[start : start + 16384] = b"\xff" * 16384
    project.path.write_bytes(data)

    with pytest.raises(StoreError) as raised:
        backups.back_up(project.path, backups.AUTOMATIC)
    assert raised.value.damaged and raised.value.path == project.path
    with pytest.raises(StoreError), Project(project.path, create=True) as damaged:
        add_record(damaged, "new.png")
    assert project.path.read_bytes() == data
    assert [backup.path for backup in backups.backups_of(project.path)] == [good]

    assert backups.restore(project.path, good).read_bytes() == data
    with Project(project.path) as restored:
        assert restored.images.count() == 30


def test_a_damaged_backup_is_not_restored(project):
    backup = backups.back_up(project.path)
    backup.write_bytes(backup.read_bytes()[:20000])
    with pytest.raises(StoreError, match="damaged"):
        backups.restore(project.path, backup)
    assert project.images.count() == 30


def test_automatic_backups_wait_for_a_change_and_are_thinned(project, monkeypatch):
    manual = backups.back_up(project.path)
    for day in range(1, 11):
        for hour in (8, 9):
            name = f"2020-01-{day:02}T{hour:02}-00-00.000000Z_automatic.mvproj"
            shutil.copy(manual, manual.with_name(name))
    os.utime(project.path, (2**32, 2**32))
    assert backups.back_up_if_due(project.path) is None
    monkeypatch.setattr(backups, "INTERVAL", datetime.timedelta(0))
    new = backups.back_up_if_due(project.path)
    os.utime(project.path, (0, 0))
    assert backups.back_up_if_due(project.path) is None

    left = backups.backups_of(project.path)
    assert [backup.path for backup in left[:2]] == [new, manual]
    old = [(backup.time.day, backup.time.hour) for backup in left[2:]]
    assert old == [(10, 9), (10, 8), (9, 9), (8, 9), (7, 9), (6, 9), (5, 9)]


def test_relinking_goes_by_content(tmp_path):
    old, new, path = tmp_path / "old", tmp_path / "new", tmp_path / "work" / "p.mvproj"
    with Project(path, create=True) as project:
        images = [add_picture(project, old / f"{n}" / "1-1.png", breast(n)) for n in range(4)]
        old.rename(new)
        shutil.copy(new / "1" / "1-1.png", new / "renamed")
        (new / "1" / "1-1.png").unlink()
        impostor = new / "2" / "1-1.png"
        impostor.write_bytes(impostor.read_bytes()[:-1] + b"?")

        relinked = relink(opened(path), new)

        assert (relinked.found, relinked.missing) == (3, [images[2]])
        assert project.images.get(images[1].id).path == new / "renamed"
        assert (project.images.get(images[3].id).load().pixels == breast(3)).all()


def test_a_purged_patient_is_in_no_byte_of_the_project_or_its_backups(project):
    earlier = add_record(project, "Zyxw-earlier.png", patient_id="QQ-778899")
    backups.back_up(project.path)
    project.images.remove(earlier)
    image = add_record(project, "Zyxw.png", patient_id="QQ-778899", study_uid="1.2.778899")
    finding = box(0, note="Zyxw has a lump " * 500)
    read(project, image, ANN, finding)
    project.readings.apply(project.readings.get(image, ANN), Edit("Delete", remove=(finding.id,)))
    project.remarks.put(image, Remark(ANN, True, "phone Zyxw"))
    project.records.put("report", "1.2.778899", {"text": "Zyxw"})
    project.problems.add(Problem(1, "duplicate", "Same as Zyxw.png", other_id=image))
    score(project, image, 0.5)
    digest = project.images.get(image).digest
    project.records.put("prediction", "1/m", {"deciding": [{"digest": digest}]}, image_id=1)
    backups.back_up(project.path)

    purged = purge(project.path, "QQ-778899")

    assert len(purged.digests) == 2 and not purged.unpurged
    files = [file for file in project.path.parent.rglob("*") if file.is_file()]
    assert len(files) == 3
    for file in files:
        data = file.read_bytes().lower()
        assert not [word for word in (b"zyx", b"yxw", b"778899", digest.encode()) if word in data]
        with Project(file) as rest:
            assert len(Listing(rest, Query(text="kept"))) == rest.images.count() == 30
    assert not len(Listing(project, Query(audited=True)))


def test_a_purge_names_the_backups_that_it_cannot_change(project):
    backup = backups.back_up(project.path)
    backup.write_bytes(backup.read_bytes()[:20000])
    assert purge(project.path, "kept").unpurged == [backup]
    assert project.images.count() == 0


def test_a_backup_deletes_what_a_killed_one_left_but_not_a_running_one(project):
    folder = backups.back_up(project.path).parent
    killed, running = folder / ".a.mvproj", folder / ".b.mvproj"
    for file in (killed, running):
        file.write_bytes(b"half")
    os.utime(killed, (0, 0))
    backups.back_up(project.path)
    assert list(folder.glob(".*")) == [running] and len(backups.backups_of(project.path)) == 2
