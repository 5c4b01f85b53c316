import sqlite3
from contextlib import closing

import pytest
from PySide6.QtWidgets import QApplication, QPushButton

from mammoviewer.gui.panels.maintenance import BackupsDialog
from mammoviewer.project.database import Database
from mammoviewer.project.purge import purge
from mammoviewer.project.store import Project
from tests.project.samples import add_record

pytestmark = pytest.mark.slow


def draw_while_locked_and_quit(launch, path, lock="IMMEDIATE"):
    ui = launch(path)
    ui.open_phantom()
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute(f"BEGIN {lock}")
        ui.key("B")
        ui.drag((100, 100), (200, 200))
        drawn = ui.findings
        ui.window.close()
    assert len(drawn) == 1
    return drawn


def reopen(launch, path):
    ui = launch(path)
    ui.app.navigator.resume()
    ui.settle()
    return ui


def test_a_finding_drawn_while_locked_is_there_after_a_move(launch, tmp_path):
    drawn = draw_while_locked_and_quit(launch, tmp_path / "work" / "p.mvproj")
    ui = reopen(launch, (tmp_path / "work").rename(tmp_path / "moved") / "p.mvproj")
    assert ui.findings == drawn and "Recovered 1 edit" in ui.messages[0]


def test_a_copy_takes_rescued_edits_when_the_user_says_so(launch, tmp_path):
    path, copy = tmp_path / "p.mvproj", tmp_path / "copy.mvproj"
    drawn = draw_while_locked_and_quit(launch, path)
    copy.write_bytes(path.read_bytes())
    ui = reopen(launch, copy)
    assert ui.findings == ()
    next(b for b in ui.window.banner.findChildren(QPushButton) if "Apply" in b.text()).click()
    assert ui.findings == drawn and "Recovered 1 edit" in ui.messages[0]


def test_drawing_goes_on_while_the_project_cannot_even_be_read(launch, tmp_path):
    drawn = draw_while_locked_and_quit(launch, tmp_path / "p.mvproj", "EXCLUSIVE")
    assert reopen(launch, tmp_path / "p.mvproj").findings == drawn


def test_waiting_edits_go_on_in_a_copy_which_can_be_backed_up(ui, tmp_path, monkeypatch):
    ui.open_phantom()
    ui.session.project.database.run("PRAGMA query_only = ON")
    ui.key("B")
    ui.drag((100, 100), (200, 200))
    drawn = ui.findings
    monkeypatch.setattr(ui.app.file_dialogs, "ask_new_path", lambda *_: tmp_path / "copy")
    QApplication.processEvents()
    ui.press("Continue in a copy…")
    ui.settle()
    assert ui.session.project.path == tmp_path / "copy.mvproj"
    assert ui.findings == drawn and not len(ui.session.outbox)
    ui.run("upkeep.backups")
    ui.press("Back up now")
    ui.settle()
    assert ui.find(BackupsDialog).list.count() == 1


def test_the_window_finishes_a_purge_that_was_stopped_before_the_rewrite(launch, tmp_path):
    path, run = tmp_path / "p.mvproj", Database.run
    with Project(path, create=True) as project:
        add_record(project, "Zyxw.png", patient_id="Zyxw")

    def stopping(self, sql, values=()):
        if "rebuild" in sql:
            raise KeyboardInterrupt
        return run(self, sql, values)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Database, "run", stopping)
        purge(path, "Zyxw")
    assert b"yxw" in path.read_bytes()
    launch(path).settle()
    assert b"yxw" not in path.read_bytes()
