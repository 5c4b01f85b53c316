"""A field for a path, with buttons that browse for it."""

import os
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.widgets.controls import button, flush, row


class PathField(QWidget):
    """Takes a folder or, with `files`, also a file."""

    changed = Signal()

    def __init__(self, file_dialogs: FileDialogs, hint: str, *, files: bool = False) -> None:
        super().__init__()
        self._dialogs, self._last = file_dialogs, ""
        self.edit = QLineEdit(placeholderText=hint)
        self.edit.editingFinished.connect(self._announce)
        buttons = [button("File…", self._ask_file)] if files else []
        buttons.append(button("Folder…", self._ask_folder))
        self.setLayout(flush(row(self.edit, *buttons)))

    @property
    def path(self) -> Path | None:
        text = self.edit.text().strip().strip('"')  # Explorer's "Copy as path" adds quotes.
        return Path(os.path.expanduser(text)) if text else None  # noqa: PTH111 (never raises)

    def set_path(self, path: Path | None) -> None:
        if path:
            self.edit.setText(str(path))
            self._announce()

    def _announce(self) -> None:
        if self.edit.text() != self._last:
            self._last = self.edit.text()
            self.changed.emit()

    def _ask_file(self) -> None:
        self.set_path(self._dialogs.ask_file("Choose a file", start=self.path))

    def _ask_folder(self) -> None:
        self.set_path(self._dialogs.ask_folder("Choose a folder", self.path))
