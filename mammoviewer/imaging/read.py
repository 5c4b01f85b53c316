"""Opening any image file. Every failure is an ImageError that names the file."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mammoviewer.files import cause_of
from mammoviewer.imaging import plain
from mammoviewer.imaging.errors import ImageError, NotAnImage
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.names import side_and_view
from mammoviewer.imaging.polarity import is_negative
from mammoviewer.imaging.signatures import first_bytes, is_dicom, is_dicomdir
from mammoviewer.windows_names import length_fault
from mammoviewer.words import counted

if TYPE_CHECKING:
    from mammoviewer.imaging.dicom.slices import SliceSearch

# A damaged file gets our one message, not also the decoder's.
for _library in ("tifffile", "imagecodecs"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)

_HOUSEKEEPING = ("dicomdir", "thumbs.db", "desktop.ini", "icon\r")
_SYSTEM_FOLDERS = ("$recycle.bin", "system volume information", "lost+found")


class ImageFile:
    """A file whose header has been read and whose frames are decoded on demand."""

    def __init__(self, path: str | Path) -> None:
        self.path = path = Path(path)
        with _explained(path):
            self._kind = _kind(path)
            if self._kind == "dicom":
                from mammoviewer.imaging.dicom import dataset, header, pixels

                self._dataset = dataset.read_dataset(path)
                found = header.header_of(self._dataset)
                pixels.check_pixels(path, self._dataset)
            else:
                found = plain.read_header(path, self._kind)
        self._own = found
        side, view = side_and_view(path.name)
        self.header = replace(found, side=found.side or side, view=found.view or view)

    def frame(self, index: int | None = None) -> Mammogram:
        """The stored frame of this index; by default the middle one by position."""
        index = self.header.middle_frame if index is None else index
        with _explained(self.path):
            if index not in self.header.frame_order:
                raise ImageError(f"has no frame {index + 1}")
            if self._kind != "dicom":
                return plain.read_image(self.path, self._kind, self.header)
            from mammoviewer.imaging.dicom import greyscale, pixels

            levels, colour = pixels.decode(self.path, self._dataset, index)
            grey = greyscale.greyscale_of(self._dataset, index, levels, self.header.for_processing)
            # The frames of a stack must all look alike, so they stay as the header says.
            negative = not colour and self.header.frames == 1 and is_negative(levels, grey.curve)
            if negative:
                grey = replace(grey, monochrome1=not grey.monochrome1)
            image = Mammogram(self.header, levels, grey, index, colour, negative)
            return greyscale.presented(image, self._dataset)

    def slices(self, among: "FileGroup") -> tuple[list[Path], float | None, tuple[str, ...]]:
        """If this is a slice: its stack's files in order, their step in millimetres, any gaps."""
        if self._kind != "dicom":
            return [], None, ()
        from mammoviewer.imaging.dicom import slices

        with _explained(self.path):
            plane = slices.plane_of(self.path, self._dataset, self._own)
            planes, step = among.search.stack_of(plane) if plane else ([], None)
        return [each.path for each in planes], step, slices.gaps_among(planes)


class FileGroup:
    """Files that are opened together, and so may be slices of one stack across folders."""

    def __init__(self, files: Sequence[Path] = ()) -> None:
        self.files = files

    @cached_property
    def search(self) -> "SliceSearch":
        from mammoviewer.imaging.dicom.slices import SliceSearch

        return SliceSearch(self.files)


def read_header(path: str | Path) -> Header:
    return ImageFile(path).header


def read_mammogram(path: str | Path, frame: int | None = None) -> Mammogram:
    return ImageFile(path).frame(frame)


def identify_damaged(path: Path) -> tuple[str, str]:
    """The study's UID and the view's label, as far as a DICOM file that cannot be opened says."""
    from mammoviewer.imaging.dicom import anatomy, dataset

    with suppress(Exception):  # As in `_explained`.
        if is_dicom(first_bytes(path)):
            attributes = dataset.read_dataset(path, stop_before_pixels=True)
            side, (view, modifiers) = anatomy.side_of(attributes), anatomy.view_of(attributes)
            label = side + view + "".join(modifiers) if side and view else ""
            return dataset.text(attributes, "StudyInstanceUID"), label
    return "", ""


def digest_of(path: str | Path) -> str:
    """The SHA-256 of the file's content."""
    with _explained(Path(path)), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(paths: Iterable[Path]) -> Iterator[Path]:
    """The given files, and all that lies in the given folders except hidden and index files.

    A given DICOMDIR stands for the files that it lists. It follows them itself if any entry is
    left out, so that whoever opens it learns why. So does a folder that cannot be listed.
    """
    for path in paths:
        if is_dicomdir(path):
            files, fault = _listed(path)
            yield from files + [path] * bool(fault)
            continue
        if not path.is_dir():
            yield path
            continue
        unlisted: list[OSError] = []
        for folder, subfolders, names in os.walk(path, onerror=unlisted.append):
            subfolders[:] = sorted(
                n for n in subfolders if n[0] != "." and n.lower() not in _SYSTEM_FOLDERS
            )
            for name in sorted(names):
                if not name.startswith((".", "~$")) and name.lower() not in _HOUSEKEEPING:
                    yield Path(folder, name)
        yield from (Path(error.filename) for error in unlisted)


def _listed(dicomdir: Path) -> tuple[list[Path], str]:
    """The files that a DICOMDIR lists, and what is wrong with it."""
    from mammoviewer.imaging.dicom import directory

    try:
        files, outside = directory.listed_files(dicomdir)
    except Exception:  # As in `_explained`.
        return [], "is damaged or cut off; open its folder instead"
    if outside:
        return files, f"lists {counted(outside, 'file')} outside its folder, where nothing is read"
    return files, "" if files else "lists no files; open its folder instead"


def _kind(path: Path) -> str:
    if path.is_dir():
        os.scandir(path).close()  # Raises with the reason, if it cannot be listed.
    if not path.is_file():
        absent = length_fault(path) or "does not exist"
        raise ImageError("is not a file" if path.exists() else absent)
    start = first_bytes(path)
    if not start:
        raise ImageError("is empty")
    if is_dicomdir(path):
        raise ImageError(_listed(path)[1] or "is a DICOMDIR, not an image; open or import it")
    if is_dicom(start):
        return "dicom"
    if kind := plain.format_of(start):
        return kind
    raise NotAnImage("is not a DICOM, PNG, TIFF, JPEG or PGM image")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except ImageError as error:
        raise type(error)(f"{path}: {error}") from error
    except Exception as error:  # Each decoder has its own ways to fail on damaged input.
        reason = cause_of(error) if isinstance(error, OSError) and error.strerror else None
        cause = f"cannot be read: {reason}" if reason else "is damaged or cut off"
        raise ImageError(f"{path}: {cause}") from error
