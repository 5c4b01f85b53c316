"""Imported CAD reports, kept with their images for when a later report or image arrives."""

from mammoviewer.domain.cad_report import CadReport
from mammoviewer.domain.serial import from_plain, to_plain
from mammoviewer.project.store import Project

_KIND = "cad-report"


def keep_report(project: Project, image_id: int, report: CadReport) -> None:
    project.records.put(_KIND, f"{image_id}/{report.uid}", to_plain(report), image_id=image_id)


def has_reports(project: Project) -> bool:
    return project.records.has(_KIND)


def reports_of(project: Project, image_id: int) -> dict[str, CadReport]:
    """By SOP Instance UID."""
    stored = project.records.all(_KIND, image_id=image_id).values()
    return {data["uid"]: from_plain(data, CadReport) for data in stored}


def reports_of_study(project: Project, study_uid: str) -> list[CadReport]:
    images = project.images.of_study(study_uid) if study_uid and has_reports(project) else []
    found = {uid: one for image in images for uid, one in reports_of(project, image.id).items()}
    return list(found.values())
