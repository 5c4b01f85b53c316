"""Choosing an export's readings, and pseudonymising them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reader, Reading, Role, Status
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.domain.truth import Truth
from mammoviewer.errors import UserError
from mammoviewer.exchange.file_names import MIAS_FILM, folded, is_generic
from mammoviewer.exchange.outgoing.exporters import EXPORTERS
from mammoviewer.exchange.outgoing.splits import split_by_patient
from mammoviewer.exchange.pseudonyms import Pseudonyms, scrubbed
from mammoviewer.exchange.terms import is_vocabulary
from mammoviewer.progress import Progress, silent
from mammoviewer.project.groups import image_groups
from mammoviewer.project.store import Project
from mammoviewer.words import counted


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


@dataclass
class Export:
    """The images of an export, and those that were left out."""

    project: Project
    """Open only while the export is being written."""
    options: ExportOptions
    cases: list[ExportedImage]
    """Each has findings or was read as clear."""
    unread: int = 0
    left_out: dict[str, str] = field(default_factory=dict)
    """By the case's name: why it is not in the export."""

    @cached_property
    def scheme(self) -> LabelScheme:
        return self.project.labels.scheme()

    def __str__(self) -> str:
        cases = self.written
        findings = sum(len(case.reading.findings) for case in cases)
        absent = [f"{self.unread:,} unread left out"] * bool(self.unread)
        absent += [f"{len(self.left_out):,} could not go"] * bool(self.left_out)
        rest = f" ({', '.join(absent)})" if absent else ""
        if EXPORTERS[self.options.format].of_studies:
            return f"the results of {counted(len(cases), 'image')}{rest}"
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
    chosen = options.image_ids
    every = project.images.all()
    records = every if chosen is None else project.images.many(chosen)
    pseudonyms, names = Pseudonyms(project), Counter(r.path.stem.casefold() for r in every)
    dataset = Export(project, options, [])
    for index, record in enumerate(records):
        progress(index / len(records), "Reading the project")
        truth = Truth() if exporter.of_studies else project.readings.truth(record.id, reader)
        if truth.doubt and reader is None:
            raise UserError(f"{project.path}: {record.path} {truth.problem()}")
        reading = truth.reading
        if truth.readings and (truth.doubt or exporter.dicom):
            reading = truth.readings[0]  # A DICOM object is stamped with its reading as stored.
        if reading is None or reading.status is Status.UNREAD:
            if not exporter.of_models:
                dataset.unread += 1
                continue
            reading = Reading(record.id, Reader("", ""))
        header = record.header
        patient, study = header.patient_id, header.study_uid
        if not options.identify:
            patient, study = pseudonyms.patient(record), pseudonyms.study(record)
        name = _name(record, options.identify, names)
        split = re.sub(r"[^\w-]+", "-", record.split)[:40]  # It becomes a folder's name.
        dataset.cases.append(ExportedImage(record, reading, name, patient, study, split))
        if truth.doubt:
            dataset.leave_out(dataset.cases[-1], f"it {truth.doubt.value}")
    if not exporter.dicom:
        dataset.cases = list(_deidentified(dataset.cases, options, pseudonyms))
    if options.splits:
        dataset.cases = _split(dataset.cases, image_groups(project, progress), options)
    return dataset


def _name(record: ImageRecord, identify: bool, stems: Counter[str]) -> str:
    """The image's name in the export. One that others may have gets the image's key too."""
    stem, key = record.path.stem, Pseudonyms.image(record)
    # A mini-MIAS film's name is its number in a public catalogue.
    if not identify and not MIAS_FILM.fullmatch(stem):
        return key
    return f"{stem}-{key}" if stems[stem.casefold()] > 1 or is_generic(folded(stem)) else stem


def _deidentified(
    cases: Sequence[ExportedImage], options: ExportOptions, pseudonyms: Pseudonyms
) -> Iterator[ExportedImage]:
    """Remove text that may name the patient. A label that other patients have too is kept."""
    labels: set[str] = set()
    for case in cases:
        given = {case.reading.reader.name}
        for finding in case.reading.findings:
            given |= {finding.method, *finding.descriptors.values()}
        labels |= {text for text in given - labels if scrubbed(text, case.record) == text}

    def label(text: str, case: ExportedImage) -> str:
        return text if text in labels or is_vocabulary(text) else scrubbed(text, case.record)

    def cleaned(finding: Finding, case: ExportedImage) -> Finding:
        note = finding.note if options.notes else ""
        if options.identify:
            return replace(finding, note=note)
        return replace(
            finding,
            note=scrubbed(note, case.record),
            method=label(finding.method, case),
            descriptors={key: label(term, case) for key, term in finding.descriptors.items()},
            lesion=pseudonyms.of("lesion", finding.lesion),
        )

    for case in cases:
        reader = case.reading.reader
        if not options.identify and reader.role is Role.TRUTH:  # It may be named after a file.
            reader = replace(reader, name=label(reader.name, case))
        findings = tuple(cleaned(finding, case) for finding in case.reading.findings)
        yield replace(case, reading=replace(case.reading, reader=reader, findings=findings))


def _split(
    cases: Sequence[ExportedImage], groups: dict[int, str], options: ExportOptions
) -> list[ExportedImage]:
    patients = [groups[case.record.id] for case in cases]
    labels = [worst_pathology(case.reading) for case in cases]
    splits = split_by_patient(patients, labels, options.splits, options.seed)
    return [replace(case, split=split) for case, split in zip(cases, splits, strict=True)]


SEVERITIES = ("clear", "unknown", "benign", "malignant")


def worst_pathology(reading: Reading) -> int:
    """An index into SEVERITIES."""
    return max((SEVERITIES.index(finding.pathology) for finding in reading.findings), default=0)
