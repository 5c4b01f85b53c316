"""Removing images so that no trace of them stays in a project file or its backups.

It can be stopped at any point and run again. The project loses the images last, and until its
file has been rewritten it holds a record, without any name, that says so.
"""

import contextlib
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reader, Role
from mammoviewer.files import absolute, is_macos_extra
from mammoviewer.progress import Progress, silent
from mammoviewer.project import backups, predictions
from mammoviewer.project.database import StoreError
from mammoviewer.project.schema import PROJECT_SUFFIX
from mammoviewer.project.store import Project

_FORGET = "DELETE FROM records WHERE key = ? AND image_id IS NULL"
_UNFINISHED = ("purge", "unfinished")
_SCRATCH = re.compile(rf"\.[0-9a-f]{{32}}{re.escape(PROJECT_SUFFIX)}(-journal)?")
"""What a killed backup, restore or copy leaves."""


@dataclass
class Purged:
    """What a purge has done."""

    digests: set[str] = field(default_factory=set)
    """Of the images that went, from the project or from a backup."""
    unpurged: list[Path] = field(default_factory=list)
    """Damaged or read-only backups, which may still hold them."""


def purge(
    path: Path,
    patient_id: str = "",
    digests: Collection[str] = (),
    progress: Progress = silent,
    beforehand: Callable[[list[ImageRecord]], object] = lambda images: None,
) -> Purged:
    """Remove a patient's images, or those with these digests.

    `beforehand` is given the images while a second run could still find them, to remove what
    other places hold of them.
    """
    with Project(path) as project:
        project.database.check()
        with project.transaction():  # A project that cannot be written keeps its backups whole.
            images = _chosen(project, patient_id, digests)
    places = {path, path.resolve()}
    files = {
        f.resolve()
        for place in places
        for f in backups.folder_of(place).glob(f"*{PROJECT_SUFFIX}*")
    }
    scratch = {file for file in files if _SCRATCH.fullmatch(file.name)}
    kept = sorted(file for file in files - scratch if not is_macos_extra(file))
    digests = {*digests, *(image.digest for image in images)}
    for file in kept:
        progress(0, "Searching backups")
        with contextlib.suppress(StoreError):
            if file.suffix == PROJECT_SUFFIX:
                with Project(file) as backup:
                    found = _chosen(backup, patient_id, digests)
                images += [_as_in(path, file, i) for i in found if i.digest not in digests]
                digests |= {image.digest for image in found}
    purged = Purged({image.digest for image in images})
    beforehand(images)
    if images:
        beside = (f for place in places for f in place.parent.glob(f".*{PROJECT_SUFFIX}*"))
        for file in scratch | {f for f in beside if _SCRATCH.fullmatch(f.name)}:
            file.unlink(missing_ok=True)
    for number, file in enumerate(kept):
        progress(number / (len(kept) + 1), "Purging backups")
        if file.suffix == PROJECT_SUFFIX:
            try:
                _wipe(file, patient_id, digests)
            except StoreError:
                purged.unpurged.append(file)
        elif file.exists():
            purged.unpurged.append(file)
    progress(len(kept) / (len(kept) + 1), "Purging the project")
    _wipe(path, patient_id, digests)
    return purged


def is_unfinished(project: Project) -> bool:
    """Whether images have gone from the tables, but perhaps not yet from the file."""
    return bool(project.records.get(*_UNFINISHED))


def finish(path: Path, progress: Progress = silent) -> None:
    """Rewrite the project and its backups, which may have been made since it was stopped."""
    purge(path, progress=progress)


def _as_in(project: Path, backup: Path, image: ImageRecord) -> ImageRecord:
    """A backup's image, with a relative path taken from the project's folder."""
    if not image.path.is_relative_to(backup.parent):
        return image
    return replace(image, path=absolute(project).parent / image.path.relative_to(backup.parent))


def _chosen(project: Project, patient_id: str, digests: Collection[str]) -> list[ImageRecord]:
    named = project.images.of_patient(patient_id) if patient_id else []
    chosen = {image.id: image for image in named + project.images.with_digests(digests)}
    return [chosen[image_id] for image_id in sorted(chosen)]


def _wipe(path: Path, patient_id: str, digests: Collection[str]) -> None:
    with Project(path) as project:
        database = project.database
        database.run("PRAGMA secure_delete = ON")
        with project.transaction():
            _delete(project, patient_id, _chosen(project, patient_id, digests))
            project.records.put(*_UNFINISHED, True)
        # The search index keeps deleted words until it is rebuilt, and the file its old pages.
        database.run("INSERT INTO search (search) VALUES ('rebuild')")
        if project.own_columns.index.exists():
            database.run("INSERT INTO own_search (own_search) VALUES ('rebuild')")
        database.run("VACUUM")
        project.records.remove(*_UNFINISHED)


def _delete(project: Project, patient_id: str, images: list[ImageRecord]) -> None:
    database = project.database
    readings = project.readings.of_images(image.id for image in images)
    truths = {r.reader.id for own in readings.values() for r in own if r.reader.role is Role.TRUTH}
    for image in images:
        project.images.remove(image.id)
        # A result for another image may show this one as a similar case.
        for row, other_id in database.run(
            "SELECT rowid, image_id FROM records WHERE kind = ? AND instr(data, ?)",
            (predictions.KIND, image.digest),
        ):
            database.run("DELETE FROM records WHERE rowid = ?", (row,))
            database.changed(other_id)
    if patient_id:
        database.run("DELETE FROM copies WHERE patient_id = ?", (patient_id,))
        database.run(_FORGET, (patient_id,))
    for uid in {image.header.study_uid for image in images} - {""}:
        if not project.images.of_study(uid):
            database.run(_FORGET, (uid,))
    # Imported truth is named after its file, and that may be named after the patient.
    for reader_id in truths:
        if not database.value("SELECT 1 FROM readings WHERE reader_id = ?", (reader_id,)):
            project.readers.put(Reader(reader_id, f"Removed {reader_id[:6]}", Role.TRUTH))
