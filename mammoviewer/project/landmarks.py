"""Readers' corrections to landmarks. Being no part of a reading, they mark nothing as read."""

from dataclasses import dataclass

from mammoviewer.domain.landmarks import Correction
from mammoviewer.domain.serial import from_plain, to_plain
from mammoviewer.project.store import Project
from mammoviewer.times import now

_KIND = "landmarks"


@dataclass(frozen=True)
class StoredCorrection:
    """A reader's latest correction to an image, and when it was made."""

    reader_id: str
    correction: Correction
    time: str


def corrections_of(project: Project, image_id: int) -> list[StoredCorrection]:
    stored = project.records.all(_KIND, image_id=image_id).values()
    with project.database.decoding():
        return [from_plain(data, StoredCorrection) for data in stored]


def correction_of(project: Project, image_id: int, reader_id: str) -> Correction:
    own = (each for each in corrections_of(project, image_id) if each.reader_id == reader_id)
    return next((each.correction for each in own), Correction())


def store_correction(
    project: Project, image_id: int, reader_id: str, correction: Correction, time: str = ""
) -> None:
    """`time` is for a correction made earlier, which then does not replace a later one."""
    stored = corrections_of(project, image_id) if time else []
    if not any(each.reader_id == reader_id and each.time > time for each in stored):
        data = to_plain(StoredCorrection(reader_id, correction, time or now()))
        project.records.put(_KIND, f"{image_id}/{reader_id}", data, image_id=image_id)
