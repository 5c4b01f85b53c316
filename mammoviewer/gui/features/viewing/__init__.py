"""Looking at images: hangings, zoom, window, magnifier, corner text and measuring."""

from mammoviewer.gui.bench import Bench
from mammoviewer.gui.features.viewing import corners, hanging, looking, magnifier


def install(bench: Bench) -> None:
    for part in (hanging, looking, magnifier, corners):
        part.install(bench)
