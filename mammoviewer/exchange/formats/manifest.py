"""Any table with a row an image or a finding, including our own `findings.csv`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mammoviewer.domain.finding import Basis, Finding
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.exchange import terms
from mammoviewer.exchange.columns import (
    CLICK,
    COLUMNS,
    DESCRIPTORS,
    IMAGE_KEY,
    KNOWN,
    box_of,
    guess_fields,
    image_of,
    names_in,
    require_image,
    spacing_in,
)
from mammoviewer.exchange.dates import DateColumn
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.mask_files import EmptyMask, read_mask
from mammoviewer.exchange.incoming.staged import Entry, RowCells
from mammoviewer.exchange.incoming.tables.own_cells import OwnCellReader
from mammoviewer.exchange.table import (
    TableFile,
    TableRow,
    is_table,
    key_of,
    read_table,
    read_tables,
)
from mammoviewer.exchange.text import FormatError, RowError, quoted, read_json, well_formed
from mammoviewer.files import absolute
from mammoviewer.imaging.errors import ImageError

FINDINGS, IMAGES, OUTLINES = "findings.csv", "images.csv", "outlines.json"
MODEL_READER = "Model results"
DESCRIPTOR_PREFIX = "descriptor:"
"""Starts the name of a column that holds a descriptor with no column of its own."""
_OWN = ("finding_id", "outline", "edition")
_FINDING_FIELDS = {"mask", "pathology", "malignant", "finding", "label", "box_x0", "click_x"}
Mapped = tuple[TableFile, dict[str, int]]
"""A table, and the position of each of its fields."""
_TRUTH_FIELDS = {"mask", "pathology", "malignant", "finding", "label", "box_x0", "patient_id"}


def claims(path: Path, start: bytes) -> bool:
    """Whether it is a table of truth, and not a model's scores or a plain list."""
    if not is_table(path):
        return False
    table = read_table(path, KNOWN, peek=True)
    fields = guess_fields(table)
    named = path.stem.lower() == "manifest" or not _TRUTH_FIELDS.isdisjoint(fields)
    return "image" in fields and named and table.column("score") is None


def read(files: Sequence[Path], context: ImportContext) -> None:
    preferred = [file for file in files if file.stem.lower() in ("manifest", "findings")]
    chosen = preferred or files
    if len(chosen) > 1:
        names = ", ".join(file.name for file in chosen[:5])
        context.note(f"The folder holds several tables ({names}); import them one at a time")
        return
    path = chosen[0]
    tables = _sheets(context, path, context.options.columns)
    context.check_size(sum(table.size for table, _ in tables))
    if "reason" in tables[0][1] and not context.options.reader:
        context.staged.reader = MODEL_READER
    outlines: Any = {}
    if tables[0][1].keys() >= {"finding_id", "outline"}:
        if (listing := path.with_name(IMAGES)).is_file():
            images = read_table(listing, KNOWN)
            tables.insert(0, (images, _fields(images, {})))
            context.consumed.add(listing)
        if path.with_name(OUTLINES).is_file():
            outlines = read_json(path.with_name(OUTLINES))
        if path.with_name("masks").is_dir():
            context.note(
                f"Outlines come from {OUTLINES}; for edited masks, import the masks folder"
            )
    if "reader" not in context.options.columns:
        _keep_readers_apart(tables)
    named = any("reader" in fields for _, fields in tables)
    context.begin(path, names_readers=named and not context.options.reader)
    context.resolver.expect(names_in(tables))
    for (table, fields), reader in zip(tables, _readers(context, tables), strict=True):
        _read(context, table, fields, outlines if isinstance(outlines, dict) else {}, reader)
    for file in files:
        if file != path and file not in context.consumed:
            context.note(f"{file.name} was not imported; import it on its own")


def mapped_fields(table: TableFile, columns: Mapping[str, str]) -> dict[str, int]:
    """The guessed columns, overruled by the user's."""
    chosen = {}
    for field, name in columns.items():
        if field not in COLUMNS:
            raise FormatError(f"{quoted(field)} is not a field; the fields: {', '.join(COLUMNS)}")
        if name and (position := table.column(name)) is None:
            raise FormatError(f"{table.path}: has no column called {quoted(name)}")
        if name and position is not None:
            chosen[field] = position
    guessed = guess_fields(table).items()
    return {f: at for f, at in guessed if f not in columns and at not in chosen.values()} | chosen


def _fields(table: TableFile, columns: Mapping[str, str]) -> dict[str, int]:
    fields = mapped_fields(table, columns)
    require_image(table, fields)
    fields |= table.fields(dict.fromkeys(_OWN, ()))
    return fields | {n: at for at, n in enumerate(table.columns) if n.startswith(DESCRIPTOR_PREFIX)}


