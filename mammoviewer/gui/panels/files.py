"""The File menu, the welcome page, the window's title, and the warnings about unstored edits."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mammoviewer import locations
from mammoviewer.errors import UserError
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.opener import Opener
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.state.session import WAIT_SECONDS, Session
from mammoviewer.gui.widgets.controls import column, command_button, confirm, label, row
from mammoviewer.project.copying import copy_project
from mammoviewer.project.schema import PROJECT_SUFFIX
from mammoviewer.project.store import Project

_PROJECTS = f"MammoViewer projects (*{PROJECT_SUFFIX});;All files (*)"


def install(
    session: Session,
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    navigator: StudyNavigator,
    opener: Opener,
    file_dialogs: FileDialogs,
) -> object:
    files = FileCommands(commands, session, opener, file_dialogs)
    add = commands.section("File", 980)
    add("jobs.cancel", "Cancel the running job", window.job_status.cancel_latest, "Ctrl+.")
    commands.section("File", 999)("file.quit", "Quit", window.close, "Ctrl+Q")
    window.centre.addWidget(welcome := _welcome_page(commands))

    def show_centre() -> None:
        window.centre.setCurrentWidget(canvas if navigator.study else welcome)

    def show_title() -> None:
        path = session.project.path
        name = "Default project" if path == locations.default_project() else path.stem
        window.setWindowTitle(session.visibility.text(f"{name} – MammoViewer", "MammoViewer"))

    navigator.study_changed.connect(show_centre)
    session.project_changed.connect(show_title)
    session.visibility_changed.connect(show_title)
    show_centre()
    show_title()
    return StorageWarnings(session, window, files.continue_in_copy)


class FileCommands:
    """Adds the commands that open images and projects."""

    def __init__(
        self, commands: Commands, session: Session, opener: Opener, file_dialogs: FileDialogs
    ) -> None:
        self._session, self._opener, self._dialogs = session, opener, file_dialogs
        add = commands.section("File", 0)
        add("file.open", "Open images…", self._open_images, "Ctrl+O", toolbar="file-image-outline")
        icon = "folder-open-outline"
        add("file.folder", "Open folder…", self._open_folder, "Ctrl+Shift+O", toolbar=icon)
        add("file.demo", "Open the demo", opener.open_demo)
        add = commands.section("File", 100)
        add("project.new", "New project…", self._new_project, "Ctrl+N")
        add("project.open", "Open project…", self._open_project)
        add("project.default", "Open the default project", self._open_default_project)
        add("project.copy", "Continue in a copy of the project…", self.continue_in_copy)

    def continue_in_copy(self) -> None:
        """Ask for a path, and go on in a copy there that also has the edits still waiting."""
        if path := self._ask_new_path("Continue in a copy"):
            copy_project(self._session.project, path)
            copy, outbox = Project(path, wait=WAIT_SECONDS), self._session.outbox
            if not outbox.flush(into=copy):
                copy.close()
                raise UserError(f"{path}: {outbox.problem}")
            self._opener.use(copy)

    def _open_images(self) -> None:
        self._opener.open(self._dialogs.ask_files("Open images"))

    def _open_folder(self) -> None:
        if folder := self._dialogs.ask_folder("Open folder"):
            self._opener.open([folder])

    def _open_project(self) -> None:
        if path := self._dialogs.ask_file("Open project", _PROJECTS):
            self._opener.open_project(path)

    def _open_default_project(self) -> None:
        self._opener.open_project(locations.default_project(), create=True)

    def _new_project(self) -> None:
        if path := self._ask_new_path("New project"):
            self._opener.open_project(path, create=True)

    def _ask_new_path(self, title: str) -> Path | None:
        path = self._dialogs.ask_new_path(title, f"project{PROJECT_SUFFIX}", _PROJECTS)
        if path and not path.name.lower().endswith(PROJECT_SUFFIX):
            path = Path(f"{path}{PROJECT_SUFFIX}")
        if path and path.exists():
            raise UserError(f"{path}: exists already, and a project is never overwritten")
        return path


class StorageWarnings:
    """Tells of edits that wait for the project, and of changes made from outside the window."""

    def __init__(
        self, session: Session, window: MainWindow, continue_in_copy: Callable[[], None]
    ) -> None:
        self._session, self._window = session, window
        self._actions = {"Continue in a copy…": continue_in_copy}
        self._was_waiting = False
        window.close_guards.append(self._may_leave)
        session.outbox_changed.connect(self._show_outbox)
        session.changed_elsewhere.connect(self._show_outside_change)
        self._show_outbox()

    def _show_outbox(self) -> None:
        outbox, banner = self._session.outbox, self._window.banner
        if outbox.problem:
            kept = (
                "They are kept, also if you quit,"
                if outbox.rescued
                else "Keep this window open: they are held here"
            )
            text = (
                f"Your edits are not in {self._session.project.path.name} yet: {outbox.problem}. "
                f"{kept} and will be stored as soon as that is possible."
            )
            banner.warn(text, "outbox", self._actions, dismissible=False)
        else:
            banner.clear("outbox")
            if self._was_waiting and not len(outbox):
                self._window.notify("All edits are stored now")
        self._was_waiting = bool(len(outbox))

    def _show_outside_change(self) -> None:
        self._window.warn(
            "This reading was changed from outside this window, and now shows those changes too. "
            "Earlier states stay in its history.",
            "outside",
        )

    def _may_leave(self) -> bool:
        outbox = self._session.outbox
        if outbox.flush() or outbox.rescued:
            return True
        question = f"{len(outbox)} edits could not be stored anywhere: {outbox.problem}."
        return confirm(self._window, question, "Discard them")


def _welcome_page(commands: Commands) -> QWidget:
    title = label("MammoViewer")
    title.setStyleSheet("font-size: 28px; font-weight: 300")
    lines = (
        title,
        label("Drop mammograms or a folder here. DICOM, PNG, TIFF, JPEG and PGM open."),
        label("There is no Save: every edit is stored as you make it.", "muted"),
    )
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    buttons = (
        command_button("Open images…", commands["file.open"], primary=True),
        command_button("Open folder…", commands["file.folder"]),
        command_button("Open project…", commands["project.open"]),
        command_button("Try the demo", commands["file.demo"]),
    )
    page = QWidget()
    page.setLayout(layout := column(None, *lines, row(None, *buttons, None), None))
    layout.setSpacing(14)
    return page
