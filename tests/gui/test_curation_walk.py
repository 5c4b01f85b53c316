"""A seeded random walk among readers, blind mode, the consensus and the quiz."""

import os
import random

import pytest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QDialog, QListWidget

from mammoviewer.domain.reading import Role
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.gui.panels.quiz.panel import QuizPanel
from mammoviewer.gui.panels.readers.bar import ReaderBar
from mammoviewer.project.store import Project
from mammoviewer.teaching.demo import add_demo
from tests.gui.test_curation import click_row

pytestmark = pytest.mark.slow

STEPS = int(os.environ.get("MAMMOVIEWER_GESTURES", "300"))
COMMANDS = (
    "cases.done cases.next cases.flag cases.sheet readers.blind readers.again readers.history "
    "readers.propose readers.map readers.others panel.readers panel.audit panel.quiz panel.quiz "
    "edit.accept edit.cancel edit.undo edit.delete"
)


def test_blind_stays_blind_and_the_screen_equals_the_store(launch, tmp_path):
    add_demo(tmp_path / "demo.mvproj", shape=(192, 156))
    ui, rng = (
        launch(tmp_path / "demo.mvproj"),
        random.Random(os.environ.get("MAMMOVIEWER_SEED", "0")),
    )
    app, session, readers = ui.app, ui.session, ui.app.readers
    ui.run("teach.quiz")
    ui.find(QuizPanel).start_page.model.setChecked(False)
    app.navigator.resume()
    owners = [ui.find(kind) for kind in (QuizPanel, ReaderBar, Worklist)]
    owners.append(ui.window.panels["readers"])

    def command():
        app.commands[rng.choice(COMMANDS.split())].trigger()

    def control():
        dialogs = ui.window.findChildren(QDialog)
        usable = [
            widget
            for owner in owners + dialogs
            for kind in (QAbstractButton, QComboBox, QListWidget)
            for widget in owner.findChildren(kind)
            if widget.isVisible() and widget.isEnabled()
        ]
        match rng.choice(usable or [None]):
            case QAbstractButton() as button if not button.text().startswith(
                ("Merge", "Show the", "Choose")
            ):
                button.click()
            case QComboBox() as box if box.count():
                box.setCurrentIndex(index := rng.randrange(box.count()))
                box.activated.emit(index)
            case QListWidget() as rows if rows.count():
                click_row(rows, rng.randrange(rows.count()))

    def draw():
        if app.session.loaded:
            ui.run("tool.box")
            x, y = rng.uniform(10, 100), rng.uniform(40, 120)
            ui.drag((x, y), (x + 30, y + 30))

    def move():
        app.navigator.next_study(rng.choice((1, -1)))

    roles = set()
    for _ in range(STEPS):
        rng.choices((command, control, draw, move), (5, 9, 2, 1))[0]()
        QApplication.processEvents()
        roles.add(session.reader.role)
        assert not session.visibility.blind or readers.in_quiz or session.reader.id == readers.me.id
        assert readers.in_quiz == (ui.find(QuizPanel).quiz_session is not None)
        assert session.visibility.blind or not readers.in_quiz
    ui.settle()
    session.refresh()
    with Project(session.project.path) as project:
        for document in session.documents:
            stored = project.readings.get(document.record.id, session.reader, session.round)
            assert (stored.findings, stored.summary) == (
                document.reading.findings,
                document.reading.summary,
            )
    assert {Role.PERSON, Role.TRUTH} <= roles
