"""Asks which breast is recalled."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QWidget

from mammoviewer.gui.app.held_key import HeldKey
from mammoviewer.gui.panels.report import deciding
from mammoviewer.gui.widgets.controls import button, label, row

_CHOICES = {
    Qt.Key.Key_R: ("Right  R", ("R",)),
    Qt.Key.Key_L: ("Left  L", ("L",)),
    Qt.Key.Key_B: ("Both  B", ("R", "L")),
}
_MODIFIERS = (Qt.Key.Key_Shift, Qt.Key.Key_Control, Qt.Key.Key_Alt, Qt.Key.Key_Meta)
_CHORDS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


class SidePrompt(QWidget):
    """While it shows, it has the keys. Any key that is no answer, or a click elsewhere, ends it."""

    toggled = Signal(bool)

    def __init__(self, answer: Callable[[Sequence[str]], object], held: HeldKey) -> None:
        super().__init__()
        self._answer, self._held = answer, held
        self._suggested: tuple[str, ...] = ()
        self._before: QWidget | None = None
        self._buttons = {
            sides: button(text, partial(self._choose, sides)) for text, sides in _CHOICES.values()
        }
        buttons = (*self._buttons.values(), button("Cancel  Esc", self.end))
        for each in buttons:
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            each.setCheckable(each is not buttons[-1])
        self.setLayout(layout := row(label("Recall", "warning", wrap=False), *buttons, None))
        layout.setContentsMargins(8, 3, 0, 3)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.hide()

    def ask(self, suggested: tuple[str, ...]) -> None:
        self._suggested = suggested
        for sides, each in self._buttons.items():
            each.setChecked(sides == suggested)
            each.setToolTip("Your findings suggest this. Enter chooses it." * each.isChecked())
        self._before = self.window().focusWidget()
        self.toggled.emit(True)
        self.show()
        self.activateWindow()
        self.setFocus()

    def end(self) -> None:
        if not self.isHidden():
            if self.hasFocus() and self._before:
                self._before.setFocus()
            self.hide()
            self.toggled.emit(False)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.isAutoRepeat() or event.key() in _MODIFIERS:
            return
        self._held.spend(deciding.DOUBLE_PRESS_SECONDS)
        key = event.key()
        if key in _CHOICES and not event.modifiers() & _CHORDS:
            self._choose(_CHOICES[Qt.Key(key)][1])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self._suggested:
                self._choose(self._suggested)
        else:
            self.end()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.end()

    def _choose(self, sides: Sequence[str]) -> None:
        self.end()
        self._answer(sides)
