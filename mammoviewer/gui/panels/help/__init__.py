"""The manual, the palette of commands, the sheet of keys, and the About box."""

from PySide6.QtWidgets import QDialog

from mammoviewer import __version__, locations
from mammoviewer.errors import UserError
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.desktop import open_outside
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.help.doctor import DoctorDialog
from mammoviewer.gui.panels.help.keys import KeySheet
from mammoviewer.gui.panels.help.palette import Palette
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, column, label, row


def install(commands: Commands, window: MainWindow, session: Session) -> None:
    add, show = commands.section("Help", 0), window.show_dialog
    add("help.manual", "Manual", _open_manual, icon="book-open-variant")
    add(
        "help.palette",
        "Find a command…",
        lambda: show(Palette(commands)),
        "Ctrl+K",
        toolbar="text-search",
    )
    add("help.keys", "Keys and mouse…", lambda: show(KeySheet(commands)), "F1")
    add("help.doctor", "Check this computer…", lambda: show(DoctorDialog(window, session)))
    commands.section("Help", 900)("help.about", "About MammoViewer", lambda: show(_about()))


def _open_manual() -> None:
    page = locations.resources() / "manual" / "index.html"
    if not page.is_file():
        raise UserError("The manual is missing. Install MammoViewer again to get it")
    open_outside(page)


def _about() -> QDialog:
    dialog = QDialog()
    dialog.setWindowTitle("About MammoViewer")
    title = label(f"MammoViewer {__version__}")
    title.setStyleSheet("font-size: 20px")
    dialog.setLayout(
        column(
            title,
            label("A workstation for mammograms, for research and teaching. MIT licence."),
            label("It is not a certified medical device."),
            label(
                "The shipped models were trained on CBIS-DDSM (Lee and others, Scientific Data "
                "4:170177, 2017; CC BY 3.0). Built with Qt for Python, under the LGPL.",
                "muted",
            ),
            row(None, button("Close", dialog.accept)),
        )
    )
    dialog.setMinimumWidth(440)
    return dialog
