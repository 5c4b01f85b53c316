"""Choosing an export's readings, and pseudonymising them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.domain.reading import NOBODY, Reading, Status
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.domain.truth import Doubt, Truth
from mammoviewer.errors import UserError
from mammoviewer.exchange.file_names import MIAS_FILM, folded, is_generic
from mammoviewer.exchange.outgoing.exporters import EXPORTERS
from mammoviewer.exchange.outgoing.identity import Scrubber
from mammoviewer.exchange.outgoing.splits import split_by_patient
from mammoviewer.exchange.pseudonyms import Pseudonyms
from mammoviewer.progress import Progress, silent
from mammoviewer.project.groups import image_groups
from mammoviewer.project.store import Project
from mammoviewer.windows_names import portable
from mammoviewer.words import counted

LABELS_FORMAT = "csv"
"""The format that can say of an image that it is unread."""


@dataclass(frozen=True)
class ExportOptions:
    """What to export, and how."""

    format: str = "csv"
    reader: str = ""
    """A name or an id. Without one: the consensus, or else an image's only reading."""
    images: bool = False
    identify: bool = False
    """Keep file names and patient ids."""
    notes: bool = False
    """Keep findings' notes, which are free text and may name anyone."""
    splits: tuple[float, ...] = ()
    """Shares of train and test, or of train, validation and test. Empty keeps the project's."""
    seed: int = 0
    classes: str = "type"
    """What COCO's categories and YOLO's classes stand for: `type` or `pathology`."""
    overwrite: bool = False
    image_ids: tuple[int, ...] | None = None
    """Only these images."""
    columns: tuple[str, ...] = ()
    """The own columns that leave, which may name anyone."""


@dataclass(frozen=True)
class ExportedImage:
    """An image with its reading, and the names that it has in the export."""

    record: ImageRecord
    reading: Reading
    """De-identified as the options ask."""
    name: str
    """Unique in the export, and safe as the stem of a file."""
    patient: str
    study: str
    split: str
    cells: OwnCells = field(default_factory=OwnCells)
    """Of the chosen own columns."""


@dataclass
class Export:
    """The images of an export, and those that were left out."""

    project: Project
    """Open only while the export is being written."""
    options: ExportOptions
    cases: list[ExportedImage]
    """Each has lesions or was read as clear, or else is unread and has only labels or anatomy."""
    unread: int = 0
    left_out: dict[str, str] = field(default_factory=dict)
    """By the case's name: why it is not in the export."""
    advice: str = ""
    """What the user can do about images that were left out."""
    scheme: LabelScheme = field(default_factory=LabelScheme)
    """De-identified as the readings are."""

    def __str__(self) -> str:
        cases = self.written
        findings = sum(len(case.reading.findings) for case in cases)
        absent = [f"{self.unread:,} unread left out"] * bool(self.unread)
        absent += [f"{len(self.left_out):,} could not go"] * bool(self.left_out)
        rest = f" ({', '.join(absent)})" if absent else ""
        exporter = EXPORTERS[self.options.format]
        if exporter.of_studies:
            return f"the results of {counted(len(cases), 'image')}{rest}"
        if labelled := sum(case.reading.status is Status.UNREAD for case in cases):
            rest = f", {labelled:,} unread with labels only" * (not exporter.of_models) + rest
        return f"{counted(len(cases), 'image')} with {counted(findings, 'finding')}{rest}"

    def leave_out(self, case: ExportedImage, cause: str) -> None:
        """Drop an image. `cause` goes into the data sheet, so it holds no path or identity."""
        self.left_out[case.name] = cause

    @property
    def written(self) -> list[ExportedImage]:
        return [case for case in self.cases if case.name not in self.left_out]

    def each(self, progress: Progress) -> Iterator[ExportedImage]:
        cases = self.written
        for index, case in enumerate(cases):
            progress(index / len(cases), f"Writing image {index + 1:,} of {len(cases):,}")
            yield case


