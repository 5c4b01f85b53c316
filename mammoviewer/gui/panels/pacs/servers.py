"""Setting up servers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QListWidget, QSpinBox, QWidget

from mammoviewer.errors import UserError
from mammoviewer.exchange.pacs import client
from mammoviewer.exchange.pacs.servers import Server, load_servers, save_servers
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.job_dialog import JobDialog
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, column, row

_LINES = {
    "name": ("Name", ""),
    "address": ("Address", "host:port, or https://host/dicom-web"),
    "ae_title": ("Its AE title", ""),
    "own_ae_title": ("Our AE title", ""),
    "user": ("User", "If it asks for a login"),
    "ca_file": ("Trust", "The system's authorities"),
    "certificate": ("Our certificate", "If it asks for one"),
    "key": ("Its key", "If that is a file of its own"),
}
_DIMSE = ("ae_title", "own_ae_title", "move_port", "tls")
_WEB = ("user", "token")
_TLS = ("ca_file", "certificate", "key")


class ServersDialog(JobDialog):
    """Adds, changes, tests and removes servers."""

    saved = Signal(str)

    def __init__(
        self, window: MainWindow, session: Session, file_dialogs: FileDialogs, current: str
    ) -> None:
        self._servers = load_servers()
        super().__init__(window, session, "PACS servers")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._file_dialogs = file_dialogs
        self.list = QListWidget()
        self.list.setMaximumWidth(180)
        self.lines = {name: QLineEdit(placeholderText=hint) for name, (_, hint) in _LINES.items()}
        self.tls, self.token = QCheckBox("Use TLS"), QCheckBox("Log in with a bearer token")
        self.move_port = QSpinBox(maximum=65535, prefix="C-MOVE, listening on port ")
        self.move_port.setSpecialValueText("C-GET (needs no open port)")
        self.timeout = QSpinBox(minimum=1, maximum=3600, suffix=" s")
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.password.setPlaceholderText("For the test only; it is never stored")
        self._fields: dict[str, QWidget] = {**self.lines, "tls": self.tls, "token": self.token}
        self._fields["move_port"] = self.move_port
        titles = {name: title for name, (title, _) in _LINES.items()} | {"move_port": "Retrieve by"}
        self._form = QFormLayout()
        for name in ("name", "address", *_DIMSE, *_WEB):
            self._form.addRow(titles.get(name, ""), self._fields[name])
        self._form.addRow("Password", self.password)
        for name in _TLS:
            self._form.addRow(titles[name], self.lines[name])
            self._add_browsing(self.lines[name])
        self._form.addRow("Time-out", self.timeout)
        self.test = button("Test", self._test)
        self.save = button("Save", self._save, primary=True)
        self.remove = button("Remove", self._remove)
        left = column(self.list, row(button("New", self._new), self.remove))
        buttons = self.footer(self.test, button("Close", self.close), self.save)
        self.setLayout(whole := row(left, column(self._form, None, buttons)))
        whole.setStretch(1, 1)
        self.save.setDefault(True)
        self.resize(760, 440)
        self.list.addItems(list(self._servers))
        self.list.currentTextChanged.connect(self._show)
        for signal in (self.tls.toggled, self.token.toggled):
            signal.connect(self._show_rows)
        for name in ("address", "user"):
            self.lines[name].textChanged.connect(self._show_rows)
        self._show("")
        if current in self._servers:
            self.list.setCurrentRow(list(self._servers).index(current))
        self.lines["name"].setFocus()

    def _add_browsing(self, line: QLineEdit) -> None:
        def browse() -> None:
            start = Path(line.text()) if line.text() else None
            line.setText(str(self._file_dialogs.ask_file("PEM file", start=start) or line.text()))

        position = QLineEdit.ActionPosition.TrailingPosition
        line.addAction(theme.icon("folder-open-outline"), position).triggered.connect(browse)

    def _applying(self) -> list[str]:
        """The fields that apply to the kind of address that is entered."""
        address = self.lines["address"].text().strip().lower()
        web = "://" in address
        encrypted = address.startswith("https") if web else self.tls.isChecked()
        return ["name", "address", *(_WEB if web else _DIMSE), *(_TLS if encrypted else ())]

    def _show_rows(self) -> None:
        applying = self._applying()
        for name, field in self._fields.items():
            self._form.setRowVisible(field, name in applying)
        login = bool(self.lines["user"].text()) or self.token.isChecked()
        self._form.setRowVisible(self.password, login and "user" in applying)

    def _show(self, name: str) -> None:
        # The class's own attributes are the defaults.
        server = self._servers.get(name, Server)
        for key, line in self.lines.items():
            line.setText(getattr(server, key, ""))
        self.tls.setChecked(server.tls)
        self.token.setChecked(server.token)
        self.move_port.setValue(server.move_port)
        self.timeout.setValue(round(server.timeout))
        self.password.clear()
        self.status.clear()
        self.remove.setEnabled(name in self._servers)
        self._show_rows()

    def _entered(self) -> Server | None:
        values = {name: line.text().strip() for name, line in self.lines.items()}
        others = {"tls": self.tls.isChecked(), "token": self.token.isChecked()}
        entered: dict[str, Any] = {**values, **others, "move_port": self.move_port.value()}
        try:
            settings = {name: entered[name] for name in self._applying()}
            return Server(**settings, timeout=float(self.timeout.value()))
        except UserError as error:
            self.say(str(error), warning=True)
            return None

    def _new(self) -> None:
        self.list.setCurrentRow(-1)
        self._show("")
        self.lines["name"].setFocus()

    def _others(self) -> dict[str, Server]:
        item = self.list.currentItem()
        return {k: server for k, server in load_servers().items() if not item or k != item.text()}

    def _save(self) -> None:
        if server := self._entered():
            others = self._others()
            if server.name in others:
                self.say(f"Another server is called {server.name} already.", warning=True)
                return
            save_servers(others | {server.name: server})
            self.saved.emit(server.name)
            self.close()

    def _remove(self) -> None:
        save_servers(others := self._others())
        self._servers = others
        self.list.takeItem(self.list.currentRow())
        self.saved.emit("")

    def _test(self) -> None:
        if server := self._entered():
            server = replace(server, password=self.password.text())
            answers = f"{server.destination} answers."
            self.start("Connecting", client.echo, server, done=lambda _: self.say(answers))
