"""Text fields whose Ctrl+Z is the window's Undo, in place of the field's own."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from mammoviewer.gui.state.editor import Editor

_KEYS = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
_EVENTS = (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)


def use_window_undo(field: QLineEdit | QPlainTextEdit, editor: Editor) -> None:
    if isinstance(field, QPlainTextEdit):
        field.setUndoRedoEnabled(False)
    field.installEventFilter(_UndoKeys(field, editor))


class _UndoKeys(QObject):
    def __init__(self, field: QObject, editor: Editor) -> None:
        super().__init__(field)
        self._editor = editor

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (event.type() in _EVENTS and isinstance(event, QKeyEvent)):
            return False
        if not any(map(event.matches, _KEYS)):
            return False
        self._editor.store_typing.emit()  # Until then there may be nothing to undo.
        event.ignore()
        return True
