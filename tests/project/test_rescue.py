"""Rescued edits reach their own project wherever it is, and no other, and the user is told."""

import hashlib
import json
import os
import shutil
import sqlite3
from argparse import Namespace
from contextlib import closing, contextmanager

import pytest

from mammoviewer.__main__ import main
from mammoviewer.cli.rescued import recover_edits
from mammoviewer.domain.reading import Edit, Reading
from mammoviewer.project.outbox import Outbox
from mammoviewer.project.reports import Reports
from mammoviewer.project.rescue.files import follow_move, rescue_files
from mammoviewer.project.store import Project
from tests.project.samples import ANN, BOB, add_record, box, read

FINDING = box(10)
HISTORIES = ["opened before", "read by another", "only images"]
"""What a project has seen before the edit. The last two are of format 1, and not upgraded."""


def make(path, history="opened before"):
    with Project(path, create=True) as project:
        add_record(project, "a.png")
        if history == "read by another":
            read(project, 1, BOB, box(300))
        if history == "opened before":
            Outbox(project)
        else:
            project.database.run("DELETE FROM records")
            project.database.run("PRAGMA user_version = 1")
    return path


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def draw_while_locked(path):
    with locked(path), Project(path, wait=0) as project:
        edit = Edit("Add", put=(FINDING,))
        assert not Outbox(project).submit(project.images.get(1).digest, Reading(1, ANN), edit)


def reopen(path):
    follow_move(path)
    with Project(path) as project:
        notices = Outbox(project).take_notices()
        return project.readings.get(1, ANN).findings, [notice.text for notice in notices]


def move_folder(path):
    return path.parent.rename(path.parent.with_name("moved")) / path.name


def rename_and_write(path):
    path = path.rename(path.with_name("renamed.mvproj"))
    with Project(path) as project:
        add_record(project, "b.png")
    return path


def move_to_another_disk(path):
    folder = shutil.copytree(path.parent, path.parent.with_name("disk"))
    shutil.rmtree(path.parent)
    return folder / path.name


def link(path):
    path.with_name("link.mvproj").symlink_to(path)
    return path.with_name("link.mvproj")


@pytest.mark.parametrize("history", HISTORIES)
@pytest.mark.parametrize("move", [move_folder, rename_and_write, move_to_another_disk, link])
def test_a_rescued_edit_follows_its_project(tmp_path, history, move):
    path = make(tmp_path / "work" / "p.mvproj", history)
    draw_while_locked(path)
    path = move(path)
    assert reopen(path) == ((FINDING,), ["Recovered 1 edit that could not be stored earlier."])
    assert reopen(path) == ((FINDING,), []) and not rescue_files()


@pytest.mark.parametrize("history", HISTORIES)
def test_another_project_with_the_same_images_gets_none(tmp_path, history):
    path = make(tmp_path / "work" / "p.mvproj", history)
    draw_while_locked(path)
    assert reopen(make(tmp_path / "other" / "p.mvproj", history)) == ((), [])
    moved = move_folder(path)
    assert reopen(make(path, history))[0] == ()
    assert reopen(moved)[0] == (FINDING,)


@pytest.mark.parametrize("history", HISTORIES)
def test_a_project_made_anew_in_a_deleted_ones_place_gets_none(tmp_path, history):
    path = make(tmp_path / "p.mvproj", history)
    draw_while_locked(path)
    path.unlink()
    assert reopen(make(path, history))[0] == ()


def test_a_copy_leaves_the_edits_to_its_original_and_says_so(tmp_path):
    path = make(tmp_path / "p.mvproj")
    draw_while_locked(path)
    findings, [text] = reopen(shutil.copy2(path, tmp_path / "copy.mvproj"))
    assert findings == () and str(path) in text
    assert reopen(path)[0] == (FINDING,)


def write_as_first_release(home, path):
    edit = {
        "digest": hashlib.sha256(b"a.png").hexdigest(),
        "reader": {"id": "ann", "name": "Ann", "role": "person"},
        "round": 1,
        "author": "",
        "action": "Draw box",
        "put": [FINDING.to_json()],
        "remove": [],
        "summary": None,
    }
    prefix = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    file = home / "data" / "rescue" / f"{prefix}-{'0' * 32}.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps([edit]))
    return file


