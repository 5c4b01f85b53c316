"""Opening a file in the program that the user's system has for it."""

import sys
from pathlib import Path

from PySide6.QtCore import QProcess, QProcessEnvironment, QUrl
from PySide6.QtGui import QDesktopServices

from mammoviewer.errors import UserError


def open_outside(path: Path) -> None:
    url = QUrl.fromLocalFile(path)
    bundled_on_linux = sys.platform == "linux" and getattr(sys, "frozen", False)
    if not (_xdg_open(url) if bundled_on_linux else QDesktopServices.openUrl(url)):
        raise UserError(f"{path.name}: no program could be started to open this file")


def _xdg_open(url: QUrl) -> bool:
    """PyInstaller points these variables into the bundle, whose libraries break other programs."""
    environment = QProcessEnvironment.systemEnvironment()
    for name in ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH"):
        environment.remove(name)
    if original := environment.value("LD_LIBRARY_PATH_ORIG"):
        environment.insert("LD_LIBRARY_PATH", original)
    process = QProcess()
    process.setProgram("xdg-open")
    process.setArguments([bytes(url.toEncoded().data()).decode()])
    process.setProcessEnvironment(environment)
    return bool(process.startDetached())
