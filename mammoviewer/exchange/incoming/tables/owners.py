"""The images that a row means by a patient, a study, a side and a view."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.patient import comparable_name, is_placeholder, names_agree
from mammoviewer.exchange import terms
from mammoviewer.exchange.file_names import folded, is_mask
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.finder import NotFound
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.table import TableRow, key_of
from mammoviewer.exchange.text import RowError, quoted
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.names import around_view

_BOTH_SIDES = ("b", "both", "bilateral", "lr", "rl")


@dataclass(frozen=True)
class _Candidate:
    path: Path
    header: Header
    folders: tuple[str, ...]
    """Those between the source and the file."""
    record: ImageRecord | None = None
    """If only the project has it."""
    study: str = ""
    link: str = ""
    """These two are what another table of the import calls its study, and the image in that."""

    def patients(self) -> set[str]:
        """Folders and the file's name count only for an image that has no patient id."""
        if not is_placeholder(self.header.patient_id):
            return {folded(terms.category(self.header.patient_id))}
        before_view = (around_view(self.path.name) or [""])[0]
        return {*self.folders, folded(before_view.strip("-_. "))} - {""}

    def studies(self) -> set[str]:
        return {folded(self.header.study_uid), self.study, *self.folders} - {""}

    def is_of(self, study: str) -> bool:
        """TCIA names a study's folder by its date, id and description."""
        inside = len(study) > 5 and any(f"-{study}-" in folder for folder in self.folders)
        return inside or study in self.studies()


class Owners:
    """Finds images among those of the import, of the source's folders and of the project."""

    def __init__(self, context: ImportContext) -> None:
        self._context = context
        self._called: dict[Path, tuple[str, str]] = {}
        self._brings_images = False

    def learn(self, entry: Entry, row: TableRow) -> None:
        """Take in a row that names its file. All of those come before `reached` is asked."""
        if row.text("study") or row.text("link"):
            self._called[entry.record.path] = _id(row, "study"), _id(row, "link")

    def expect(self, rows: Iterable[TableRow]) -> None:
        """A table that comes with its images reaches no others: another site has the same ids."""
        self._brings_images = any(c.record is None for row in rows for c in self._named(row))

    def _named(self, row: TableRow) -> list[_Candidate]:
        patient = _id(row, "patient_id")
        key = ("study", _id(row, "study")) if is_placeholder(patient) else ("patient", patient)
        return self._index.get(key, [])

    def reached(self, row: TableRow, date: str) -> list[Entry]:
        """The row's images, which are one patient's. Raises RowError."""
        patient, study = _id(row, "patient_id"), _id(row, "study")
        if is_placeholder(patient) and not study:
            raise NotFound("names no image, patient or study")
        patient = "" if is_placeholder(patient) else patient
        found = [c for c in self._named(row) if not (c.record and self._brings_images)]
        side = None if is_both_sides(row) else terms.side_of(row.text("side"))
        view, link = terms.view_of(row.text("view")), _id(row, "link")
        of_study = [c for c in found if c.is_of(study)]
        if date and not of_study and any(c.header.study_date for c in found):
            found = [c for c in found if c.header.study_date == date]
        elif study:
            found = of_study
        if not _are_one_patients(found, patient):
            raise RowError(f"{_in_words(row)} fits images of several patients")
        found = [
            c
            for c in found
            if side in (None, c.header.side)
            and view in (None, c.header.view)
            and (not link or c.link in ("", link))
        ]
        if not found:
            raise NotFound(f"no image of {_in_words(row)} was found", "")
        context = self._context
        entries = (
            context.images.held(c.record) if c.record else context.images.at(c.path) for c in found
        )
        first: dict[str, Entry] = {}
        for entry in sorted(entries, key=lambda entry: entry.frame or 0):
            first.setdefault(entry.record.digest, entry)
        return list(first.values())

    @cached_property
    def _index(self) -> dict[tuple[str, str], list[_Candidate]]:
        context = self._context
        images: dict[Path, tuple[Header, ImageRecord | None]] = {
            path: (header, None)
            for path, header in context.images.nearby.headers.items()
            if not is_mask(path)
        }
        for record in context.project.images.all() if context.project else ():
            images[record.path] = record.header, None if record.path in images else record
        for path, entry in context.staged.entries.items():
            known = images.get(path, (entry.record.header,))[0]
            header = entry.corrected(entry.record).header if entry.corrections else known
            images[path] = header, None
        index = defaultdict(list)
        for path, (header, held) in images.items():
            if held or path not in context.consumed:
                folders = tuple(map(folded, context.resolver.folders_above(path)))
                image = _Candidate(path, header, folders, held, *self._called.get(path, ()))
                for kind, names in (("patient", image.patients()), ("study", image.studies())):
                    for name in names:
                        index[kind, name].append(image)
        return index


def _id(row: TableRow, field: str) -> str:
    return folded(terms.category(row.text(field)))


def is_both_sides(row: TableRow) -> bool:
    return key_of(row.text("side")) in _BOTH_SIDES


def _are_one_patients(images: list[_Candidate], patient: str) -> bool:
    headers = [image.header for image in images]
    ids = {folded(h.patient_id) for h in headers if not is_placeholder(h.patient_id)}
    issuers = {header.patient_issuer for header in headers} - {""}
    names = {comparable_name(header.patient_name) for header in headers}
    # A folder `2` may be one patient's, and also another's second visit.
    homes = {c.folders[: c.folders.index(patient)] for c in images if patient in c.folders}
    agree = all(names_agree(a, b) for a, b in combinations(names, 2))
    return len(ids) < 2 and len(issuers) < 2 and agree and (bool(ids) or len(homes) < 2)


def _in_words(row: TableRow) -> str:
    fields = {
        "patient_id": "patient",
        "study": "study",
        "date": "date",
        "side": "side",
        "view": "view",
    }
    return ", ".join(f"{word} {quoted(row.text(f))}" for f, word in fields.items() if row.text(f))
