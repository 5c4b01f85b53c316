"""Where a table's row puts its findings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.exchange import terms
from mammoviewer.exchange.columns import CLICK, box_of
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.mask_files import EmptyMask, read_mask
from mammoviewer.exchange.incoming.sizes import Size, frame_of, placed
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.incoming.tables.labels import as_one, says_normal
from mammoviewer.exchange.table import TableRow
from mammoviewer.exchange.text import RowError, quoted, well_formed
from mammoviewer.imaging.errors import ImageError

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")
_CHEST_WALL = 4
"""So many times brighter than the opposite edge is an edge that is surely the chest wall."""


@dataclass(frozen=True)
class RowPlaces:
    """A row's outlines."""

    outlines: Sequence[Outline] = ()
    method: str = ""
    """Set if they come from a mask, and so are in the image's pixels."""
    kind: Kind = Kind.UNSPECIFIED
    """What the name of their column says that they are, as `mass_boxes` does."""


def places_of(context: ImportContext, entry: Entry, row: TableRow, exact: Any) -> RowPlaces:
    """From the row's mask, or else its boxes or click. `exact` is our export's own outline."""
    if row.text("mask"):
        try:
            path = context.resolver.find_mask(
                row.text("mask"), row.table.path.parent, entry.record.path
            )
            outlines, method = read_mask(context, entry, path)
            return RowPlaces(list(outlines.values()), method)
        except (RowError, ImageError) as error:
            if isinstance(error, EmptyMask) and says_normal(row):
                return RowPlaces()
            if isinstance(error, EmptyMask):
                entry.mask_faults.append(str(error))
            plain = _plain_place(row, exact)
            instead = f"its {plain.shape} is used" if plain else "the finding has no place"
            context.warn(f"{error}; {instead}")
            entry.incomplete = True
    for field in ("boxes", "boxes_yx"):
        if boxes := list(_boxes(row, field)):
            column = row.table.columns[row.fields[field]]
            kind = terms.labelled(re.sub(r"(?i)b?box(es)?", "", column)).kind
            return RowPlaces(boxes, kind=Kind.UNSPECIFIED if kind is Kind.OTHER else kind)
    plain = _plain_place(row, exact)
    return RowPlaces([plain] if plain else [])


def in_place(
    context: ImportContext,
    entry: Entry,
    row: TableRow,
    findings: Sequence[Finding],
    places: RowPlaces,
) -> list[Finding]:
    """A finding for each outline, and those of other types than the outlines' without a place."""
    number = row.number("frame") if entry.record.header.frames > 1 else None
    frame = None if number is None else int(number)
    main, rest = None, findings
    if places.outlines and places.kind is Kind.UNSPECIFIED:
        main, rest = as_one(findings), []
    elif places.outlines:
        own = [f for f in findings if f.kind in (places.kind, Kind.UNSPECIFIED)]
        rest = [f for f in findings if f not in own]
        main = replace(own[0], kind=places.kind) if own else Finding(None, places.kind)
    outlined = [replace(main, outline=o, method=places.method) for o in places.outlines if main]
    if places.method:
        outlined = [replace(finding, frame=frame_of(entry, frame)) for finding in outlined]
    else:
        for outline in places.outlines:
            context.plausible(outline)
        outlined = [placed(context, entry, f, size=_size(row, f), frame=frame) for f in outlined]
    return [*outlined, *(placed(context, entry, finding, frame=frame) for finding in rest)]


def turned_to_side(
    context: ImportContext, entry: Entry, finding: Finding, side: str | None
) -> Finding:
    """The finding in stored pixels, if it was drawn with the chest wall on the breast's side."""
    if finding.outline is None or side is None:
        return finding
    values = entry.record.load(finding.frame).values()
    left, right = (float(values[:, edge].mean() - values.min()) for edge in (0, -1))
    own, other = (right, left) if side == "R" else (left, right)
    if other <= _CHEST_WALL * own:
        return finding
    context.note("Boxes were turned by 180° where the set's own code turns the picture so")
    rows, columns = entry.record.header.shape
    x0, y0, x1, y1 = finding.outline.bounds
    return replace(finding, outline=Outline.box(columns - x1, rows - y1, columns - x0, rows - y0))


def _size(row: TableRow, finding: Finding) -> Size | None:
    """The size of the picture that the row was made for."""
    size = row.numbers("image_rows", "image_columns")
    if size is None or finding.outline is None:
        return None
    box = finding.outline.bounds
    is_the_boxes = abs(size[0] - box.height) <= 1 and abs(size[1] - box.width) <= 1
    return None if is_the_boxes else (round(size[0]), round(size[1]))


def _boxes(row: TableRow, field: str) -> Iterator[Outline]:
    """Those in one cell, with any brackets and separators."""
    cell = row.text(field)
    numbers = [float(number) for number in _NUMBER.findall(cell)]
    order = "x0 y0 x1 y1" if field == "boxes" else "y0 x0 y1 x1"
    fault = f"{quoted(cell)} is not {order} for each box"
    if len(numbers) % 4 or re.search(r"\w", _NUMBER.sub("", cell)):
        raise RowError(fault)
    for start in range(0, len(numbers), 4):
        a, b, c, d = numbers[start : start + 4]
        if c < a or d < b:
            raise RowError(fault)
        yield Outline.box(a, b, c, d) if field == "boxes" else Outline.box(b, a, d, c)


def _plain_place(row: TableRow, exact: Any) -> Outline | None:
    box = box_of(row, fractions=True)
    if box and any(box):  # Some tables fill the box of a normal image with zeros.
        if (row.number("rotation") or 0) % 180:
            raise RowError(
                "its box is turned, and the table does not say which way or about what; "
                "if that column means something else, leave it out (--column rotation=)"
            )
        with well_formed("outline of our export"):
            outline = None if exact is None else Outline.from_json(exact)
        if outline and all(abs(a - b) < 0.01 for a, b in zip(outline.bounds, box, strict=True)):
            return outline  # Otherwise someone has edited the box since the export.
        if not box.width and not box.height:
            return Outline.point(box.x0, box.y0)
        return (Outline.ellipse if row.text("outline") == Shape.ELLIPSE else Outline.box)(*box)
    if click := row.numbers(*CLICK):
        x, y = click
        radius = row.number("radius")
        if radius:
            return Outline.ellipse(x - radius, y - radius, x + radius, y + radius)
        return Outline.point(x, y)
    return None
