"""Searching an archive, retrieving from it and sending to it."""

from PySide6.QtCore import QSettings

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.pacs.search import SearchDialog
from mammoviewer.gui.panels.pacs.send import SendDialog
from mammoviewer.gui.panels.pacs.server_chooser import ServerChooser
from mammoviewer.gui.panels.pacs.servers import ServersDialog
from mammoviewer.gui.state.session import Session


def install(
    session: Session,
    commands: Commands,
    window: MainWindow,
    navigator: StudyNavigator,
    report: ReportSession,
    file_dialogs: FileDialogs,
    settings: QSettings,
) -> None:
    passwords: dict[str, str] = {}  # For as long as the window is open, and never on disk.

    def chooser() -> ServerChooser:
        return ServerChooser(settings, passwords, editor)

    def editor(current: str) -> ServersDialog:
        return ServersDialog(window, session, file_dialogs, current)

    def search() -> None:
        dialog = window.findChild(SearchDialog) or SearchDialog(
            window, session, navigator, chooser()
        )
        if dialog.job is None:
            dialog.chooser.reload()
        dialog.show()
        dialog.raise_()
        dialog.activateWindow()

    def send() -> None:
        report.require_stored()
        SendDialog(window, session, report, file_dialogs, chooser()).activateWindow()

    shows = Content.IDENTITY | Content.PROJECT
    commands.section("File", 3, shows=shows)("pacs.search", "Search a PACS…", search, "Ctrl+L")
    add = commands.section("Report", 100, shows=shows, enabled=lambda: navigator.study)
    add("pacs.send", "Send the study to a PACS…", send, "Ctrl+Shift+L")