def test_a_file_of_the_first_release_is_recovered(tmp_path, home):
    path = make(tmp_path / "p.mvproj", "only images")
    write_as_first_release(home, path)
    assert reopen(link(path))[0] == (FINDING,)


def test_one_whose_project_has_moved_is_offered(tmp_path, home):
    path = make(tmp_path / "work" / "p.mvproj", "only images")
    write_as_first_release(home, path)
    with Project(move_folder(path)) as project:
        outbox = Outbox(project)
        [notice] = outbox.take_notices()
        assert notice.may_adopt and not project.readings.get(1, ANN).findings
        outbox.adopt(notice.file)
        assert project.readings.get(1, ANN).findings == (FINDING,) and not rescue_files()


@pytest.mark.parametrize("content", ['[{"digest": "ab', '{"edits": 3}', "[{}]", "7"])
def test_an_unreadable_file_is_named_and_kept(tmp_path, home, content):
    path = make(tmp_path / "p.mvproj")
    file = write_as_first_release(home, path)
    file.write_text(content)
    _, [text] = reopen(path)
    assert str(file) in text and file.exists()


@pytest.mark.parametrize(
    ("field", "value"), [("time", "noon"), ("action", "\ud800"), ("round", 2**70)]
)
def test_an_edit_with_a_damaged_field_is_named_and_kept(tmp_path, field, value):
    draw_while_locked(path := make(tmp_path / "p.mvproj"))
    (file,) = rescue_files()
    data = json.loads(file.path.read_text())
    data["edits"][0][field] = value
    file.path.write_text(json.dumps(data))
    findings, [text] = reopen(path)
    assert not findings and "unreadable" in text and len(rescue_files()) == 1


@pytest.mark.parametrize("damage", [{"revision": 2**70}, {"path": "\0", "file": "1 2"}])
def test_a_file_whose_project_is_damaged_is_named_and_kept(tmp_path, damage):
    draw_while_locked(path := make(tmp_path / "p.mvproj"))
    (file,) = rescue_files()
    data = json.loads(file.path.read_text())
    file.path.write_text(json.dumps(data | {"project": data["project"] | damage}))
    assert "unreadable" in reopen(path)[1][0] and file.path.exists()


def test_an_edit_of_an_image_that_has_gone_is_named_and_kept(tmp_path):
    path = make(tmp_path / "p.mvproj")
    draw_while_locked(path)
    with Project(path) as project:
        project.images.remove(1)
    _, [text] = reopen(path)
    assert "no longer in the project" in text and len(rescue_files()) == 1


def test_an_edit_that_a_command_has_recovered_is_not_stored_again(tmp_path, capsys):
    path = make(tmp_path / "p.mvproj")
    with Project(path, wait=0) as project:
        outbox = Outbox(project)
        with locked(path):
            outbox.submit(project.images.get(1).digest, Reading(1, ANN), Edit("Add", (FINDING,)))
        recover_edits(Namespace(sources=[path]))
        assert "Recovered 1 edit" in capsys.readouterr().err
        project.readings.apply(Reading(1, ANN), Edit("Delete", remove=(FINDING.id,)))
        assert outbox.flush() and project.readings.get(1, ANN).findings == ()


def test_an_export_holds_rescued_edits(tmp_path, capsys):
    path = make(tmp_path / "work" / "p.mvproj")
    draw_while_locked(path)
    options = ["--project", str(move_folder(path)), "--format", "coco", "-o", str(tmp_path / "out")]
    assert main(["export", *options]) == 0
    assert "Recovered 1 edit" in capsys.readouterr().err
    [file] = (tmp_path / "out").glob("annotations*.json")
    assert len(json.loads(file.read_text())["annotations"]) == 1


def test_report_entries_are_rescued_too(tmp_path):
    path = make(tmp_path / "work" / "p.mvproj")
    with Project(path, wait=0) as project, locked(path):
        outbox, digest = Outbox(project), project.images.get(1).digest
        assert not outbox.submit_entries(digest, ANN, 1, {"assessment": "0"})
        assert outbox.waiting_entries([digest], ANN, 1) == {"assessment": "0"}
    with Project(move_folder(path)) as project:
        Outbox(project)
        assert Reports(project, project.images.all(), ANN).get()["assessment"] == "0"