def _sheets(context: ImportContext, path: Path, columns: Mapping[str, str]) -> list[Mapped]:
    """The sheets that name images. A column that the user has mapped may be on one only."""
    tables = read_tables(path, [*KNOWN, *columns.values()])

    def present(table: TableFile) -> dict[str, str]:
        return {f: n for f, n in columns.items() if not n or table.column(n) is not None}

    main = max(tables, key=lambda table: (len(present(table)), len(guess_fields(table))))
    context.staged.columns, context.staged.fields = main.columns, mapped_fields(main, columns)
    used = [table for table in tables if "image" in mapped_fields(table, present(table))] or [main]
    for table in tables:
        if table not in used:
            context.note(f"{table.name} was not imported, as it has no column called image")
    return [(table, _fields(table, present(table))) for table in used]


def _keep_readers_apart(tables: Sequence[Mapped]) -> None:
    """Take `read_by` for the reader if it gives an image several, which no export of ours does."""
    columns = [(table, fields, table.fields({"reader": ["read_by"]})) for table, fields in tables]
    readers: dict[str, set[str]] = defaultdict(set)
    for table, fields, column in columns:
        if table.column("read_by") is None:
            continue
        for row in table.rows(column | fields):
            readers[row.text(IMAGE_KEY) or image_of(row)].add(row.text("reader"))
    if any(len(names - {""}) > 1 for names in readers.values()):
        for _, fields, column in columns:
            fields |= column | fields


def _readers(context: ImportContext, tables: Sequence[Mapped]) -> Iterator[str]:
    """For each sheet, a reader of its own if it goes over an earlier sheet's ground again."""
    earlier: list[tuple[set[str], set[str], set[str]]] = []
    for table, fields in tables:
        rows = list(table.rows(fields)) if table.sheet and "reader" not in fields else []
        images, kinds = ({key_of(row.text(name)) for row in rows} for name in ("image", "finding"))
        used = fields.keys() & _FINDING_FIELDS
        again = any(
            used & their_fields and kinds & their_kinds and len(images & theirs) > len(images) / 2
            for their_fields, their_kinds, theirs in earlier
        )
        earlier.append((used, kinds, images))
        reader = f"{context.staged.reader} ({table.sheet})" if again else ""
        if again:
            context.note(
                f"{table.name} repeats an earlier sheet's images, so it is reader {reader}"
            )
        yield reader


def _read(
    context: ImportContext,
    table: TableFile,
    fields: dict[str, int],
    outlines: dict[str, Any],
    reader: str,
) -> None:
    ours = ("rows", "columns", "read_by", "origin", "method", "saw_model")
    own = OwnCellReader(
        table,
        (
            at
            for at, name in enumerate(table.columns)
            if at not in fields.values() and not (IMAGE_KEY in fields and name in ours)
        ),
    )
    folder, dates = table.path.parent, DateColumn(row.text("date") for row in table.rows(fields))
    for row in context.each(table.rows(fields), "rows", table.size):
        with context.row(row.place):
            mask = absolute(folder / row.text("mask")) if row.text("mask") else None
            patient, key = row.text("patient_id"), row.text(IMAGE_KEY)
            entry = context.named(image_of(row), folder, patient=patient, key=key, other_than=mask)
            row.check()
            _image(context, entry, row, dates)
            if row.text("reason"):
                raise RowError(f"the model gave no result: {row.text('reason')}")
            named = "" if context.options.reader else row.text("reader")
            exact, found = outlines.get(row.text("finding_id")), list[str]()
            entry.rows.append(RowCells(context.source, own.cells(row, own._names), found))
            found += _reading(context, entry, row, exact, named or reader)


def _image(context: ImportContext, entry: Entry, row: TableRow, dates: DateColumn) -> None:
    context.identify(entry, row.text("patient_id"), row.text("study"))
    context.correct(entry, split=terms.split_of(row.text("split")))
    for field in ("side", "view", "date", "spacing_mm"):
        try:
            if field == "side":
                context.correct(entry, side=terms.side_of(row.text(field)))
            elif field == "view":
                context.correct(entry, view=terms.view_of(row.text(field)))
            elif field == "date":
                context.set_date(entry, row.text(field), dates)
            else:
                context.correct(entry, spacing_mm=spacing_in(row))
        except RowError as error:
            context.warn(f"{error}; the rest of the row is used")


