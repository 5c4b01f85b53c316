"""Whether a file that has the right name, but is not where the name points, is the one meant."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mammoviewer.exchange.file_names import (
    IMAGE_SUFFIXES,
    MASK_ENDING,
    case_folders,
    folded,
    is_generic,
    is_mask,
    is_plain,
    is_unique,
    of_one_series,
    parts_of,
    stem_of,
)
from mammoviewer.files import visible
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.read import read_header

SEVERAL_PATIENTS = (
    "is listed for several patients, and no such file has this row's in its header or folder"
)


@dataclass(frozen=True)
class Name:
    """What a source says of a file."""

    place: Sequence[str]
    """The parts of the folder that it points to."""
    stated: Sequence[str] = ()
    """The case folders that it spells out."""
    patient: str = ""
    absolute: bool = False
    contested: bool = False
    """The source gives it to several patients."""


@dataclass(frozen=True)
class Difference:
    """How the case folders of a place differ from those of a file."""

    meant: Sequence[str]
    actual: Sequence[str]
    shared: int
    """The folders just above the file that both have, under different parents."""

    @staticmethod
    def between(place: Sequence[str], file: Path) -> "Difference":
        own = file.parts[:-1]
        start = _common_start(place, own)
        a, b = case_folders(place[start:]), case_folders(own[start:])
        shared = _common_start(a[::-1], b[::-1])
        return Difference(a[: len(a) - shared], b[: len(b) - shared], shared)

    @property
    def parallel(self) -> bool:
        """Whether they part at two folders of one series, such as case01 and case02."""
        ends = (0, -1) if self.meant and self.actual else ()
        return any(of_one_series(self.meant[end], self.actual[end]) for end in ends)


class Namesakes:
    """Tells apart files of one name by their folders and patient ids."""

    def __init__(
        self, folders: Sequence[Path], chosen: Path | None, known_id: Callable[[Path], str]
    ) -> None:
        """`chosen` is where the user has said that the images are. `known_id` is the project's."""
        self._folders, self._chosen, self._known_id = folders, chosen, known_id
        self.contested: set[tuple[str, ...]] = set()
        self._shared_stems: set[str] = set()
        self._source_patients: set[str] = set()
        self._patients: dict[Path, set[str]] = {}
        self._holding: dict[Path, bool] = {}

    def expect(self, rows: Iterable[tuple[str, str]]) -> None:
        """Learn all of a source's names and patients first, so that their order decides nothing."""
        patients: dict[tuple[str, ...], set[str]] = defaultdict(set)
        places: dict[str, tuple[str, ...]] = {}
        self._shared_stems = set()
        for given, patient in dict.fromkeys(rows):
            if parts := parts_of(given):
                stem, folders = stem_of(parts[-1]), tuple(case_folders(parts[:-1]))
                if patient:
                    patients[parts].add(folded(patient))
                moved = folders and places.setdefault(stem, folders) != folders
                if moved or len(patients.get(parts, ())) > 1:
                    self._shared_stems.add(stem)
        self.contested = {name for name, ids in patients.items() if len(ids) > 1}
        self._source_patients = set().union(*patients.values())

    def owners(self, path: Path) -> set[str]:
        """What may say whose file it is: its patient ids, and the names of its folders."""
        return self._ids_of(path) | set(map(folded, path.parts[:-1]))

    def doubt(self, name: Name, path: Path) -> str:
        """Why the name may not mean this file; empty if there is no reason."""
        unconfirmed = name.patient not in self.owners(path)
        if name.contested and unconfirmed:
            return SEVERAL_PATIENTS
        ending = case_folders(path.parts[:-1])[-len(name.stated) :] if name.stated else []
        whole = list(map(folded, ending)) == list(map(folded, name.stated))
        if not whole and not self._may_have_moved(name, path):
            return f"{path} lies in another folder"
        if name.patient and unconfirmed and not name.stated and self._is_anothers(name, path):
            return f"{path} seems to be another patient's"
        if self.in_another_case(name.place, path, confirmed=not unconfirmed):
            return f"{path} may be another case's"
        return ""

    def in_another_case(self, place: Sequence[str], path: Path, *, confirmed: bool = False) -> bool:
        """Whether the file's folder and `place` look like those of two different cases."""
        difference, stem = Difference.between(place, path), _stem(path)
        if not difference.meant or not difference.actual:
            return False
        if difference.shared:
            return self._is_common(path) and (difference.parallel or _both_exist(place, path))
        if difference.parallel and not is_unique(stem):
            return True
        if confirmed or self._is_chosen(path):
            return False
        if len(difference.meant) == len(difference.actual) == 1 and not is_unique(stem):
            both = self._holds_images(Path(*place)) and self._holds_images(path.parent)
            return both or is_plain(stem) or self._is_common(path)
        return self._is_common(path)

    def _is_anothers(self, name: Name, path: Path) -> bool:
        """Whether a file in a folder that the row does not name seems another patient's."""
        difference, stem = Difference.between(name.place, path), _stem(path)
        if is_unique(stem) or self._is_chosen(path) or not (difference.meant or difference.actual):
            return False
        folders = set(map(folded, difference.actual))
        return bool(
            self._ids_of(path)
            or folders & self._source_patients
            or any(of_one_series(folder, name.patient) for folder in folders)
            or (self._is_common(path) and len(self._source_patients) > 1)
        )

    def _may_have_moved(self, name: Name, path: Path) -> bool:
        """Whether the name's first folders may be another computer's, or a renamed set's."""
        homes = [folder for folder in self._folders if path.is_relative_to(folder)]
        difference = Difference.between(name.place, path)
        if not homes or os.path.isdir(Path(*name.place)):  # noqa: PTH112 (is_dir() may raise)
            return False
        if difference.shared:
            return True
        if difference.parallel or not any(_lies_loose(path, home) for home in homes):
            return False
        if self._is_chosen(path):
            return stem_of(path.name) not in self._shared_stems
        return name.absolute and (not self._is_common(path) or name.patient in self._ids_of(path))

    def _is_chosen(self, path: Path) -> bool:
        chosen = self._chosen
        return bool(chosen and path.is_relative_to(chosen) and _lies_loose(path, chosen))

    def _is_common(self, path: Path) -> bool:
        return is_generic(_stem(path)) or _stem(path) in self._shared_stems

    def _holds_images(self, folder: Path) -> bool:
        if folder not in self._holding:
            self._holding[folder] = False
            with suppress(OSError, ValueError):
                files = (f for f in visible(folder) if f.suffix.lower() in IMAGE_SUFFIXES)
                self._holding[folder] = not all(map(is_mask, files))
        return self._holding[folder]

    def _ids_of(self, path: Path) -> set[str]:
        """The file's own patient id, and the project's for it."""
        if path not in self._patients:
            ids = {self._known_id(path)}
            with suppress(ImageError):
                ids.add(read_header(path).patient_id)
            self._patients[path] = set(map(folded, ids)) - {""}
        return self._patients[path]


def _stem(path: Path) -> str:
    return MASK_ENDING.sub("", stem_of(path.name)) or "image"


def _lies_loose(path: Path, folder: Path) -> bool:
    return not case_folders(path.relative_to(folder).parts[:-1])


def _both_exist(place: Sequence[str], path: Path) -> bool:
    """Whether the two part at folders that exist side by side, such as smith and jones."""
    start = _common_start(place, path.parts)
    fork = [*place[start : start + 1], *path.parts[start : start + 1]]
    beside = len(place) == len(path.parts) - 1 and len(case_folders(fork)) == 2
    return beside and os.path.isdir(Path(*place[: start + 1]))  # noqa: PTH112


def _common_start(a: Sequence[str], b: Sequence[str]) -> int:
    differing = (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if folded(x) != folded(y))
    return next(differing, min(len(a), len(b)))
