"""Searching an archive, retrieving from it and sending to it."""

from PySide6.QtWidgets import QDialog

from mammoviewer.domain.reading import Role
from mammoviewer.gui.application import Application


def install(bench: Application) -> None:
    session = bench.session
    passwords: dict[str, str] = {}  # For as long as the window is open, and never on disk.

    def allowed() -> bool:
        return not session.presenting and session.reader.role is not Role.LEARNER

    def search() -> None:
        from mammoviewer.gui.panels.pacs.search import SearchDialog

        dialog = bench.window.findChild(SearchDialog) or SearchDialog(bench, passwords)
        dialog.reload_servers()
        _raise(dialog)

    def send() -> None:
        from mammoviewer.gui.panels.pacs.send import SendDialog

        _raise(SendDialog(bench, passwords))

    bench.commands.add(
        "pacs.search",
        "Search a PACS…",
        search,
        menu="File",
        order=3,
        key="Ctrl+L",
        enabled=allowed,
    )
    bench.commands.add(
        "pacs.send",
        "Send the study to a PACS…",
        send,
        menu="Report",
        order=100,
        key="Ctrl+Shift+L",
        enabled=lambda: bench.navigator.hanging and allowed(),
    )


def _raise(dialog: QDialog) -> None:
    dialog.show()
    dialog.raise_()
    dialog.activateWindow()
