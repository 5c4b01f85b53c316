"""The send dialog. It lists each file and the destination, and sends exactly those."""

import tempfile
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QCheckBox, QGridLayout

from mammoviewer.domain.report import Report
from mammoviewer.domain.study import Study, StudyReading
from mammoviewer.exchange.pacs import client
from mammoviewer.exchange.pacs import transfer as pacs
from mammoviewer.exchange.pacs.studies import Outgoing
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.job_dialog import JobDialog
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.report_pdf import report_pdf
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.pacs.server_chooser import ServerChooser
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, column, label
from mammoviewer.gui.widgets.table import Table
from mammoviewer.words import counted

_USUAL = ("sr", "gsps", "seg", "report")


class SendDialog(JobDialog):
    """Prepares the open study's DICOM objects, and sends or saves them. It shows itself."""

    keeps_running = True

    def __init__(
        self,
        window: MainWindow,
        session: Session,
        report: ReportSession,
        file_dialogs: FileDialogs,
        chooser: ServerChooser,
    ) -> None:
        self._report_session, self._reports, self._round = report, report.reports, session.round
        self._study, self._report = self._stored()
        super().__init__(window, session, "Send to a PACS")
        self._file_dialogs, self.chooser, self._notice = file_dialogs, chooser, ""
        self._scratch = pacs.sending_folder()
        self.files: list[Outgoing] = []
        maps = all(session.visibility.about_image(own, ["maps"]) for _, own in self._study)
        offered = {"report": bool(self._report.finished), "maps": maps, "cad": maps}
        self.contents = {name: QCheckBox(title) for name, title in pacs.CONTENTS.items()}
        grid = QGridLayout()
        for index, (name, box) in enumerate(self.contents.items()):
            box.setEnabled(offered.get(name, True))
            box.setChecked(box.isEnabled() and name in _USUAL)
            box.clicked.connect(self._prepare)
            grid.addWidget(box, *divmod(index, 3))
        self._offered = [box for box in self.contents.values() if box.isEnabled()]
        self.list = Table("Patient", "Study date", "Content", "Size", "Kind")
        self.summary = label()
        self.save = button("Save to a folder…", self._save)
        self.send = button("Send", self._send, primary=True)
        footer = self.footer(self.save, button("Close", self.close), self.send)
        self.setLayout(column(chooser, grid, self.list, self.summary, footer))
        self.resize(860, 480)
        self.finished.connect(self.refresh)
        chooser.changed.connect(self.refresh)
        chooser.incomplete.connect(partial(self.say, warning=True))
        session.closing.connect(self._scratch.cleanup)
        self.show()
        self._prepare()

    def refresh(self) -> None:
        idle, server = self.job is None, self.chooser.server
        if idle and self.isHidden():
            self._scratch.cleanup()
            self.deleteLater()
        for box in (self.chooser.box, *self._offered):
            box.setEnabled(idle)
        self.save.setEnabled(idle and bool(self.files))
        self.send.setEnabled(idle and bool(self.files) and server is not None)
        files = counted(len(self.files), "file")
        where = f"will go to {server.destination}" if server else "can go once a server is set up"
        self.summary.setText(f"{files}, naming the patient, {where}." if self.files else "")

    def _save(self) -> None:
        if folder := self._file_dialogs.ask_folder("Save to"):
            self._note_issued()
            saved = f"Saved {counted(len(self.files), 'file')}."
            self.start(
                "Saving", pacs.save_copies, self.files, folder, done=lambda _: self.say(saved)
            )

    def _note_issued(self) -> None:
        assert self._reports
        self._report_session.note_issued(self._reports)

    def _stored(self) -> tuple[StudyReading, Report]:
        """The readings and the report of the study that the dialog was opened for."""
        reports = self._reports
        assert reports
        project = reports.project
        study = Study(tuple(project.images.many(record.id for record in reports.images)))
        return project.readings.of_study(study, reports.reader, self._round), reports.get()

    def _prepare(self) -> None:
        self._list([])
        self._study, self._report = self._stored()
        contents = [name for name, box in self.contents.items() if box.isChecked()]
        folder = Path(tempfile.mkdtemp(dir=self._scratch.name))
        facts = self._report.facts if "report" in contents else None
        assert self._reports
        pdf = facts and report_pdf(self.main_window, self._report, facts, self._reports.earlier())
        arguments = (self.session.project, self._study, contents, pdf, folder)
        self.start("Preparing", pacs.prepare, *arguments, done=self._list)

    def _list(self, files: list[Outgoing]) -> None:
        self.files = files
        self.list.fill(files, _cells)
        self.status.setText(self._notice if files else "There is nothing of these kinds to send.")
        self._notice = ""

    def _send(self) -> None:
        def sent(_: object) -> None:
            self.say(f"Sent {counted(len(self.files), 'file')}.")
            self.files = []

        self._report_session.require_stored()
        if self._stored() != (self._study, self._report):
            self._prepare()
            self._notice = "The study has changed, so the list was made again. Nothing is sent yet."
        elif server := self.chooser.ready_server():
            self._note_issued()
            files, confirmed = self.files, list[Outgoing]()
            self.start(
                "Sending",
                partial(client.send, confirmed=confirmed),
                server,
                files,
                done=sent,
                cancelled=lambda: client.progress_words(files, confirmed),
            )


def _cells(file: Outgoing) -> tuple[str, ...]:
    size = QLocale().formattedDataSize(file.size, 0, QLocale.DataSizeFormat.DataSizeSIFormat)
    return file.patient, file.date, file.description, size, file.kind
