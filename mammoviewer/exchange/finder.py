"""Finding the files that a table or an annotation file names."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from mammoviewer.exchange.text import RowError, quoted
from mammoviewer.files import absolute
from mammoviewer.imaging.read import files_under
from mammoviewer.progress import Progress, silent

IMAGE_SUFFIXES = frozenset((".dcm", ".dicom", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm"))
MASK_FOLDERS = frozenset(
    ("mask", "masks", "label", "labels", "gt", "ground_truth", "groundtruth", "segmentations")
)
MASK_ENDING = re.compile(r"(^|[-_. ])(mask|seg|segmentation|gt)([-_. ]?\d+)?$")


def stem_of(name: str) -> str:
    """A file's name without letter case or an image suffix. Other dots stay, as in a UID."""
    name = _folded(name)
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix in IMAGE_SUFFIXES else name


def within(folder: str, stem: str) -> str:
    return f"{_folded(folder)}/{stem}"


def is_mask(path: Path) -> bool:
    """By its name, its folder, or the folder above, as in `masks/train`."""
    folders = [part.casefold() for part in path.parts[-3:-1]]
    if folders and folders[-1] in ("image", "images"):
        folders = []
    return not MASK_FOLDERS.isdisjoint(folders) or bool(MASK_ENDING.search(stem_of(path.name)))


class Finder:
    """Looks in `folders`, and then among the `known` files, which are a project's images."""

    def __init__(
        self, folders: Sequence[Path], known: Iterable[Path] = (), progress: Progress = silent
    ) -> None:
        self._folders = [absolute(folder) for folder in folders]
        self._known, self._progress = known, progress
        self._moved: dict[Path, tuple[str, ...]] = {}

    @cached_property
    def files(self) -> list[Path]:
        """Everything in the folders."""
        found: dict[Path, None] = {}
        for file in files_under(self._folders):
            self._progress(0, "Looking for files")
            found[file] = None
        return list(found)

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        return _indexed(self.files)

    @cached_property
    def _known_by_stem(self) -> dict[str, list[Path]]:
        return _indexed(self._known)

    def with_stem(self, stem: str, fits: Callable[[Path], bool] = bool) -> list[Path]:
        """Files of this name. `folder/name` narrows it, for where every case has an LCC.png."""
        found = list(filter(fits, self._by_stem.get(stem, ())))
        return found or list(filter(fits, self._known_by_stem.get(stem, ())))

    def everything(self) -> list[Path]:
        """The folders' files, and the known ones that are not a namesake of one of them."""
        known = (item for item in self._known_by_stem.items() if "/" not in item[0])
        others = (path for stem, paths in known if stem not in self._by_stem for path in paths)
        return [*self.files, *others]

    def find(self, given: str, base: Path | None = None, *, mask: bool = False) -> Path:
        """`given` is relative to `base` or a folder, or absolute, and may come from any system."""
        text = given.replace("\\", "/")
        folders = [base, *self._folders] if base else self._folders
        for folder in folders:
            if _is_file(folder / text):
                return absolute(folder / text)
        parts = tuple(part for part in text.split("/") if part not in ("", ".", ".."))[-30:]
        found = self._by_ending(parts, mask) if parts else []
        if len(found) > 1:
            raise RowError(f"{quoted(given)} could be {found[0]} or {found[1]}")
        if found:
            return found[0]
        # A path from another machine: its last parts may lie in one of our folders.
        for start in range(1, len(parts)):
            for folder in folders:
                path = folder.joinpath(*parts[start:])
                fits = _is_file(path) and is_mask(path) == mask
                if fits and self._moved.setdefault(path, parts) == parts:
                    return absolute(path)
        raise RowError(f"{'mask' if mask else 'image'} {quoted(given)} was not found")

    def _by_ending(self, parts: Sequence[str], mask: bool) -> list[Path]:
        """Files whose folders end as given, in any letter case, with or without the suffix."""
        folders = [_folded(part) for part in parts[:-1]]

        def fits(path: Path) -> bool:
            if not folders:  # An image and its mask often share a name.
                return is_mask(path) == mask
            return [_folded(part) for part in path.parts[-len(parts) : -1]] == folders

        stem = stem_of(parts[-1])
        found = self.with_stem(within(folders[-1], stem) if folders else stem, fits)
        return [path for path in found if _folded(path.name) == _folded(parts[-1])] or found


def _indexed(paths: Iterable[Path]) -> dict[str, list[Path]]:
    index = defaultdict(list)
    for path in paths:
        stem = stem_of(path.name)
        index[stem].append(path)
        index[within(path.parent.name, stem)].append(path)
    return dict(index)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (is_file() raises for a name that is too long)
