"""Finding moved images again, by their content."""

from collections import defaultdict
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mammoviewer.domain.image import ImageRecord
from mammoviewer.errors import UserError
from mammoviewer.files import absolute
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.read import digest_of, files_under
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.headers import update_headers
from mammoviewer.project.store import Project


@dataclass(frozen=True)
class Relinked:
    """How many missing images were found, and which were not."""

    found: int
    missing: list[ImageRecord]
    """Of a stack that is held as single files, each slice that is missing."""

    def words(self) -> str:
        if not self.found and not self.missing:
            return "No image is missing."
        total = self.found + len({image.id for image in self.missing})
        return f"Relinked {self.found} of {total} missing images."


def relink(project: Project, folder: Path, progress: Progress = silent) -> Relinked:
    """Look under `folder` for every image that is not where it was, whatever it is called now."""
    if not folder.is_dir():
        raise UserError(f"{folder}: is not a folder")
    wholes = project.images.all()
    images = [part for image in wholes for part in image.parts]
    files = _by_size(folder, {image.size for image in images}, progress)
    recorded = {image.path for image in images}
    spare = {size for size, own in files.items() if not recorded.issuperset(own)}
    missing, settled = {}, set()
    for number, image in enumerate(images):
        progress(0.5 * number / len(images), "Checking which images are missing")
        # Where a file in the folder could be the true one, the file in its place must prove itself.
        if image.in_place() and (image.size not in spare or image.is_intact()):
            settled.add(image.path)
        else:
            missing[image.digest] = image
    sizes = {image.size for image in missing.values()}
    candidates = [file for size in sizes for file in files.get(size, ()) if file not in settled]
    found = {part.digest: part for part in _search(missing, candidates, portion(progress, 0.5, 1))}

    def having(parts: Container[str]) -> set[str]:
        return {image.digest for image in wholes if any(p.digest in parts for p in image.parts)}

    moved, incomplete = having(found), having(missing)
    with project.transaction():
        # Read again, so as to keep a correction that was made during the search.
        for now in project.images.with_digests(moved):
            project.images.update(now.placed_at([found.get(p.digest, p) for p in now.parts]))
    update_headers(project, portion(progress, 1, 1))
    return Relinked(len(moved - incomplete), list(missing.values()))


def _by_size(folder: Path, sizes: set[int], progress: Progress) -> dict[int, list[Path]]:
    found = defaultdict(list)
    for file in files_under([absolute(folder)]):
        progress(0, "Looking for files")
        if file.is_file() and (size := file.stat().st_size) in sizes:
            found[size].append(file)
    return found


def _search(
    missing: dict[str, ImageRecord], files: list[Path], progress: Progress
) -> list[ImageRecord]:
    """Find images by digest and take them out of `missing`. Files of their names come first."""
    names = {image.name for image in missing.values()}
    found: list[ImageRecord] = []
    for number, file in enumerate(sorted(files, key=lambda file: (file.name not in names, file))):
        if not missing:
            break
        progress(number / len(files), f"Found {len(found)} images")
        with suppress(ImageError, OSError):
            modified = file.stat().st_mtime_ns
            if image := missing.pop(digest_of(file), None):
                found.append(replace(image, path=file, modified_ns=modified))
    return found
