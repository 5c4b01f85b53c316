"""Finding the images that a user names."""

from collections.abc import Sequence

from mammoviewer.domain.image import ImageRecord
from mammoviewer.errors import UserError
from mammoviewer.project.purge import is_unfinished
from mammoviewer.project.store import Project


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
