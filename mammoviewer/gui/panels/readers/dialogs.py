"""The dialogs for a reader's name, agreement, settling many images, and packs."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QDialog,
    QFileDialog,
    QFormLayout,
    QTreeWidget,
    QTreeWidgetItem,
)

from mammoviewer.curation import settling
from mammoviewer.curation.agreement import Agreement
from mammoviewer.curation.packs import Pack, write_pack
from mammoviewer.domain.consensus import Rule
from mammoviewer.domain.reading import Role
from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.readers.panel import RULES
from mammoviewer.gui.widgets.controls import button, choice, column, label, row
from mammoviewer.words import counted


def _people(bench: Application, text: str = "") -> QComboBox:
    box = QComboBox(editable=True)
    box.addItems([reader.name for reader in bench.readers.readers if reader.role is Role.PERSON])
    box.setCompleter(None)  # type: ignore[arg-type]
    box.setEditText(text)
    return box


class _Dialog(QDialog):
    """Closes with its project, as what it shows or does belongs to that project."""

    def __init__(self, bench: Application, title: str) -> None:
        super().__init__()
        self.setWindowTitle(title)
        self._bench = bench
        self.setMinimumWidth(440)
        bench.session.project_changed.connect(self.close)
        bench.session.visibility_changed.connect(self.close)


class NameDialog(_Dialog):
    def __init__(self, bench: Application) -> None:
        super().__init__(bench, "Who is reading?")
        desk = bench.readers
        self.name = _people(bench, desk.me.name if desk.named else "")
        self._rename = QCheckBox("Only correct my name, and keep my readings")
        self._rename.setVisible(desk.named)
        self._problem = label(role="warning")
        self.ok = button("Continue", self._continue, primary=True)
        about = label("Each name has its own readings. Choose yours, or type a new one.", "muted")
        buttons = row(None, self.ok, button("Cancel", self.reject))
        self.setLayout(column(about, self.name, self._rename, self._problem, buttons))
        self.ok.setDefault(True)

    def _continue(self) -> None:
        try:
            self._bench.readers.introduce(self.name.currentText(), rename=self._rename.isChecked())
        except UserError as error:
            self._problem.setText(str(error).removeprefix(f"{self._bench.session.project.path}: "))


class AgreementDialog(_Dialog):
    def __init__(self, bench: Application, agreement: Agreement) -> None:
        super().__init__(bench, "Agreement")
        self.tables = agreement.tables()
        layout = column()
        for header, *rows in self.tables:
            view = QTreeWidget()
            view.setRootIsDecorated(False)
            view.setHeaderLabels(header)
            view.addTopLevelItems([QTreeWidgetItem(cells) for cells in rows])
            for index in range(len(header)):
                view.resizeColumnToContents(index)
                view.setColumnWidth(index, view.columnWidth(index) + 12)
            view.setMinimumHeight(64)
            layout.addWidget(view, len(rows) + 1)
        note = label(
            "Only images that both have read count. HD95: 95th-percentile Hausdorff distance. "
            "In brackets: the 95 % interval from resampling patients, and the number of items.",
            "muted",
        )
        layout.addLayout(
            buttons := row(note, button("Copy", self._copy), button("Close", self.close))
        )
        buttons.setStretchFactor(note, 1)
        self.setLayout(layout)
        self.resize(1060, min(270 + 38 * len(agreement.pairs), 660))

    def _copy(self) -> None:
        lines = ["\t".join(cells) for table in self.tables for cells in (*table, [])]
        # A cell that starts like a formula would run in a spreadsheet.
        QApplication.clipboard().setText("\n".join(line.lstrip("=+-@") for line in lines))


class SettleDialog(_Dialog):
    def __init__(self, bench: Application) -> None:
        super().__init__(bench, "Settle many images")
        self._proposal: settling.Proposal | None = None
        self.rule = choice(RULES)
        self.disputed = QCheckBox("Also where the readers disagree")
        self._voters = {
            reader: QCheckBox(reader.name.replace("&", "&&"))
            for reader in bench.readers.readers
            if reader.role is not Role.CONSENSUS
        }
        for box in self._voters.values():
            box.setChecked(True)
        self.outcome = label()
        self.ok = button("Accept", self._accept, primary=True)
        form = QFormLayout()
        form.addRow("Rule", self.rule)
        form.addRow("Readers", column(*self._voters.values()))
        form.addRow("", self.disputed)
        about = label("A consensus that still holds is never replaced.", "muted")
        buttons = row(None, self.ok, button("Cancel", self.reject))
        self.setLayout(column(form, self.outcome, about, buttons))
        self.outcome.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.rule.currentIndexChanged.connect(self._propose)
        for box in (self.disputed, *self._voters.values()):
            box.toggled.connect(self._propose)
        self.finished.connect(lambda: bench.jobs.cancel_owned(self))
        self._propose()

    def _propose(self) -> None:
        self.ok.setEnabled(False)
        self._bench.jobs.cancel_owned(self)
        readers = [reader for reader, box in self._voters.items() if box.isChecked()]
        self.outcome.setText("Comparing…" if len(readers) > 1 else "Choose two readers or more.")
        if len(readers) > 1:
            self._bench.jobs.start(
                "Proposing a consensus",
                settling.propose_all,
                self._bench.session.project.path,
                Rule(self.rule.currentData()),
                readers,
                self.disputed.isChecked(),
                done=self._show,
                key="settle",
                owner=self,
            )

    def _show(self, proposal: settling.Proposal) -> None:
        self._proposal = proposal
        self.outcome.setText(f"Proposed: {proposal.words()}")
        self.ok.setEnabled(bool(proposal.edits))

    def _accept(self) -> None:
        bench, proposal = self._bench, self._proposal
        assert proposal

        def done(_: None) -> None:
            bench.session.refresh(force=True)
            bench.window.notify(f"Settled {proposal.words()}")

        path, name = bench.session.project.path, bench.readers.me.name
        bench.jobs.start("Settling", settling.accept_all, path, proposal, name, done=done)
        self.accept()


class PackDialog(_Dialog):
    def __init__(self, bench: Application, image_ids: Sequence[int]) -> None:
        super().__init__(bench, "Make a reader pack")
        self._ids = image_ids
        self.name = _people(bench)
        self.ok = button("Choose a folder…", self._ask_folder, primary=True)
        form = QFormLayout()
        form.addRow("Reader", self.name)
        about = label(
            f"The pack holds the {counted(len(image_ids), 'image')} that the case list shows now, "
            "under pseudonyms and without burned-in text, with no reading, comment or score. "
            "The reader opens it in MammoViewer, reads blind, and sends back one small file.",
            "muted",
        )
        self.setLayout(column(about, form, row(None, self.ok, button("Cancel", self.reject))))
        self.ok.setDefault(True)
        self.ok.setEnabled(False)
        self.name.editTextChanged.connect(lambda text: self.ok.setEnabled(bool(text.strip())))

    def _ask_folder(self) -> None:
        name, _ = QFileDialog.getSaveFileName(
            self,
            "A new folder for the pack",
            str(self._bench.file_dialogs.folder() / "reader-pack"),
            options=QFileDialog.Option.DontConfirmOverwrite,
        )
        if name:
            self.write(Path(name))

    def write(self, folder: Path) -> None:
        bench = self._bench

        def done(pack: Pack) -> None:
            bench.session.refresh()
            bench.window.notify("The pack is ready to be sent")
            if pack.left_out:
                lines = [f"{image.path}: {cause}" for image, cause in pack.left_out]
                first = f"{counted(len(lines), 'image')} could not go into the pack."
                bench.window.warn("\n".join([first, *lines]), "project:pack")

        arguments = (bench.session.project.path, self._ids, self.name.currentText(), folder)
        bench.jobs.start("Making the pack", write_pack, *arguments, done=done)
        self.accept()
