"""What an import will add, gathered before the project is touched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from mammoviewer.domain.cad_report import CadReport
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Summary
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.imaging.header import SpacingBasis
from mammoviewer.imaging.saved_window import SavedWindow
from mammoviewer.project.predictions import StoredPrediction


@dataclass(frozen=True)
class ImportOptions:
    """The user's choices for an import."""

    format: str = ""
    """Recognised if empty."""
    images: Path | None = None
    """Where else to look for the images that the source names."""
    reader: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a table: the column of each field, over the guessed one. Empty leaves a field out."""
    resample_masks: bool = False
    empty_is_clear: bool = False
    """An empty mask, or an image listed with no shape, means that it was read and is clear."""
    encoding: str = ""
    """Of tables and text files that are not Unicode, such as `cp1252`."""
    only: tuple[Path, ...] = ()
    """Of a folder, only these files, and the images that they name."""


DEFAULTS = ImportOptions()
Part = Literal["file", "sheet", "column", "attribute", "split"]


@dataclass(frozen=True)
class Unused:
    """Something in the source that could not be used, wholly or in part."""

    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


@dataclass
class Annotation:
    """What one source says of one image."""

    findings: dict[str, Finding] = field(default_factory=dict)
    summary: Summary = field(default_factory=Summary)
    general: dict[str, str] = field(default_factory=dict)
    """The findings that a table without places gave, each with a name for that table."""
    negative: bool = False
    """A row found nothing. `joining` decides whether that makes the image clear."""


@dataclass(frozen=True)
class RowCells:
    """One row's cells in a table's own columns, empty ones included."""

    source: str
    cells: Mapping[str, str]
    findings: list[str]
    """The ids of the findings that the row gave."""


@dataclass
class Entry:
    """One file, and all that is to be stored with it."""

    record: ImageRecord
    corrections: dict[str, Any] = field(default_factory=dict)
    """Fields of the header."""
    split: str = ""
    annotations: dict[tuple[str, str], Annotation] = field(default_factory=dict)
    """By the reader's name, which is empty for the import's own reader, and source."""
    rows: list[RowCells] = field(default_factory=list)
    mask_faults: list[str] = field(default_factory=list)
    results: dict[str, StoredPrediction] = field(default_factory=dict)
    """Models' results, by their keys."""
    cad_reports: dict[str, CadReport] = field(default_factory=dict)
    """Those that speak of it, by SOP Instance UID."""
    saved_windows: list[SavedWindow] = field(default_factory=list)
    files: dict[str, Path] = field(default_factory=dict)
    """By source, the file that holds it."""
    incomplete: bool = False
    """A row about this image could not be used."""
    frame: int | None = None
    """If the file is one slice of the stack that `record` is, its frame there."""

    @cached_property
    def file(self) -> ImageRecord:
        """The record of this file alone."""
        return self.record if self.frame is None else self.record.parts[self.frame]

    @property
    def is_read(self) -> bool:
        return any(
            annotation.findings or annotation.summary.clear
            for annotation in self.annotations.values()
        )

    def add_result(self, stored: StoredPrediction) -> None:
        self.results[stored.key] = stored

    def corrected(self, record: ImageRecord) -> ImageRecord:
        header, corrections = record.header, dict(self.corrections)
        if header.spacing and header.spacing.basis is SpacingBasis.USER:
            corrections.pop("spacing", None)
        if corrections.get("patient_id", header.patient_id) != header.patient_id:
            corrections["patient_issuer"] = ""  # It gave out the file's own id.
        header = replace(header, **corrections) if corrections else header
        return replace(record, header=header, split=self.split or record.split)


@dataclass
class Staged:
    """All that has been read from a source: its entries, and what could not be used."""

    source: Path
    title: str = "Images"
    """The format, in words."""
    reader: str = ""
    apart: bool = False
    """Where `reader` already says something else of these images, use a new reader."""
    entries: dict[Path, Entry] = field(default_factory=dict)
    unused: list[Unused] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    columns: Sequence[str] = ()
    """The header of a table whose columns can be mapped."""
    fields: Mapping[str, int] = field(default_factory=dict)
    files: dict[Path, bool] = field(default_factory=dict)
    """Those that were read whole, and whether each names its own readers. What one said at an
    earlier import, and says no longer, is taken back."""
    unplaced: set[str] = field(default_factory=set)
    """The stems of names that led to no image; an empty one if a row's image is not known."""
    seen: dict[Path, ImageRecord] = field(default_factory=dict)
    """Files that an earlier preview has read."""
    classes: list[LabelClass] = field(default_factory=list)
    """Those that the source declares, with their colours and attributes."""
    skipped: dict[Part, dict[str, None]] = field(default_factory=dict)
    """The names of the parts of the source that were not used, in order."""
    unread: int = 0
    """How many of the skipped files may hold annotations."""

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
