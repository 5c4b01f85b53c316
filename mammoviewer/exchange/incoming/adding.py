"""Adding files and folders of images to a project."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from mammoviewer.domain.image import ImageRecord
from mammoviewer.exchange.file_names import is_mask
from mammoviewer.exchange.incoming.stacks import Stacks, is_settled
from mammoviewer.exchange.own_files import is_derived
from mammoviewer.files import absolute
from mammoviewer.imaging.errors import ImageError, NotAnImage
from mammoviewer.imaging.read import files_under
from mammoviewer.progress import Progress, silent
from mammoviewer.project.cad_reports import has_reports
from mammoviewer.project.schema import PROJECT_SUFFIX
from mammoviewer.project.store import Project

_BATCH_SECONDS = 0.5


@dataclass
class Added:
    """What became of the files that were added."""

    images: list[int] = field(default_factory=list)
    """The ids of all images found, new or known, in the order of their files."""
    others: list[Path] = field(default_factory=list)
    """Files that are no images: DICOM objects, truth files, anything else."""
    problems: dict[Path, str] = field(default_factory=dict)
    """One line for each file that did not open."""


def add_images(
    path: Path,
    sources: Iterable[Path],
    progress: Progress = silent,
    emit: Callable[[list[int]], None] | None = None,
) -> Added:
    """Add the images in batches. `emit` gets each batch's ids, so that a window can show them."""
    added = Added()
    named = [absolute(source) for source in sources]
    files = []
    for file in files_under(named):
        progress(0, "Looking for files")
        if (is_mask(file) or is_derived(file)) and file not in named:
            added.others.append(file)
            added.problems[file] = (
                f"{file}: is taken for a mask or a crop; open it by itself to see it"
            )
        elif PROJECT_SUFFIX not in file.name:
            files.append(file)
    with Project(path, create=True) as project:
        batch: list[ImageRecord] = []
        stored_at, stacks, seen = 0.0, Stacks(project, files), set()
        for index, file in enumerate(files):
            try:
                record = _unchanged(project, file, file in named)
                record = record or stacks.record_of(file)[0]
                if (record.digest, record.path) not in seen or not record.header.slices:
                    batch.append(record)
                    seen.add((record.digest, record.path))
            except ImageError as error:
                added.problems[file] = str(error)
                if isinstance(error, NotAnImage):
                    added.others.append(file)
            last = index + 1 == len(files)
            if batch and (last or time.monotonic() - stored_at > _BATCH_SECONDS):
                ids = _store(project, batch)
                added.images += ids
                if emit:
                    emit(ids)
                batch, stored_at = [], time.monotonic()
            progress((index + 1) / len(files), f"Read {index + 1} of {len(files)} files")
    return added


def _store(project: Project, batch: list[ImageRecord]) -> list[int]:
    if all(record.id for record in batch):
        return [record.id for record in batch]
    with project.transaction():
        stored = [record if record.id else project.images.add(record) for record in batch]
    if has_reports(project):
        # Deferred: the importer would delay the window's first image.
        from mammoviewer.exchange.incoming.late_images import store_marks

        store_marks(project, [now for now, was in zip(stored, batch, strict=True) if not was.id])
    return [record.id for record in stored]


def _unchanged(project: Project, file: Path, by_name: bool) -> ImageRecord | None:
    """A folder's known files are not read again here: each is checked as it is opened."""
    records = project.images.at(file)
    for record in records:
        if record.is_intact() if by_name or len(records) > 1 else record.in_place():
            return record if is_settled(record) else None
    return None
