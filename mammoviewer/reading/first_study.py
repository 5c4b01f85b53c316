"""Which study of an opened folder comes first: the first unread one that is no prior."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from mammoviewer.domain.reading import Reader
from mammoviewer.domain.study import StudyStatus
from mammoviewer.exchange.file_names import is_mask
from mammoviewer.exchange.incoming.adding import Added, add_images
from mammoviewer.exchange.own_files import is_derived
from mammoviewer.files import absolute
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.read import files_under, read_header
from mammoviewer.progress import Progress, silent
from mammoviewer.project.store import Project
from mammoviewer.project.study_list import StudyListing
from mammoviewer.project.study_query import WorklistQuery

LOOK_SECONDS, LEAST_FILES = 1.0, 200
"""The look at a folder's headers ends once both are spent."""
_MOST_UNDATED = 20


def first_to_read(
    project: Project, reader: Reader, image_ids: Sequence[int], *, any_status: bool = False
) -> int | None:
    """The first of these images whose study is its patient's latest and is unread.

    With `any_status`, failing that a draft; then a signed study; then a prior.
    """
    listing = StudyListing(project, WorklistQuery(reader))
    latest = [image_id for image_id in image_ids if listing.is_latest(image_id)]
    wanted = StudyStatus if any_status else [StudyStatus.UNREAD]
    found = (i for status in wanted for i in latest if listing.status_of(i) is status)
    return next(found, image_ids[0] if any_status and image_ids else None)


def add_folders(
    path: Path,
    sources: Sequence[Path],
    reader: Reader,
    progress: Progress = silent,
    emit: Callable[[list[int]], None] | None = None,
) -> Added:
    """`add_images`, with the whole of the study to start at as the first batch."""
    with Project(path, create=True) as project:
        files = _first_files(project, files_under(map(absolute, sources)), reader, progress)
    if files and (first := add_images(path, files).images) and emit:
        emit(first)
    return add_images(path, sources, progress, emit)


def _first_files(
    project: Project, files: Iterable[Path], reader: Reader, progress: Progress
) -> list[Path]:
    """Headers are read many times faster than images are added, so priors show up early."""
    studies: dict[tuple[str, str, str], list[Path]] = defaultdict(list)
    until, whole, undated = time.monotonic() + LOOK_SECONDS, True, 0
    listing, passed = StudyListing(project, WorklistQuery(reader)), set()
    for number, file in enumerate(files):
        progress(0, "Looking for the first study")
        if number >= LEAST_FILES and time.monotonic() > until:
            whole = False
            break
        known = project.images.at(file)
        header = known[-1].header if known else _header_of(file)
        if header and header.study_date and header.patient_id:
            studies[key := (header.patient_id, header.study_date, header.study_uid)].append(file)
            if known and not listing.is_to_read(known[-1].id):
                passed.add(key)
        elif header and (undated := undated + 1) > _MOST_UNDATED and not studies:
            break  # Loose pictures have no priors.
    newest = {patient: date for patient, date, _ in sorted(studies)}
    latest = [key for key in studies if key[1] == newest[key[0]] and key not in passed]
    if not whole:  # The rest may hold later studies, but least likely of the newest one seen.
        latest.sort(key=lambda key: key[1], reverse=True)
    return studies[latest[0]] if latest else []


def _header_of(file: Path) -> Header | None:
    """A file that does not open is named when it is added."""
    with suppress(ImageError):
        return None if is_mask(file) or is_derived(file) else read_header(file)
    return None
