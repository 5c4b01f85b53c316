"""The send dialog. It lists each file and the destination, and sends exactly those."""

import tempfile
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QTreeWidgetItem

from mammoviewer.domain.report import Report
from mammoviewer.exchange.pacs import client
from mammoviewer.exchange.pacs import transfer as pacs
from mammoviewer.exchange.pacs.studies import Outgoing
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.pacs.base import PacsDialog, fit_columns, table
from mammoviewer.gui.panels.report.actions import Actions
from mammoviewer.gui.widgets.controls import button, column, label
from mammoviewer.reporting.lesions import Study
from mammoviewer.words import counted

_USUAL = ("sr", "gsps", "seg", "report")


class SendDialog(PacsDialog):
    def __init__(self, bench: Application, passwords: dict[str, str]) -> None:
        desk, actions = bench.report, bench.parts["report.actions"]
        assert isinstance(desk, ReportSession) and isinstance(actions, Actions)
        desk.require_stored()
        self._desk, self._actions, self._reports = desk, actions, desk.reports
        self._round, self._notice = bench.session.round, ""
        self._study, self._report = self._now()
        super().__init__(bench, passwords, "Send to a PACS")
        self._project = bench.session.project.path
        self._scratch = pacs.sending_folder()
        self.files: list[Outgoing] = []
        hidden = bench.session.blind and not all(r.summary.finished for _, r in self._study)
        offered = {"report": bool(self._report.finished), "maps": not hidden}
        self.contents = {name: QCheckBox(title) for name, title in pacs.CONTENTS.items()}
        grid = QGridLayout()
        for index, (name, box) in enumerate(self.contents.items()):
            box.setEnabled(offered.get(name, True))
            box.setChecked(box.isEnabled() and name in _USUAL)
            box.clicked.connect(self._prepare)
            grid.addWidget(box, *divmod(index, 3))
        self._offered = [box for box in self.contents.values() if box.isEnabled()]
        self.list = table("Patient", "Study date", "Content", "Size", "Kind")
        self.summary = label()
        self.save = button("Save to a folder…", self._ask_folder)
        self.send = button("Send", self._send)
        self.send.setProperty("primary", True)
        for part in (self.save, button("Close", self.close), self.send):
            self.status_row.addWidget(part)
        self.setLayout(column(self.server_row, grid, self.list, self.summary, self.status_row))
        self.resize(860, 480)
        self.finished.connect(self.refresh)
        bench.session.closing.connect(self._scratch.cleanup)
        self.show()
        self._prepare()

    def refresh(self) -> None:
        idle, server = self.job is None, self.server
        if idle and self.isHidden():
            self._scratch.cleanup()
            self.deleteLater()
        for box in self._offered:
            box.setEnabled(idle)
        self.save.setEnabled(idle and bool(self.files))
        self.send.setEnabled(idle and bool(self.files) and server is not None)
        files = counted(len(self.files), "file")
        where = f"will go to {server.destination}" if server else "can go once a server is set up"
        self.summary.setText(f"{files}, naming the patient, {where}." if self.files else "")

    def save_to(self, folder: Path) -> None:
        saved = f"Saved {counted(len(self.files), 'file')}."
        self.run("Saving", pacs.save_copies, self.files, folder, done=lambda _: self.say(saved))

    def _now(self) -> tuple[Study, Report]:
        """The study that the dialog was opened for, whichever is on screen by now."""
        reports = self._reports
        assert reports
        project = reports.project
        study = [
            (record, project.readings.get(record.id, reports.reader, self._round))
            for record in project.images.many(record.id for record in reports.images)
        ]
        return study, reports.get()

    def _prepare(self) -> None:
        self._list([])
        self._study, self._report = self._now()
        contents = [name for name, box in self.contents.items() if box.isChecked()]
        folder = Path(tempfile.mkdtemp(dir=self._scratch.name))
        facts = self._report.facts if "report" in contents else None
        pdf = self._actions.typeset(self._report, facts) if facts else None
        arguments = (self._project, self._study, contents, pdf, folder)
        self.run("Preparing", pacs.prepare, *arguments, done=self._list)

    def _list(self, files: list[Outgoing]) -> None:
        self.files = files
        self.list.clear()
        for file in files:
            size = QLocale().formattedDataSize(
                file.size, 0, QLocale.DataSizeFormat.DataSizeSIFormat
            )
            cells = [file.patient, file.date, file.description, size, file.kind]
            self.list.addTopLevelItem(QTreeWidgetItem(cells))
        fit_columns(self.list)
        self.status.setText(self._notice if files else "There is nothing of these kinds to send.")
        self._notice = ""

    def _send(self) -> None:
        def sent(_: object) -> None:
            self.say(f"Sent {counted(len(self.files), 'file')}.")
            self.files = []

        self._desk.require_stored()
        if self._now() != (self._study, self._report):
            self._prepare()
            self._notice = "The study has changed, so the list was made again. Nothing is sent yet."
        elif server := self.ready_server():
            files, confirmed = self.files, list[Outgoing]()
            self.run(
                "Sending",
                partial(client.send, confirmed=confirmed),
                server,
                files,
                done=sent,
                cancelled=lambda: client.progress_words(files, confirmed),
            )

    def _ask_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self, "Save to", str(self.bench.file_dialogs.folder())
        ):
            self.save_to(Path(name))
