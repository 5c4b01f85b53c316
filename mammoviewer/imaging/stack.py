"""A tomosynthesis whose slices are single files, opened as one image."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.header import Header, ImageKind
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.read import FileGroup, ImageFile


class SliceStack(ImageFile):
    """A file for each frame, in order of position."""

    def __init__(
        self, paths: Sequence[Path], header: Header, check: Callable[[int], None] = lambda _: None
    ) -> None:
        """`check` is given a frame's index before it is read, and may raise ImageError."""
        self.paths, self.path, self.header, self._check = tuple(paths), paths[0], header, check

    def frame(self, index: int | None = None) -> Mammogram:
        index = self.header.middle_frame if index is None else index
        if index not in self.header.frame_order:
            raise ImageError(f"{self.path}: has no frame {index + 1}")
        self._check(index)
        file = ImageFile(self.paths[index])
        file.header = self.header
        return replace(file.frame(0), frame=index)


def open_image(path: str | Path, among: FileGroup | None = None) -> ImageFile:
    """The file, or the stack that it is a slice of with files of its folder or `among` others."""
    file = ImageFile(path)
    paths, step, gaps = file.slices(among or FileGroup())
    if not paths:
        return file
    header = stack_header(ImageFile(paths[0]).header, len(paths), step)
    return SliceStack(paths, replace(header, notices=header.notices + gaps))


def stack_header(first: Header, frames: int, step: float | None) -> Header:
    kind = ImageKind.CONVENTIONAL if first.kind is ImageKind.SLICE else first.kind
    return replace(first, kind=kind, frame_order=tuple(range(frames)), frame_mm=step)


def named_frame(file: ImageFile, path: str | Path) -> int:
    """The frame that a path means: that slice itself, or else the middle one."""
    if isinstance(file, SliceStack):
        return file.paths.index(Path(path))
    return file.header.middle_frame


def read_frame(path: str | Path, frame: int | None = None) -> Mammogram:
    """A frame of the image that this file is, or is a slice of."""
    file = open_image(path)
    return file.frame(named_frame(file, path) if frame is None else frame)
