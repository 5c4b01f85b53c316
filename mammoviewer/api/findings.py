"""Making a finding from a script's arguments, and storing an edit under the window's rules."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Reading
from mammoviewer.domain.report import Report
from mammoviewer.domain.tangles import why_refused
from mammoviewer.errors import UserError
from mammoviewer.exchange.incoming.mask_files import traced
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.reporting.clear import against_clear


def outline_on(
    record: ImageRecord, box: ArrayLike | None, polygon: ArrayLike | None, mask: ArrayLike | None
) -> Outline:
    """The one shape that was given, checked as an import checks it."""
    try:
        outline = _outline(record.header.shape, box, polygon, mask)
        if cause := why_refused(outline):
            raise UserError(cause)
        if not to_geometry(outline).area:
            raise UserError("its outline has no area")
        if not min(outline.bounds.whole(record.header.shape).shape):
            raise UserError("its outline lies outside the image")
    except UserError as error:
        raise UserError(f"{record.path}: the finding was not added: {error}") from error
    return outline


def _outline(
    shape: tuple[int, int], box: ArrayLike | None, polygon: ArrayLike | None, mask: ArrayLike | None
) -> Outline:
    if sum(given is not None for given in (box, polygon, mask)) != 1:
        raise UserError("it needs exactly one of box, polygon and mask")
    if mask is not None:
        mask = np.asarray(mask)
        if mask.shape != shape:
            raise UserError(f"its mask's shape is {mask.shape}, and the image's is {shape}")
        if mask.dtype.kind not in "bui" and not np.isin(mask, (0, 1)).all():
            raise UserError("its mask holds fractions; threshold it first")
        return traced(mask.astype(bool))
    try:
        if polygon is not None:
            return Outline.polygon(polygon)
        return Outline.box(*np.asarray(box, float).tolist())
    except (TypeError, ValueError):
        form = "(x0, y0, x1, y1)" if polygon is None else "three or more (x, y) pairs"
        raise UserError(f"its outline must be {form}, in finite numbers") from None


def store_finding(
    project: Project, record: ImageRecord, reading: Reading, finding: Finding
) -> Finding:
    """Add a finding, and return it as stored. Call it in the transaction that read `reading`."""
    if _report(project, record, reading).finished:
        signed = f"{reading.reader.name} has signed this study's report"
        raise UserError(f"{record.path}: {signed}, so its findings are locked")
    finding = replace(finding, saw_model=reading.summary.saw_model)
    summary = replace(reading.summary, clear=False) if reading.summary.clear else None
    project.readings.apply(reading, Edit("Add finding", put=(finding,), summary=summary))
    return finding


def store_clear(project: Project, record: ImageRecord, reading: Reading) -> None:
    """Call an image clear. Call it in the transaction that read `reading`."""
    why = against_clear(reading.summary, record.header.side, _report(project, record, reading))
    if why or reading.findings:
        raise UserError(f"{record.path}: cannot be called clear, as {why or 'it has findings'}")
    if not reading.summary.clear:
        summary = replace(reading.summary, clear=True)
        project.readings.apply(reading, Edit("Mark clear", summary=summary))


def _report(project: Project, record: ImageRecord, reading: Reading) -> Report:
    return Reports(project, project.studies.of(record).images, reading.reader, reading.round).get()
