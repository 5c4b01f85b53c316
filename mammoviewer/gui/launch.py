"""Starts the window. The first image is painted before the panels are built."""

import gc
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMessageBox, QWidget

from mammoviewer import locations
from mammoviewer.errors import UserError
from mammoviewer.gui.app.desktop_application import DesktopApplication
from mammoviewer.gui.app.error_hook import show_errors
from mammoviewer.gui.app.garbage_collector import GarbageCollector
from mammoviewer.gui.app.opener import project_or_self
from mammoviewer.gui.application import (
    PANELS,
    READING_PANELS,
    Application,
    import_panel,
    user_settings,
)
from mammoviewer.gui.state.session import open_in_window
from mammoviewer.gui.widgets import theme
from mammoviewer.progress import Progress
from mammoviewer.project.backups import can_be_restored
from mammoviewer.project.database import StoreError
from mammoviewer.project.schema import PROJECT_SUFFIX
from mammoviewer.project.store import Project

_FIRST_IMAGE_MS = 1500
_WARM_UP_MS = 300


def launch(paths: Sequence[Path], project: Path | None, demo: bool) -> int:
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        print("mammoviewer: there is no display to open the window on", file=sys.stderr)
        return 1
    os.environ["QT_API"] = "pyside6"
    qt = DesktopApplication()
    qt.setApplicationName("MammoViewer")
    qt.setDesktopFileName("mammoviewer")
    qt.setWindowIcon(QIcon(str(locations.resources() / "icons" / "mammoviewer.png")))
    theme.apply(qt)
    GarbageCollector(qt)
    dropped = qt.files_at_launch()
    try:
        app = start([*paths, *dropped], project, demo)
    except UserError as error:
        print(f"mammoviewer: {error}", file=sys.stderr)
        if dropped or not _has_terminal():
            box = QMessageBox(QMessageBox.Icon.Warning, "MammoViewer", str(error))
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.exec()
        return 1
    show_errors(app.window.warn)
    qt.open_files_with(app.opener.open)
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: QTimer.singleShot(0, app.window.close))
    app.window.closed.connect(qt.quit)
    return qt.exec()


def _has_terminal() -> bool:
    """Under pythonw there is none, and the installed application hides one that is its own."""
    hidden = sys.platform == "win32" and getattr(sys, "frozen", False) and sys.stderr.isatty()
    return sys.__stderr__ is not None and not hidden


def start(paths: Sequence[Path], path: Path | None, demo: bool) -> Application:
    paths = [project_or_self(other) for other in paths]
    named = [other for other in paths if other.suffix.lower() == PROJECT_SUFFIX]
    sources = [other for other in paths if other not in named]
    problem, failed = "", None
    if path or named:
        try:
            project = open_in_window(path or named[0], create=path is not None)
        except StoreError as error:
            if not can_be_restored(error):
                raise
            project, problem = _usual_project(resume=False, demo=False)[0], str(error)
            failed, sources, demo = error, [], False
    else:
        project, problem, failed = _usual_project(resume=not sources, demo=demo)
    app = Application(project)
    app.settings.setValue("project", str(project.path))
    if failed and can_be_restored(failed):
        app.opener.offer_backups(problem, failed.path)
    elif problem:
        app.window.warn(problem, "project")
    app.opener.opening_folder = lambda: _maximise(app.window)
    if not app.settings.contains("layout/window"):
        _maximise(app.window)
    if sources:
        app.opener.open(sources)
    else:
        app.navigator.resume()
    if demo:
        app.opener.open_demo(into_open_project=True)
    app.window.show()
    _install_soon(app, wait_for_image=bool(sources or app.navigator.hanging))
    return app


def _maximise(window: QWidget) -> None:
    if not window.isFullScreen():
        window.setWindowState(window.windowState() | Qt.WindowState.WindowMaximized)


def _usual_project(resume: bool, demo: bool) -> tuple[Project, str, StoreError | None]:
    choices = [(locations.default_project(), True)]
    if demo:
        from mammoviewer.teaching.demo import demo_project

        choices = [(demo_project(), True)]
    elif resume and (last := user_settings().value("project")):
        choices.insert(0, (Path(str(last)), False))
    problem, failed = "", None
    for path, create in choices:
        try:
            project = open_in_window(path, create=create)
        except StoreError as error:
            problem, failed = str(error), error
        else:
            return project, problem and f"{problem}. The default project is open instead.", failed
    spare = Path(tempfile.mkdtemp(prefix="mammoviewer-")) / f"spare{PROJECT_SUFFIX}"
    project = open_in_window(spare, create=True)
    return project, f"{problem}. Your work goes to {spare} for now; move it somewhere safe.", failed


def _install_soon(app: Application, wait_for_image: bool) -> None:
    """Install the panels one by one after the first image, while the window keeps answering."""
    waiting = list(PANELS)
    first = QTimer(app, singleShot=True, interval=_FIRST_IMAGE_MS if wait_for_image else 0)

    def hurry() -> None:
        if first.isActive() and first.interval():
            first.start(0)

    def install_one() -> None:
        app.install(waiting.pop(0))
        if not waiting:
            app.canvas.painted.disconnect(hurry)
            # What exists now lives as long as the window: later collections need not visit it.
            gc.freeze()
            QTimer.singleShot(_WARM_UP_MS, app, app.catalogue.warm_up)

    def go_on(_: object = None) -> None:
        if waiting and not app.session.closed:
            install_one()
            if waiting and waiting[0] in READING_PANELS:
                QTimer.singleShot(0, app, go_on)
            elif waiting:
                app.jobs.start("Starting", _import, waiting[0], done=go_on, quiet=True)

    def finish() -> None:
        """The key may be a command of a panel that is still to come."""
        while waiting:
            install_one()

    first.timeout.connect(go_on)
    app.canvas.painted.connect(hurry)
    app.window.unbound_key.connect(finish)
    first.start()


def _import(panel: str, progress: Progress) -> None:
    """On a thread, as the libraries behind some panels take half a second to load."""
    import_panel(panel)
