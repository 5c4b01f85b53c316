"""The commands as a list that a search field filters."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.widgets import theme


class CommandTable(QTreeWidget):
    def __init__(self, commands: Commands, *, only_enabled: bool) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self._commands, self._only_enabled = commands, only_enabled
        self.setHeaderLabels(["Command", "Menu", "Key"])
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.search("")

    @property
    def chosen(self) -> str | None:
        item = self.currentItem()
        return item.data(0, Qt.ItemDataRole.UserRole) if item else None

    def search(self, text: str) -> None:
        """Every word must occur; commands that start with the text come first."""
        self.clear()
        self._commands.refresh()
        wanted = text.casefold().strip()
        items = []
        for command in self._commands:
            action = command.action
            cells = [
                action.text().replace("&&", "&"),
                command.menu.replace("/", " › "),
                self._commands.key_of(command.name),
            ]
            if action.isVisible() and all(
                word in " ".join(cells).casefold() for word in wanted.split()
            ):
                item = QTreeWidgetItem(cells)
                item.setData(0, Qt.ItemDataRole.UserRole, command.name)
                item.setForeground(1, QColor(theme.MUTED))
                item.setDisabled(self._only_enabled and not action.isEnabled())
                items.append(item)
        items.sort(
            key=lambda item: (item.isDisabled(), not item.text(0).casefold().startswith(wanted))
        )
        self.addTopLevelItems(items)
        if items and not items[0].isDisabled():
            self.setCurrentItem(items[0])
