"""What the search and send dialogs share: a choice of server, and one job with its progress."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QDialog, QLineEdit, QProgressBar, QTreeWidget

from mammoviewer.exchange.pacs.servers import Server, load_servers
from mammoviewer.gui.application import Application
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.widgets.controls import button, choice, label, row


class PacsDialog(QDialog):
    """Closing it lets a transfer go on; the status bar and the banner then tell of it."""

    def __init__(self, bench: Application, passwords: dict[str, str], title: str) -> None:
        servers = load_servers()
        super().__init__(bench.window)
        self.setWindowTitle(title)
        self.bench, self._passwords, self._servers = bench, passwords, servers
        self.job: Job | None = None
        self.servers = choice({})
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.server_row = row(label("Server", wrap=False), self.servers, self.password)
        self.server_row.addWidget(button("Servers…", self._edit_servers))
        self.server_row.setStretchFactor(self.servers, 1)
        self.status = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumHeight(8)
        self._bar.hide()
        self.stop = button("Cancel", self._cancel)
        self.stop.hide()
        self.status_row = row(self.status, self._bar, self.stop)
        self.status_row.setStretchFactor(self.status, 1)
        self._list_servers(str(bench.settings.value("pacs/server", "")))
        self.servers.activated.connect(self._server_chosen)
        bench.session.project_changed.connect(self.close)

    @property
    def server(self) -> Server | None:
        server = self._servers.get(self.servers.currentData())
        return replace(server, password=self.password.text()) if server else None

    def server_changed(self) -> None:
        """For subclasses, as is `refresh`."""

    def refresh(self) -> None:
        """Enable what can be done now."""

    def ready_server(self) -> Server | None:
        server = self.server
        if server and server.needs_password and not server.password:
            self.say(f"{server.password_prompt} is needed.", "warning")
            self.password.setFocus()
            return None
        if server:
            self._passwords[server.destination] = server.password
        return server

    def say(self, text: str, role: str = "") -> None:
        self.status.setText(text)
        self.status.setProperty("role", role)
        self.status.style().polish(self.status)
        if not self.isVisible() and not self.bench.session.presenting:
            self.bench.window.warn(text, "pacs") if role else self.bench.window.notify(text)

    def run(
        self,
        title: str,
        work: Callable[..., Any],
        *arguments: Any,
        done: Callable[[Any], object],
        cancelled: Callable[[], str] = str,
    ) -> None:
        """`cancelled` says how far the work had come."""

        def ended() -> None:
            if self.job is job:
                if job.cancelled and (reached := cancelled()):
                    self.fail(f"{title} was cancelled. {reached}")
                elif job.cancelled:
                    self.say(f"{title} was cancelled.")
                self._set_job(None)

        job = self.bench.jobs.start(
            title,
            work,
            *arguments,
            done=done,
            failed=lambda error: self.fail(str(error)),
            progressed=self._progressed,
            ended=ended,
            owner=self.bench.session.project,
        )
        self.say(f"{title}…")
        self._set_job(job)

    def _set_job(self, job: Job | None) -> None:
        self.job = job
        self._bar.setRange(0, 0)
        for part in (self._bar, self.stop):
            part.setVisible(job is not None)
        self.servers.setEnabled(job is None)
        self.refresh()

    def fail(self, text: str) -> None:
        if self.bench.session.presenting:
            self.bench.window.warn("A transfer with the PACS failed.", "pacs")
        self.say(text, "warning")

    def _progressed(self, job: Job) -> None:
        self.status.setText(job.text or f"{job.title}…")
        self._bar.setRange(0, 100 if job.share else 0)
        self._bar.setValue(round(100 * job.share))

    def _cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def _edit_servers(self) -> None:
        from mammoviewer.gui.panels.pacs.servers import ServersDialog

        dialog = ServersDialog(self.bench, self, self.servers.currentData() or "")
        dialog.saved.connect(self._servers_saved)
        dialog.open()

    def reload_servers(self) -> None:
        """Another dialog or the command line may have changed them."""
        if self.job is None and load_servers() != self._servers:
            self._servers_saved(self.servers.currentData() or "")

    def _servers_saved(self, name: str) -> None:
        self._servers = load_servers()
        self._list_servers(name)
        self._server_chosen()

    def _list_servers(self, wanted: str) -> None:
        self.servers.clear()
        for name, server in self._servers.items():
            self.servers.addItem(server.destination, name)
        self.servers.setPlaceholderText("None is set up yet")
        self.servers.setCurrentIndex(max(self.servers.findData(wanted), 0))
        self._show_password()

    def _server_chosen(self) -> None:
        self.bench.settings.setValue("pacs/server", self.servers.currentData() or "")
        self._show_password()
        self.server_changed()
        self.refresh()

    def _show_password(self) -> None:
        server = self.server
        self.password.setVisible(bool(server and server.needs_password))
        if server:
            self.password.setPlaceholderText("Token" if server.token else "Password")
            self.password.setText(self._passwords.get(server.destination, ""))


def table(*titles: str) -> QTreeWidget:
    widget = QTreeWidget()
    widget.setRootIsDecorated(False)
    widget.setAlternatingRowColors(True)
    widget.setHeaderLabels(titles)
    return widget


def fit_columns(widget: QTreeWidget) -> None:
    for index in range(widget.columnCount() - 1):
        widget.resizeColumnToContents(index)
        widget.setColumnWidth(index, min(widget.columnWidth(index) + 14, 280))
