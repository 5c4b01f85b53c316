"""The Qt application, which takes the files that macOS hands to it."""

import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

_GATHERING_MS = 100


class DesktopApplication(QApplication):
    """A file that is dropped on the icon, or opened from Finder, comes as an event.

    Each has its own event, so those that come together are gathered and opened together.
    """

    def __init__(self) -> None:
        # macOS also sends the command line's words as files. Qt drops those that it was given.
        words = sys.orig_argv[1:] if sys.platform == "darwin" else []
        super().__init__(["mammoviewer", *(word for word in words if not word.startswith("-"))])
        self._files: list[Path] = []
        self._open: Callable[[list[Path]], object] | None = None
        self._gathered = QTimer(self, singleShot=True, interval=_GATHERING_MS)
        self._gathered.timeout.connect(self._hand_over)

    def files_at_launch(self) -> list[Path]:
        """The files that the application was started for."""
        self.processEvents()
        return self._take()

    def open_files_with(self, open_files: Callable[[list[Path]], object]) -> None:
        self._open = open_files
        self._gathered.start()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self._files.append(Path(event.file()))
            self._gathered.start()
            return True
        return super().event(event)

    def _hand_over(self) -> None:
        if not (self._files and self._open):
            return
        if self.activeModalWidget():  # Its question may be about the study that is open.
            self._gathered.start()
        else:
            self._open(self._take())

    def _take(self) -> list[Path]:
        files, self._files = list(dict.fromkeys(self._files)), []
        return files
