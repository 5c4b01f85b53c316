"""The classes that a mask's values stand for, from a file beside the masks."""

import re
from contextlib import suppress
from pathlib import Path

from mammoviewer.domain.scheme import LabelClass
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.pairing import folders_above
from mammoviewer.exchange.table import read_table
from mammoviewer.exchange.text import read_json, read_text, well_formed
from mammoviewer.files import visible

SNAP_TITLE = "# ITK-SnAP Label Description File"
_SNAP_LINE = re.compile(r'^\s*(\d{1,5})((?:\s+\d{1,3}){3})(?:\s+[\d.]+){3}\s+"(.*)"', re.MULTILINE)
_SNAP_DEFAULT = re.compile(r"Label \d+")
_ROBOFLOW, _NNUNET = "_classes.csv", "dataset.json"


class Legends:
    """Finds ITK-SNAP's label descriptions, Roboflow's table of values, or nnU-Net's labels."""

    def __init__(self, context: ImportContext) -> None:
        self._context = context
        self._in_folder: dict[Path, dict[int, str]] = {}

    def of(self, mask: Path) -> dict[int, str]:
        """The name of each value. Empty if the mask's folder and those above have no legend."""
        folders = folders_above(self._context, mask.parent)
        return next(filter(None, map(self._legend_in, folders)), {})

    def _legend_in(self, folder: Path) -> dict[int, str]:
        if folder not in self._in_folder:
            found = self._in_folder[folder] = {}
            for file in visible(folder):
                if file.name == _ROBOFLOW:
                    found |= _roboflow(file)
                elif file.name == _NNUNET and (folder / "labelsTr").is_dir():
                    found |= _nnunet(file)
                elif file.suffix.lower() in (".txt", ".label") and _is_snap(file):
                    found |= self._snap(file)
                if found:
                    self._context.consumed.add(file)
                    break
        return self._in_folder[folder]

    def _snap(self, file: Path) -> dict[int, str]:
        names = {}
        for value, colour, name in _SNAP_LINE.findall(read_text(file, 1_000_000)):
            if int(value) and not _SNAP_DEFAULT.fullmatch(name):
                names[int(value)] = name
                self._context.declare(
                    LabelClass(name, colour=hex_colour(*map(int, colour.split())))
                )
        return names


def hex_colour(*parts: float) -> str:
    """`#rrggbb` from red, green and blue between 0 and 255."""
    return "#" + "".join(f"{min(max(round(part), 0), 255):02x}" for part in parts[:3])


def _is_snap(file: Path) -> bool:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return SNAP_TITLE.lower().encode() in opened.read(200).lower()
    return False


def _roboflow(file: Path) -> dict[int, str]:
    table = read_table(file, ("pixel value", "class"))
    rows = table.rows(table.fields({"pixel value": (), "class": ()}))
    return {int(value): row.text("class") for row in rows if (value := row.number("pixel value"))}


def _nnunet(file: Path) -> dict[int, str]:
    """Version 2 maps names to values, and version 1 the reverse. A region is a list of values."""
    with well_formed(f"list of labels in {file.name}"):
        labels = read_json(file)["labels"].items()
        pairs = ((a, b) if isinstance(b, str) else (b, a) for a, b in labels)
        return {int(v): name for v, name in pairs if not isinstance(v, list) and int(v)}
