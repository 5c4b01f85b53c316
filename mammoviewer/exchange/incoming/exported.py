"""What our own exports say of an image, beside its shapes."""

from collections.abc import Mapping
from pathlib import Path

from mammoviewer.domain.own_columns import COLUMN_PREFIX
from mammoviewer.exchange import terms
from mammoviewer.exchange.columns import IMAGE_KEY
from mammoviewer.exchange.dates import DateColumn
from mammoviewer.exchange.file_names import folded, parts_of
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.pairing import names_of
from mammoviewer.exchange.incoming.staged import Entry, RowCells
from mammoviewer.exchange.own_files import is_our_table
from mammoviewer.exchange.table import read_table

Facts = Mapping[str, str]
"""A row of an export's `images.csv`."""
_LISTING = "images.csv"
_is_listing = is_our_table(("image", "patient_id", "study"), lambda name: True)
_USED = (
    *("image", "patient_id", "study", "date", "side", "view", "rows", "columns", "frame", "split"),
    *("spacing_mm", "column_spacing_mm", "status", "density", "image_assessment"),
    *("read_by", IMAGE_KEY),
)


def restore(context: ImportContext, entry: Entry, facts: Facts, *, resized: bool = False) -> None:
    """Give the image its patient, view, split, labels and own columns again."""
    text = {**dict.fromkeys(_USED, ""), **facts}
    context.identify(entry, text["patient_id"], text["study"])
    context.set_date(entry, text["date"], DateColumn(()))
    spacing = [float(text[key]) for key in ("spacing_mm", "column_spacing_mm") if text[key]]
    context.correct(
        entry,
        side=terms.side_of(text["side"]),
        view=terms.view_of(text["view"]),
        split=text["split"],
        spacing_mm=() if resized else spacing,
    )
    context.say(entry, density=text["density"], assessment=text["image_assessment"])
    own = {n.removeprefix(COLUMN_PREFIX): c for n, c in facts.items() if c and n not in _USED}
    if own:
        entry.rows.append(RowCells(context.source, own, []))


class Listings:
    """The `images.csv` of the exports that files lie in."""

    def __init__(self, context: ImportContext) -> None:
        self._context = context
        self._rows: dict[Path, dict[str, Facts]] = {}

    def find(self, file: Path) -> tuple[Entry, Facts] | None:
        """The image that one of our exports wrote this file for, and its row."""
        for folder in file.parents[1:3]:
            if facts := self._listed(folder).get(names_of(file)[0]):
                self._context.consumed.add(folder / _LISTING)
                return self._context.images.named(
                    facts["image"], folder, key=facts[IMAGE_KEY]
                ), facts
        return None

    def _listed(self, folder: Path) -> dict[str, Facts]:
        if folder not in self._rows:
            rows = self._rows[folder] = {}
            if (folder / _LISTING).is_file() and _is_listing(folder / _LISTING):
                table = read_table(folder / _LISTING, _USED)
                fields = {name: at for at, name in enumerate(table.columns)}
                for row in table.rows(fields) if IMAGE_KEY in fields else ():
                    facts = {name: row.text(name) for name in fields}
                    rows |= dict.fromkeys(map(folded, _names(facts)), facts)
        return self._rows[folder]


def _names(facts: Facts) -> list[str]:
    """What the row's files may be called. With no pictures, `image` may be the original's path."""
    stem, frame = Path("".join(parts_of(facts["image"])[-1:])).stem, facts.get("frame", "")
    stems = [stem, f"{stem}-{facts[IMAGE_KEY]}"]
    return stems + [f"{each}-frame{frame:0>3}" for each in stems]
