"""Starts the window. The first image is painted before the panels are built."""

import gc
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from mammoviewer import locations
from mammoviewer.errors import UserError
from mammoviewer.gui import theme
from mammoviewer.gui.bench import Bench, user_settings
from mammoviewer.gui.housekeeping import Collector, show_errors
from mammoviewer.gui.opener import PROJECT_SUFFIX, project_or_self
from mammoviewer.gui.session import open_in_window
from mammoviewer.project.backups import can_be_restored
from mammoviewer.project.database import StoreError
from mammoviewer.project.store import Project

_FIRST_IMAGE_MS = 1500


def launch(paths: Sequence[Path], project: Path | None, demo: bool) -> int:
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        print("mammoviewer: there is no display to open the window on", file=sys.stderr)
        return 1
    os.environ["QT_API"] = "pyside6"
    app = QApplication(["mammoviewer"])
    app.setApplicationName("MammoViewer")
    app.setDesktopFileName("mammoviewer")
    app.setWindowIcon(QIcon(str(locations.resources() / "icons" / "mammoviewer.png")))
    theme.apply(app)
    Collector(app)
    try:
        bench = start(paths, project, demo)
    except UserError as error:
        print(f"mammoviewer: {error}", file=sys.stderr)
        return 1
    show_errors(bench.warn)
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: QTimer.singleShot(0, bench.window.close))
    bench.window.closed.connect(app.quit)
    return app.exec()


def start(paths: Sequence[Path], path: Path | None, demo: bool) -> Bench:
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
    bench = Bench(project)
    bench.settings.setValue("project", str(project.path))
    if failed and can_be_restored(failed):
        bench.opener.offer_backups(problem, failed.path)
    elif problem:
        bench.warn(problem, "project")
    if sources:
        bench.opener.open(sources)
    else:
        bench.browser.resume()
    if demo:
        bench.opener.open_demo(into_open_project=True)
    bench.window.show()
    _install_soon(bench, wait_for_image=bool(sources or bench.browser.case))
    return bench


def _usual_project(resume: bool, demo: bool) -> tuple[Project, str, StoreError | None]:
    choices = [(locations.default_project(), True)]
    if demo:
        from mammoviewer.workflows.demo import demo_project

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


def _install_soon(bench: Bench, wait_for_image: bool) -> None:
    steps = bench.installing()
    timer = QTimer(bench, interval=_FIRST_IMAGE_MS if wait_for_image else 0)

    def hurry() -> None:
        if timer.interval():
            timer.setInterval(0)

    def step() -> None:
        hurry()
        if bench.closed or next(steps, None) is None:
            timer.stop()
            bench.stage.painted.disconnect(hurry)
            # What exists now lives as long as the window: later collections need not visit it.
            gc.freeze()

    timer.timeout.connect(step)
    bench.stage.painted.connect(hurry)
    timer.start()