def gather(project: Project, options: ExportOptions, progress: Progress = silent) -> Export:
    exporter = EXPORTERS[options.format]
    reader = project.readers.named(options.reader) if options.reader else None
    columns = tuple(dict.fromkeys(project.own_columns.named(name).name for name in options.columns))
    options = replace(options, columns=columns)
    if columns and exporter.dicom:
        raise UserError(f"{options.format} has no place for own columns; export them as csv")
    chosen = options.image_ids
    every = project.images.all()
    records = every if chosen is None else project.images.many(chosen)
    pseudonyms, names = Pseudonyms(project), Counter(folded(portable(r.path.stem)) for r in every)
    dataset = Export(project, options, [], scheme=project.labels.scheme())
    for index, record in enumerate(records):
        progress(index / len(records), "Reading the project")
        truth = Truth() if exporter.of_studies else project.readings.truth(record.id, reader)
        truth = truth.so_far() if exporter.of_models else truth
        reading = truth.reading or Reading(record.id, NOBODY)
        if truth.reading and exporter.dicom:
            reading = truth.readings[0]  # A DICOM object is stamped with its reading as stored.
        cells = project.own_columns.of(record.id).only(columns) if columns else OwnCells()
        if not (truth.doubt or exporter.of_models or _has_content(reading, cells, options)):
            dataset.unread += 1
            continue
        header = record.header
        patient, study = header.patient_id, header.study_uid
        if not options.identify:
            patient, study = pseudonyms.patient(record), pseudonyms.study(record)
        name = _name(record, options.identify, names)
        split = portable(re.sub(r"[^\w-]+", "-", record.split)[:40])  # It names a folder.
        dataset.cases.append(ExportedImage(record, reading, name, patient, study, split, cells))
        if truth.doubt:
            dataset.leave_out(dataset.cases[-1], f"it {truth.doubt.value}")
        if truth.doubt is Doubt.HALF_REVIEWED:
            dataset.advice = dataset.advice or "Finish the review, or mark each image done"
        elif truth.doubt:
            dataset.advice = "Settle what is in doubt, or choose a reader (--reader NAME)"
    if not exporter.dicom:
        _leave_out_false_negatives(dataset)
        _deidentify(dataset, every, pseudonyms)
    if options.splits and dataset.written:
        _split(dataset, image_groups(project, progress))
    return dataset


def _has_content(reading: Reading, cells: OwnCells, options: ExportOptions) -> bool:
    if reading.status is not Status.UNREAD:
        return True
    labelled = reading.summary.density or reading.summary.assessment or cells.by_column()
    anatomy = reading.findings and not EXPORTERS[options.format].dicom
    return bool(anatomy or (labelled and options.format == LABELS_FORMAT))


def _leave_out_false_negatives(dataset: Export) -> None:
    """Among shapes, an image that has only anatomy says that it has none of the others' lesions."""
    cases = dataset.written
    if dataset.options.format != LABELS_FORMAT and any(case.reading.lesions for case in cases):
        for case in cases:
            if case.reading.status is Status.UNREAD:
                dataset.leave_out(
                    case, "it has anatomy but is unread, and would look like a negative"
                )


def _name(record: ImageRecord, identify: bool, stems: Counter[str]) -> str:
    """The image's name in the export. One that others may have gets the image's key too."""
    stem, key = portable(record.path.stem), Pseudonyms.image(record)
    # A mini-MIAS film's name is its number in a public catalogue.
    if not identify and not MIAS_FILM.fullmatch(stem):
        return key
    return f"{stem}-{key}" if stems[folded(stem)] > 1 or is_generic(folded(stem)) else stem


def _deidentify(dataset: Export, every: Sequence[ImageRecord], pseudonyms: Pseudonyms) -> None:
    options, readings = dataset.options, [(case.record, case.reading) for case in dataset.cases]
    if not options.notes:
        readings = [(record, _without_notes(reading)) for record, reading in readings]
    if not options.identify:
        scrubber = Scrubber(readings, every, dataset.scheme, pseudonyms)
        readings = [(record, scrubber.reading(reading, record)) for record, reading in readings]
        dataset.scheme = scrubber.scheme
    pairs = zip(dataset.cases, readings, strict=True)
    dataset.cases = [replace(case, reading=reading) for case, (_, reading) in pairs]


def _without_notes(reading: Reading) -> Reading:
    return replace(reading, findings=tuple(replace(f, note="") for f in reading.findings))


def _split(dataset: Export, groups: dict[int, str]) -> None:
    """Unread images follow their patient's read ones, so that every format has the same splits."""
    cases, options = dataset.written, dataset.options
    read = {groups[c.record.id] for c in cases if c.reading.status is not Status.UNREAD}
    cases = [c for c in cases if worst_pathology(c.reading) or groups[c.record.id] not in read]
    patients = [groups[case.record.id] for case in cases]
    labels = [worst_pathology(case.reading) for case in cases]
    splits = split_by_patient(patients, labels, options.splits, options.seed)
    chosen = dict(zip(patients, splits, strict=True))
    dataset.cases = [replace(c, split=chosen.get(groups[c.record.id], "")) for c in dataset.cases]


SEVERITIES = ("unread", "clear", "unknown", "benign", "malignant")


def worst_pathology(reading: Reading) -> int:
    """An index into SEVERITIES."""
    found = [finding.pathology.value for finding in reading.lesions] or [reading.status.value]
    return max(map(SEVERITIES.index, found))
