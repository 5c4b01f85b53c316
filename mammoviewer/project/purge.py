"""Removing images so that no trace of them stays in a project file or its backups."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from mammoviewer.progress import Progress, silent
from mammoviewer.project import backups, predictions
from mammoviewer.project.database import StoreError
from mammoviewer.project.store import Project

_FORGET = "DELETE FROM records WHERE key = ? AND image_id IS NULL"


@dataclass
class Purged:
    digests: set[str] = field(default_factory=set)
    """Of the images that went, from the project or from a backup."""
    unpurged: list[Path] = field(default_factory=list)
    """Damaged or read-only backups, which may still hold them."""


def purge(
    path: Path, patient_id: str = "", digests: Collection[str] = (), progress: Progress = silent
) -> Purged:
    """Remove a patient's images, or those with these digests. Image files are not touched.

    The project comes last, so that an interrupted purge leaves the patient there to be purged.
    """
    with Project(path) as project:
        project.database.check()
        digests = {*digests, *_of_patient(project, patient_id)}
    purged = Purged()
    kept = sorted(backups.folder_of(path).glob("*.mvproj*"))
    for number, file in enumerate(kept):
        progress(number / (len(kept) + 1), "Purging backups")
        if file.suffix == ".mvproj":
            try:
                purged.digests |= _wipe(file, patient_id, digests)
            except StoreError:
                purged.unpurged.append(file)
        elif file.exists():
            purged.unpurged.append(file)
    progress(len(kept) / (len(kept) + 1), "Purging the project")
    purged.digests |= _wipe(path, patient_id, digests)
    return purged


def _of_patient(project: Project, patient_id: str) -> set[str]:
    images = project.images.where("patient_id = ?", patient_id) if patient_id else []
    return {image.digest for image in images}


def _wipe(path: Path, patient_id: str, digests: Collection[str]) -> set[str]:
    with Project(path) as project:
        database = project.database
        database.run("PRAGMA secure_delete = ON")
        with project.transaction():
            wanted = {*digests, *_of_patient(project, patient_id)}
            images = [image for digest in wanted if (image := project.images.by_digest(digest))]
            for image in images:
                project.images.remove(image.id)
                # A result for another image may show this one as a similar case.
                database.run(
                    "DELETE FROM records WHERE kind = ? AND instr(data, ?)",
                    (predictions.KIND, image.digest),
                )
            if patient_id:
                database.run("DELETE FROM copies WHERE patient_id = ?", (patient_id,))
                database.run(_FORGET, (patient_id,))
            for uid in {image.header.study_uid for image in images} - {""}:
                if not project.images.where("study_uid = ?", uid):
                    database.run(_FORGET, (uid,))
        # The search index keeps deleted words until it is rebuilt, and the file its old pages.
        database.run("INSERT INTO search (search) VALUES ('rebuild')")
        database.run("VACUUM")
    return {image.digest for image in images}
