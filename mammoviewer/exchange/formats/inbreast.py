"""INbreast: its table, and an OsiriX ROI file for each image with findings."""

import math
import plistlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange import terms
from mammoviewer.exchange.file_names import IMAGE_SUFFIXES, is_mask, is_picture, stem_of
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.staged import Entry, RowCells
from mammoviewer.exchange.incoming.tables.own_cells import OwnCellReader
from mammoviewer.exchange.table import TableRow, is_table, read_table, read_tables
from mammoviewer.exchange.text import FormatError, RowError, quoted, read_bytes, well_formed

SPACING_MM = 0.07
_FIELDS = {"file name": (), "acr": (), "bi-rads": (), "laterality": (), "view": ()}
_TELLING = ("file name", "acr", "bi-rads", "acquisition date")
_FILE = re.compile(r"(\d+)_([0-9a-z]+)_MG_[LR]_[A-Z]+_ANON", re.IGNORECASE)
_POINT = re.compile(r"\(\s*([^\s,]+)\s*,\s*([^\s,]+)\s*\)")
_USED_OF_A_ROI = ("Name", "Type", "Point_px", "NumberOfPoints", "IndexInImage")
_NO_REGION = {5: "ruler", 12: "angle", 13: "text", 14: "arrow"}
"""OsiriX's numbers for these tools."""
Index = dict[str, list[Path]]


def claims(path: Path, start: bytes) -> bool:
    if path.suffix.lower() == ".xml":
        return b"<plist" in start and re.search(rb">\s*(NumberOf)?ROIs\s*<", start) is not None
    if not is_table(path):
        return False
    table = read_table(path, _FIELDS, peek=True)
    return all(table.column(name) is not None for name in _TELLING)


def read(files: Sequence[Path], context: ImportContext) -> None:
    index: Index = defaultdict(list)
    for file in context.resolver.everything():
        if file.suffix.lower() in IMAGE_SUFFIXES and not is_mask(file):
            stem = stem_of(file.name)
            for key in {stem, stem.partition("_")[0]}:
                index[key].append(file)
    tables = [file for file in files if file.suffix.lower() != ".xml"]
    outlines = [file for file in files if file not in tables]
    if tables and not outlines:
        beside = (file for file in context.resolver.files if file.suffix.lower() == ".xml")
        outlines = [file for file in beside if file.stem.isdecimal()]
    context.skip_files(*tables[1:])
    for path in tables[:1]:
        context.begin(path, "table")
        every = read_tables(path, _FIELDS)
        sheets = [table for table in every if table.column("file name") is not None]
        if not sheets:
            raise FormatError(f"{path}: has no column called File Name")
        context.skip_sheets(every, sheets)
        for table in sheets:
            fields = table.fields(_FIELDS)
            own = OwnCellReader.beside(table, fields)
            for row in context.each(table.rows(fields), "rows", table.size):
                with context.row(row.place):
                    _row(context, row, index, own)
    for path in context.each(outlines, "ROI files"):
        if path.stem.endswith("_muscle"):  # The pectoral muscle's edge is no finding.
            context.skip_files(path)
        else:
            with context.row(path.name):
                _roi_file(context, path, index)
    waiting = sum(not entry.is_read for entry in context.staged.entries.values())
    if waiting:
        context.note(f"Images above BI-RADS 1 with no ROI file, which stay unread: {waiting:,}")


def _image(context: ImportContext, name: str, index: Index, beside: Path) -> Entry:
    if not name:
        raise RowError("names no image")
    found = index.get(name.casefold(), [])
    if not (name.isdecimal() and len(name) > 6):  # No number of INbreast's, so perhaps not unique.
        stems = {stem_of(file.name) for file in found}
        near = (context.resolver.annotated_by(beside, stem, is_picture) for stem in stems)
        found = list(filter(None, near))
    found = [file for file in found if file.suffix.lower() == ".dcm"] or found
    if len(found) != 1:
        raise RowError(f"{'several images' if found else 'no image'} called {quoted(name)} found")
    entry = context.images.at(found[0])
    if named := _FILE.match(found[0].name):  # The only place where the patient is given.
        context.correct(entry, patient_id=named[2])
        if entry.record.header.dicom and entry.record.header.spacing is None:
            context.correct(entry, spacing_mm=[SPACING_MM])
    return entry


def _row(context: ImportContext, row: TableRow, index: Index, own: OwnCellReader) -> None:
    entry = _image(
        context, re.sub(r"[.,\s]", "", terms.category(row.text("file name"))), index, row.table.path
    )
    row.check()
    entry.rows.append(RowCells(context.source, own.cells(row), []))
    side, view = terms.side_of(row.text("laterality")), terms.view_of(row.text("view"))
    context.correct(entry, side=side, view=view)
    assessment, density = terms.category(row.text("bi-rads")), terms.category(row.text("acr"))
    context.say(entry, clear=assessment == "1", density=density, assessment=assessment)


def _roi_file(context: ImportContext, path: Path, index: Index) -> None:
    entry = _image(context, path.stem, index, path)
    context.begin(path, "outlines")
    try:
        content = plistlib.loads(read_bytes(path, 50_000_000), fmt=plistlib.FMT_XML)
    except (ExpatError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise FormatError(f"{path}: is not a sound OsiriX ROI file: {error}") from error
    with well_formed("OsiriX ROI file"):
        rois = [(image, roi) for image in content["Images"] for roi in image["ROIs"]]
    for number, (image, roi) in enumerate(rois, 1):
        with context.row(f"{path.name}, ROI {number}", entry), well_formed("OsiriX ROI"):
            context.skip("attribute", *(key for key in roi if key not in _USED_OF_A_ROI))
            name = str(roi.get("Name", "")).strip()
            finding = terms.labelled("" if re.fullmatch(r"Unnamed|Point \d+", name) else name)
            tool = _NO_REGION.get(roi.get("Type"))
            if tool and finding.kind in (Kind.UNSPECIFIED, Kind.OTHER):
                context.warn(f"is a {tool}, not a region")
                continue
            frame = int(image.get("ImageIndex", 0))
            context.add(entry, replace(finding, outline=_outline(roi["Point_px"]), frame=frame))


def _outline(texts: Any) -> Outline:
    matches = [_POINT.fullmatch(text.strip()) for text in texts]
    if not matches or not all(matches):
        raise RowError("its points are missing, or not written as (x, y)")
    points = [(float(match[1]), float(match[2])) for match in matches if match]
    if len(set(points)) == 1:
        return Outline.point(*points[0])
    if len(set(points)) == 2:  # A fleck too thin for a contour: a line, one pixel wide.
        start, end = np.array(sorted(set(points)))
        along = (end - start) / (2 * math.dist(start, end))
        across = along[::-1] * (1, -1)
        start, end = start - along, end + along
        return Outline.polygon([start - across, end - across, end + across, start + across])
    return Outline.polygon(points)
