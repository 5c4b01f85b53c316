"""Menus and toolbar, kept in step with the table of commands."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar

from mammoviewer.gui.app.commands import MENUS, Command, Commands
from mammoviewer.gui.widgets import theme


class Menus:
    """The window's menu bar and toolbar."""

    def __init__(self, window: QMainWindow, commands: Commands) -> None:
        self._window, self._commands = window, commands
        self._menus: dict[str, QMenu] = {}
        self._tools: list[Command] | None = None
        for title in MENUS:
            self._add(title, window.menuBar().addMenu(f"&{title}"))
        self.toolbar = QToolBar("Tools", movable=False)
        self.toolbar.setIconSize(QSize(20, 20))
        self.toolbar.setMinimumHeight(36)
        self.toolbar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        window.addToolBar(self.toolbar)
        commands.added.connect(self._added)

    def fill(self, path: str) -> QMenu:
        """Menus are filled as they open, which keeps launch quick."""
        menu = self._menus[path]
        for action in menu.actions():
            menu.removeAction(action)
        entries: dict[QAction, int] = {}
        for command in self._commands:
            if command.menu == path:
                _give_icon(command)
                entries[command.action] = command.order
            elif command.menu.rpartition("/")[0] == path:
                entries.setdefault(self._menus[command.menu].menuAction(), command.order)
        section = None
        for action, order in entries.items():
            if section not in (None, order // 100):
                menu.addSeparator()
            section = order // 100
            menu.addAction(action)
        self._commands.refresh()
        return menu

    def fill_toolbar(self, switch: Sequence[QAction], tools: Sequence[Command]) -> None:
        """The workspaces' switch, and then the tools, parted by their menus."""
        if self._tools == list(tools):
            return
        self._tools = list(tools)
        for action in self.toolbar.actions():
            if action not in switch:
                self.toolbar.removeAction(action)
                if action.isSeparator():
                    action.deleteLater()
        if not self.toolbar.actions():
            self.toolbar.addActions(switch)
            for action in switch:
                self.toolbar.widgetForAction(action).setObjectName("workspace")
        section = None
        for command in tools:
            _give_icon(command)
            if section != command.menu.split("/")[0]:
                self.toolbar.addSeparator()
            section = command.menu.split("/")[0]
            self.toolbar.addAction(command.action)

    def _add(self, path: str, menu: QMenu) -> None:
        self._menus[path] = menu
        menu.aboutToShow.connect(lambda: self.fill(path))

    def _added(self, command: Command) -> None:
        self._window.addAction(command.action)
        if command.menu not in self._menus:
            self._add(command.menu, QMenu(command.menu.rpartition("/")[2], self._window))


def _give_icon(command: Command) -> None:
    if command.icon and command.action.icon().isNull():
        command.action.setIcon(theme.icon(command.icon))
        command.action.setIconVisibleInMenu(not command.action.isCheckable())
