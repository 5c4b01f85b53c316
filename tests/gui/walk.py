"""Random gestures in the real window, and what must hold after each."""

import re

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSlider

from mammoviewer.domain.reading import Role
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.reporting.lesions import is_as_signed
from tests.calcified import MIDDLE as MIDDLE_MM
from tests.gui.driver import LEFT, MIDDLE, RIGHT
from tests.gui.test_visibility import texts_of

CALCIFIED = "calcified.dcm"
TOOLS = "V V V B B E P F F O U X C R A S Shift+G"
LOOKING = "I Z Q J H T 1 2 0 [ ] , . / Y Shift+Y L Shift+V Shift+W"
EDITING = "Ctrl+Z Ctrl+Z Ctrl+Z Ctrl+Y Ctrl+Y Del Return Return Esc Esc Ctrl+0"
MOVING = "PgDown PgDown PgUp PgUp N Shift+N"
MODELS = "K K D F12 Ctrl+."
STEPS = "N N N Shift+N Home Home Left Right"
LOCATING = "/ / Shift+L Shift+L Shift+X Shift+P"
CLASS_KEYS = "Alt+1 Alt+2 Alt+3"
ANSWERS = "A A A R R C N Shift+N Ctrl+Z 1 2"
WORKSPACES = {"Ctrl+1": "read", "Ctrl+2": "curate", "Ctrl+3": "teach"}
LISTS = "F9 F10 Shift+F9 Ctrl+D Ctrl+G F2 Shift+A Shift+C"
IDENTITY = re.compile("phantom-\\d|Garnet", re.IGNORECASE)


