"""Signing a report, and adding to one that is signed."""

import itertools
import textwrap
from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QPlainTextEdit

from mammoviewer.domain.lexicon import birads
from mammoviewer.gui.panels.report.term_box import TermBox
from mammoviewer.gui.widgets.controls import button, column, label, row
from mammoviewer.reporting.conclusion import conclusion_words
from mammoviewer.reporting.decisions import Decision

_LONGEST_IMPRESSION = 600


class SigningDialog(QDialog):
    """It closes only once `store` has succeeded, so a failed write loses no text."""

    def __init__(self, title: str, study: str, author: str, store: Callable[[], object]) -> None:
        super().__init__()
        self.setWindowTitle(title)
        self.setModal(True)
        self.setMinimumWidth(460)
        self.author = QLineEdit(author, placeholderText="Your name, as the report shall give it")
        self.study = label(study)
        self.study.setStyleSheet("font-weight: 600")
        self.form = QFormLayout()
        self.form.addRow(self.study)

        def sign() -> None:
            store()
            self.accept()

        self.sign = button(title, sign, primary=True)
        self.setLayout(column(self.form, row(None, button("Cancel", self.reject), self.sign)))
        self.sign.setDefault(True)
        self.author.textChanged.connect(self.check)

    def check(self) -> None:
        self.sign.setEnabled(bool(self.author.text().strip()))


class FinishDialog(SigningDialog):
    def __init__(
        self, study: str, decision: Decision, author: str, finish: Callable[[str], object]
    ) -> None:
        def store() -> None:
            finish(self.author.text().strip())

        super().__init__("Sign the report", study, author, store)
        self.form.addRow(label(f"{conclusion_words(decision.report.entries)}."))
        if impression := " ".join(decision.report["impression"].split()):
            self.form.addRow(
                label(textwrap.shorten(impression, _LONGEST_IMPRESSION, placeholder=" …"))
            )
        self.doubts = label("\n".join(decision.doubts), "warning")
        if decision.doubts:
            self.form.addRow(self.doubts)
        frozen = "It is then frozen. A slip can be taken back at once; later changes are addenda."
        self.form.addRow(label(frozen, "muted"))
        self.form.addRow("Signed", self.author)
        self.author.setFocus()
        self.check()


class AddendumDialog(SigningDialog):
    def __init__(
        self, study: str, author: str, add: Callable[[str, str, str, str], object]
    ) -> None:
        def store() -> None:
            revised = (box.value for box in self.boxes.values())
            add(self.author.text().strip(), self.text.toPlainText(), *revised)

        super().__init__("Add the addendum", study, author, store)
        self.text = QPlainTextEdit(placeholderText="What has changed", tabChangesFocus=True)
        self.text.textChanged.connect(self.check)
        self.form.addRow(self.text)
        self.boxes = {n: TermBox(birads().descriptors[n]) for n in ("assessment", "management")}
        for name, box in self.boxes.items():
            box.chosen.connect(box.show_value)
            self.form.addRow(f"New {name}", box)
        self.form.addRow("Signed", self.author)
        order = (self.text, *self.boxes.values(), self.author, self.sign)
        for first, second in itertools.pairwise(order):
            self.setTabOrder(first, second)
        self.text.setFocus()
        self.check()

    def check(self) -> None:
        self.sign.setEnabled(bool(self.author.text().strip() and self.text.toPlainText().strip()))
