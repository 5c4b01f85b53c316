"""Looking at images: hangings, zoom, window, magnifier, corner text and measuring."""

from mammoviewer.gui.bench import Bench
from mammoviewer.gui.features.viewing import (
    corners,
    correcting,
    hanging,
    looking,
    magnifier,
    measuring,
    monitors,
)


def install(bench: Bench) -> None:
    for part in (hanging, looking, magnifier, corners, measuring, correcting, monitors):
        part.install(bench)
