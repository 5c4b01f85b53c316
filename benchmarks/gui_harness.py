"""The real window on a large phantom, for the benchmarks of the viewer."""

import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from mammoviewer.gui.app.garbage_collector import GarbageCollector
from mammoviewer.gui.application import Application
from mammoviewer.gui.state.assessor import IN_BACKGROUND
from mammoviewer.gui.widgets import theme
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.project.store import Project

SHAPE = (4096, 3328)
WINDOW = (1920, 1080)


def large_phantom():
    return draw_phantom(lesions=[Lesion("spiculated", 0.5, 0.1, 12)], shape=SHAPE)


def save(image, path, patient="PHANTOM-1"):
    phantom_dataset(image, patient=patient).save_as(path, enforce_file_format=True)
    return path


@contextmanager
def scratch_home():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MAMMOVIEWER_HOME"] = folder
        yield Path(folder)


@contextmanager
def window(folder, *, in_background=False):
    theme.apply(QApplication.instance() or QApplication([]))
    app = Application(Project(folder / "benchmark.mvproj", create=True))
    app.settings.setValue(IN_BACKGROUND, in_background)
    GarbageCollector(app)
    app.install_all()
    app.window.resize(*WINDOW)
    app.window.show()
    try:
        yield app
    finally:
        app.window.close()


def wait(condition):
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def rest(app, seconds=0.5):
    """Let timers fire and background work end."""
    until = time.perf_counter() + seconds
    while time.perf_counter() < until or app.jobs.active:
        QApplication.processEvents()
        time.sleep(0.002)


def until_painted(app, act):
    """Seconds from an input event to the finished paint of an image, and of all else it dirtied."""
    painted = []
    connection = app.canvas.painted.connect(lambda: painted.append(True))
    start = time.perf_counter()
    act()
    wait(lambda: painted)
    QApplication.processEvents()
    spent = time.perf_counter() - start
    app.canvas.disconnect(connection)
    return spent


def mouse(viewport, kind, at, button):
    changed = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseMove else button
    held = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseButtonRelease else button
    at = QPointF(at)
    event = QMouseEvent(kind, at, at, changed, held, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(viewport, event)
