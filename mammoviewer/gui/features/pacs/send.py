"""The send dialog. It lists each file and the destination, and sends exactly those."""

import tempfile
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QTreeWidgetItem

from mammoviewer.exchange.pacs import client
from mammoviewer.exchange.pacs.studies import Outgoing
from mammoviewer.exchange.text import counted
from mammoviewer.gui.bench import Bench
from mammoviewer.gui.features.pacs.base import PacsDialog, fit_columns, plain_button, table
from mammoviewer.gui.features.report.actions import Actions
from mammoviewer.gui.features.report.desk import Desk
from mammoviewer.gui.widgets import column, label
from mammoviewer.workflows import pacs

_USUAL = ("sr", "gsps", "seg", "report")


class SendDialog(PacsDialog):
    def __init__(self, bench: Bench, passwords: dict[str, str]) -> None:
        desk, actions = bench.parts["report"], bench.parts["report.actions"]
        assert isinstance(desk, Desk) and isinstance(actions, Actions)
        desk.require_stored()
        report, self._study = desk.report(), desk.study()
        self._pdf = actions.typeset(report, report.facts) if report and report.facts else None
        super().__init__(bench, passwords, "Send to a PACS")
        self._project = bench.session.project.path
        self._scratch = tempfile.TemporaryDirectory(
            prefix="mammoviewer-", ignore_cleanup_errors=True
        )
        self.files: list[Outgoing] = []
        hidden = bench.session.blind and not all(r.summary.finished for _, r in self._study)
        offered = {"report": self._pdf is not None, "maps": not hidden}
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
        self.save = plain_button("Save to a folder…", self._ask_folder)
        self.send = plain_button("Send", self._send)
        self.send.setProperty("primary", True)
        for part in (self.save, plain_button("Close", self.close), self.send):
            self.status_row.addWidget(part)
        self.setLayout(column(self.server_row, grid, self.list, self.summary, self.status_row))
        self.resize(860, 480)
        self.finished.connect(self.refresh)
        bench.closing.connect(self._scratch.cleanup)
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

    def _prepare(self) -> None:
        self._list([])
        contents = [name for name, box in self.contents.items() if box.isChecked()]
        folder = Path(tempfile.mkdtemp(dir=self._scratch.name))
        arguments = (self._project, self._study, contents, self._pdf, folder)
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
        self.status.setText("" if files else "There is nothing of these kinds for this study.")

    def _send(self) -> None:
        def sent(_: object) -> None:
            self.say(f"Sent {counted(len(self.files), 'file')}.")
            self.files = []

        if server := self.ready_server():
            self.run("Sending", client.send, server, self.files, done=sent)

    def _ask_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Save to", str(self.bench.folder())):
            self.save_to(Path(name))
