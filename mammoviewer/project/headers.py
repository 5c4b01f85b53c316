"""Bringing the headers that earlier releases stored up to date from their files."""

from contextlib import suppress
from dataclasses import replace

from mammoviewer.domain.image import ImageRecord
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.standing import may_stand
from mammoviewer.progress import Progress, silent
from mammoviewer.project.backups import is_backup
from mammoviewer.project.database import StoreError
from mammoviewer.project.predictions import every_prediction, remove_prediction
from mammoviewer.project.store import Project

_BATCH = 100


def update_headers(project: Project, progress: Progress = silent) -> dict[str, Header]:
    """Read the file of each outdated record. One that is missing waits for the next time.

    Returns, by digest, the files' headers that could not be stored, as in a read-only project.
    They hold for this `project` while it is open.
    """
    ids, images = project.images.outdated(), project.images
    for start in range(0, len(ids), _BATCH):
        read: dict[str, Header] = {}
        for record in images.many(ids[start : start + _BATCH]):
            progress(start / len(ids), "Reading headers")
            with suppress(ImageError):
                if record.header.outdated:
                    read[record.digest] = record.own_header()
        if read and not _stored(project, read):
            images.unstored |= read
    return images.unstored


def _stored(project: Project, read: dict[str, Header]) -> bool:
    if project.images.unstored or is_backup(project.path):
        return False
    try:
        with project.transaction():
            # Read again, so as to keep a correction that was made meanwhile.
            for record in project.images.with_digests(read):
                record = replace(record, header=record.header.updated(read[record.digest]))
                project.images.update(record)
                _withdraw_scores(project, record)
    except StoreError:
        return False
    return True


def _withdraw_scores(project: Project, record: ImageRecord) -> None:
    """Remove what our models said while they took the image for a standard view."""
    if record.header.kind:
        for stored in every_prediction(project.database, record.id, maps=False):
            whole = not (stored.finding_id or may_stand(record.header))
            if stored.study or (whole and stored.prediction.task != "imported"):
                remove_prediction(project, stored)
