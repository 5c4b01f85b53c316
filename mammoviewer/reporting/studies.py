"""Finding a study, its reader and its report from what a command line names."""

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reader, Status
from mammoviewer.domain.study import StudyReading
from mammoviewer.errors import UserError
from mammoviewer.project.grouping import MOST_IMAGES
from mammoviewer.project.reports import KIND
from mammoviewer.project.store import Project


def named_study(project: Project, name: str, reader: str = "") -> tuple[StudyReading, Reader]:
    """The study with this UID, patient id or file name. With no name, the project's only one."""
    matching = project.images.matching(name, MOST_IMAGES + 1)
    if not matching:
        raise UserError(f"{project.path}: has no study, patient or image {name}".strip())
    study = project.studies.of(matching[0])
    if any(record not in study.images for record in matching):
        what = f"{name} fits several studies" if name else "holds several studies"
        raise UserError(f"{project.path}: {what}; give --study a study's UID or an image's name")
    chosen = project.readers.named(reader) if reader else _only_reader(project, study.images)
    return project.readings.of_study(study, chosen), chosen


def _only_reader(project: Project, images: tuple[ImageRecord, ...]) -> Reader:
    """Whoever reported on the study; or else the consensus, or its only reader."""
    reports = [data for r in images for data in project.records.all(KIND, image_id=r.id).values()]
    known = {reader.id: reader for reader in project.readers.all()}
    authors = [Reader(data["reader_id"], data["author"]) for data in reports]
    readers = {known.get(author.id, author) for author in authors} or {
        reading.reader
        for record in images
        for reading in project.readings.truth(record.id).readings
        if reading.status is not Status.UNREAD
    }
    if len(readers) > 1:
        names = " and ".join(sorted(reader.name for reader in readers))
        raise UserError(f"{project.path}: the study was read by {names}; choose with --reader")
    return readers.pop() if readers else Reader("", "nobody")
