"""Removing a patient from a project, its backups and all else that we keep on this computer."""

import contextlib
import re
from collections.abc import Collection
from pathlib import Path

from mammoviewer import locations
from mammoviewer.domain.image import ImageRecord
from mammoviewer.errors import UserError
from mammoviewer.exchange.pacs.folders import folder_for, purge_transfers
from mammoviewer.files import writing
from mammoviewer.progress import Progress, silent
from mammoviewer.project.feature_cache import purge_features
from mammoviewer.project.purge import is_unfinished, purge
from mammoviewer.project.rescue.files import purge_rescued
from mammoviewer.project.store import Project
from mammoviewer.project.thumbnails import purge_thumbnails
from mammoviewer.words import counted


def remove_patient(
    path: Path, patient_id: str = "", digests: Collection[str] = (), progress: Progress = silent
) -> str:
    """Purge a patient's images, or those with these digests, and say what was done."""
    with Project(path) as project:
        resumed = is_unfinished(project)
    retrieved: set[Path] = set()

    def remove_traces(images: list[ImageRecord]) -> None:
        gone = {image.digest for image in images}
        with Project(path) as project:
            purge_rescued(project, gone)
        purge_transfers(project.path, images)
        home = folder_for(project.path)
        retrieved.update(image.path.parent for image in images if image.path.is_relative_to(home))
        _purge_caches(gone)
        if images:
            _forget_last_folder()

    purged = purge(path, patient_id, digests, progress, remove_traces)
    _purge_caches(purged.digests)  # An open window may have filled them again.
    if not (purged.digests or resumed):
        raise UserError(f"{path}: has no patient {patient_id}")
    done = f"Purged {counted(len(purged.digests), 'image')}"
    if not purged.digests:
        done = "Finished the purge that was stopped"
    if purged.unpurged:
        files = ", ".join(map(str, purged.unpurged))
        raise UserError(f"{done}, but these backups could not be changed, so delete them: {files}")
    done = f"{done}, from the backups too. The image files were not touched."
    folders = ", ".join(map(str, sorted(retrieved)))
    return f"{done} Those that came from a PACS are in {folders}." if retrieved else done


def _purge_caches(digests: Collection[str]) -> None:
    for digest in digests:
        purge_features(digest)
        purge_thumbnails(digest)


def _forget_last_folder() -> None:
    """Forget where file dialogs start, as that folder may be named after the patient."""
    with contextlib.suppress(FileNotFoundError):
        settings = locations.window_settings().read_bytes()
        if (rest := re.sub(rb"(?m)^folder=.*\n?", b"", settings)) != settings:
            with writing(locations.window_settings()) as scratch:
                scratch.write_bytes(rest)
