"""Keeps a key that is held down from acting twice."""

import time

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

_SAME_MOMENT_MS = 10


class HeldKey(QObject):
    """Watches whichever widget has the focus.

    Under X11 Qt often fails to mark a repeat, which then comes as a release and a press at one
    moment. `QAction.setAutoRepeat` is therefore not enough.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pressed, self._released_at = 0, 0
        self._repeating = self._spent = False
        self._until = 0.0
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)
        self._follow_focus(None, application.focusWidget())

    def spend(self, seconds: float = 0) -> None:
        """The key that is down has acted. Its repeats reach no command and no widget.

        Nor does a second press of it within `seconds`.
        """
        self._spent, self._until = True, time.monotonic() + seconds

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        same = event.key() == self._pressed
        if event.type() == QEvent.Type.KeyRelease:
            self._released_at = event.timestamp() if same else self._released_at
            return False
        if event.type() == QEvent.Type.ShortcutOverride:
            pause = event.timestamp() - self._released_at
            unmarked = self._released_at > 0 and 0 <= pause <= _SAME_MOMENT_MS
            self._spent &= same and (
                event.isAutoRepeat() or unmarked or time.monotonic() < self._until
            )
            self._pressed, self._repeating = event.key(), self._spent
        if self._repeating and same:
            event.accept()
            return True
        return False

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        if old:
            old.removeEventFilter(self)
        if new:
            new.installEventFilter(self)
