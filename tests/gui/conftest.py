import gc
import sys
import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application, user_settings
from mammoviewer.gui.state.assessor import IN_BACKGROUND
from mammoviewer.gui.widgets import theme
from mammoviewer.project.store import Project
from tests.gui.driver import Driver


@pytest.fixture(autouse=True)
def nothing_in_background(home):
    """Studies' results are computed unasked only in the tests that are about that."""
    user_settings().setValue(IN_BACKGROUND, False)


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch):
    """Opens the whole window on a project. Afterwards no thread or window may be left."""
    theme.apply(QApplication.instance())
    gc.disable()  # As in the product: only the GUI thread may destroy Qt objects.
    apps = []
    fail_test = sys.excepthook

    def hook(kind, error, trace):
        apps[-1].window.warn(str(error)) if isinstance(error, UserError) else fail_test(
            kind, error, trace
        )

    monkeypatch.setattr(sys, "excepthook", hook)

    def open_window(path=tmp_path / "test.mvproj"):
        app = Application(Project(path, create=True, wait=0.2))
        apps.append(app)
        app.install_all()
        app.window.show()
        app.window.activateWindow()
        qtbot.waitUntil(app.window.isActiveWindow)
        return Driver(qtbot, app, tmp_path)

    yield open_window
    for app in filter(isValid, apps):
        app.window.close_guards.clear()
        app.window.close()
        app.window.deleteLater()
        app.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    monkeypatch.setattr(sys, "excepthook", fail_test)
    apps.clear()
    gc.collect()
    gc.enable()
    assert not [thread for thread in threading.enumerate() if thread.name == "job"]
    assert not [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]


@pytest.fixture
def ui(launch):
    """An empty window."""
    return launch()
