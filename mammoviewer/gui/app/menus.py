"""Menus and toolbar, kept in step with the table of commands."""

from collections import defaultdict
from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar

from mammoviewer.gui.app.commands import MENUS, Command, Commands
from mammoviewer.gui.app.native_menu_keys import NativeMenuKeys
from mammoviewer.gui.widgets import theme

_ROLES = {"file.quit": QAction.MenuRole.QuitRole, "help.about": QAction.MenuRole.AboutRole}
"""What macOS moves to the application's menu. Without a role, Qt would guess from the text."""


class Menus:
    """The window's menu bar and toolbar."""

    def __init__(self, window: QMainWindow, commands: Commands) -> None:
        self._window, self._commands = window, commands
        self._menus: dict[str, QMenu] = {}
        self._orders: dict[str, dict[QAction, float]] = defaultdict(dict)
        self._tools: list[Command] | None = None
        for title in MENUS:
            self._add(title, window.menuBar().addMenu(f"&{title}"))
        self.toolbar = QToolBar("Tools", movable=False)
        self.toolbar.setIconSize(QSize(20, 20))
        self.toolbar.setMinimumHeight(36)
        self.toolbar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        window.addToolBar(self.toolbar)
        commands.added.connect(self._added)
        if window.menuBar().isNativeMenuBar():
            NativeMenuKeys(commands)

    def __getitem__(self, path: str) -> QMenu:
        return self._menus[path]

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
        menu.aboutToShow.connect(lambda: self._prepare(path))

    def _added(self, command: Command) -> None:
        """A menu is filled at once, since macOS hides one that is empty."""
        self._window.addAction(command.action)
        command.action.setMenuRole(_ROLES.get(command.name, QAction.MenuRole.NoRole))
        parent, _, title = command.menu.rpartition("/")
        if command.menu not in self._menus:
            self._add(command.menu, QMenu(title, self._window))
        self._place(command.menu, command.action, command.order)
        if parent:
            submenu = self._menus[command.menu].menuAction()
            submenu.setMenuRole(QAction.MenuRole.NoRole)
            self._place(parent, submenu, command.order)

    def _place(self, path: str, action: QAction, order: float) -> None:
        """Put an action in its place. Each hundred but the first starts with a separator."""
        menu, orders = self._menus[path], self._orders[path]
        if orders.get(action, order + 1) <= order:  # A submenu stands at its first command.
            return
        hundreds = {each // 100 for other, each in orders.items() if not other.isSeparator()}
        if hundreds and order // 100 not in hundreds and not action.isSeparator():
            (separator := QAction(menu)).setSeparator(True)
            self._place(path, separator, max(order // 100, min(hundreds)) * 100 - 0.5)
        orders[action] = order
        if later := [other for other in orders if orders[other] > order]:
            menu.insertAction(min(later, key=orders.__getitem__), action)
        else:
            menu.addAction(action)

    def _prepare(self, path: str) -> None:
        """Icons are made as their menu opens, which keeps launch quick."""
        for command in self._commands:
            if command.menu == path:
                _give_icon(command)
        self._commands.refresh()


def _give_icon(command: Command) -> None:
    if command.icon and command.action.icon().isNull():
        command.action.setIcon(theme.icon(command.icon))
        command.action.setIconVisibleInMenu(not command.action.isCheckable())
