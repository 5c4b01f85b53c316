"""A seeded random walk of real gestures. MAMMOVIEWER_GESTURES=10000 gives the long one."""

import os
import random

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtWidgets import QApplication

from mammoviewer.project.store import Project
from mammoviewer.teaching.demo import add_demo
from tests.gui.driver import LEFT, MIDDLE, RIGHT
from tests.imaging.files import write_stack

pytestmark = pytest.mark.slow

GESTURES = int(os.environ.get("MAMMOVIEWER_GESTURES", "400"))
SEED = int(os.environ.get("MAMMOVIEWER_SEED", "0"))
TOOLS = "V V V B B E P F F O U X C R A S Shift+G"
LOOKING = "I Z Q J H T 1 2 0 [ ] , . / Y Shift+Y L Shift+V Shift+W"
EDITING = "Ctrl+Z Ctrl+Z Ctrl+Z Ctrl+Y Ctrl+Y Del Return Return Esc Esc Ctrl+0"
MOVING = "PgDown PgDown PgUp PgUp N Shift+N"
MODELS = "K K D F12 Ctrl+."


class Walk:
    def __init__(self, launch):
        self.launch, self.random = launch, random.Random(SEED)
        self.ui = launch()
        self.last_seen = {}
        self.closed_in_mid_job = 0

    def step(self):
        moves = {
            self.drag: 36,
            lambda: self.press(TOOLS): 20,
            lambda: self.press(EDITING): 16,
            lambda: self.press(LOOKING): 10,
            lambda: self.press(MOVING): 5,
            lambda: self.press(MODELS): 4,
            self.wheel: 3,
            self.interrupted_drag: 3,
            self.show_panel: 2,
            self.close_in_mid_job: 0.5,
        }
        self.random.choices(list(moves), list(moves.values()))[0]()
        QApplication.processEvents()

    def press(self, keys):
        self.ui.key(self.random.choice(keys.split()))

    def path(self, viewport):
        x, y = (self.random.uniform(0, size) for size in (viewport.width(), viewport.height()))
        if (roi := viewport.document.roi) and self.random.random() < 0.5:
            at = viewport.to_screen(*self.random.choice([*roi.parts[0][0][:9], roi.bounds.centre]))
            x, y = at.x(), at.y()
        count = self.random.choice([0, 1, 2, 5])
        return [(x, y)] + [
            (self.random.gauss(x, 50), self.random.gauss(y, 50)) for _ in range(count)
        ]

    def drag(self):
        viewport = self.random.choice(self.ui.canvas.filled())
        button = self.random.choice([LEFT] * 8 + [RIGHT, MIDDLE])
        keys = self.random.choice([Qt.NoModifier] * 6 + [Qt.ShiftModifier, Qt.ControlModifier])
        self.ui.drag(*self.path(viewport), button=button, keys=keys, screen=True, viewport=viewport)

    def interrupted_drag(self):
        viewport = self.ui.viewport
        path = self.path(viewport)
        self.ui.drag(*path, screen=True, release=False)
        self.press(f"{TOOLS} {EDITING} {MOVING} {MODELS}")
        self.ui.mouse(QEvent.MouseButtonRelease, QPointF(*path[0]), LEFT, viewport=viewport)

    def wheel(self):
        self.ui.wheel(self.random.uniform(-3, 3))

    def show_panel(self):
        panels = [c for c in self.ui.app.commands if c.name.startswith("panel.")]
        self.random.choice(panels).action.trigger()

    def close_in_mid_job(self):
        self.ui.key("Shift+K")
        self.closed_in_mid_job += bool(self.ui.app.jobs.active)
        self.check()
        self.ui.window.close()
        self.ui = self.launch()
        self.ui.app.navigator.resume()

    def check(self):
        """What is on screen is what another connection finds in the file."""
        with Project(self.ui.session.project.path) as project:
            for document in self.ui.session.documents:
                reading = document.reading
                assert project.readings.get(reading.image_id, reading.reader) == reading
                self.last_seen[reading.image_id] = reading


def test_a_random_walk_keeps_the_store_equal_to_the_screen(launch, tmp_path):
    add_demo(tmp_path / "test.mvproj", shape=(320, 260))
    walk = Walk(launch)
    walk.ui.open(write_stack(tmp_path / "stack.dcm", range(5)))
    walk.ui.app.navigator.open(1)
    for _ in range(GESTURES):
        walk.step()
        walk.check()
    walk.close_in_mid_job()
    project = walk.ui.session.project
    for image_id, reading in walk.last_seen.items():
        assert project.readings.get(image_id, reading.reader).findings == reading.findings
    revisions = project.database.value("SELECT count(*) FROM revisions WHERE author = 'Me'")
    print(f"{GESTURES} gestures, {revisions} revisions, {walk.closed_in_mid_job} closes in mid-job")
    assert revisions > GESTURES / 20
    assert walk.closed_in_mid_job
