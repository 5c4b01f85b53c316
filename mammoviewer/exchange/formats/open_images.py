"""Open Images: a table of boxes in fractions of the picture, and one of the classes' names."""

import re
from collections.abc import Sequence
from pathlib import Path

from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.incoming.annotated import AnnotationSource
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.table import TableRow, read_table
from mammoviewer.exchange.text import RowError

_CORNERS = ("XMin", "YMin", "XMax", "YMax")
_NEEDED = ("ImageID", "LabelName", *_CORNERS)
_MARKS = {"IsOccluded": "occluded", "IsTruncated": "truncated", "IsGroupOf": "iscrowd"}
_FIELDS = (*_NEEDED, "Confidence", *_MARKS)
_DESCRIPTIONS = re.compile(r"class[-_]?descriptions.*\.csv$|^classes\.csv$", re.IGNORECASE)


def claims(path: Path, start: bytes) -> bool:
    text = start[:2000].replace(b"\0", b"").lower()
    return all(name.lower().encode() in text for name in _NEEDED)


def read(files: Sequence[Path], context: ImportContext) -> None:
    source, names = AnnotationSource(context), _class_names(context)
    for path in files:
        table = read_table(path, _FIELDS)
        fields = table.fields(dict.fromkeys(_FIELDS, ()))
        context.check_size(table.size)
        context.begin(path)
        context.consumed.add(path)
        others = (name for at, name in enumerate(table.columns) if at not in fields.values())
        context.skip("column", *others)
        context.resolver.expect((row.text("ImageID"), "") for row in table.rows(fields))
        for row in context.each(table.rows(fields), "rows", table.size):
            with context.row(row.place):
                _row(source, row, names)


def _class_names(context: ImportContext) -> dict[str, str]:
    """By a class's id. The table may have no header, so its first line counts too."""
    names: dict[str, str] = {}
    beside = context.folder.parent.glob("metadata/*.csv")
    for file in (*context.resolver.files, *beside):
        if _DESCRIPTIONS.search(file.name):
            table = read_table(file, ("LabelName", "DisplayName"))
            lines = (table.columns, *(cells for _, cells in table.lines()))
            names |= {cells[0]: cells[1] for cells in lines if len(cells) > 1}
            context.consumed.add(file)
    return names


def _row(source: AnnotationSource, row: TableRow, names: dict[str, str]) -> None:
    path = row.table.path
    image = source.image(source.context.images.named(row.text("ImageID"), path.parent), path)
    row.check()
    corners, confidence = row.numbers(*_CORNERS), row.number("Confidence")
    if corners is None:
        raise RowError("has no box")
    if confidence == 0:
        raise RowError("its confidence is 0, which says that the class is absent")
    marks = {name: row.text(column) == "1" for column, name in _MARKS.items()}
    label = names.get(row.text("LabelName"), row.text("LabelName"))
    finding = source.finding(label, marks, None if confidence == 1 else confidence)
    image.add(finding, Outline.box(*image.from_fractions(corners).ravel()))
