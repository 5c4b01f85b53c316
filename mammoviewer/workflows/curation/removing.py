"""Removing a patient from a project, its backups and this computer's caches."""

from collections.abc import Collection
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.exchange.text import counted
from mammoviewer.models.feature_cache import purge_features
from mammoviewer.progress import Progress, silent
from mammoviewer.project.purge import purge
from mammoviewer.workflows.thumbnails import purge_thumbnails


def remove_patient(
    path: Path, patient_id: str = "", digests: Collection[str] = (), progress: Progress = silent
) -> str:
    """By patient id or, for images without one, by their digests. Says what was done."""
    purged = purge(path, patient_id, digests, progress)
    for digest in purged.digests:
        purge_features(digest)
        purge_thumbnails(digest)
    done = f"Purged {counted(len(purged.digests), 'image')}"
    if purged.unpurged:
        files = ", ".join(map(str, purged.unpurged))
        raise UserError(f"{done}, but these backups could not be changed, so delete them: {files}")
    return f"{done}, from the backups too. The image files were not touched."