def _reading(
    context: ImportContext, entry: Entry, row: TableRow, exact: Any, reader: str
) -> list[str]:
    kind, pathology, label = (row.text(field) for field in ("finding", "pathology", "label"))
    assessment = terms.category(row.text("assessment"))
    normal = any(map(terms.is_normal, (kind, pathology, label)))
    outlines, method = _places(context, entry, row, exact, normal)
    normal |= not outlines and terms.yes_or_no(kind) is False
    finding = _finding(row, assessment)
    if "reason" in row.fields:  # One of our tables of a model's results.
        finding = replace(finding, basis=Basis.OPINION, saw_model=True)
    if normal and (outlines or finding.pathology == "malignant"):
        raise RowError("calls the image normal, and also gives a finding")
    denied = next(filter(terms.denies, (kind, label)), "")
    if denied and not (normal or outlines or finding.pathology != "unknown"):
        if assessment != "1":
            context.warn(
                f"{quoted(denied)} is no finding, and does not say that the image is normal"
            )
        kind = label = ""
    given = (kind, row.text("mask"), row.text("margin"), row.text("morphology"))
    found = not normal and bool(outlines or any(given) or _is_understood(finding, pathology))
    if not normal and not found and (pathology or label):
        raise RowError(
            f"{quoted(pathology or label)} is not normal, benign or malignant; "
            "if the column holds 1 and 0, map it to the field malignant"
        )
    if found and not terms.knows_pathology(pathology):
        context.warn(
            f"pathology {quoted(pathology)} is not benign or malignant; it is left unknown"
        )
    frame = int(row.number("frame") or 0) if entry.record.header.frames > 1 else 0
    places: Sequence[Outline | None] = outlines or [None]
    ids = []
    for outline in places if found else ():
        placed = replace(finding, outline=outline, frame=frame, method=method)
        ids.append(context.add(entry, placed, reader=reader))
    overall = terms.category(row.text("image_assessment")) or ("" if found else assessment)
    negative = not found and (key_of(row.text("status")) == "clear" or assessment == "1")
    density = terms.category(row.text("density"))
    context.say(entry, clear=normal or negative, density=density, assessment=overall, reader=reader)
    return ids


def _is_understood(finding: Finding, pathology: str) -> bool:
    named = finding.pathology != "unknown" or finding.kind not in ("unspecified", "other")
    return named or (bool(pathology) and terms.knows_pathology(pathology))


def _finding(row: TableRow, assessment: str) -> Finding:
    kind, flag = row.text("finding"), row.text("malignant")
    flagged = {True: "malignant", False: "benign", None: flag}[terms.yes_or_no(flag)]
    finding = terms.labelled(
        kind if terms.yes_or_no(kind) is None else "",
        row.text("pathology") or flagged,
        assessment=assessment,
    )
    label = terms.from_label(row.text("label"))
    if finding.kind == "unspecified":
        descriptors = {**label.descriptors, **finding.descriptors}
        finding = replace(finding, kind=label.kind, descriptors=descriptors)
    if finding.pathology == "unknown":
        finding = replace(finding, pathology=label.pathology)
    named = {name.removeprefix("mass_"): terms.category(row.text(name)) for name in DESCRIPTORS}
    for name in row.fields:
        if name.startswith(DESCRIPTOR_PREFIX):
            named[name.removeprefix(DESCRIPTOR_PREFIX)] = row.text(name)
    patient, lesion = row.text("patient_id"), row.text("lesion")
    return replace(
        finding,
        descriptors={**finding.descriptors, **{name: term for name, term in named.items() if term}},
        basis=terms.basis_of(row.text("basis")) if row.text("basis") else finding.basis,
        note=row.text("note"),
        edition=row.text("edition"),
        lesion=lesion and f"{patient}/{lesion}",  # Lesions are often numbered within a patient.
    )


def _places(
    context: ImportContext, entry: Entry, row: TableRow, exact: Any, normal: bool
) -> tuple[list[Outline], str]:
    """The row's outlines, from its mask, box or click, and how they were made."""
    if row.text("mask"):
        try:
            path = context.resolver.find_mask(
                row.text("mask"), row.table.path.parent, entry.record.path
            )
            outlines, method = read_mask(context, entry, path)
            return list(outlines.values()), method
        except (RowError, ImageError) as error:
            if isinstance(error, EmptyMask) and normal:
                return [], ""
            if isinstance(error, EmptyMask):
                entry.mask_faults.append(str(error))
            plain = _plain_place(row, exact)
            instead = f"its {plain.shape} is used" if plain else "the finding has no place"
            context.warn(f"{error}; {instead}")
            entry.incomplete = True
    plain = _plain_place(row, exact)
    return [plain] if plain else [], ""


def _plain_place(row: TableRow, exact: Any) -> Outline | None:
    box = box_of(row)
    if box and any(box):  # Some tables fill the box of a normal image with zeros.
        outline = None if exact is None else _stored(exact)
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


def _stored(data: Any) -> Outline:
    with well_formed(f"outline in {OUTLINES}"):
        return Outline.from_json(data)
