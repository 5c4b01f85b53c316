"""Which file a name in someone's table or annotation file means: exactly one, or none."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mammoviewer.exchange.file_names import (
    IMAGE_SUFFIXES,
    case_folders,
    folded,
    is_generic,
    is_mask,
    is_unique,
    of_one_series,
    stem_of,
)
from mammoviewer.exchange.text import RowError, quoted
from mammoviewer.files import absolute
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.read import files_under, read_header
from mammoviewer.progress import Progress, silent

_MOST_NAMESAKES = 200
"""Weighed one by one. More are ambiguous, unless a folder or a patient narrows them."""


@dataclass(frozen=True)
class _Difference:
    """How the case folders of the place that a name points to differ from those of a file."""

    meant: Sequence[str]
    actual: Sequence[str]
    shared: int
    """The folders just above the file that both have, under different parents."""

    @staticmethod
    def between(meant: Sequence[str], file: Path) -> "_Difference":
        own = file.parts[:-1]
        start = _common_start(meant, own)
        a, b = case_folders(meant[start:]), case_folders(own[start:])
        shared = _common_start(a[::-1], b[::-1])
        return _Difference(a[: len(a) - shared], b[: len(b) - shared], shared)

    @property
    def parallel(self) -> bool:
        """They part at two folders of one series, such as case01 and case02."""
        ends = (0, -1) if self.meant and self.actual else ()
        return any(of_one_series(self.meant[end], self.actual[end]) for end in ends)


class ImageResolver:
    """A path that exists is taken as written. Any other is looked for by its name, in `folders`
    and then among a project's images, and a namesake that may be another case's is refused."""

    def __init__(
        self,
        folders: Sequence[Path],
        known: Callable[[], Mapping[Path, str]] = dict,
        progress: Progress = silent,
    ) -> None:
        """`known` gives a project's images with their patient ids."""
        self._folders = [absolute(folder) for folder in folders]
        self._load_known, self._progress = known, progress
        self._patients_of_name: dict[tuple[str, ...], set[str]] = {}
        self._shared_stems: set[str] = set()
        self._by_hint: dict[tuple[str, bool], dict[str, list[Path]]] = {}
        self._patients: dict[Path, set[str]] = {}
        self._stems_in: dict[Path, list[str]] = {}

    @cached_property
    def files(self) -> list[Path]:
        """Everything in the folders."""
        found: dict[Path, None] = {}
        for file in files_under(self._folders):
            self._progress(0, "Looking for files")
            found[file] = None
        return list(found)

    def everything(self) -> list[Path]:
        """The folders' files, and the known ones that are not a namesake of one of them."""
        near, known = self._by_stem(False), self._by_stem(True)
        return [*self.files, *(p for stem in known if stem not in near for p in known[stem])]

    def with_stem(self, stem: str, fits: Callable[[Path], bool] = bool) -> list[Path]:
        """For names that a published data set gives to one image only."""
        found = list(filter(fits, self._by_stem(False).get(stem, ())))
        return found or list(filter(fits, self._by_stem(True).get(stem, ())))

    def expect(self, rows: Iterable[tuple[str, str]]) -> None:
        """Learn all of a source's names and patients first, so that their order decides nothing."""
        patients: dict[tuple[str, ...], set[str]] = defaultdict(set)
        places: dict[str, tuple[str, ...]] = {}
        self._shared_stems = set()
        for given, patient in dict.fromkeys(rows):
            if parts := _parts(given):
                stem, folders = stem_of(parts[-1]), tuple(case_folders(parts[:-1]))
                if patient:
                    patients[parts].add(folded(patient))
                moved = folders and places.setdefault(stem, folders) != folders
                if moved or len(patients.get(parts, ())) > 1:
                    self._shared_stems.add(stem)
        self._patients_of_name = {name: ids for name, ids in patients.items() if len(ids) > 1}

    def find(
        self,
        given: str,
        base: Path | None = None,
        *,
        patient: str = "",
        mask: bool = False,
        other_than: Path | None = None,
    ) -> Path:
        """`given` is relative to `base` or a folder, or absolute, and may come from any system."""
        text, parts, patient = given.replace("\\", "/"), _parts(given), folded(patient)
        folders = [absolute(base), *self._folders] if base else self._folders
        what = f"{'mask' if mask else 'image'} {quoted(given)}"
        contested = parts in self._patients_of_name
        exact = (absolute(folder / text) for folder in folders if _is_file(folder / text))
        path = next((path for path in exact if path != other_than), None)
        if path and (not contested or patient in self._hints(path)):
            return path
        stem, stated = stem_of(parts[-1] if parts else ""), case_folders(parts[:-1])
        foreign = text.startswith("/") or text[1:3] == ":/"
        meant = parts[:-1] if foreign else absolute(folders[0] / text).parts[:-1]
        meant = (folders[0].anchor, *meant) if text.startswith("/") else meant

        def weigh(path: Path) -> str:
            """Why the name may not mean this file."""
            if contested and patient not in self._hints(path):
                return "the source gives that name to several patients"
            difference = _Difference.between(meant, path)
            ending = case_folders(path.parts[:-1])[-len(stated) :] if stated else []
            whole = list(map(folded, ending)) == list(map(folded, stated))
            if not whole and not self._may_have_moved(meant, path, foreign, patient):
                return f"{path} lies in another folder"
            if patient and (ids := self._patients_in(path)) and patient not in self._hints(path):
                nested = not stated and (difference.meant or difference.actual)
                if nested and not is_unique(stem):
                    return f"{path} is of patient {quoted(min(ids).upper())}"
            if self._of_another_case(meant, path, patient):
                return f"{path} may be another case's"
            return ""

        doubt = ""
        for known in (False, True):
            named = self._narrowed(stem, known, folded(stated[-1]) if stated else patient)
            named = [p for p in named if p != other_than and is_mask(p) == mask]
            if len(named) <= _MOST_NAMESAKES:
                doubts = {path: weigh(path) for path in named}
                doubt = doubt or next(filter(None, doubts.values()), "")
                named = [path for path in named if not doubts[path]]
                named = [p for p in named if folded(p.name) == folded(parts[-1])] or named
            if len(named) > 1:
                raise RowError(f"{quoted(given)} could be {named[0]} or {named[1]}")
            if named:
                return named[0]
        raise RowError(f"{what} was not found" + (f" ({doubt})" if doubt else ""))

    def annotated_by(self, file: Path, stem: str, fits: Callable[[Path], bool]) -> Path | None:
        """The image of this name that a mask or an outline file belongs to."""
        meant = file.parts[:-1]
        hint = folded(next(reversed(case_folders(meant)), ""))
        for known in (False, True):
            named = list(filter(fits, self._narrowed(stem, known, hint)))
            if len(named) <= _MOST_NAMESAKES:
                ranks = {}
                for path in named:
                    if not self._of_another_case(meant, path):
                        found = _Difference.between(meant, path)
                        ranks[path] = (not found.actual, found.shared, not found.meant)
                named = [path for path, rank in ranks.items() if rank == max(ranks.values())]
            if len(named) > 1:
                raise RowError(f"could belong to {named[0]} or {named[1]}")
            if named:
                return named[0]
        return None

    def _may_have_moved(
        self, meant: Sequence[str], path: Path, foreign: bool, patient: str
    ) -> bool:
        """The name's first folders are those of another computer, or of a renamed data set."""
        homes = [folder for folder in self._folders if path.is_relative_to(folder)]
        difference = _Difference.between(meant, path)
        if not homes or _is_folder(Path(*meant)):
            return False
        if difference.shared:
            return True
        loose = any(not case_folders(path.relative_to(home).parts[:-1]) for home in homes)
        telling = not self._is_common(path) or patient in self._patients_in(path)
        return foreign and loose and telling and not difference.parallel

    def _of_another_case(self, meant: Sequence[str], path: Path, patient: str = "") -> bool:
        difference = _Difference.between(meant, path)
        if not difference.meant or not difference.actual:
            return False
        siblings = len(difference.meant) == len(difference.actual) == 1
        if difference.shared:
            return self._is_common(path) and (difference.parallel or self._both_exist(meant, path))
        if difference.parallel and not is_unique(stem_of(path.name)):
            return True
        if patient and patient in self._hints(path):
            return False
        return self._is_common(path) or (siblings and self._holds_the_like(Path(*meant), path))

    def _is_common(self, path: Path) -> bool:
        stem = stem_of(path.name)
        return is_generic(stem) or stem in self._shared_stems

    def _both_exist(self, meant: Sequence[str], path: Path) -> bool:
        """The two part at folders that lie side by side here, as smith and jones might."""
        start = _common_start(meant, path.parts)
        fork = [*meant[start : start + 1], *path.parts[start : start + 1]]
        beside = len(meant) == len(path.parts) - 1 and len(case_folders(fork)) == 2
        return beside and _is_folder(Path(*meant[: start + 1]))

    def _holds_the_like(self, folder: Path, path: Path) -> bool:
        """The folder has images of its own, named as this file or its neighbours are."""
        own, theirs = self._images_in(folder), self._images_in(path.parent)
        stem = stem_of(path.name)
        return not set(own).isdisjoint(theirs) or any(of_one_series(s, stem) for s in own[:20])

    def _images_in(self, folder: Path) -> list[str]:
        if folder not in self._stems_in:
            files: list[Path] = []
            with suppress(OSError, ValueError):
                files = [file for file in folder.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES]
            self._stems_in[folder] = sorted(stem_of(f.name) for f in files if not is_mask(f))
        return self._stems_in[folder]

    def _narrowed(self, stem: str, known: bool, hint: str) -> list[Path]:
        """The files of this name; of several, those with this folder or patient, if any has."""
        named = self._by_stem(known).get(stem, [])
        if len(named) < 2 or not hint:
            return named
        if (stem, known) not in self._by_hint:
            index = self._by_hint[stem, known] = defaultdict(list)
            for path in named:
                self._progress(0, "Telling files of one name apart")
                for each in self._hints(path):
                    index[each].append(path)
        return self._by_hint[stem, known].get(hint, named)

    def _hints(self, path: Path) -> set[str]:
        """Whose file it is: its patient ids, and the names of its folders."""
        return self._patients_in(path) | set(map(folded, path.parts[:-1]))

    def _patients_in(self, path: Path) -> set[str]:
        """The file's own id, and the project's for it."""
        if path not in self._patients:
            ids = {self._known.get(path, "")}
            with suppress(ImageError):
                ids.add(read_header(path).patient_id)
            self._patients[path] = set(map(folded, ids)) - {""}
        return self._patients[path]

    def _by_stem(self, known: bool) -> dict[str, list[Path]]:
        return self._known_by_stem if known else self._near_by_stem

    @cached_property
    def _known(self) -> Mapping[Path, str]:
        return self._load_known()

    @cached_property
    def _near_by_stem(self) -> dict[str, list[Path]]:
        return _indexed(self.files)

    @cached_property
    def _known_by_stem(self) -> dict[str, list[Path]]:
        return _indexed(self._known)


def _indexed(paths: Iterable[Path]) -> dict[str, list[Path]]:
    index = defaultdict(list)
    for path in paths:
        index[stem_of(path.name)].append(path)
    return dict(index)


def _parts(given: str) -> tuple[str, ...]:
    return tuple(p for p in given.replace("\\", "/").split("/") if p not in ("", ".", ".."))[-60:]


def _common_start(a: Sequence[str], b: Sequence[str]) -> int:
    differing = (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if folded(x) != folded(y))
    return next(differing, min(len(a), len(b)))


# pathlib's own tests raise for a name that is too long.
_is_file, _is_folder = os.path.isfile, os.path.isdir
