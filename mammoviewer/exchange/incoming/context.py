"""What an importer works with: it collects what a source says of its images."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from mammoviewer.domain.assessment import graver
from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Summary
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.domain.tangles import why_refused
from mammoviewer.errors import UserError
from mammoviewer.exchange.dates import DateColumn
from mammoviewer.exchange.file_names import MASK_FOLDERS
from mammoviewer.exchange.incoming.finder import ImageFinder, NotFound
from mammoviewer.exchange.incoming.nearby import NearbyImages
from mammoviewer.exchange.incoming.staged import (
    DEFAULTS,
    Annotation,
    Entry,
    ImportOptions,
    Part,
    Staged,
    Unused,
)
from mammoviewer.exchange.pseudonyms import PATIENT_NAME
from mammoviewer.exchange.resolver import ImageResolver
from mammoviewer.exchange.table import TableFile
from mammoviewer.exchange.terms import stated_spacing
from mammoviewer.exchange.text import FormatError, RowError
from mammoviewer.files import absolute
from mammoviewer.progress import Progress, silent
from mammoviewer.project.database import StoreError
from mammoviewer.project.store import Project

MAX_FINDINGS = 500_000
_MOST_ON_AN_IMAGE = 5000
_MOST_UNUSED = 100_000
_SIDE_FOLDERS = MASK_FOLDERS | {"annotations", "csv", "allxml", "splits", "tables", "metadata"}
_IMAGE_FOLDERS = ("images", "Images", "image", "imgs", "jpeg", "JPEGImages", "AllDICOMs")
"""Where the images are when the truth has a folder of its own."""
Item = TypeVar("Item")


class RefusedWhole(FormatError):
    """The import as a whole is past a limit, or ambiguous."""


class ImportContext:
    """Collects the images, findings and labels that an importer reads."""

    def __init__(
        self,
        staged: Staged,
        project: Project | None,
        options: ImportOptions = DEFAULTS,
        progress: Progress = silent,
    ) -> None:
        source = staged.source = absolute(staged.source)
        self.staged = staged
        self.options, self.progress, self.project = options, progress, project
        self.folder = source if source.is_dir() else source.parent
        folders = [self.folder]
        if self.folder.name.casefold() in _SIDE_FOLDERS:
            beside = (self.folder.parent / name for name in _IMAGE_FOLDERS)
            folders += [folder for folder in beside if folder.is_dir()][:1]
        self.resolver = ImageResolver(folders, self._project_images, progress, options.images)
        self.source = str(source)
        """Importing the same source again replaces what it said before."""
        self._file: Path | None = None
        self._findings = 0
        self.masks: set[Path] = set()
        """The pictures that were read as masks."""
        self.consumed: set[Path] = set()
        """Masks, crops and truth files, which are not to be added as images."""
        self.skipped_files: dict[Path, None] = {}
        self._place = ""
        nearby = NearbyImages(self.resolver, staged.entries, options.images, self.each)
        self.images = ImageFinder(staged, project, nearby, self.consumed)

    def each(self, items: Iterable[Item], what: str, count: int = 0) -> Iterator[Item]:
        count = len(items) if isinstance(items, Sized) else count
        for index, item in enumerate(items):
            self.progress(index / count, f"Reading {what}: {index + 1:,} of {count:,}")
            yield item

    def check_size(self, count: int) -> None:
        """Refuse too many rows or findings. Counting them first spares the user the wait."""
        if count > MAX_FINDINGS:
            limit = f"the limit is {MAX_FINDINGS:,} rows or findings in one import"
            raise RefusedWhole(f"{self.staged.source}: is too large: {limit}")

    def begin(self, file: Path, source: str = "", *, names_readers: bool = False) -> None:
        """What follows is all that this file says. `source` is for a part of a published set."""
        self.source, self._file = source or str(file), file
        self.staged.files[file] = names_readers

    @contextmanager
    def row(self, place: str, *about: Entry) -> Iterator[None]:
        """A UserError in the block costs only this row, and is listed with its place."""
        outer = self._place, self.images.touched
        self._place, self.images.touched = place, list(about)
        try:
            yield
        except (StoreError, RefusedWhole):
            raise
        except UserError as error:
            self.warn(str(error))
            for entry in self.images.touched:
                entry.incomplete = True
            if isinstance(error, NotFound):
                self.staged.unplaced.update(error.stems)
            elif not self.images.touched:
                self.staged.unplaced.add("")
        finally:
            self._place, self.images.touched = outer

    def place_of(self, file: Path) -> str:
        """A file's name, with the folders that tell it from a namesake in the source."""
        inside = file.is_relative_to(self.folder)
        return file.relative_to(self.folder).as_posix() if inside else file.name

    def image_in_words(self, entry: Entry) -> str:
        """Such as `the LMLO (C03/2.dcm)`, since a file's name may tell nothing."""
        title, place = entry.record.header.title, self.place_of(entry.file.path)
        return f"the {title} ({place})" if title else place

    def warn(self, cause: str) -> None:
        place, (first, _, rest) = self._place, cause.partition(": ")
        if rest and first.endswith(place):  # The cause starts with the same file's whole path.
            place, cause = first, rest
        self.staged.unused.append(Unused(place, cause))
        if len(self.staged.unused) > _MOST_UNUSED:
            first = f"the first: {self.staged.unused[0]}"
            raise RefusedWhole(f"{self.staged.source}: has over {_MOST_UNUSED:,} problems; {first}")

    def note(self, text: str) -> None:
        self.staged.note(text)

    def skip(self, part: Part, *names: str) -> None:
        """Record parts of the source that are not used. The import ends by naming them."""
        self.staged.skipped.setdefault(part, {}).update(dict.fromkeys(names))

    def skip_files(self, *files: Path) -> None:
        self.skipped_files.update(dict.fromkeys(files))

    def skip_sheets(self, sheets: Sequence[TableFile], used: Sequence[TableFile]) -> None:
        """Record the sheets of workbooks that are read only in part."""
        files = {table.path for table in used}
        for table in (table for table in sheets if table.path in files):
            titles = [table.sheet] * (table not in used) + [*table.hidden_sheets]
            self.skip("sheet", *(f"{title} in {self.place_of(table.path)}" for title in titles))

    def declare(self, *classes: LabelClass) -> None:
        """Record classes that the source defines. Its other labels need no declaring."""
        self.staged.classes += classes

    def correct(
        self, entry: Entry, *, split: str = "", spacing_mm: Sequence[float] = (), **header: Any
    ) -> None:
        """Overrule fields of the image's header. Empty values change nothing."""
        header["spacing"] = stated_spacing(entry.record.header, spacing_mm)
        for name, value in header.items():
            if value and entry.corrections.setdefault(name, value) != value:
                self.warn(
                    f"its {name.replace('_', ' ')} differs from an earlier row's, which stays"
                )
        if split and entry.split not in ("", split):
            self.warn(f"its image is already in the {entry.split} split, and stays there")
        entry.split = entry.split or split

    def identify(self, entry: Entry, patient: str, study: str) -> None:
        """Set the patient and study. A pseudonym from our own export replaces no id."""
        header = entry.record.header
        if not (PATIENT_NAME.fullmatch(patient) and header.patient_id):
            self.correct(entry, patient_id=patient, study_uid="" if header.study_uid else study)

    def set_date(self, entry: Entry, cell: str, column: DateColumn) -> None:
        """Set the study's date from a cell of this column. A DICOM file's own stays."""
        if not (entry.record.header.dicom and entry.record.header.study_date):
            self.correct(entry, study_date=column.iso(cell))

    @staticmethod
    def plausible(outline: Outline) -> Outline:
        if cause := why_refused(outline):
            raise RowError(cause)
        return outline

    def add(
        self,
        entry: Entry,
        finding: Finding,
        *,
        reader: str = "",
        keep: bool = False,
        general: str = "",
    ) -> str:
        """Add a finding and return its id, which is from its place so that a second import agrees.

        With `keep` it stays as it is, and its id must be the same each time. `general` names a
        table without places, whose findings may describe another file's outlines.
        """
        if finding.outline:
            self.plausible(finding.outline)
        if entry.frame and not finding.frame:
            finding = replace(finding, frame=entry.frame)
        if finding.frame not in entry.record.header.frame_order:
            raise RowError(f"{entry.record.name} has no frame {finding.frame}")
        self._findings += 1
        self.check_size(self._findings)
        annotation = self._annotation(entry, reader)
        findings = annotation.findings
        if len(findings) >= _MOST_ON_AN_IMAGE:
            limit = f"the limit is {_MOST_ON_AN_IMAGE:,} findings on an image"
            raise RefusedWhole(f"{self.staged.source}: gives {entry.record.name} too many: {limit}")
        if keep:
            findings[finding.id] = finding
            return finding.id
        place = json.dumps([finding.outline and finding.outline.to_json(), finding.frame])
        key = hashlib.sha256(f"{place}{finding.kind}".encode()).hexdigest()[:24]
        method = finding.method or self.staged.title
        finding = replace(finding, id=key, origin=Origin.IMPORTED, method=method)
        if finding.outline and findings.get(key) == finding:
            self.warn("repeats an earlier finding exactly, and is counted once")
        elif key in findings:
            key = f"{key}-{len(findings)}"
        findings[key] = replace(finding, id=key)
        if general:
            annotation.general[key] = general
        return key

    def say(
        self,
        entry: Entry,
        *,
        clear: bool = False,
        negative: bool = False,
        density: str = "",
        assessment: str = "",
        reader: str = "",
    ) -> None:
        """Label the image as a whole. Without `clear` or a finding it stays unread.

        `negative` is clear too, unless the import's other labels for the image are abnormal.
        """
        # Only its first file speaks for a whole stack.
        clear, negative = clear and not entry.frame, negative and not entry.frame
        if clear or negative or density or assessment:
            annotation = self._annotation(entry, reader)
            annotation.negative |= negative
            annotation.summary = Summary(
                clear=clear or annotation.summary.clear,
                density=annotation.summary.density or density,
                assessment=graver(annotation.summary.assessment, assessment),
            )

    def _annotation(self, entry: Entry, reader: str) -> Annotation:
        if self._file:
            entry.files[self.source] = self._file
        return entry.annotations.setdefault((reader, self.source), Annotation())

    def _project_images(self) -> dict[Path, str]:
        records = self.project.images.all() if self.project else []
        return {record.path: record.header.patient_id for record in records}
