"""The parts of the running workstation, as features find them."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from PySide6.QtCore import QByteArray, QObject, QSettings, Qt, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QDialog, QWidget

from mammoviewer import locations
from mammoviewer.findings.finding import new_id
from mammoviewer.findings.reading import Reader
from mammoviewer.gui import features
from mammoviewer.gui.browser import Browser
from mammoviewer.gui.canvas.stage import Stage
from mammoviewer.gui.canvas.tool import Tool
from mammoviewer.gui.commands import Commands
from mammoviewer.gui.document import Document
from mammoviewer.gui.editor import Editor
from mammoviewer.gui.jobs import Jobs
from mammoviewer.gui.opener import Opener
from mammoviewer.gui.session import Session
from mammoviewer.gui.shell.window import Window
from mammoviewer.project.store import Project

_LOOKING_SECONDS = 6


def user_settings() -> QSettings:
    return QSettings(str(locations.window_settings()), QSettings.Format.IniFormat)


def own_reader(settings: QSettings) -> Reader:
    """The person at this desk."""
    if not settings.contains("reader/id"):
        settings.setValue("reader/id", new_id())
        settings.sync()
    return Reader(str(settings.value("reader/id")), str(settings.value("reader/name", "Me")))


class Bench(QObject):
    closing = Signal()
    """The last moment at which the project is open."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.settings = user_settings()
        self.jobs = Jobs(self)
        self.session = Session(project, own_reader(self.settings), self.jobs)
        self.editor = Editor(self.session)
        self.commands = Commands(self.settings, self)
        self.stage = Stage(self.session)
        self.browser = Browser(self.session, self.stage, self.settings)
        self.window = Window(self.stage, self.commands, self.jobs)
        self.opener = Opener(self.session, self.jobs, self.browser, self.window, self.settings)
        self.accepts: list[Callable[[], bool]] = []
        """Asked in turn on Enter, after the tool, until one returns True."""
        self.cancels: list[Callable[[], bool]] = []
        """The same for Esc."""
        self.parts: dict[str, object] = {}
        """What a feature keeps here stays alive, and other features and tests can find it."""
        self.closed = False
        self._tools = QActionGroup(self)

        self.jobs.failed.connect(lambda text: self.warn(text, f"job:{text}"))
        self.browser.leaving.connect(self.window.leave_case)
        self.browser.case_changed.connect(self._focus_image)
        self.session.project_changed.connect(self.window.banner.leave_project)
        self.window.closed.connect(self._close)
        session = self.session
        for signal in (
            session.project_changed,
            session.active_changed,
            session.reading_changed,
            session.reader_changed,
            session.mode_changed,
            session.roi_changed,
            self.browser.hung,
        ):
            signal.connect(self.commands.refresh)
        self._restore_layout()

    @property
    def document(self) -> Document | None:
        """The active document, once it has its pixels."""
        active = self.session.active
        return active if active and active.image else None

    def notify(self, text: str) -> None:
        """A passing line in the status bar. Keep file and patient names out of it."""
        self.window.statusBar().showMessage(text, _LOOKING_SECONDS * 1000)

    def warn(
        self, text: str, key: str = "", actions: Mapping[str, Callable[[], object]] | None = None
    ) -> None:
        """A message in the banner, until it is dismissed or, by its key, its case is left."""
        self.window.banner.warn(text, key, actions)

    def add_panel(self, name: str, title: str, icon: str, widget: QWidget, order: int) -> None:
        panels = self.window.panels
        panels.add(name, title, icon, widget, order)
        self.commands.add(
            f"panel.{name}",
            f"{title} panel",
            lambda: panels.choose(name),
            menu="View/Panels",
            order=700 + min(order, 99),
        )

    def add_tool(self, tool: Tool, *, menu: str = "Draw", order: int = 100) -> None:
        action = self.commands.add(
            f"tool.{tool.name}",
            tool.title,
            lambda _: self.stage.use_tool(tool),
            menu=menu,
            order=order,
            key=tool.key,
            icon=tool.icon,
            toolbar=True,
            checked=self.stage.tool is tool,
        )
        self._tools.addAction(action)
        self.stage.tool_changed.connect(lambda: action.setChecked(self.stage.tool is tool))

    def show_dialog(self, dialog: QDialog) -> None:
        """Show a dialog that the window owns, without blocking; it is deleted when closed."""
        dialog.setParent(self.window, dialog.windowFlags())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.show()

    def folder(self) -> Path:
        """Where a file dialog should start."""
        return Path(str(self.settings.value("folder", str(Path.home()))))

    def installing(self) -> Iterator[str]:
        """Install the features one by one, so that a caller can paint in between."""
        names = [module.name for module in pkgutil.iter_modules(features.__path__)]
        for name in sorted(names, key=lambda name: name not in features.FIRST):
            importlib.import_module(f"{features.__name__}.{name}").install(self)
            yield name
        self.window.menus.fill_toolbar()
        self.commands.refresh()
        self.opener.ready()

    def _focus_image(self) -> None:
        if self.stage.active:
            self.stage.active.setFocus()

    def _restore_layout(self) -> None:
        window = self.window
        if isinstance(geometry := self.settings.value("layout/window"), QByteArray):
            window.restoreGeometry(geometry)
        if isinstance(parts := self.settings.value("layout/parts"), QByteArray):
            window.splitter.restoreState(parts)
        window.panels.choose(str(self.settings.value("layout/panel", "findings")))
        window.sidebar.setVisible(bool(self.settings.value("layout/cases", True, bool)))

    def _close(self) -> None:
        if self.closed:
            return
        self.closed = True
        window = self.window
        self.closing.emit()
        for dialog in window.findChildren(QDialog):
            dialog.close()
        self.settings.setValue("layout/window", window.saveGeometry())
        self.settings.setValue("layout/parts", window.splitter.saveState())
        self.settings.setValue("layout/panel", window.panels.current)
        self.settings.setValue("layout/cases", not window.sidebar.isHidden())
        self.settings.sync()
        self.browser.stop()
        self.jobs.close()
        self.session.close()
