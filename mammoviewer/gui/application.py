"""Builds the window's services, and installs the panels."""

import importlib
from typing import Any, get_type_hints

from PySide6.QtCore import QObject, QSettings

from mammoviewer import locations
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.opener import Opener
from mammoviewer.gui.app.presenting import Presenter
from mammoviewer.gui.app.readers import ReaderSession, own_reader
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.report_rules import ReportRules
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.state.catalogue import ModelCatalogue
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.jobs import Jobs
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.state.session import Session
from mammoviewer.project.store import Project

READING_PANELS = ("cases", "drawing", "files", "viewing")
PANELS = (
    *READING_PANELS,
    *("preview", "presenting", "report", "readers", "rescue", "help", "maintenance", "audit"),
    *("labels", "calcifications"),
    *("localising", "stacks", "overlay_planes", "density"),
    *("models", "review", "quiz", "transfer", "pacs", "teaching"),
)
"""The packages of `gui.panels`, in the order in which they appear at launch."""


def user_settings() -> QSettings:
    return QSettings(str(locations.window_settings()), QSettings.Format.IniFormat)


def import_panel(name: str) -> Any:
    return importlib.import_module(f"mammoviewer.gui.panels.{name}")


class Application(QObject):
    """The one place that knows every service. No panel is given it."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        settings = self.settings = user_settings()
        self.jobs = Jobs(self)
        session = self.session = Session(project, own_reader(settings), self.jobs)
        editor = self.editor = Editor(session)
        self.commands = Commands(settings, session)
        canvas = self.canvas = ViewportGrid(session)
        navigator = self.navigator = StudyNavigator(session, canvas, settings)
        window = self.window = MainWindow(session, canvas, self.commands, settings)
        self.file_dialogs = FileDialogs(window, session, settings)
        self.opener = Opener(session, navigator, window, settings)
        self.presenter = Presenter(session, canvas, window)
        self.readers = ReaderSession(session, editor, navigator, canvas, settings)
        self.report = ReportSession(session, editor, navigator, window)
        self.report_rules = ReportRules(session, editor, navigator, window, self.report)
        self.lesions = LesionEditor(session, editor, navigator, self.report)
        self.catalogue = ModelCatalogue(self.jobs, settings)
        self.predictions = PredictionService(session, editor, settings)
        self._services = {type(service): service for service in vars(self).values()}
        self._installed: list[object] = []

        navigator.leaving.connect(window.leave_study)
        navigator.study_changed.connect(canvas.focus_active)
        navigator.hung.connect(self.commands.refresh)
        editor.history_changed.connect(self.commands.refresh)
        window.closed.connect(self._close)

    def install(self, name: str) -> None:
        """Call a panel's `install` with the services that its annotations name.

        What it returns is kept alive. The last panel completes the window.
        """
        install = import_panel(name).install
        wanted = {key: kind for key, kind in get_type_hints(install).items() if key != "return"}
        self._installed.append(install(**{k: self._services[kind] for k, kind in wanted.items()}))
        if name in (READING_PANELS[-1], "presenting", PANELS[-1]):
            self.window.workspaces.arrange()
            self.commands.refresh()
        if name == PANELS[-1]:
            self.window.panels.fall_back("findings")
            self.opener.ready()

    def install_all(self) -> None:
        for name in PANELS:
            self.install(name)

    def _close(self) -> None:
        if not self.session.closed:
            self.session.closed = True
            self.session.closing.emit()
            self.window.store_layout()
            self.navigator.stop()
            self.session.close()
