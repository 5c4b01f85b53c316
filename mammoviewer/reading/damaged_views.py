"""Views whose files were too damaged to be added, but still say which study they belong to."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mammoviewer.domain.study import Study
from mammoviewer.imaging.read import identify_damaged
from mammoviewer.progress import Progress, silent
from mammoviewer.project.database import StoreError
from mammoviewer.project.store import Project

_KIND = "damaged view"


def note_damaged(project: Project, files: Iterable[Path], progress: Progress = silent) -> None:
    """Remember these files' views, with an image of their study."""
    for file in files:
        progress(0, "")
        uid, label = identify_damaged(file)
        for record in project.images.of_study(uid)[:1] if uid and label else ():
            project.records.put(_KIND, f"{record.id}/{label}", label, image_id=record.id)


def damaged_views(project: Project, study: Study) -> list[str]:
    """Such as `LCC`, for each view that no sound file has since given."""
    labels: list[str] = []
    with suppress(StoreError), project.database.impatient():
        for image_id in study.image_ids:
            labels += project.records.all(_KIND, image_id=image_id).values()
    return [label for label in dict.fromkeys(labels) if study.view(label) is None]
