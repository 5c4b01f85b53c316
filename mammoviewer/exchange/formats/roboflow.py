"""Roboflow's tables of boxes, one in each split's folder: TensorFlow's and RetinaNet's."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.incoming.annotated import AnnotationSource
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.table import TableRow, read_table
from mammoviewer.exchange.text import FormatError, well_formed

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_RETINANET = ("filename", *_CORNERS, "class")
_TENSORFLOW = (*_RETINANET, "width", "height")


def claims(path: Path, start: bytes) -> bool:
    return path.name == "_annotations.csv"


def read(files: Sequence[Path], context: ImportContext) -> None:
    source = AnnotationSource(context)
    for path in files:
        rows = list(_rows(context, path))
        context.begin(path)
        context.consumed.add(path)
        context.resolver.expect((row.text("filename"), "") for row in rows)
        for row in context.each(rows, "rows"):
            with context.row(f"{context.place_of(path)}, row {row.line}"), well_formed("row"):
                _row(source, row)


def _rows(context: ImportContext, path: Path) -> Iterator[TableRow]:
    table = read_table(path, _TENSORFLOW)
    context.check_size(table.size)
    fields = table.fields(dict.fromkeys(_TENSORFLOW, ()))
    if not fields and len(table.columns) == len(_RETINANET):  # It has no header.
        fields = {name: at for at, name in enumerate(_RETINANET)}
        yield TableRow(table, 1, table.columns, fields)
    if missing := [name for name in _RETINANET if name not in fields]:
        raise FormatError(f"{path}: has no column called {missing[0]}")
    context.skip("column", *(n for at, n in enumerate(table.columns) if at not in fields.values()))
    yield from table.rows(fields)


def _row(source: AnnotationSource, row: TableRow) -> None:
    path = row.table.path
    entry = source.context.images.named(row.text("filename"), path.parent)
    row.check()
    stated, corners = row.numbers("height", "width"), row.numbers(*_CORNERS)
    image = source.image(entry, path, size=(int(stated[0]), int(stated[1])) if stated else None)
    if corners:
        image.add(source.finding(row.text("class")), Outline.box(*corners))
    image.finish(empty=not corners)
