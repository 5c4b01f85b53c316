"""Keeps macOS's menu bar from acting on the commands' keys itself."""

from PySide6.QtCore import QEvent, QKeyCombination, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QWidget

from mammoviewer.gui.app.commands import Commands


class NativeMenuKeys(QObject):
    """Has each key go to the window that it was typed in, as on other systems.

    The menu bar would run a command from any dialog, and again for each repeat of a held key.
    Before it does, Qt asks the focused widget with an event that is not spontaneous. If that is
    accepted, the key takes its usual way, on which a command's shortcut still works.
    """

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._commands = commands
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)
        self._follow_focus(None, application.focusWidget())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        asked = event.type() == QEvent.Type.ShortcutOverride and not event.spontaneous()
        if asked and isinstance(event, QKeyEvent) and self._is_ours(event):
            event.accept()
            return True
        return False

    def _is_ours(self, event: QKeyEvent) -> bool:
        """Hide, Quit and the system's other keys stay with the menu bar."""
        modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        key = QKeySequence(QKeyCombination(modifiers, Qt.Key(event.key())))
        return not modifiers & Qt.KeyboardModifier.ControlModifier or any(
            key in command.action.shortcuts()
            for command in self._commands
            if command.action.menuRole() != QAction.MenuRole.QuitRole
        )

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        if old:
            old.removeEventFilter(self)
        if new:
            new.installEventFilter(self)
