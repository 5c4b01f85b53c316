"""An image file, known by its content."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from mammoviewer.files import absolute
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.read import ImageFile, digest_of, read_header

_STACK_BYTES = 100_000_000
"""Hashing a larger DICOM file would delay its first frame, so its UID vouches for it."""


def content_of(path: Path) -> str:
    """The file's digest. It is read again only if the system says that it is another file now."""
    try:
        status = path.stat()
    except OSError:
        return digest_of(path)
    times = status.st_mtime_ns, status.st_ctime_ns
    return _digest(path, (status.st_dev, status.st_ino, status.st_size, *times))


@lru_cache(maxsize=4096)
def _digest(path: Path, stamp: tuple[int, ...]) -> str:
    return digest_of(path)


@dataclass(frozen=True)
class ImageRecord:
    """An image file as a project knows it: its digest, place and header."""

    digest: str
    path: Path
    size: int
    modified_ns: int
    header: Header
    """The file's header, with whatever a manifest or the user has corrected."""
    split: str = ""
    id: int = 0
    """0 until the record is stored."""

    @staticmethod
    def of_file(path: Path) -> "ImageRecord":
        """A file's record. The whole file is read, so call it outside any transaction."""
        header = read_header(path)
        status = path.stat()
        return ImageRecord(
            content_of(path), absolute(path), status.st_size, status.st_mtime_ns, header
        )

    @property
    def name(self) -> str:
        return self.path.name

    def in_place(self) -> bool:
        """Whether a file of its size and time is there. Only `is_intact` compares the content."""
        try:
            status = self.path.stat()
        except OSError:
            return False
        return (status.st_size, status.st_mtime_ns) == (self.size, self.modified_ns)

    def is_intact(self) -> bool:
        """Whether the file has this image's content. Call it outside any transaction."""
        try:
            return self.path.stat().st_size == self.size and content_of(self.path) == self.digest
        except (OSError, ImageError):
            return False

    def open(self) -> ImageFile:
        """The file, checked to be the same one still, with this record's corrections."""
        file = ImageFile(self.path)
        uid = file.header.instance_uid
        known = self.size > _STACK_BYTES and uid and uid == self.header.instance_uid
        if not (known and self.in_place()) and not self.is_intact():
            raise ImageError(f"{self.path}: has changed since it was added to the project")
        # Records of release 0.1.0 lack `other_exam`.
        file.header = replace(self.header, other_exam=file.header.other_exam)
        return file

    def with_issuer(self) -> "ImageRecord":
        """The record with its file's issuer, which projects of formats 1 and 2 did not keep."""
        header = self.header
        if header.dicom and header.patient_id and not header.patient_issuer:
            own = read_header(self.path)
            if own.patient_id == header.patient_id:
                return replace(self, header=replace(header, patient_issuer=own.patient_issuer))
        return self

    def own_patient_id(self) -> str:
        """The id in a DICOM file itself, whatever a table has called its patient."""
        return read_header(self.path).patient_id if self.header.dicom else self.header.patient_id

    def load(self, frame: int | None = None) -> Mammogram:
        return self.open().frame(frame)
