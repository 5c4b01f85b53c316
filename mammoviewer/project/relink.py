"""Finding moved images again, by their content."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.files import absolute
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.read import digest_of, files_under
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.images import ImageRecord
from mammoviewer.project.store import Project


@dataclass(frozen=True)
class Relinked:
    found: int
    missing: list[ImageRecord]

    def words(self) -> str:
        if not self.found and not self.missing:
            return "No image is missing."
        return f"Relinked {self.found} of {self.found + len(self.missing)} missing images."


def relink(path: Path, folder: Path, progress: Progress = silent) -> Relinked:
    """Look under `folder` for every image that is not where it was, whatever it is called now."""
    if not folder.is_dir():
        raise UserError(f"{folder}: is not a folder")
    with Project(path) as project:
        images = project.images.all()
    missing, settled = {}, set()
    for number, image in enumerate(images):
        progress(0.1 * number / len(images), "Checking which images are missing")
        if image.in_place():
            settled.add(image.path)
        else:
            missing[image.digest] = image
    found = _search(missing, folder, settled, portion(progress, 0.1, 1)) if missing else []
    with Project(path) as project, project.transaction():
        for place in found:
            # Read again, so as to keep a correction that was made during the search.
            if now := project.images.by_digest(place.digest):
                project.images.update(replace(now, path=place.path, modified_ns=place.modified_ns))
    return Relinked(len(found), list(missing.values()))


def _search(
    missing: dict[str, ImageRecord], folder: Path, settled: set[Path], progress: Progress
) -> list[ImageRecord]:
    """Takes what it finds out of `missing`. Only files of a wanted size are read."""
    sizes = {image.size for image in missing.values()}
    wanted, present = defaultdict(list), defaultdict(list)
    for image in missing.values():
        wanted[image.name, image.size, image.modified_ns].append(image.digest)
    for file in files_under([absolute(folder)]):
        progress(0, "Looking for files")
        if file not in settled and file.is_file() and (status := file.stat()).st_size in sizes:
            present[file.name, status.st_size, status.st_mtime_ns].append(file)

    found: list[ImageRecord] = []
    for number, (stamp, files) in enumerate(present.items()):
        progress(number / len(present), f"Found {len(found)} images")
        # A move keeps name, size and time, the test that an untouched file passes in its old place.
        unmistakable = len(files) == len(wanted[stamp]) == 1
        for file in files:
            try:
                digest = wanted[stamp][0] if unmistakable else digest_of(file)
            except ImageError:
                continue
            if digest in missing:
                found.append(replace(missing.pop(digest), path=file, modified_ns=stamp[2]))
        if not missing:
            break
    return found
