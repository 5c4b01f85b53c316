"""Which image a file is, where it may be one slice of a stack."""

from collections.abc import Sequence
from pathlib import Path

from mammoviewer.domain.image import ImageRecord
from mammoviewer.imaging.header import ImageKind
from mammoviewer.imaging.read import FileGroup
from mammoviewer.imaging.stack import SliceStack, open_image
from mammoviewer.project.store import Project

_SINGLE_PLANES = (ImageKind.SLICE, ImageKind.PROJECTIONS)


def is_settled(record: ImageRecord) -> bool:
    """Whether reading its file again could add nothing, as no further slices can join it."""
    header = record.updated().header
    return not (header.slices or header.kind in _SINGLE_PLANES)


class Stacks:
    """Makes the records of the files of one import, each stack once."""

    def __init__(self, project: Project | None, files: Sequence[Path] = ()) -> None:
        self._project, self._files = project, FileGroup(files)
        self._found: dict[Path, tuple[ImageRecord, int]] = {}

    def record_of(self, path: Path) -> tuple[ImageRecord, int | None]:
        """The file's image, and its frame if it is a slice.

        A slice that the project holds by itself, with work on it, stays an image of its own.
        """
        if path not in self._found:
            file = open_image(path, self._files)
            if not isinstance(file, SliceStack):
                return self._single(ImageRecord.of(file))
            record = self._known(file) or ImageRecord.of(file)
            digests = [part.digest for part in record.header.slices]
            whole = self._holding(record, digests) or record
            frames = {part.digest: index for index, part in enumerate(whole.header.slices)}
            for member, digest in zip(file.paths, digests, strict=True):
                self._found[member] = whole, frames[digest]
        record, frame = self._found[path]
        images = self._project and self._project.images
        own = images and images.by_digest(record.header.slices[frame].digest)
        if images and own and images.has_work(own.id):
            return ImageRecord.of_file(path), None
        return record, frame

    def _single(self, record: ImageRecord) -> tuple[ImageRecord, int | None]:
        if record.header.kind in _SINGLE_PLANES and (
            whole := self._holding(record, [record.digest])
        ):
            return whole, [part.digest for part in whole.header.slices].index(record.digest)
        return record, None

    def _known(self, stack: SliceStack) -> ImageRecord | None:
        """A stack whose files have not been touched is not hashed again."""
        for record in self._project.images.at(stack.path) if self._project else ():
            if record.files == stack.paths and record.in_place():
                return record
        return None

    def _holding(self, record: ImageRecord, digests: Sequence[str]) -> ImageRecord | None:
        """The project's stack that has these slices and more, which have gone missing."""
        uid = record.header.study_uid
        for other in self._project.images.of_study(uid) if self._project and uid else ():
            if set(digests) < {part.digest for part in other.header.slices}:
                return other
        return None
