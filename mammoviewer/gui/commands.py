"""Every action as a row of one table, from which menus, keys and the palette are made."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence

MENUS = ("File", "Edit", "View", "Draw", "Preview", "Models", "Report", "Curate", "Teach", "Help")


@dataclass(frozen=True)
class Command:
    name: str
    action: QAction
    menu: str
    order: int
    default_keys: tuple[str, ...]
    icon: str
    toolbar: bool
    enabled: Callable[[], object] | None
    release: Callable[[], object] | None


class Commands(QObject):
    added = Signal(object)

    def __init__(self, settings: QSettings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        self._table: dict[str, Command] = {}
        self._held: list[Command] = []

    def add(
        self,
        name: str,
        text: str,
        run: Callable[..., object],
        *,
        menu: str,
        order: int = 900,
        key: str | tuple[str, ...] = (),
        icon: str = "",
        toolbar: bool = False,
        checked: bool | None = None,
        enabled: Callable[[], object] | None = None,
        release: Callable[[], object] | None = None,
    ) -> QAction:
        """Add a command. A UserError from `run` is shown in the banner.

        menu: one of `MENUS`, or a path such as `View/Window preset`.
        order: the place in the menu; a separator parts the hundreds.
        icon: a Material Design name, such as `magnify`.
        checked: makes it a switch with this state, and `run` then takes the new state.
        enabled: asked again whenever the session changes.
        release: runs when the key is let go.
        """
        assert name not in self._table and menu.split("/")[0] in MENUS, name
        action = QAction(text, self)
        action.setShortcutContext(Qt.ShortcutContext.WindowShortcut)
        keys = (key,) if isinstance(key, str) else key
        command = Command(name, action, menu, order, keys, icon, toolbar, enabled, release)
        self._table[name] = command
        if checked is not None:
            action.setCheckable(True)
            action.setChecked(checked)
        action.setAutoRepeat(release is None and checked is None)

        def triggered() -> None:
            if release is not None:
                self._held.append(command)
            run() if checked is None else run(action.isChecked())

        action.triggered.connect(triggered)
        stored = self._settings.value(f"keys/{name}")
        self._set_keys(command, keys if stored is None else (str(stored),))
        if enabled:
            action.setEnabled(bool(enabled()))
        self.added.emit(command)
        return action

    def __getitem__(self, name: str) -> QAction:
        return self._table[name].action

    def __contains__(self, name: str) -> bool:
        return name in self._table

    def __iter__(self) -> Iterator[Command]:
        def place(command: Command) -> tuple[int, int]:
            return MENUS.index(command.menu.split("/")[0]), command.order

        return iter(sorted(self._table.values(), key=place))

    def key_of(self, name: str) -> str:
        """The key as the user's system writes it, for hints."""
        return self[name].shortcut().toString(QKeySequence.SequenceFormat.NativeText)

    def refresh(self) -> None:
        for command in self._table.values():
            if command.enabled:
                command.action.setEnabled(bool(command.enabled()))

    def release(self, key: int | None = None) -> None:
        """End the commands that are held down by this key, or all of them."""
        for command in list(self._held):
            shortcut = command.action.shortcut()
            if key is None or shortcut.isEmpty() or shortcut[0].key() == key:  # type: ignore[index]
                self._held.remove(command)
                if command.release:
                    command.release()

    def rebind(self, name: str, key: QKeySequence) -> Command | None:
        """Give a command a key, and return the command that loses it, if any."""
        loser = next((c for c in self if c.name != name and key in c.action.shortcuts()), None)
        if loser and not key.isEmpty():
            self._store(loser, QKeySequence())
        self._store(self._table[name], key)
        return None if key.isEmpty() else loser

    def reset_keys(self) -> None:
        self._settings.remove("keys")
        for command in self._table.values():
            self._set_keys(command, command.default_keys)

    def _store(self, command: Command, key: QKeySequence) -> None:
        self._settings.setValue(f"keys/{command.name}", key.toString())
        self._set_keys(command, (key.toString(),))

    def _set_keys(self, command: Command, keys: tuple[str, ...]) -> None:
        action = command.action
        action.setShortcuts([QKeySequence(key) for key in keys if key])
        key = self.key_of(command.name)
        action.setToolTip(f"{action.text()}  ({key})" if key else action.text())
