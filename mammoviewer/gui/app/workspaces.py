"""The workspaces Read, Curate and Teach: which panels, tools and bars each one shows."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, QSettings
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMainWindow, QWidget

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Command, Commands
from mammoviewer.gui.app.menus import Menus
from mammoviewer.gui.app.side_panels import SidePanels
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import column, flush


@dataclass(frozen=True)
class Workspace:
    """What one job needs on screen. A panel or a tool that no workspace names is in all."""

    title: str
    first_panel: str
    panels: tuple[str, ...]
    toolbar: tuple[str, ...]
    """Names of commands."""
    bars: tuple[str, ...] = ()
    """Object names of widgets above or below the images. A quiz hides them."""


WORKSPACES = {
    "read": Workspace(
        "Read",
        first_panel="",
        panels=("findings", "preview", "models", "density", "report"),
        toolbar=(
            *("case.previous", "case.next"),
            *("view.fit", "view.actual", "view.magnify", "view.invert", "view.marks"),
            *("tool.select", "tool.ellipse", "tool.mass", "tool.ruler"),
            *("preview.toggle", "assist.study", "models.run"),
        ),
        bars=("decision_bar",),
    ),
    "curate": Workspace(
        "Curate",
        first_panel="findings",
        panels=("findings", "preview", "models", "review", "readers", "audit", "columns"),
        toolbar=(
            *("file.open", "file.folder", "edit.undo", "edit.redo", "case.previous", "case.next"),
            *("view.fit", "view.actual", "view.reset", "view.marks"),
            *("tool.select", "tool.box", "tool.ellipse", "tool.polygon", "tool.freehand"),
            *("tool.point", "tool.brush", "tool.eraser", "tool.redraw", "tool.mass"),
            "tool.cluster",
            *("preview.toggle", "models.run", "cases.done"),
        ),
    ),
    "teach": Workspace(
        "Teach",
        first_panel="preview",
        panels=("findings", "preview", "models", "quiz"),
        toolbar=(
            *("edit.undo", "case.previous", "case.next"),
            *("view.fit", "view.magnify", "view.invert", "view.marks"),
            *("tool.select", "tool.ellipse", "tool.freehand", "tool.point"),
            *("tool.ruler", "tool.angle", "preview.toggle", "preview.gallery", "models.run"),
            *("teach.present", "teach.walk"),
        ),
    ),
}
_PANELS = {name for workspace in WORKSPACES.values() for name in workspace.panels}
_TOOLS = {name for workspace in WORKSPACES.values() for name in workspace.toolbar}
_BARS = {name for workspace in WORKSPACES.values() for name in workspace.bars}


class Workspaces(QObject):
    """Switches among the workspaces, and remembers the panel that is open in each.

    Keys and menus are the same in all. A panel or a drawing tool from another workspace is shown
    for as long as it is in use.
    """

    def __init__(
        self,
        window: QMainWindow,
        session: Session,
        commands: Commands,
        menus: Menus,
        panels: SidePanels,
        settings: QSettings,
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._commands = window, session, commands
        self._menus, self._panels, self._settings = menus, panels, settings
        self._holders: dict[str, QWidget] = {}
        self._open_panels = {
            name: str(settings.value(f"layout/{name} panel", workspace.first_panel))
            for name, workspace in WORKSPACES.items()
        }
        stored = str(settings.value("layout/workspace"))
        self.current = stored if stored in WORKSPACES else "read"
        self._switch, add = QActionGroup(self), commands.section("View/Workspace", 700)
        for number, (name, workspace) in enumerate(WORKSPACES.items(), 1):
            text, run = f"{workspace.title} workspace", partial(self._switched, name)
            action = add(f"workspace.{name}", text, run, f"Ctrl+{number}", checked=False)
            action.setIconText(workspace.title)
            self._switch.addAction(action)
        panels.choose(str(settings.value("layout/panel", self._open_panels[self.current])))
        self.arrange()
        session.visibility_changed.connect(self._show_bars)

    def choose(self, name: str, panel: str | None = None) -> None:
        """Go to a workspace, with this panel or else the one that was last open there."""
        if name != self.current:
            if self._panels.current != panel:  # A panel that is taken along does not stay open too.
                self._open_panels[self.current] = self._panels.current
            self.current = name
            self.arrange()
            self._panels.choose(self._open_panels[name] if panel is None else panel)
            self._panels.fall_back(WORKSPACES[name].first_panel)

    def arrange(self) -> None:
        """Show what the workspace has, of all that has been installed so far."""
        self._commands[f"workspace.{self.current}"].setChecked(True)
        self._panels.hide_tabs(_PANELS.difference(WORKSPACES[self.current].panels))
        self.fill_toolbar()
        for name in _BARS - self._holders.keys():
            if bar := self._window.findChild(QWidget, name):
                self._holders[name] = _hold(bar)
        self._show_bars()

    def fill_toolbar(self) -> None:
        def wanted(command: Command) -> bool:
            in_use = command.name.startswith("tool.") and command.action.isChecked()
            return in_use or command.name in named or command.name not in _TOOLS

        named = WORKSPACES[self.current].toolbar
        tools = [command for command in self._commands if command.toolbar and wanted(command)]
        self._menus.fill_toolbar(self._switch.actions(), tools)

    def store(self) -> None:
        for name, panel in {**self._open_panels, self.current: self._panels.current}.items():
            self._settings.setValue(f"layout/{name} panel", panel)
        self._settings.setValue("layout/panel", self._panels.current)
        self._settings.setValue("layout/workspace", self.current)

    def _switched(self, name: str, checked: bool) -> None:
        self.choose(name)

    def _show_bars(self) -> None:
        shown = self._session.visibility.items(Content.PROJECT, WORKSPACES[self.current].bars)
        for name, holder in self._holders.items():
            holder.setVisible(name in shown)


def _hold(bar: QWidget) -> QWidget:
    """Put a widget around a bar, so that its panel can still show and hide the bar itself."""
    parent, holder = bar.parentWidget(), QWidget()
    layout = parent and parent.layout()
    assert layout
    layout.replaceWidget(bar, holder)
    holder.setLayout(flush(column(bar)))
    return holder
