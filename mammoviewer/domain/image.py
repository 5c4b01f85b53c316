"""An image file, known by its content."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from mammoviewer.files import absolute, stamp_of, way_to
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.header import Header, SliceFile
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.read import ImageFile, digest_of, read_header
from mammoviewer.imaging.stack import SliceStack, stack_header

_STACK_BYTES = 100_000_000
"""Hashing a larger DICOM file would delay its first frame, so its UID vouches for it."""


def content_of(path: Path) -> str:
    """The file's digest. It is read again only if the system says that it is another file now."""
    try:
        stamp = stamp_of(path)
    except OSError:
        return digest_of(path)
    return _digest(path, stamp)


@lru_cache(maxsize=4096)
def _digest(path: Path, stamp: tuple[int, ...]) -> str:
    return digest_of(path)


@dataclass(frozen=True)
class ImageRecord:
    """An image file as a project knows it: its digest, place and header.

    A stack of single files has the place of its first slice, and a digest of all their digests.
    """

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
        return ImageRecord.of(ImageFile(path))

    @staticmethod
    def of(file: ImageFile) -> "ImageRecord":
        """The record of an open file or stack, which is read whole."""
        if isinstance(file, SliceStack):
            parts = [ImageRecord.of_file(path) for path in file.paths]
            digest = hashlib.sha256(" ".join(part.digest for part in parts).encode()).hexdigest()
            return replace(parts[0], digest=digest, header=file.header).placed_at(parts)
        path, status = file.path, file.path.stat()
        return ImageRecord(
            content_of(path), absolute(path), status.st_size, status.st_mtime_ns, file.header
        )

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def parts(self) -> tuple["ImageRecord", ...]:
        """A record for each of its files: its slices in order, or else itself."""
        if not (slices := self.header.slices):
            return (self,)
        single = replace(self.header, slices=(), frame_order=(0,), frame_mm=None)
        return tuple(
            replace(
                self,
                digest=each.digest,
                path=Path(os.path.normpath(self.path.parent / each.name)),
                size=each.size,
                modified_ns=each.modified_ns,
                header=replace(single, instance_uid=each.instance_uid),
            )
            for each in slices
        )

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(part.path for part in self.parts)

    def placed_at(self, parts: Sequence["ImageRecord"]) -> "ImageRecord":
        """The same image, with its files where these `parts` are."""
        first, slices = parts[0], []
        for part in parts if len(parts) > 1 else ():
            name = way_to(part.path, first.path.parent)
            uid = part.header.instance_uid
            slices.append(SliceFile(name, part.digest, part.size, part.modified_ns, uid))
        header = replace(self.header, slices=tuple(slices))
        return replace(
            self, path=first.path, size=first.size, modified_ns=first.modified_ns, header=header
        )

    def in_place(self) -> bool:
        """Whether a file of its size and time is there. Only `is_intact` compares the content."""
        if self.header.slices:
            return all(part.in_place() for part in self.parts)
        try:
            status = self.path.stat()
        except OSError:
            return False
        return (status.st_size, status.st_mtime_ns) == (self.size, self.modified_ns)

    def is_intact(self) -> bool:
        """Whether the file has this image's content. Call it outside any transaction."""
        if self.header.slices:
            return all(part.is_intact() for part in self.parts)
        try:
            return self.path.stat().st_size == self.size and content_of(self.path) == self.digest
        except (OSError, ImageError):
            return False

    def open(self) -> ImageFile:
        """The file, checked to be the same one still, with this record's corrections."""
        if self.header.slices:
            return self._open_slices()
        file = ImageFile(self.path)
        uid = file.header.instance_uid
        known = self.size > _STACK_BYTES and uid and uid == self.header.instance_uid
        if not (known and self.in_place()) and not self.is_intact():
            raise ImageError(f"{self.path}: has changed since it was added to the project")
        file.header = self.header.updated(file.header)
        return file

    def _open_slices(self) -> SliceStack:
        """A slice that seems untouched has its content checked only when it is shown."""
        parts = self.parts

        def check(index: int) -> None:
            if not (part := parts[index]).is_intact():
                changed = "has changed since it was added to the project"
                fault = changed if part.path.exists() else "is missing"
                which = f"slice {index + 1} of {len(parts)}, {part.name},"
                raise ImageError(f"{self.path}: cannot be shown: its {which} {fault}")

        for index, part in enumerate(parts):
            if not part.in_place():
                check(index)
        return SliceStack([part.path for part in parts], self.header, check)

    def own_header(self) -> Header:
        """The header in the file, without reading all of a file that seems untouched."""
        own = read_header(self.path)
        same = (own.instance_uid, own.shape) == (self.header.instance_uid, self.header.shape)
        if not (same and own.instance_uid and self.in_place()) and not self.is_intact():
            raise ImageError(f"{self.path}: has changed since it was added to the project")
        if slices := self.header.slices:
            stack = stack_header(own, len(slices), self.header.frame_mm)
            return replace(stack, slices=slices, notices=self.header.notices)
        return own

    def updated(self) -> "ImageRecord":
        """The record, with an outdated header brought up to date from its file."""
        if not self.header.outdated:
            return self
        return replace(self, header=self.header.updated(self.own_header()))

    def own_patient_id(self) -> str:
        """The id in a DICOM file itself, whatever a table has called its patient."""
        return read_header(self.path).patient_id if self.header.dicom else self.header.patient_id

    def load(self, frame: int | None = None) -> Mammogram:
        return self.open().frame(frame)
