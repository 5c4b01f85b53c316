"""The dialog that makes a reader pack, and the one that shows a pack's instructions."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QPlainTextEdit

from mammoviewer.domain.pack_rules import MODEL_USES, ModelUse, PackRules
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.panels.readers.dialogs import ProjectDialog, people_box
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, choice, column, label, row
from mammoviewer.words import counted


class PackDialog(ProjectDialog):
    """Asks whom a pack is for, and its rules. `write` takes both, and says whether it has begun."""

    def __init__(
        self,
        session: Session,
        readers: ReaderSession,
        images: int,
        write: Callable[[str, PackRules], bool],
    ) -> None:
        super().__init__(session, "Make a reader pack")
        self._write = write
        self.name = people_box(readers)
        self.instructions = QPlainTextEdit(tabChangesFocus=True)
        self.instructions.setPlaceholderText("Shown when the pack is opened")
        self.models = choice({use.value: words for use, words in MODEL_USES.items()})
        self.tools = QCheckBox("May use enhancers and thresholds")
        self.rereading = QCheckBox("May change an image that is done, or read it again")
        self.tools.setChecked(True)
        self.rereading.setChecked(True)
        self.ok = button("Choose a folder…", self._ask_folder, primary=True)
        form = QFormLayout()
        form.addRow("Reader", self.name)
        form.addRow("Instructions", self.instructions)
        form.addRow("May use models", self.models)
        form.addRow("", column(self.tools, self.rereading))
        about = label(
            f"The pack holds the {counted(images, 'image')} that the case list shows now, "
            "under pseudonyms and without burned-in text, and the label scheme, with no reading, "
            "comment or score. "
            "The reader opens it in MammoViewer, reads blind, and sends back one small file.",
            "muted",
        )
        self.setLayout(column(about, form, row(None, self.ok, button("Cancel", self.reject))))
        self.resize(560, 400)
        self.ok.setDefault(True)
        self.ok.setEnabled(False)
        self.name.editTextChanged.connect(lambda text: self.ok.setEnabled(bool(text.strip())))

    def _ask_folder(self) -> None:
        rules = PackRules(
            self.instructions.toPlainText().strip(),
            ModelUse(self.models.currentData()),
            self.tools.isChecked(),
            self.rereading.isChecked(),
        )
        if self._write(self.name.currentText(), rules):
            self.accept()


class InstructionsDialog(QDialog):
    """What the open pack tells its reader, and allows them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setWindowTitle("Instructions")
        session.project_changed.connect(self.close)
        rules = session.visibility.rules
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setPlainText(session.visibility.text(rules.instructions))
        form = QFormLayout()
        for what, when in rules.in_words().items():
            form.addRow(label(what, "muted", wrap=False), label(when, wrap=False))
        again = label("Help > Instructions of this pack shows this again.", "muted", wrap=False)
        close = button("Close", self.close, primary=True)
        self.setLayout(column(self.text, form, row(again, None, close)))
        self.text.setVisible(bool(rules.instructions))
        close.setDefault(True)
        self.resize(520, 380 if rules.instructions else 0)
