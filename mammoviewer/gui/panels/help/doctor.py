"""The check of this installation, as `mammoviewer doctor` prints it."""

from dataclasses import replace

from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit

from mammoviewer.gui.app.job_dialog import JobDialog
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.catalogue import MODEL_JOBS
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, column
from mammoviewer.models.diagnosis import Diagnosis


class DoctorDialog(JobDialog):
    """Runs the check, and shows its report as text that can be copied."""

    def __init__(self, window: MainWindow, session: Session) -> None:
        super().__init__(window, session, "Check this computer")
        self.report = QPlainTextEdit(readOnly=True)
        self.report.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.report.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.report.setPlaceholderText(
            "The check lists versions, decoders and folders, and runs every shipped model on a "
            "phantom, on the CPU and on the GPU. It takes about a minute and sends nothing."
        )
        self.copy = button("Copy", self._copy)
        self.check = button("Check", self._check, primary=True)
        buttons = self.footer(self.copy, button("Close", self.accept), self.check)
        self.setLayout(column(self.report, buttons))
        self.resize(900, 680)
        self.refresh()

    def _check(self) -> None:
        self.start("Checking", MODEL_JOBS + "doctor", done=self._show, lane="long")

    def refresh(self) -> None:
        self.check.setEnabled(self.job is None)
        self.copy.setEnabled(bool(self.report.toPlainText()))

    def _show(self, diagnosis: Diagnosis) -> None:
        shown = self.session.visibility.text
        folders = {name: shown(path, "Hidden") for name, path in diagnosis.folders.items()}
        self.report.setPlainText(replace(diagnosis, folders=folders).text())
        self.say(diagnosis.verdict, warning=bool(diagnosis.faults))
        self.refresh()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.report.toPlainText())
