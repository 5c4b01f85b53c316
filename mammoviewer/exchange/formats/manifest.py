"""Any table with a row a patient, study, breast, image or finding, including our `findings.csv`."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from mammoviewer.exchange import terms
from mammoviewer.exchange.columns import (
    DESCRIPTOR_PREFIX,
    IMAGE_KEY,
    KNOWN,
    LABEL_FIELDS,
    PLACE_FIELDS,
    guess_fields,
    names_images,
    names_in,
    require_image,
)
from mammoviewer.exchange.incoming.annotated import MODEL_READER
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.tables.mapped import MappedTable, mapped_fields, present
from mammoviewer.exchange.incoming.tables.owners import Owners
from mammoviewer.exchange.incoming.tables.readers import MAIN_TABLES, use_read_by, with_readers
from mammoviewer.exchange.incoming.tables.rows import TableReader
from mammoviewer.exchange.table import TableFile, is_table, read_table, read_tables
from mammoviewer.exchange.text import FormatError, read_json

FINDINGS, IMAGES, OUTLINES = "findings.csv", "images.csv", "outlines.json"
_OWN = ("finding_id", "outline", "edition")
_NOT_TRUTH = ("score", "suspicion", "series uid")
"""Columns of a model's results, and of the list that comes with a download from TCIA."""


def claims(path: Path, start: bytes) -> bool:
    """Whether it says something of images, and is not a model's scores or a plain list."""
    if not is_table(path):
        return False
    table = read_table(path, KNOWN, peek=True)
    fields = guess_fields(table)
    if IMAGE_KEY in fields and path.stem not in (*MAIN_TABLES, "columns"):
        says_more = not fields.keys().isdisjoint({*LABEL_FIELDS, *PLACE_FIELDS, "patient_id"})
    else:
        says_more = len(table.columns) > 1 or path.stem.lower() == "manifest"
    others = _NOT_TRUTH[:1] if "image" in fields else _NOT_TRUTH
    is_other = "read_by" not in table.columns and any(table.column(n) is not None for n in others)
    return names_images(fields) and says_more and not is_other


def only_labels(path: Path) -> bool:
    """Whether the table gives no places, so that it can describe another file's outlines."""
    table = read_table(path, KNOWN, peek=True)
    return PLACE_FIELDS.isdisjoint(guess_fields(table)) and "read_by" not in table.columns


def read(files: Sequence[Path], context: ImportContext) -> None:
    tables = _tables(context, files)
    context.check_size(sum(each.table.size for each in tables))
    if "reason" in tables[0].fields and not context.options.reader:
        context.staged.reader = MODEL_READER
    if "reader" not in context.options.columns:
        use_read_by(tables)
    tables = with_readers(context, tables)
    used = {each.table.path for each in tables}
    context.skip_files(*(file for file in files if file not in used and file.name != IMAGES))
    if len(used) > 1:
        for each in tables:
            each.given = {"split": terms.split_in(each.table.path.stem)}
    owners = Owners(context)
    tables.sort(key=lambda each: not each.names_files)
    for path, group in groupby(tables, lambda each: each.table.path):
        _read_file(context, path, list(group), owners)
    staged = context.staged
    if staged.source in used and staged.unused and not (staged.entries or tables[0].names_files):
        raise FormatError(
            f"{staged.source}: has no column called image, and no row leads to one by its patient "
            f"or study; the first: {staged.unused[0].cause}"
        )


def _read_file(
    context: ImportContext, path: Path, sheets: list[MappedTable], owners: Owners
) -> None:
    outlines: Any = {}
    if _is_our_findings(sheets[0]):
        if (listing := path.with_name(IMAGES)).is_file():
            images = _mapped(read_table(listing, KNOWN), {})
            images.reader = sheets[0].reader
            sheets.insert(0, images)
            if "reader" in sheets[1].fields:
                images.fields |= images.table.fields({"reader": ["read_by"]})
        if path.with_name(OUTLINES).is_file():
            outlines = read_json(path.with_name(OUTLINES))
        context.consumed |= {listing, path.with_name(OUTLINES)}
    named = any("reader" in each.fields for each in sheets)
    context.begin(path, names_readers=named and not context.options.reader)
    context.resolver.expect(names_in([(each.table, each.fields) for each in sheets]))
    for each in sheets:
        TableReader(context, each, owners, outlines if isinstance(outlines, dict) else {}).read()


def _is_our_findings(mapped: MappedTable) -> bool:
    return mapped.fields.keys() >= {"finding_id", "outline"}


def _tables(context: ImportContext, files: Sequence[Path]) -> list[MappedTable]:
    """The sheets that name images. A column that the user has mapped may be on one only."""
    columns = context.options.columns
    files = sorted(files, key=lambda file: file.stem.lower() not in MAIN_TABLES)
    tables = [table for file in files for table in read_tables(file, [*KNOWN, *columns.values()])]
    main = max(tables, key=lambda table: (len(present(table, columns)), len(guess_fields(table))))
    context.staged.columns, context.staged.fields = main.columns, mapped_fields(main, columns)
    used = [t for t in tables if names_images(mapped_fields(t, present(t, columns)))] or [main]
    context.skip_sheets(tables, used)
    mapped = [_mapped(table, present(table, columns)) for table in used]
    listings = {each.table.path.with_name(IMAGES) for each in mapped if _is_our_findings(each)}
    mapped = [each for each in mapped if each.table.path not in listings]
    return [each for each in mapped if "reason" not in each.fields] or mapped[:1]


def _mapped(table: TableFile, columns: Mapping[str, str]) -> MappedTable:
    fields = mapped_fields(table, columns)
    if not names_images(fields):
        require_image(table, fields)
    fields |= table.fields(dict.fromkeys(_OWN, ())) if "image" in fields else {}
    fields |= {n: at for at, n in enumerate(table.columns) if n.startswith(DESCRIPTOR_PREFIX)}
    # Outside our own tables, such an id is the user's.
    return MappedTable(table, fields, keep=() if IMAGE_KEY in fields else ("finding_id",))
