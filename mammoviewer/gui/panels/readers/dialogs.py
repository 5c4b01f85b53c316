"""The dialogs for a reader's name, agreement, settling many images, and packs."""

from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
)

from mammoviewer.curation import settling
from mammoviewer.domain.consensus import Rule
from mammoviewer.domain.reading import Role
from mammoviewer.errors import UserError
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.readers.panel import RULES
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, choice, column, label, menu_text, row
from mammoviewer.gui.widgets.table import Table
from mammoviewer.words import plain_title


def people_box(readers: ReaderSession, text: str = "") -> QComboBox:
    box = QComboBox(editable=True)
    box.addItems([reader.name for reader in readers.readers if reader.role is Role.PERSON])
    box.setCompleter(None)  # type: ignore[arg-type]
    box.setEditText(text)
    return box


class ProjectDialog(QDialog):
    """Closes with its project, as what it shows or does belongs to that project."""

    def __init__(self, session: Session, title: str) -> None:
        super().__init__()
        self.setWindowTitle(title)
        self._session = session
        self.setMinimumWidth(440)
        session.project_changed.connect(self.close)
        session.visibility_changed.connect(self.close)


class NameDialog(ProjectDialog):
    """Asks who is reading."""

    def __init__(self, session: Session, readers: ReaderSession) -> None:
        super().__init__(session, "Who is reading?")
        self._readers = readers
        self.name = people_box(readers, readers.me.name if readers.named else "")
        self._rename = QCheckBox("Only correct my name, and keep my readings")
        self._rename.setVisible(readers.named)
        self._problem = label(role="warning")
        self.ok = button("Continue", self._continue, primary=True)
        about = label("Each name has its own readings. Choose yours, or type a new one.", "muted")
        buttons = row(None, self.ok, button("Cancel", self.reject))
        self.setLayout(column(about, self.name, self._rename, self._problem, buttons))
        self.ok.setDefault(True)

    def _continue(self) -> None:
        try:
            self._readers.introduce(self.name.currentText(), rename=self._rename.isChecked())
        except UserError as error:
            self._problem.setText(str(error).removeprefix(f"{self._session.project.path}: "))


class AgreementDialog(ProjectDialog):
    """Tables of agreement between readers. Each table's first row is its header."""

    def __init__(self, session: Session, tables: list[list[list[str]]]) -> None:
        super().__init__(session, "Agreement")
        self.tables, layout = tables, column()
        for header, *rows in tables:
            view = Table(*map(plain_title, header))
            view.fill(rows)
            view.setMinimumHeight(64)
            layout.addWidget(view, len(rows) + 1)
        note = label(
            "Only images that both have read count. The edge gap is the distance that 95 % of two "
            "outlines stay within (Hausdorff). "
            "In brackets: the 95 % interval from resampling patients, and the number of items.",
            "muted",
        )
        layout.addLayout(
            buttons := row(note, button("Copy", self._copy), button("Close", self.close))
        )
        buttons.setStretchFactor(note, 1)
        self.setLayout(layout)
        self.resize(1060, min(170 + 24 * sum(map(len, tables)), 660))

    def _copy(self) -> None:
        lines = ["\t".join(cells) for table in self.tables for cells in (*table, [])]
        # A cell that starts like a formula would run in a spreadsheet.
        QApplication.clipboard().setText("\n".join(line.lstrip("=+-@") for line in lines))


class SettleDialog(ProjectDialog):
    """Proposes a consensus for every image with several readings, and stores it if accepted."""

    def __init__(self, session: Session, window: MainWindow, readers: ReaderSession) -> None:
        super().__init__(session, "Settle many images")
        self._window, self._author = window, readers.me.name
        self._proposal: settling.Proposal | None = None
        self.rule = choice(RULES)
        self.disputed = QCheckBox("Also where the readers disagree")
        self._voters = {
            reader: QCheckBox(menu_text(reader.name))
            for reader in readers.readers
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
        self.finished.connect(lambda: session.jobs.cancel_owned(self))
        self._propose()

    def _propose(self) -> None:
        self.ok.setEnabled(False)
        self._session.jobs.cancel_owned(self)
        readers = [reader for reader, box in self._voters.items() if box.isChecked()]
        self.outcome.setText("Comparing…" if len(readers) > 1 else "Choose two readers or more.")
        if len(readers) > 1:
            self._session.jobs.start(
                "Proposing a consensus",
                settling.propose_all,
                self._session.project,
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
        session, window, proposal = self._session, self._window, self._proposal
        assert proposal

        def done(_: None) -> None:
            session.refresh(force=True)
            window.notify(f"Settled {proposal.words()}")

        arguments = session.project, proposal, self._author
        session.jobs.start("Settling", settling.accept_all, *arguments, done=done)
        self.accept()
