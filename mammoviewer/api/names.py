"""Finding the images and findings that a user names."""

import os
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from mammoviewer.api.arguments import AnyPath, as_path, converted, is_empty
from mammoviewer.api.images import Image
from mammoviewer.api.rows import Row
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord, content_of
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.truth import standing
from mammoviewer.errors import UserError
from mammoviewer.exchange.columns import IMAGE_KEY
from mammoviewer.exchange.pseudonyms import IMAGE_NAME
from mammoviewer.files import absolute
from mammoviewer.project.purge import is_unfinished
from mammoviewer.project.store import Project

ImageKey = int | AnyPath | Row | ImageRecord | Image
"""An image's id, file name or path; a row; one of a study's images; or an `Image`."""


def image_named(project: Project, name: str) -> ImageRecord:
    """The image with this file name, or with this number in the worklist."""
    images = project.images.named(name)
    if len(images) != 1:
        numbers = ", ".join(str(image.id) for image in images[:10])
        cause = f"several images {name}; use a number: {numbers}" if images else f"no image {name}"
        raise UserError(f"{project.path}: has {cause}")
    return images[0]


def images_to_purge(
    project: Project, patient_id: str, names: Sequence[str], *, resume: bool
) -> list[ImageRecord]:
    """A patient's images, or the named ones. With `resume`, less those a stopped purge removed."""
    if patient_id:
        return project.images.of_patient(patient_id)
    if resume and is_unfinished(project):
        names = [name for name in names if project.images.named(name)]
    return [image_named(project, name) for name in names]


def image_meant(project: Project, image: ImageKey) -> ImageRecord:
    """The image that a script means. Objects and rows may be another project's, with other ids."""
    if isinstance(image, Image) and not image.digest and image.header.frames > 1:
        return _at(project, image.path)
    if isinstance(image, ImageRecord | Image):
        return _with_content(project, image.digest or content_of(image.path), image.path)
    if isinstance(image, Real):
        return image_named(project, str(converted("the image's id", image, int)))
    if isinstance(image, str | os.PathLike):
        return _at(project, as_path(image))
    path = cell(image, "image")
    if key := IMAGE_NAME.fullmatch(cell(image, IMAGE_KEY)):
        return _with_content(project, key[1], path or key[0])
    if Path(path).is_absolute():
        return _at(project, Path(path))
    raise UserError(
        f"an image's id, its path or a row with {IMAGE_KEY} is needed, "
        f"not this {type(image).__name__}"
    )


def finding_meant(project: Project, row: Row) -> tuple[ImageRecord, Reading, Finding]:
    """The finding of a row, with its image and its reading."""
    finding_id, reader = cell(row, "finding_id"), cell(row, "read_by")
    if not finding_id:
        raise UserError(f"a row with finding_id is needed, not this {type(row).__name__}")
    record = image_meant(project, row)
    found = [
        (record, reading, finding)
        for reading in standing(project.readings.of_image(record.id))
        if (finding := reading.finding(finding_id)) and reader in ("", reading.reader.name)
    ]
    if len(found) > 1:
        raise UserError(f"{record.path}: several readers have this finding; the row needs read_by")
    if not found:
        whose = f" of {reader}" if reader else ""
        raise UserError(f"{project.path}: has no finding {finding_id}{whose} on {record.name}")
    return found[0]


def cell(row: Any, column: str) -> str:
    """A cell of a row, or of what pandas has made of one. Empty if it has no such column."""
    if hasattr(row, "itertuples"):
        if len(row) != 1:
            raise UserError(f"one row is needed, and this DataFrame has {len(row)}")
        row = row.iloc[0]
    value = row.get(column) if hasattr(row, "get") else getattr(row, column, None)
    return "" if is_empty(value) else converted(column, value, str)


def _at(project: Project, given: Path) -> ImageRecord:
    path = absolute(given)
    there = project.images.at(path)
    if there and (there[-1].in_place() or not path.is_file()):
        return there[-1]
    if stack := next((each for each in project.images.stacks() if path in each.files), None):
        return stack
    if path.is_file() and (there or len(given.parts) > 1):  # A copy, or another file by now.
        return _with_content(project, content_of(path), path)
    return image_named(project, str(given))


def _with_content(project: Project, digest: str, name: object) -> ImageRecord:
    for record in project.images.starting(digest):
        return record
    raise UserError(f"{project.path}: has no image with the content of {name}; add it first")
