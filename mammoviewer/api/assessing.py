"""The shipped models' result for a study, or for each study of a source."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mammoviewer.api.arguments import AnyPath, as_path
from mammoviewer.api.boundary import public
from mammoviewer.api.models import AnyImage, checked_run, opened_source, views_of
from mammoviewer.domain.study import Study
from mammoviewer.domain.study_result import StudyResult
from mammoviewer.jobs.workers import with_workers
from mammoviewer.models import assessing, result_tables
from mammoviewer.models.batch import assess_all
from mammoviewer.models.breast_rows import BreastRows
from mammoviewer.models.request import result_among
from mammoviewer.models.result_tables import Rows
from mammoviewer.models.run import Run
from mammoviewer.models.sources import inputs_of
from mammoviewer.models.unfinished import NOT_KEPT, resuming
from mammoviewer.output import OutputFile, OutputFolder, Replacing
from mammoviewer.progress import Progress, silent


@public
def assess_study(
    study: Study | Sequence[AnyImage], *, device: str | None = None, progress: Progress = silent
) -> StudyResult:
    """Assess a project's study, or a list of the images or paths of one study. Nothing is stored.

    The result's `breasts` each have `side`, `suspicion`, `density`, `dense_share`, `basis` and
    `reason`. Its `calibration` says what a suspicion means.
    """
    by_view = assessing.assess(views_of(study), checked_run(device, False, progress))
    return replace(result_among(by_view[0]), not_searched="")


@public
def assess(
    source: AnyPath,
    output: AnyPath | None = None,
    *,
    sr: AnyPath | None = None,
    identify: bool = False,
    overwrite: bool = False,
    device: str | None = None,
    allow_download: bool = False,
    workers: int = 0,
    scheduler: str = "",
    progress: Progress = silent,
) -> Rows:
    """Give a row for each breast of each study of an image, a folder, a table or a project.

    `output` is a table to write, and `sr` a folder for each study's Mammography CAD SR. A project
    stores the results, and a later run skips those that still hold. The other keywords are the
    options of the `assess` command.
    """
    run = checked_run(device, allow_download, progress, scheduler)
    rows = assess_source(
        source,
        output,
        run,
        sr=sr,
        identify=identify,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
    ).rows
    for note in run.notes:
        warnings.warn(note, stacklevel=3)
    return rows


class AssessedSource(NamedTuple):
    """The rows of a source, and what their suspicions mean."""

    rows: Rows
    calibration: str
    reports: int
    """How many CAD reports were written."""


def assess_source(
    source: AnyPath,
    output: AnyPath | None,
    run: Run,
    *,
    sr: AnyPath | None,
    identify: bool,
    overwrite: bool,
    workers: int = 0,
    scheduler: str = "",
) -> AssessedSource:
    """The outputs are checked before any work is done. Each appears whole or not at all."""
    rows: Rows = []
    calibration, reports, unfit = "", 0, []
    with opened_source(source) as opened, ExitStack() as stack:

        def allowed(is_ours: Callable[[Path], bool]) -> Replacing:
            return Replacing(is_ours, inputs_of(as_path(source), opened), overwrite=overwrite)

        table = output and OutputFile(as_path(output), allowed(result_tables.is_breasts_table))
        if sr:
            # Deferred, so that a table alone does not wait for highdicom.
            from mammoviewer.exchange.dicom.exporting import is_our_cad_report, save_cad_reports
            from mammoviewer.exchange.dicom.source import UnfitImage

            folder = OutputFolder(as_path(sr), allowed(is_our_cad_report))
            scratch = stack.enter_context(folder.staged())
        breasts = BreastRows(opened, identify=identify)
        unfinished = stack.enter_context(resuming(table.path, run)) if table else NOT_KEPT
        spread = stack.enter_context(with_workers(run, workers, scheduler))
        for assessed in assess_all(opened, spread, unfinished=unfinished):
            rows += breasts.of(assessed)
            calibration = assessed.result.calibration
            if sr:
                try:
                    reports += len(save_cad_reports(assessed.study, assessed.results, scratch))
                except UnfitImage as error:
                    unfit.append(str(error))
        if table:
            result_tables.write_breasts(table, rows)
        if sr:
            folder.move_in(Path())
    if unfit:
        run.note(f"Studies with no CAD report: {len(unfit):,}. The first: {unfit[0]}")
    return AssessedSource(rows, calibration, reports)
