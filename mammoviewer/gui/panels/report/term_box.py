"""Fields in which one key chooses a term and moves on, and the legend of those keys."""

import html
from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QWheelEvent
from PySide6.QtWidgets import (
    QFormLayout,
    QLabel,
    QWidget,
)

from mammoviewer.domain.lexicon import Descriptor, Term
from mammoviewer.domain.wording import sentence_case
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import flush, tooltip
from mammoviewer.gui.widgets.wrapping_box import WrappingBox

_CHORDS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
_CLEARING = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
_ONWARD = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def term_text(term: Term) -> str:
    """A category or a composition is known by its number or letter, so that stays."""
    coded = len(term.name) <= 2 and not term.words.startswith(term.name + " ")
    return f"{term.name}  {term.words}" if coded else sentence_case(term.words)


class TermBox(WrappingBox):
    """A choice among one descriptor's terms."""

    chosen = Signal(str)
    focused = Signal(object)
    """This box, or None when it loses the focus."""
    escaped = Signal()

    def __init__(self, descriptor: Descriptor) -> None:
        super().__init__()
        self.descriptor, self.value = descriptor, ""
        self.follows = False
        """The value follows from other entries, and the reader has not chosen it."""
        self.setMaxVisibleItems(16)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.activated.connect(self._activated)
        self.show_value("")

    def show_value(self, value: str, *, follows: bool = False) -> None:
        """A value that is not one term of the lexicon is shown as it is."""
        self.value, self.follows = value, follows
        self.clear()
        self.addItem("", None)
        for term in self.descriptor.terms:
            self.addItem(term_text(term), term)
            self.setItemData(self.count() - 1, tooltip(term.help), Qt.ItemDataRole.ToolTipRole)
        known = self.descriptor.term(value)
        if value and not known:
            self.addItem(value, None)
        index = self.descriptor.terms.index(known) + 1 if known else self.count() - 1
        self.setCurrentIndex(index if value else 0)
        self.setToolTip("This follows from the other entries, until you choose." * follows)

    def text_colour(self) -> QColor:
        muted = self.follows and not self.hasFocus()
        return QColor(theme.MUTED) if muted else super().text_colour()

    def event(self, event: QEvent) -> bool:
        # Letters, digits and Delete are commands of the window too.
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent) and self._takes(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        term = next((t for t in self.descriptor.terms if t.key == event.text().lower()), None)
        if event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif event.key() in _CLEARING:
            self.chosen.emit("")
        elif event.key() in _ONWARD:
            self._advance()
        elif term:
            self._choose(term)
            if not self.descriptor.several:
                self._advance()
        elif not event.text().strip():
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the panel must not change an assessment.

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focused.emit(self)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.focused.emit(None)

    def _advance(self) -> None:
        self.focusNextChild()
        form, focus = self.parentWidget(), self.window().focusWidget()
        if not (form and focus and form.isAncestorOf(focus)):
            self.escaped.emit()

    def _takes(self, event: QKeyEvent) -> bool:
        plain = not event.modifiers() & _CHORDS
        return plain and (bool(event.text()) or event.key() in (*_CLEARING, Qt.Key.Key_Escape))

    def _activated(self, index: int) -> None:
        if 0 < index <= len(self.descriptor.terms):
            self._choose(self.descriptor.terms[index - 1])
        elif not index:
            self.chosen.emit("")

    def _choose(self, term: Term) -> None:
        several = self.descriptor.several
        self.chosen.emit(self.descriptor.toggled(self.value, term) if several else term.name)


class TermForm(QWidget):
    """Rows of fields, with the keys of the focused one listed in `legend`."""

    left = Signal()
    """The keys are to go back to the image."""

    def __init__(self) -> None:
        super().__init__()
        self.boxes: dict[str, TermBox] = {}
        self.fields = QWidget()
        self.fields.setStyleSheet(
            f"QComboBox:focus {{ background: {theme.HIGHLIGHT}; }}"
            f"*:disabled {{ color: {theme.MUTED}; }}"
        )
        self.rows = flush(QFormLayout(self.fields))
        self.rows.setVerticalSpacing(4)
        self.legend = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.legend.hide()

    def add_box(self, name: str, title: str, descriptor: Descriptor) -> TermBox:
        box = self.boxes[name] = TermBox(descriptor)
        box.setAccessibleName(title)
        box.chosen.connect(lambda value: self.choose(name, value))
        box.focused.connect(self._show_keys)
        box.escaped.connect(self.left)
        self.rows.addRow(title, box)
        return box

    def choose(self, name: str, value: str) -> None:
        raise NotImplementedError

    def _show_keys(self, box: TermBox | None) -> None:
        self.legend.setVisible(box is not None)
        if box is not None:
            self.legend.setText(_legend(box.descriptor.terms))


def _legend(terms: Sequence[Term]) -> str:
    cells = [
        f'<td width="20" style="color: {theme.ACCENT}"><b>{term.key.upper()}</b></td>'
        f"<td>{html.escape(term_text(term).removeprefix(f'{term.key}  '))} &nbsp; &nbsp;</td>"
        for term in terms
    ]
    columns = 2 if len(terms) > 6 and all(len(term.words) < 12 for term in terms) else 1
    height = -(-len(cells) // columns)
    rows = "".join(f"<tr>{''.join(cells[row::height])}</tr>" for row in range(height))
    hint = "Enter skips, Del clears, Esc leaves."
    return f'<table>{rows}</table><p style="color: {theme.MUTED}; margin-top: 4px">{hint}</p>'