class Walk:
    """`reached` counts what its checks have seen happen."""

    def __init__(self, launch, rng, reached):
        self.launch, self.random, self.reached = launch, rng, reached
        self.ui = launch()
        self.last_seen, self.signed, self.unlocked = {}, {}, set()
        self.modes = {}
        """For each mode that is on, how many more gestures it lasts."""
        self.moves = {
            self.drag: 28,
            lambda: self.press(TOOLS): 14,
            lambda: self.press(EDITING): 12,
            lambda: self.press(LOOKING): 8,
            lambda: self.press(MOVING): 5,
            lambda: self.press(STEPS): 4,
            lambda: self.press(LOCATING): 3,
            lambda: self.press(CLASS_KEYS): 3,
            lambda: self.press(MODELS): 2,
            self.switch_workspace: 3,
            lambda: self.press(LISTS): 3,
            self.review: 2,
            self.decide: 3,
            self.wheel: 2,
            self.interrupted_drag: 3,
            self.show_panel: 2,
            lambda: self.enter_mode("teach.present"): 0.3,
            lambda: self.enter_mode("readers.blind"): 0.3,
            self.link: 1,
            self.compare_with_prior: 1,
            self.move_nipple: 0.7,
            self.move_threshold: 0.7,
            self.unlock: 1,
            self.outline_cluster: 0.4,
            self.close_in_mid_job: 0.2,
        }
        self.untried = rng.sample(list(self.moves), len(self.moves))

    def step(self):
        """Even a short walk makes every kind of move."""
        if QApplication.activeWindow() is None:  # No window manager does it after a menu.
            self.ui.window.activateWindow()
            self.ui.qtbot.waitUntil(self.ui.window.isActiveWindow)
        self.leave_modes()
        if not self.ui.canvas.filled():
            self.ui.app.navigator.open(1)
        (move,) = self.random.choices(list(self.moves), list(self.moves.values()))
        (self.untried.pop() if self.untried and self.random.random() < 0.3 else move)()
        if menu := QApplication.activePopupWidget():  # It would take all further keys.
            for key in self.random.choice(([Qt.Key_Down, Qt.Key_Return], [Qt.Key_Escape])):
                QTest.keyClick(menu, key)
        QApplication.processEvents()

    def press(self, keys):
        self.ui.key(self.random.choice(keys.split()))

    def trigger(self, command):
        """As from its menu, where a disabled command does nothing."""
        self.ui.app.commands[command].trigger()

    def wait_for(self, condition):
        """A reader waits a little for what they have asked for, and then goes on."""
        for _ in range(40):
            if condition():
                return True
            QTest.qWait(10)
        return False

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
        viewport = self.random.choice(self.ui.canvas.filled())
        path = self.path(viewport)
        self.ui.drag(*path, screen=True, release=False, viewport=viewport)
        self.press(f"{TOOLS} {EDITING} {MOVING} {STEPS} {CLASS_KEYS} F7 Shift+R Ctrl+2")
        self.ui.mouse(QEvent.MouseButtonRelease, QPointF(*path[0]), LEFT, viewport=viewport)

    def wheel(self):
        self.ui.wheel(self.random.uniform(-3, 3))

    def show_panel(self):
        panels = [c for c in self.ui.app.commands if c.name.startswith("panel.")]
        self.random.choice(panels).action.trigger()

    def switch_workspace(self):
        """This also shows that nothing has kept the keys for itself."""
        key, name = self.random.choice(list(WORKSPACES.items()))
        self.ui.key(key)
        assert self.ui.window.workspaces.current == name, QApplication.focusWidget()

    def enter_mode(self, command):
        if command not in self.modes:
            self.trigger(command)
            self.modes[command] = self.random.randint(10, 80)

    def leave_modes(self):
        for command in list(self.modes):
            self.modes[command] -= 1
            if not self.modes[command]:
                del self.modes[command]
                if self.ui.app.commands[command].isChecked():
                    self.trigger(command)

    def decide(self):
        """A second press overrules a warning."""
        self.wait_for(lambda: self.ui.session.loaded)
        side = self.random.choice(("R", "L", "B", "Return"))
        for key in self.random.choice((["F7"] * 2, ["F8", side, side], ["Shift+F7"])):
            self.ui.window.repaint()
            self.ui.key(key)
            self.check()

    def unlock(self):
        if (report := self.ui.app.report.report()) and report.finished:
            self.unlocked.add(report.id)
            self.trigger("report.unlock")

    def review(self):
        if not self.ui.app.commands["review.stop"].isEnabled():
            self.ui.key("Shift+R")
        for _ in range(self.random.randint(1, 3)):
            if not self.wait_for(self.ui.app.commands["review.accept"].isEnabled):
                break
            self.press(ANSWERS)
            if QApplication.activePopupWidget():
                break

    def compare_with_prior(self):
        self.ui.app.navigator.open_study(1)
        self.trigger(f"hanging.{self.random.choice(('prior', 'prior_cc', 'prior_mlo'))}")

    def link(self):
        """Mark the mass of a left breast in both views, and take what is offered."""
        self.ui.app.navigator.open_study(self.random.choice(self.plain_images()).id)
        for viewport in self.ui.canvas.filled():
            document = viewport.document
            if document.record.header.side == "L" and self.wait_for(lambda: self.ui.session.loaded):
                self.trigger("tool.ellipse")
                self.ui.drag((80, 200), (110, 250), viewport=viewport)
        self.wait_for(lambda: not self.ui.app.jobs.active)
        self.ui.key("Shift+L")
        self.press("Shift+L Ctrl+Z Del")

    def plain_images(self):
        return [r for r in self.ui.session.project.images.all() if "Garnet" in r.name]

    def move_nipple(self):
        if not self.ui.app.commands["locate.landmarks"].isChecked():
            self.ui.key("Shift+P")
        viewport = self.random.choice(self.ui.canvas.filled())
        if landmarks := self.ui.app.editor.landmarks.of(viewport.document.record):
            to = [self.random.gauss(each, 30) for each in landmarks.nipple]
            self.ui.drag(landmarks.nipple, to, viewport=viewport)

    def move_threshold(self):
        slider = self.ui.window.panels["density"].findChild(QSlider)
        if not slider.isVisible():
            self.ui.key("Shift+W")
        if self.wait_for(lambda: slider.isVisible() and slider.isEnabled()):
            self.reached["thresholds moved"] += 1
            QTest.keyClick(slider, self.random.choice((Qt.Key_PageUp, Qt.Key_End, Qt.Key_Home)))

    def outline_cluster(self):
        (record,) = (r for r in self.ui.session.project.images.all() if r.name == CALCIFIED)
        self.ui.app.navigator.open(record.id)
        if self.wait_for(lambda: self.ui.session.loaded):
            self.trigger("tool.cluster")
            self.ui.click(*MIDDLE_MM / record.header.spacing.row)
            if self.random.random() < 0.5:
                self.ui.settle()

    def close_in_mid_job(self):
        self.ui.key("Shift+K")
        self.reached["closes in mid-job"] += bool(self.ui.app.jobs.active)
        self.check()
        assert self.ui.window.close()
        for closed in (self.ui.window, self.ui.app):  # Presenting would restyle every old window.
            closed.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.ui = self.launch()
        self.ui.app.navigator.resume()

    def check(self):
        """What is on screen is what another connection finds in the file, and a mode holds."""
        session = self.ui.session
        with Project(session.project.path) as project:
            for document in session.documents:
                shown = document.reading
                key = shown.image_id, shown.reader, shown.round
                assert project.readings.get(*key) == shown
                if self.last_seen.get(key, [None])[0] != shown:
                    self.last_seen[key] = shown, len(project.history.of(shown))
            if (study := self.ui.app.navigator.study) and session.reader.role is Role.PERSON:
                self.check_report(project, study)
        visibility = session.visibility
        if visibility.presenting:
            assert not IDENTITY.findall(texts_of(self.ui.window))
        if visibility.blind:
            assert session.reader.id == self.ui.app.readers.me.id
            assert not self.ui.app.commands["review.accept"].isEnabled()
        self.reached["presenting"] += visibility.presenting
        self.reached["blind"] += visibility.blind
        self.reached["with a prior"] += any(each.slot.prior for each in self.ui.canvas.filled())
        self.reached[f"in {self.ui.window.workspaces.current}"] += 1

    def check_report(self, project, study):
        """A signed report stays as it is until it is taken back, and so do its lesions."""
        readings = project.readings.of_study(study, self.ui.session.reader)
        report = Reports(project, study.images, readings.reader, readings.round).get()
        if report.finished:
            self.signed.setdefault((report.id, len(report.withdrawn)), report)
            assert report.id in self.unlocked or is_as_signed(
                readings, report.facts, project.labels.scheme()
            )
        if before := self.signed.get((report.id, len(report.withdrawn))):
            assert before == report

    def check_nothing_lost(self):
        """Each finding that was last seen is there, unless the history says who has changed it."""
        project = self.ui.session.project
        for key, (reading, revisions) in self.last_seen.items():
            now = project.readings.get(*key)
            assert now.findings == reading.findings or len(project.history.of(now)) > revisions
            assert len(project.history.of(now)) >= revisions
