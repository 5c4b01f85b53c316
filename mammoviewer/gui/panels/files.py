"""The File menu, the empty window, and what is said when edits cannot be stored."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from mammoviewer import locations
from mammoviewer.errors import UserError
from mammoviewer.gui.app.opener import PROJECT_SUFFIX
from mammoviewer.gui.application import Application
from mammoviewer.gui.state.session import WAIT_SECONDS
from mammoviewer.gui.widgets.controls import button, column, confirm, label, row
from mammoviewer.project.copying import copy_project
from mammoviewer.project.store import Project

_PROJECTS = f"MammoViewer projects (*{PROJECT_SUFFIX});;All files (*)"


def install(bench: Application) -> None:
    files = bench.parts["files"] = Files(bench)
    add, opener = bench.commands.add, bench.opener
    add(
        "file.open",
        "Open images…",
        files.open_images,
        menu="File",
        order=0,
        key="Ctrl+O",
        icon="file-image-outline",
        toolbar=True,
    )
    add(
        "file.folder",
        "Open folder…",
        files.open_folder,
        menu="File",
        order=1,
        key="Ctrl+Shift+O",
        icon="folder-open-outline",
        toolbar=True,
    )
    add("file.demo", "Open the demo", opener.open_demo, menu="File", order=2)
    add("project.new", "New project…", files.new_project, menu="File", order=100, key="Ctrl+N")
    add("project.open", "Open project…", files.open_project, menu="File", order=101)
    add(
        "project.default",
        "Open the default project",
        lambda: opener.open_project(locations.default_project(), create=True),
        menu="File",
        order=102,
    )
    add(
        "project.copy", "Continue in a copy of the project…", files.ask_copy, menu="File", order=103
    )
    add(
        "jobs.cancel",
        "Cancel the running job",
        bench.window.job_status.cancel_latest,
        menu="File",
        order=980,
        key="Ctrl+.",
    )
    add("file.quit", "Quit", bench.window.close, menu="File", order=999, key="Ctrl+Q")


class Files:
    def __init__(self, bench: Application) -> None:
        self._bench = bench
        self._was_waiting = False
        self._welcome = self._make_welcome()
        session = bench.session
        bench.window.centre.addWidget(self._welcome)
        bench.window.close_guards.append(self._may_leave)
        bench.navigator.study_changed.connect(self._show_centre)
        session.project_changed.connect(self._show_title)
        session.visibility_changed.connect(self._show_title)
        session.outbox_changed.connect(self._show_outbox)
        session.changed_elsewhere.connect(self._show_outside_change)
        self._show_centre()
        self._show_title()
        self._show_outbox()

    def open_images(self) -> None:
        bench = self._bench
        names, _ = QFileDialog.getOpenFileNames(
            bench.window, "Open images", str(bench.file_dialogs.folder())
        )
        bench.opener.open([Path(name) for name in names])

    def open_folder(self) -> None:
        bench = self._bench
        if name := QFileDialog.getExistingDirectory(
            bench.window, "Open folder", str(bench.file_dialogs.folder())
        ):
            bench.opener.open([Path(name)])

    def open_project(self) -> None:
        bench, start = self._bench, str(self._bench.file_dialogs.folder())
        name, _ = QFileDialog.getOpenFileName(bench.window, "Open project", start, _PROJECTS)
        if name:
            bench.opener.open_project(Path(name))

    def new_project(self) -> None:
        if path := self._ask_new_path("New project"):
            self._bench.opener.open_project(path, create=True)

    def ask_copy(self) -> None:
        if path := self._ask_new_path("Continue in a copy"):
            self.continue_in_copy(path)

    def continue_in_copy(self, path: Path) -> None:
        session = self._bench.session
        copy_project(session.project, path)
        copy = Project(path, wait=WAIT_SECONDS)
        if not session.outbox.flush(into=copy):
            copy.close()
            raise UserError(f"{path}: {session.outbox.problem}")
        self._bench.opener.use(copy)

    def _ask_new_path(self, title: str) -> Path | None:
        start = str(self._bench.file_dialogs.folder() / f"project{PROJECT_SUFFIX}")
        unasked = QFileDialog.Option.DontConfirmOverwrite
        name, _ = QFileDialog.getSaveFileName(
            self._bench.window, title, start, _PROJECTS, options=unasked
        )
        if not name:
            return None
        path = Path(name if name.lower().endswith(PROJECT_SUFFIX) else name + PROJECT_SUFFIX)
        if path.exists():
            raise UserError(f"{path}: exists already, and a project is never overwritten")
        return path

    def _make_welcome(self) -> QWidget:
        title = label("MammoViewer")
        title.setStyleSheet("font-size: 28px; font-weight: 300")
        lines = (
            label("Drop mammograms or a folder here. DICOM, PNG, TIFF, JPEG and PGM open."),
            label("There is no Save: every edit is stored as you make it.", "muted"),
        )
        for text in (title, *lines):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(
            None,
            button("Open images…", self.open_images, primary=True),
            button("Open folder…", self.open_folder),
            button("Open project…", self.open_project),
            button("Try the demo", self._bench.opener.open_demo),
            None,
        )
        welcome = QWidget()
        welcome.setLayout(layout := column(None, title, *lines, buttons, None))
        layout.setSpacing(14)
        return welcome

    def _show_centre(self) -> None:
        bench = self._bench
        bench.window.centre.setCurrentWidget(
            bench.canvas if bench.navigator.hanging else self._welcome
        )

    def _show_title(self) -> None:
        session = self._bench.session
        path = session.project.path
        name = "Default project" if path == locations.default_project() else path.stem
        self._bench.window.setWindowTitle(
            "MammoViewer" if session.presenting else f"{name} – MammoViewer"
        )

    def _show_outbox(self) -> None:
        session, banner = self._bench.session, self._bench.window.banner
        outbox = session.outbox
        if outbox.problem:
            kept = (
                "They are kept, also if you quit,"
                if outbox.rescued
                else "Keep this window open: they are held here"
            )
            text = (
                f"Your edits are not in {session.project.path.name} yet: {outbox.problem}. "
                f"{kept} and will be stored as soon as that is possible."
            )
            banner.warn(text, "outbox", {"Continue in a copy…": self.ask_copy}, dismissible=False)
        else:
            banner.clear("outbox")
            if self._was_waiting and not len(outbox):
                self._bench.window.notify("All edits are stored now")
        self._was_waiting = bool(len(outbox))

    def _show_outside_change(self) -> None:
        self._bench.window.warn(
            "This reading was changed from outside this window, and now shows those changes too. "
            "Earlier states stay in its history.",
            "outside",
        )

    def _may_leave(self) -> bool:
        outbox = self._bench.session.outbox
        if outbox.flush() or outbox.rescued:
            return True
        question = f"{len(outbox)} edits could not be stored anywhere: {outbox.problem}."
        return confirm(self._bench.window, question, "Discard them")
