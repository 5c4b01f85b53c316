"""CBIS-DDSM: the four official tables, and the folders as they are downloaded.

The tables' file names do not match a download's, and often swap crop and mask. So a row is found
by its case folder or its series folder, and the mask is told from the crop by its size.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mammoviewer.domain.outline import Outline
from mammoviewer.exchange import terms
from mammoviewer.exchange.columns import KNOWN, guess_fields
from mammoviewer.exchange.file_names import IMAGE_SUFFIXES
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.mask_files import EmptyMask, read_mask
from mammoviewer.exchange.incoming.staged import Entry, RowCells
from mammoviewer.exchange.incoming.tables.own_cells import OwnCellReader
from mammoviewer.exchange.table import TableFile, TableRow, is_table, read_table, read_tables
from mammoviewer.exchange.text import FormatError, RowError, quoted
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.read import read_header

_PATHS = {
    "image": ("image file path",),
    "crop": ("cropped image file path",),
    "roi": ("ROI mask file path",),
}
_KNOWN = [*KNOWN, *(name for names in _PATHS.values() for name in names)]
_CASE = re.compile(r"(?i)(mass|calc)-(training|test)_P_\d{5}_(left|right)_(cc|mlo)(_\d+)?")
_DESCRIPTORS = ("shape", "margin", "morphology", "distribution", "assessment", "subtlety")
_FIELDS = (*_DESCRIPTORS, "patient_id", "side", "view", "density", "finding", "pathology")
Index = dict[str, list[Path]]


def claims(path: Path, start: bytes) -> bool:
    return is_table(path) and _fields(read_table(path, _KNOWN, peek=True)).keys() >= _PATHS.keys()


def read(files: Sequence[Path], context: ImportContext) -> None:
    index = _index(context)
    for path in files:
        tables = read_tables(path, _KNOWN)
        used = [each for each in tables if "image" in _fields(each)] or tables[:1]
        context.skip_sheets(tables, used)
        for table in used:
            fields = _fields(table)
            own = OwnCellReader.beside(table, fields)
            if lacking := [names[0] for field, names in _PATHS.items() if field not in fields]:
                raise FormatError(f"{path}: has no column called {quoted(lacking[0])}")
            for row in context.each(table.rows(fields), path.name, table.size):
                with context.row(row.place):
                    _row(context, row, index, own)
    if context.staged.source.is_dir():
        # Crops, and cases that these tables do not describe, are not images to add.
        cases = [file for file in context.resolver.files if _CASE.search(file.as_posix())]
        context.skip_files(*(file for file in cases if file not in context.consumed))
        context.consumed.update(cases)


def _fields(table: TableFile) -> dict[str, int]:
    guessed = {field: at for field, at in guess_fields(table).items() if field in _FIELDS}
    return guessed | table.fields(_PATHS)


def _index(context: ImportContext) -> Index:
    """Image files by the case that their path names, and by their folder, which may be a UID."""
    index: Index = defaultdict(list)
    for file in context.resolver.everything():
        if file.suffix.lower() in IMAGE_SUFFIXES:
            cases = [match[0] for match in _CASE.finditer(file.as_posix())]
            index[file.parent.name.casefold()].append(file)
            if cases and cases[-1] != file.parent.name:
                index[cases[-1].casefold()].append(file)
    return dict(index)


def _files(given: str, index: Index) -> list[Path]:
    parts = given.replace("\\", "/").casefold().split("/")
    case = _CASE.search(given)
    by_series = index.get(parts[-2], []) if len(parts) > 2 else []
    return by_series or (index.get(case[0].casefold(), []) if case else [])


def _row(context: ImportContext, row: TableRow, index: Index, own: OwnCellReader) -> None:
    row.check()
    case = _CASE.search(row.text("image"))
    if case is None:
        raise RowError(f"{quoted(row.text('image'))} names no CBIS-DDSM case")
    films = _files(row.text("image"), index)
    if len(films) > 1:
        films = [film for film in films if film.suffix.lower() == ".dcm"] or films
    if len(films) != 1:
        raise RowError(f"{'several images' if films else 'no image'} of {case[0]} found")
    entry, patient = context.images.at(films[0]), row.text("patient_id")
    context.begin(row.table.path, case[1].casefold())
    context.correct(
        entry,
        patient_id=patient,
        study_uid=patient,
        side=terms.side_of(row.text("side")),
        view=terms.view_of(row.text("view")),
        split=terms.split_of(case[2]),
    )
    descriptors = {name: terms.category(row.text(name)) for name in _DESCRIPTORS}
    finding = terms.labelled(row.text("finding"), row.text("pathology"), **descriptors)
    candidates = {*_files(row.text("roi"), index), *_files(row.text("crop"), index)} - {films[0]}
    context.consumed |= candidates
    try:
        outline, method = _outline(context, entry, sorted(candidates))
        finding = replace(finding, outline=outline, method=f"CBIS-DDSM {method}")
    except (RowError, ImageError) as error:
        if isinstance(error, EmptyMask):
            entry.mask_faults.append(str(error))
        context.warn(f"{error}; the finding has no place")
        entry.incomplete = True
    entry.rows.append(RowCells(context.source, own.cells(row), [context.add(entry, finding)]))
    density = terms.category(row.text("density"))
    context.say(entry, density="" if density == "0" else density)


def _outline(context: ImportContext, entry: Entry, candidates: list[Path]) -> tuple[Outline, str]:
    if not candidates:
        raise RowError("its mask was not found")
    shapes = {path: read_header(path).shape for path in candidates}
    own = entry.record.header.shape
    mask = max(shapes, key=lambda path: (shapes[path] == own, shapes[path][0] * shapes[path][1]))
    context.skip_files(*(path for path in candidates if path != mask))
    outlines, method = read_mask(context, entry, mask)
    return Outline.polygons(part for outline in outlines.values() for part in outline.parts), method
