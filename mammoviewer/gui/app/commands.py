"""Every action as a row of one table, from which menus, keys and the palette are made."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.held_key import HeldKey
from mammoviewer.gui.state.session import Session

MENUS = ("File", "Edit", "View", "Draw", "Preview", "Models", "Report", "Curate", "Teach", "Help")
_MODIFIERS = (Qt.Key.Key_Shift, Qt.Key.Key_Control, Qt.Key.Key_Alt, Qt.Key.Key_Meta)


@dataclass(frozen=True)
class Command:
    """One action, with its place in the menus and the conditions that enable it."""

    name: str
    action: QAction
    menu: str
    order: int
    default_keys: tuple[str, ...]
    icon: str
    toolbar: bool
    shows: Content
    enabled: Callable[[], object] | None
    release: Callable[[], object] | None


@dataclass
class Section:
    """Neighbouring commands of one menu. Calling it adds the next one."""

    commands: "Commands"
    menu: str
    order: int
    shows: Content
    enabled: Callable[[], object] | None

    def __call__(
        self,
        name: str,
        text: str,
        run: Callable[..., object],
        key: str | tuple[str, ...] = (),
        *,
        icon: str = "",
        toolbar: str = "",
        checked: bool | None = None,
        shows: Content = Content.NONE,
        enabled: Callable[[], object] | None = None,
        release: Callable[[], object] | None = None,
    ) -> QAction:
        """Add a command. A UserError from `run` is shown in the banner.

        icon: a Material Design name, such as `magnify`.
        toolbar: the same, for a command that is also in the toolbar.
        checked: makes it a switch with this state, and `run` then takes the new state.
        shows: it is disabled while any of this content, or of the section's, is hidden.
        enabled: replaces the section's. It is asked again whenever the session changes.
        release: runs when the key is let go.
        """
        action = QAction(text, self.commands, checkable=checked is not None, checked=bool(checked))
        action.setAutoRepeat(release is None and checked is None)
        action.triggered.connect(lambda: run() if checked is None else run(action.isChecked()))
        keys = (key,) if isinstance(key, str) else key
        shows, enabled = self.shows | shows, enabled or self.enabled
        place = self.menu, self.order, keys, toolbar or icon, bool(toolbar)
        self.commands.register(Command(name, action, *place, shows, enabled, release))
        self.order += 1
        return action


class Commands(QObject):
    """The table of commands, with the user's key bindings."""

    added = Signal(object)
    keys_changed = Signal()

    def __init__(self, settings: QSettings, session: Session) -> None:
        super().__init__(session)
        self._settings, self._session = settings, session
        self._table: dict[str, Command] = {}
        self._held: list[Command] = []
        self._lent: Mapping[str, str] = {}
        self.held_key = HeldKey(self)
        for signal in (
            session.project_changed,
            session.active_changed,
            session.reading_changed,
            session.visibility_changed,
            session.roi_changed,
        ):
            signal.connect(self.refresh)

    def section(
        self,
        menu: str,
        order: int,
        *,
        shows: Content = Content.NONE,
        enabled: Callable[[], object] | None = None,
    ) -> Section:
        """`menu` is one of `MENUS`, or a path such as `View/Window preset`.

        `order` is the first command's place in it; a separator parts the hundreds.
        """
        assert menu.split("/")[0] in MENUS, menu
        return Section(self, menu, order, shows, enabled)

    def register(self, command: Command) -> None:
        assert command.name not in self._table, command.name
        self._table[command.name] = command
        if command.release:
            command.action.triggered.connect(lambda: self._held.append(command))
        else:
            command.action.triggered.connect(lambda: self._act_once(command.action))
        self._set_keys(command, self._own_keys(command))
        self._enable(command, self._session.visibility.hidden)
        self.added.emit(command)

    def __getitem__(self, name: str) -> QAction:
        return self._table[name].action

    def __contains__(self, name: str) -> bool:
        return name in self._table

    def __iter__(self) -> Iterator[Command]:
        def place(command: Command) -> tuple[int, int]:
            return MENUS.index(command.menu.split("/")[0]), command.order

        return iter(sorted(self._table.values(), key=place))

    def has_key(self, event: QKeyEvent) -> bool:
        """Whether a command has this key. A modifier alone counts as had."""
        key = QKeySequence(event.keyCombination())
        return event.key() in _MODIFIERS or any(
            key in c.action.shortcuts() for c in self._table.values()
        )

    def key_of(self, name: str) -> str:
        """The key as the user's system writes it, for hints."""
        return self[name].shortcut().toString(QKeySequence.SequenceFormat.NativeText)

    def refresh(self, name: object = None) -> None:
        """Enable what can be done now: one command, if it is named, or else all."""
        hidden = self._session.visibility.hidden
        for command in [self._table[name]] if isinstance(name, str) else self._table.values():
            self._enable(command, hidden)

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

    def lend_keys(self, keys: Mapping[str, str]) -> None:
        """Give these commands these keys, whoever has them. An empty mapping gives them back."""
        changed = {key for _, key in self._lent.items() ^ keys.items()}
        names, self._lent = {*self._lent, *keys}, keys
        for command in self._table.values() if changed else ():
            if command.name in names or changed.intersection(self._own_keys(command)):
                self._set_keys(command, self._own_keys(command))

    def _own_keys(self, command: Command) -> tuple[str, ...]:
        stored = self._settings.value(f"keys/{command.name}")
        return command.default_keys if stored is None else (str(stored),)

    def _act_once(self, action: QAction) -> None:
        if not action.autoRepeat():
            self.held_key.spend()

    def _enable(self, command: Command, hidden: Content) -> None:
        if command.enabled or command.shows:
            allowed = not (hidden and hidden & command.shows)
            command.action.setEnabled(allowed and bool(not command.enabled or command.enabled()))

    def _store(self, command: Command, key: QKeySequence) -> None:
        self._settings.setValue(f"keys/{command.name}", key.toString())
        self._set_keys(command, (key.toString(),))

    def _set_keys(self, command: Command, keys: tuple[str, ...]) -> None:
        action, lent = command.action, self._lent.values()
        keys = (*(key for key in keys if key not in lent), self._lent.get(command.name, ""))
        action.setShortcuts([QKeySequence(key) for key in keys if key])
        key = self.key_of(command.name)
        action.setToolTip(f"{action.text()}  ({key})" if key else action.text())
        self.keys_changed.emit()
