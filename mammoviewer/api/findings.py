"""Making a finding from a script's arguments, and storing an edit under the window's rules."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from mammoviewer.api.outlines import as_outline
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Reading
from mammoviewer.domain.tangles import why_refused
from mammoviewer.errors import UserError
from mammoviewer.exchange.incoming.mask_files import traced
from mammoviewer.project.store import Project
from mammoviewer.reporting.guard import ReportGuard, stored_report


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
    return as_outline(box=box, polygon=polygon)


def store_finding(
    project: Project, record: ImageRecord, reading: Reading, finding: Finding
) -> Finding:
    """Add a finding, and return it as stored. Call it in the transaction that read `reading`."""
    edit = reading.completed(Edit("Add finding", put=(finding,)))
    if _guard(project).locking_report(record, reading, edit):
        signed = f"{reading.reader.name} has signed this study's report"
        raise UserError(f"{record.path}: {signed}, so its findings are locked")
    project.readings.apply(reading, edit)
    return edit.put[0]


def store_clear(project: Project, record: ImageRecord, reading: Reading) -> None:
    """Call an image clear. Call it in the transaction that read `reading`."""
    why = _guard(project).why_not_clear(record, reading)
    if why or reading.findings:
        raise UserError(f"{record.path}: cannot be called clear, as {why or 'it has findings'}")
    if not reading.summary.clear:
        summary = replace(reading.summary, clear=True)
        project.readings.apply(reading, Edit("Mark clear", summary=summary))


def _guard(project: Project) -> ReportGuard:
    return ReportGuard(partial(stored_report, project))
