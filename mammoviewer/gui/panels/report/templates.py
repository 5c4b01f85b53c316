"""The user's templates for a report's impression, and the dialog that edits them."""

from contextlib import suppress
from dataclasses import dataclass

from PySide6.QtCore import QSettings, QSignalBlocker
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit

from mammoviewer.domain.serial import decode, encode
from mammoviewer.gui.widgets.controls import button, column, label, plain_list, row, show_text
from mammoviewer.reporting.impressions import (
    NORMAL,
    PLACEHOLDERS,
    RECALL,
    default_templates,
    unknown_placeholders,
)

_SETTING = "report/templates"
_SIGNED_BY_KEY = (NORMAL, RECALL)


@dataclass(frozen=True)
class Templates:
    """Texts by name, kept in the user's settings."""

    settings: QSettings

    def all(self) -> dict[str, str]:
        defaults = default_templates()
        with suppress(ValueError):
            stored = decode(str(self.settings.value(_SETTING)), dict[str, str])
            return {name: defaults[name] for name in _SIGNED_BY_KEY} | stored
        return defaults

    def store(self, templates: dict[str, str]) -> None:
        self.settings.setValue(_SETTING, encode(templates))
        self.settings.sync()


class TemplatesDialog(QDialog):
    """Nothing changes before Save."""

    def __init__(self, templates: Templates) -> None:
        super().__init__(modal=True)
        self.setWindowTitle("Report templates")
        self._templates = templates
        self._rows: list[tuple[str, str]] = []
        self.list, self.name = plain_list(), QLineEdit(placeholderText="Name", maxLength=60)
        self.list.setFixedWidth(180)
        self.text = QPlainTextEdit(placeholderText="Impression", tabChangesFocus=True)
        self.problem = label(role="warning")
        self._remove = button("Remove", self._remove_row)
        self.save = button("Save", self._save, primary=True)
        placeholders = "\n".join(f"{{{name}}}: {words}" for name, words in PLACEHOLDERS.items())
        about = label(f"The one-key decisions sign Normal and Recall.\n{placeholders}", "muted")
        left = column(self.list, row(button("Add", self._add_row), self._remove))
        restore = button("Restore the defaults", self._restore)
        buttons = row(restore, None, button("Cancel", self.reject), self.save)
        self.setLayout(
            column(row(left, column(self.name, self.text, about)), self.problem, buttons)
        )
        self.resize(680, 420)
        self.list.currentRowChanged.connect(self._show_row)
        self.name.textEdited.connect(self._take_row)
        self.text.textChanged.connect(self._take_row)
        self._fill(list(templates.all().items()), 0)

    def _fill(self, rows: list[tuple[str, str]], current: int) -> None:
        self._rows = rows
        with QSignalBlocker(self.list):
            self.list.clear()
            self.list.addItems([name for name, _ in rows])
            self.list.setCurrentRow(current)
        self._show_row(current)

    def _show_row(self, index: int) -> None:
        name, text = self._rows[index]
        self.name.setText(name)
        with QSignalBlocker(self.text):
            self.text.setPlainText(text)
        for control in (self.name, self._remove):
            control.setEnabled(index >= len(_SIGNED_BY_KEY))
        self._check()

    def _take_row(self) -> None:
        name = self.name.text().strip()
        self._rows[self.list.currentRow()] = name, self.text.toPlainText()
        self.list.currentItem().setText(name)
        self._check()

    def _add_row(self) -> None:
        self._fill([*self._rows, ("", "")], len(self._rows))
        self.name.setFocus()

    def _remove_row(self) -> None:
        index = self.list.currentRow()
        self._fill(self._rows[:index] + self._rows[index + 1 :], index - 1)

    def _restore(self) -> None:
        """The user's further templates stay."""
        defaults = default_templates()
        self._fill([*defaults.items(), *(row for row in self._rows if row[0] not in defaults)], 0)

    def _check(self) -> None:
        names = [name for name, _ in self._rows]
        problems = [
            f"{name}: {unknown} is not a placeholder."
            for name, text in self._rows
            for unknown in unknown_placeholders(text)
        ]
        if not all(names) or len(set(names)) < len(names):
            problems.insert(0, "Each template needs a name of its own.")
        show_text(self.problem, problems[0] if problems else "")
        self.save.setEnabled(not problems)

    def _save(self) -> None:
        self._templates.store(dict(self._rows))
        self.accept()
