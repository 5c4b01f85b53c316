"""Looking at images: hangings, zoom, window, magnifier, corner text and measuring."""

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.viewing import (
    corners,
    correcting,
    hanging,
    looking,
    magnifier,
    measuring,
    monitors,
)


def install(bench: Application) -> None:
    for part in (hanging, looking, magnifier, corners, measuring, correcting, monitors):
        part.install(bench)
