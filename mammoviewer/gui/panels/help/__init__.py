"""The palette of commands, the sheet of keys, and the About box."""

from PySide6.QtWidgets import QDialog

from mammoviewer import __version__
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.help.keys import KeySheet
from mammoviewer.gui.panels.help.palette import Palette
from mammoviewer.gui.widgets.controls import button, column, label, row


def install(bench: Application) -> None:
    add, show = bench.commands.add, bench.window.show_dialog
    add(
        "help.palette",
        "Find a command…",
        lambda: show(Palette(bench)),
        menu="Help",
        order=0,
        key="Ctrl+K",
        icon="text-search",
        toolbar=True,
    )
    add(
        "help.keys",
        "Keys and mouse…",
        lambda: show(KeySheet(bench)),
        menu="Help",
        order=1,
        key="F1",
    )
    add("help.about", "About MammoViewer", lambda: show(_about()), menu="Help", order=900)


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
