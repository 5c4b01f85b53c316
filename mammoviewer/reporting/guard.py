"""The edits that a report forbids, in the window and in scripts alike."""

from collections.abc import Callable
from dataclasses import dataclass

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Edit, Reading, Role
from mammoviewer.domain.report import Report
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.reporting.clear import against_clear


def stored_report(project: Project, record: ImageRecord, reading: Reading) -> Report:
    """The report that a reading of this image belongs to."""
    return Reports(project, project.studies.of(record).images, reading.reader, reading.round).get()


@dataclass(frozen=True)
class ReportGuard:
    """A signed study's lesions are locked, and no image is clear against its assessment."""

    report_of: Callable[[ImageRecord, Reading], Report]
    """Called only where the answer depends on the report."""

    def locking_report(self, record: ImageRecord, reading: Reading, edit: Edit) -> Report | None:
        """The signed report that forbids this edit, if there is one."""
        touched = (*edit.put, *map(reading.finding, (*edit.remove, *(f.id for f in edit.put))))
        if not any(finding and finding.is_lesion for finding in touched):
            return None
        report = self.report_of(record, reading)
        return report if report.finished else None

    def why_not_clear(self, record: ImageRecord, reading: Reading) -> str:
        """Empty if the image may be called clear."""
        if reading.reader.role is Role.LEARNER:
            return ""
        return against_clear(reading.summary, record.header.side, self.report_of(record, reading))
