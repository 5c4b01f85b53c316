"""Which file a name in someone's table or annotation file means: exactly one, or none."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from mammoviewer.exchange.file_names import case_folders, folded, is_mask, parts_of, stem_of
from mammoviewer.exchange.namesakes import SEVERAL_PATIENTS, Difference, Name, Namesakes
from mammoviewer.exchange.text import RowError, quoted
from mammoviewer.files import absolute
from mammoviewer.imaging.read import files_under
from mammoviewer.progress import Progress, silent

_MOST_NAMESAKES = 200
"""Weighed one by one. More are ambiguous, unless a folder or a patient narrows them."""


class ImageResolver:
    """Finds the image file that a name means.

    A path that exists is taken as written. Any other is looked for by its name, in `folders` and
    then among a project's images. A file of that name that may be another case's is refused.
    """

    def __init__(
        self,
        folders: Sequence[Path],
        known: Callable[[], Mapping[Path, str]] = dict,
        progress: Progress = silent,
        chosen: Path | None = None,
    ) -> None:
        """`known` gives a project's images with their patient ids.

        `chosen` is a folder in which the user has said that the images are.
        """
        chosen = chosen and absolute(chosen)
        self._folders = [absolute(folder) for folder in (chosen, *folders) if folder]
        self._load_known, self._progress = known, progress
        self._namesakes = Namesakes(self._folders, chosen, lambda path: self._known.get(path, ""))
        self._by_owner: dict[tuple[str, bool], dict[str, list[Path]]] = {}
        self._by_folder: dict[tuple[str, bool], dict[str, list[Path]]] = {}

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
        near, known = self._near_by_stem, self._known_by_stem
        return [*self.files, *(p for stem in known if stem not in near for p in known[stem])]

    def with_stem(self, stem: str, fits: Callable[[Path], bool] = bool) -> list[Path]:
        """The files of this name, for data sets in which a name is unique."""
        found = list(filter(fits, self._near_by_stem.get(stem, ())))
        return found or list(filter(fits, self._known_by_stem.get(stem, ())))

    def called(self, given: str) -> list[Path]:
        """The files of this name, in a folder of the name that it gives. Quick for absent ones."""
        *folders, name = parts_of(given) or [""]
        for known in (False, True):
            named = (self._known_by_stem if known else self._near_by_stem).get(stem_of(name), [])
            if folders and named:
                if (stem_of(name), known) not in self._by_folder:
                    index = self._by_folder[stem_of(name), known] = defaultdict(list)
                    for path in named:
                        index[folded(path.parent.name)].append(path)
                named = self._by_folder[stem_of(name), known].get(folded(folders[-1]), [])
            if named:
                return named
        return []

    def folders_above(self, path: Path) -> tuple[str, ...]:
        """The folders between a file and the searched folder that holds it, if one does."""
        home = next((folder for folder in self._folders if path.is_relative_to(folder)), None)
        return path.relative_to(home).parts[:-1] if home else ()

    def expect(self, rows: Iterable[tuple[str, str]]) -> None:
        """Give all of a source's names, each with its patient, before asking for any."""
        self._namesakes.expect(rows)

    def find(
        self,
        given: str,
        base: Path | None = None,
        *,
        patient: str = "",
        other_than: Path | None = None,
    ) -> Path:
        """The file that `given` means: absolute, or relative to `base` or a folder."""
        path, contested = self._as_written(given, base, other_than), self._namesakes.contested
        if path and not (contested and parts_of(given) in contested):
            return path
        name = self._name(given, base, patient)
        if path and name.patient in self._namesakes.owners(path):
            return path
        return self._by_name(
            given,
            folded(name.stated[-1]) if name.stated else name.patient,
            lambda path: path != other_than and not is_mask(path),
            lambda path: self._namesakes.doubt(name, path),
        )

    def find_mask(self, given: str, base: Path, image: Path) -> Path:
        """The mask that a row gives for this image."""
        if path := self._as_written(given, base, image):
            return path
        name, place = self._name(given, base, ""), image.parts[:-1]

        def doubt(path: Path) -> str:
            apart = not name.stated and self._namesakes.in_another_case(place, path)
            return f"{path} may be another case's" if apart else self._namesakes.doubt(name, path)

        folder = folded(next(reversed(name.stated or case_folders(place)), ""))
        return self._by_name(given, folder, lambda p: p != image and is_mask(p), doubt, "mask")

    def annotated_by(self, file: Path, stem: str, fits: Callable[[Path], bool]) -> Path | None:
        """The image of this name that a mask or an outline file belongs to."""
        place = file.parts[:-1]
        folder = folded(next(reversed(case_folders(place)), ""))
        for known in (False, True):
            named = self._narrowed(stem, known, folder, fits)
            if len(named) <= _MOST_NAMESAKES:
                ranks = {}
                for path in named:
                    if not self._namesakes.in_another_case(place, path):
                        found = Difference.between(place, path)
                        ranks[path] = (not found.actual, found.shared, not found.meant)
                named = [path for path, rank in ranks.items() if rank == max(ranks.values())]
            if len(named) > 1:
                raise RowError(f"could belong to {named[0]} or {named[1]}")
            if named:
                return named[0]
        return None

    def _name(self, given: str, base: Path | None, patient: str) -> Name:
        text, parts = given.replace("\\", "/"), parts_of(given)
        on_a_drive = text[1:3] == ":/"
        place = parts if on_a_drive else absolute((base or self._folders[0]) / text).parts
        return Name(
            place[:-1],
            case_folders(parts[:-1]),
            folded(patient),
            absolute=on_a_drive or text.startswith("/"),
            contested=parts in self._namesakes.contested,
        )

    def _as_written(self, given: str, base: Path | None, other_than: Path | None) -> Path | None:
        for folder in [base, *self._folders] if base else self._folders:
            path = folder / given.replace("\\", "/")
            # is_file() raises for a name that is too long.
            if os.path.isfile(path) and absolute(path) != other_than:  # noqa: PTH113
                return absolute(path)
        return None

    def _by_name(
        self,
        given: str,
        owner: str,
        fits: Callable[[Path], bool],
        doubt_of: Callable[[Path], str],
        what: str = "image",
    ) -> Path:
        name, doubt = "".join(parts_of(given)[-1:]), ""
        for known in (False, True):
            named = self._narrowed(stem_of(name), known, owner, fits)
            if len(named) <= _MOST_NAMESAKES:
                doubts = {path: doubt_of(path) for path in named}
                doubt = doubt or next(filter(None, doubts.values()), "")
                named = [path for path in named if not doubts[path]]
                named = [path for path in named if folded(path.name) == folded(name)] or named
            if len(named) > 1:
                raise RowError(f"{quoted(given)} could be {named[0]} or {named[1]}")
            if named:
                return named[0]
        if doubt == SEVERAL_PATIENTS:
            raise RowError(f"{what} {quoted(given)} {doubt}")
        raise RowError(f"{what} {quoted(given)} was not found" + (f" ({doubt})" if doubt else ""))

    def _narrowed(
        self, stem: str, known: bool, owner: str, fits: Callable[[Path], bool]
    ) -> list[Path]:
        """The files of this name; of several, those with this folder or patient, if any has."""
        named = (self._known_by_stem if known else self._near_by_stem).get(stem, [])
        if len(named) < 2 or not owner:
            return list(filter(fits, named))
        if (stem, known) not in self._by_owner:
            index = self._by_owner[stem, known] = defaultdict(list)
            for path in named:
                self._progress(0, "Telling files of one name apart")
                for each in self._namesakes.owners(path):
                    index[each].append(path)
        owned = self._by_owner[stem, known].get(owner, ())
        return list(filter(fits, owned)) or list(filter(fits, named))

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
