"""The commands as a table that a search field filters."""

from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mammoviewer.gui.app.commands import Command, Commands
from mammoviewer.gui.widgets.table import Index, Table


class _GreyWhenDisabled(QStyledItemDelegate):
    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self._table = table

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if not self._table.items[index.row()].action.isEnabled():
            option.state &= ~QStyle.StateFlag.State_Enabled


class CommandTable(Table):
    """A row for each command. With `only_enabled`, the others stand last, in grey."""

    def __init__(self, commands: Commands, *, only_enabled: bool) -> None:
        super().__init__("Command", "Menu", "Key")
        self._commands, self._only_enabled = commands, only_enabled
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        if only_enabled:
            self.setItemDelegate(_GreyWhenDisabled(self))
        self.search("")

    def search(self, text: str) -> None:
        """List the commands that have every word, first those that start with the text.

        A submenu's come later, since their names say little without it.
        """
        wanted = text.casefold().strip()

        def matches(command: Command) -> bool:
            line = " ".join(self._cells(command)).casefold()
            return command.action.isVisible() and all(word in line for word in wanted.split())

        def disabled(command: Command) -> bool:
            return self._only_enabled and not command.action.isEnabled()

        def rank(command: Command) -> tuple[bool, bool, bool]:
            starts = self._cells(command)[0].casefold().startswith(wanted)
            return disabled(command), not starts, bool(wanted) and "/" in command.menu

        self._commands.refresh()
        self.fill(sorted(filter(matches, self._commands), key=rank), self._cells)
        if self.items and not disabled(self.items[0]):
            self.selectRow(0)

    def _cells(self, command: Command) -> tuple[str, str, str]:
        title, menu = command.action.text().replace("&&", "&"), command.menu.replace("/", " › ")
        return title, menu, self._commands.key_of(command.name)
