"""The row in which the search and send dialogs choose a server and take its password."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSettings, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from mammoviewer.exchange.pacs.servers import Server, load_servers
from mammoviewer.gui.panels.pacs.servers import ServersDialog
from mammoviewer.gui.widgets.controls import button, choice, label, row


class ServerChooser(QWidget):
    """Remembers the last server in the settings, and passwords only in `passwords`."""

    changed = Signal()
    incomplete = Signal(str)
    """What the user still has to enter."""

    def __init__(
        self, settings: QSettings, passwords: dict[str, str], editor: Callable[[str], ServersDialog]
    ) -> None:
        super().__init__()
        self._settings, self._passwords, self._editor = settings, passwords, editor
        self.box = choice({})
        self.box.setPlaceholderText("None is set up yet")
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        edit = button("Servers…", self._edit)
        self.setLayout(layout := row(label("Server", wrap=False), self.box, self.password, edit))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setStretchFactor(self.box, 1)
        self._list(str(settings.value("pacs/server", "")))
        self.box.activated.connect(self._chosen)

    @property
    def server(self) -> Server | None:
        server = self._servers.get(self.box.currentData())
        return replace(server, password=self.password.text()) if server else None

    def ready_server(self) -> Server | None:
        """The chosen server, unless its password is missing."""
        server = self.server
        if server and server.needs_password and not server.password:
            self.incomplete.emit(f"{server.password_prompt} is needed.")
            self.password.setFocus()
            return None
        if server:
            self._passwords[server.destination] = server.password
        return server

    def reload(self) -> None:
        """Take in what another dialog or the command line has changed."""
        if load_servers() != self._servers:
            self._saved(self.box.currentData() or "")

    def _edit(self) -> None:
        dialog = self._editor(self.box.currentData() or "")
        dialog.setParent(self.window(), dialog.windowFlags())
        dialog.saved.connect(self._saved)
        dialog.open()

    def _saved(self, name: str) -> None:
        self._list(name)
        self._chosen()

    def _list(self, wanted: str) -> None:
        self._servers = load_servers()
        self.box.clear()
        for name, server in self._servers.items():
            self.box.addItem(server.destination, name)
        self.box.setCurrentIndex(max(self.box.findData(wanted), 0))
        self._show_password()

    def _chosen(self) -> None:
        self._settings.setValue("pacs/server", self.box.currentData() or "")
        self._show_password()
        self.changed.emit()

    def _show_password(self) -> None:
        server = self.server
        self.password.setVisible(bool(server and server.needs_password))
        if server:
            self.password.setPlaceholderText("Token" if server.token else "Password")
            self.password.setText(self._passwords.get(server.destination, ""))
