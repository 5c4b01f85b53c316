"""Finding the image that a user names."""

from mammoviewer.domain.image import ImageRecord
from mammoviewer.errors import UserError
from mammoviewer.project.store import Project


def image_named(project: Project, name: str) -> ImageRecord:
    """By its file name, or by its number in the worklist."""
    images = project.images.named(name)
    if len(images) != 1:
        numbers = ", ".join(str(image.id) for image in images[:10])
        cause = f"several images {name}; use a number: {numbers}" if images else f"no image {name}"
        raise UserError(f"{project.path}: has {cause}")
    return images[0]
