"""Images that arrive after the CAD report of their study, and get its marks."""

from collections.abc import Sequence
from functools import cache, partial

from mammoviewer.domain.image import ImageRecord
from mammoviewer.exchange.incoming.context import Entry, ImportContext
from mammoviewer.exchange.incoming.staged import Staged
from mammoviewer.exchange.incoming.store import store_results
from mammoviewer.project.cad_reports import reports_of, reports_of_study
from mammoviewer.project.store import Project


def stage_marks(entries: Sequence[Entry], context: ImportContext) -> None:
    if (project := context.project) is None:
        return
    reports_for = cache(partial(reports_of_study, project))
    for entry in entries:
        if reports := reports_for(entry.record.header.study_uid):
            # Deferred: pydicom would delay the window's first image.
            from mammoviewer.exchange.incoming.cad_reports import stage_held

            known = project.images.by_digest(entry.record.digest)
            had = reports_of(project, known.id) if known else {}
            stage_held([report for report in reports if report.uid not in had], entry, context)


def store_marks(project: Project, records: Sequence[ImageRecord]) -> None:
    """For images that have just been added without an import."""
    studies = {record.header.study_uid for record in records}
    reported = {study for study in studies if reports_of_study(project, study)}
    for record in (record for record in records if record.header.study_uid in reported):
        context = ImportContext(Staged(record.path), project)
        entries = context.images.with_uid(record.header.instance_uid)
        stage_marks(entries, context)
        with project.transaction():
            store_results(project, record.id, [e for e in entries if e.record.id == record.id])
