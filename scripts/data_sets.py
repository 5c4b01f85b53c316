"""The public data sets as projects, imported once into the cache folder."""

import argparse
import zlib
from pathlib import Path

from mammoviewer import locations
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.files import writing

SOURCES = {
    "CBIS-DDSM": "cbis-ddsm/manifest.csv",
    "mini-MIAS": "mini-mias",
    "CDD-CESM": "cdd-cesm/manifest.csv",
}


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), metavar="DIR")


def project_of(name: str, data: Path) -> Path:
    place = zlib.crc32(bytes(data.resolve()))
    path = locations.cache_folder() / "data sets" / f"{name} {place:08x}.mvproj"
    if not path.exists():
        with writing(path) as scratch, TerminalProgress() as progress:
            import_source((data / SOURCES[name]).resolve(), scratch, progress=progress)
    return path
