"""The commands for presentation mode and for exporting a figure."""

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.presenting import Presenter
from mammoviewer.gui.state.session import Session


def install(
    commands: Commands, session: Session, presenter: Presenter, file_dialogs: FileDialogs
) -> None:
    def export() -> None:
        if path := file_dialogs.ask_figure():
            presenter.export_figure(path)

    commands.section("Teach", 0)(
        "teach.present",
        "Presentation mode",
        presenter.present,
        "F5",
        toolbar="presentation",
        checked=False,
    )
    add = commands.section("File", 390, enabled=lambda: session.loaded)
    add("file.figure", "Export the view as a figure…", export, "Ctrl+Shift+E")
