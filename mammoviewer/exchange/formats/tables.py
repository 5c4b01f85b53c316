"""The `csv` export, which `manifest` reads again."""

import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.own_columns import ColumnType, typed
from mammoviewer.domain.scheme import descriptors_of
from mammoviewer.exchange.columns import DESCRIPTORS, IMAGE_KEY
from mammoviewer.exchange.formats.manifest import DESCRIPTOR_PREFIX, FINDINGS, IMAGES, OUTLINES
from mammoviewer.exchange.incoming.tables.own_cells import COLUMN_PREFIX
from mammoviewer.exchange.outgoing.dataset import Export, ExportOptions
from mammoviewer.exchange.outgoing.pictures import ExportedFrame, pictures
from mammoviewer.exchange.pseudonyms import image_key
from mammoviewer.exchange.table import key_of, write_table
from mammoviewer.progress import Progress

_IMAGE_COLUMNS = (
    *("image", "patient_id", "study", "side", "view", "rows", "columns", "frame", "spacing_mm"),
    *("column_spacing_mm", "split", "status", "density", "image_assessment", "read_by"),
    IMAGE_KEY,
)
FINDING_COLUMNS = (
    *("image", "x0", "y0", "x1", "y1", "pathology", "finding", "basis", "outline", "frame"),
    *("assessment", *DESCRIPTORS, "edition", "lesion", "note", "patient_id", "side", "view"),
    *("split", "read_by", "origin", "method", "saw_model", "finding_id", IMAGE_KEY),
)
_ELSEWHERE = ("date", "reader", "frames", "findings", "image_id", "patient_number", "study_number")
"""In tables with identity, or in the Python API's rows."""
_OURS = {key_of(name) for name in (*_IMAGE_COLUMNS, *FINDING_COLUMNS, *_ELSEWHERE)}
_DESCRIPTOR_COLUMNS = {name.removeprefix("mass_"): name for name in (*DESCRIPTORS, "assessment")}


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    found = pictures(dataset, progress, pixels=dataset.options.images)
    write_tables(found, folder, dataset.options)


def write_tables(found: Iterable[ExportedFrame], folder: Path, options: ExportOptions) -> None:
    findings: list[dict[str, object]] = []
    images, outlines = [], {}
    for picture in found:
        picture.save(folder / "images")
        cells = picture.case.cells
        images.append(image_row(picture, options) | own_row(cells.image))
        for finding in picture.findings:
            key, own = f"f{len(findings) + 1}", own_row(cells.of_finding(finding.id))
            findings.append(images[-1] | finding_row(finding) | own | {"finding_id": key})
            if finding.outline:
                outlines[key] = finding.outline.to_json()
    further = ["date"] * options.identify + [*map(heading_of, options.columns)]
    write_table(folder / IMAGES, [*_IMAGE_COLUMNS, *further], images)
    columns = with_descriptors([*FINDING_COLUMNS, *further], findings)
    write_table(folder / FINDINGS, columns, findings)
    (folder / OUTLINES).write_text(json.dumps(outlines, separators=(",", ":")), encoding="utf-8")


def write_own_columns(dataset: Export, folder: Path) -> None:
    """The chosen columns, for a format that has no `images.csv`."""
    if dataset.options.columns:
        rows = (
            {"image": case.name, IMAGE_KEY: image_key(case.record.digest)}
            | own_row(case.cells.image)
            for case in dataset.written
        )
        headings = map(heading_of, dataset.options.columns)
        write_table(folder / "columns.csv", ("image", IMAGE_KEY, *headings), rows)


@lru_cache(maxsize=4096)
def heading_of(name: str) -> str:
    """What an own column is called beside ours."""
    taken = key_of(name) in _OURS or name.startswith((COLUMN_PREFIX, DESCRIPTOR_PREFIX))
    return COLUMN_PREFIX + name if taken else name


def own_row(cells: Mapping[str, str]) -> dict[str, object]:
    """A negative number stays a number, where text with a sign would be taken for a formula."""
    return {
        heading_of(name): Decimal(cell)
        if cell[0] == "-" and typed(cell)[0] is ColumnType.NUMBER
        else cell
        for name, cell in cells.items()
    }


def image_name(picture: ExportedFrame, options: ExportOptions) -> str:
    """What leads to the image again: our copy of it, else its file, else its pseudonym."""
    if options.images:
        return f"images/{picture.name}.png"
    return str(picture.case.record.path) if options.identify else picture.name


def image_row(picture: ExportedFrame, options: ExportOptions) -> dict[str, object]:
    case = picture.case
    header, reading = case.record.header, case.reading
    return {
        "image": image_name(picture, options),
        "patient_id": case.patient,
        "study": case.study,
        **({"date": header.study_date} if options.identify else {}),
        "side": header.side,
        "view": header.view,
        "rows": header.rows,
        "columns": header.columns,
        "frame": picture.frame,
        "spacing_mm": header.spacing and header.spacing.row,
        "column_spacing_mm": header.spacing and header.spacing.column,
        "split": case.split,
        "status": reading.status.value,
        "density": reading.summary.density,
        "image_assessment": reading.summary.assessment,
        "read_by": reading.reader.name,
        IMAGE_KEY: image_key(case.record.digest),
    }


def finding_row(finding: Finding) -> dict[str, object]:
    row: dict[str, object] = {
        _DESCRIPTOR_COLUMNS.get(name, DESCRIPTOR_PREFIX + name): term
        for name, term in descriptors_of(finding).items()
    }
    if finding.outline:
        row |= finding.outline.bounds._asdict() | {"outline": finding.outline.shape.value}
    return row | {
        "pathology": finding.pathology.value,
        "finding": finding.class_name,
        "basis": finding.basis.value,
        "edition": finding.edition,
        "lesion": finding.lesion,
        "note": finding.note,
        "origin": finding.origin.value,
        "method": finding.method,
        "saw_model": int(finding.saw_model),
    }


def with_descriptors(columns: Iterable[str], rows: Iterable[Mapping[str, object]]) -> list[str]:
    further = {name for row in rows for name in row if name.startswith(DESCRIPTOR_PREFIX)}
    return [*columns, *sorted(further)]
