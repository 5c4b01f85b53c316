"""No acknowledged edit is lost: not to a full disk, a read-only file or another writer."""

import sqlite3

import pytest

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Reader
from mammoviewer.project.copying import copy_project
from mammoviewer.project.outbox import Outbox
from mammoviewer.project.store import Project
from tests.imaging.files import write_dicom

READER = Reader("r", "Reader")


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True, wait=0.01) as project:
        project.images.add(ImageRecord.of_file(write_dicom(tmp_path / "a.dcm", [[1, 2]])))
        yield project


def submit(outbox, project, finding):
    reading = project.readings.get(1, READER)
    return outbox.submit(project.images.get(1).digest, reading, Edit("Add", put=(finding,)))


def stored(path):
    with Project(path) as project:
        return list(project.readings.get(1, READER).findings)


def fill_disk(project):
    pages = project.database.value("PRAGMA page_count")
    project.database.run(f"PRAGMA max_page_count = {pages}")
    return lambda: project.database.run("PRAGMA max_page_count = 1000000")


def make_read_only(project):
    project.database.run("PRAGMA query_only = ON")
    return lambda: project.database.run("PRAGMA query_only = OFF")


def hold_lock(project):
    other = sqlite3.connect(project.path, isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    return other.close


OBSTACLES = [
    (fill_disk, "disk is full"),
    (make_read_only, "read-only"),
    (hold_lock, "another window"),
]


@pytest.mark.parametrize(("obstruct", "cause"), OBSTACLES)
@pytest.mark.parametrize("restart", [False, True])
def test_an_edit_that_cannot_be_stored_waits_and_arrives(project, obstruct, cause, restart):
    outbox, mend = Outbox(project), obstruct(project)
    findings = [Finding(Outline.box(0.25, 0, 1, n + 1), note="x" * 20000) for n in range(2)]
    assert not any(submit(outbox, project, finding) for finding in findings)
    assert cause in outbox.problem
    assert stored(project.path) == []
    mend()
    outbox = Outbox(project) if restart else outbox
    assert outbox.flush()
    assert stored(project.path) == findings
    assert len(Outbox(project)) == 0


def test_waiting_edits_can_go_into_a_copy_elsewhere(project, tmp_path):
    outbox, finding = Outbox(project), Finding(Outline.point(1, 1))
    make_read_only(project)
    submit(outbox, project, finding)
    copy_project(project, tmp_path / "other" / "copy.mvproj")
    with Project(tmp_path / "other" / "copy.mvproj") as copy:
        assert outbox.flush(into=copy)
        assert copy.images.get(1).load().pixels.tolist() == [[1, 2]]
    assert stored(copy.path) == [finding]
