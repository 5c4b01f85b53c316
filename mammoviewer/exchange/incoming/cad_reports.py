"""CAD reports' marks, staged as a model's results on the images that a reader sees."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from mammoviewer.domain.cad import OWN, cad_result
from mammoviewer.domain.cad_report import (
    REPEAT_FAILED,
    UNPLACED,
    CadImage,
    CadMark,
    CadReport,
    standing,
)
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Mark
from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom.derived import may_show, reorientation, source_reference
from mammoviewer.exchange.incoming.context import Entry, ImportContext
from mammoviewer.exchange.incoming.object_images import MISSING, attributes_of, image_of
from mammoviewer.imaging.dicom.dataset import text
from mammoviewer.imaging.header import Header
from mammoviewer.project.cad_reports import reports_of
from mammoviewer.project.predictions import StoredPrediction, background_results
from mammoviewer.words import counted

_RING_MM, _RING_SHARE = 5.0, 0.02
"""The radius of a mark that is only a centre, and with no spacing its share of the image."""
_UNLINKED = "it does not name the image that the CAD read in Source Image Sequence"


def stage_cad(report: CadReport, place: str, context: ImportContext) -> None:
    """`place` names the report's file."""
    study = [record for uid in report.studies for record in context.images.of_study(uid)]
    if report.name == OWN and any(_is_assessed(record, context) for record in study):
        context.note("The project already holds the result of a study whose CAD report this is")
        for image_uid in report.images:
            context.images.with_uid(image_uid)
        return
    for fault in report.faults:
        context.warn(fault)
    matching = _Matching(report, study)
    targets = [record.header.instance_uid for record in study if matching.concerns(record)]
    missing = 0
    for image_uid, said in report.images.items():
        if said.passed_over:
            continue
        if context.images.with_uid(image_uid):
            targets.append(image_uid)
        elif image_uid not in matching.derived:
            missing += 1
    if not targets:
        raise UserError(f"{MISSING}, or one that names it in Source Image Sequence")
    for image_uid in dict.fromkeys(targets):
        with context.row(place):
            entry = image_of(context, image_uid, report.patient)
            entry.cad_reports[report.uid] = report
            _stage(report, entry, context)
    if missing:
        context.warn(f"its results for {counted(missing, 'image')} not at hand are left out")


def _is_assessed(record: ImageRecord, context: ImportContext) -> bool:
    project = context.project
    known = project.images.by_digest(record.digest) if project else None
    return bool(project and known and background_results(project.database, [known], maps=False))


def stage_held(reports: Sequence[CadReport], entry: Entry, context: ImportContext) -> None:
    """Give a new image what the project's reports of its study say of it."""
    header = entry.record.header
    study = context.images.of_study(header.study_uid)
    for report in reports:
        staged = report.uid in entry.cad_reports
        if not staged and _Matching(report, study).concerns(entry.file):
            with context.row(f"The project's report of {report.name}"):
                image_of(context, entry.file.header.instance_uid, report.patient)
                entry.cad_reports[report.uid] = report
                _stage(report, entry, context)


class _Matching:
    """Which of a study's images a report is about: itself, or through the image's source."""

    def __init__(self, report: CadReport, study: Sequence[ImageRecord]) -> None:
        self._report = report
        self._headers = {record.header.instance_uid: record.header for record in study}
        self._sources: dict[str, str] = {}
        self._slices = {each.instance_uid for record in study for each in record.header.slices}
        for record in study:
            if record.header.frames == 1 and (item := source_reference(attributes_of(record))):
                self._sources[record.header.instance_uid] = text(item, "ReferencedSOPInstanceUID")
        self.derived = set(self._sources.values())
        """The images from which one of the study's was made."""

    def concerns(self, record: ImageRecord) -> bool:
        header = record.header
        said = self._report.images.get(self._subject(header))
        if said and said.passed_over:  # The library also lists priors.
            return header.study_uid == self._report.studies[0]
        return bool(said or self._unlinked(record))

    def said_of(self, record: ImageRecord) -> tuple[CadImage, str]:
        """With the marks in this image's pixels, or else with the cause why they cannot be."""
        header, images = record.header, self._report.images
        subject = self._subject(header)
        said = images.get(subject)
        if said is None or self._unlinked(record):
            return _unplaced(next(iter(self._unlinked(record)), CadImage()), _UNLINKED)
        if subject == header.instance_uid or not said.marks:
            return said, ""
        image = attributes_of(record)
        source = self._headers.get(subject)
        try:
            moved = reorientation(image, replace(said, shape=source.shape) if source else said)
        except UserError as cause:
            return _unplaced(said, str(cause))
        marks = [replace(each, mark=moved.mark(each.mark)) for each in said.marks]
        return replace(said, marks=marks, notes=[*said.notes, *moved.notes]), ""

    def _subject(self, header: Header) -> str:
        """The image itself, unless the CAD ran only on its source."""
        images, own = self._report.images, header.instance_uid
        source = self._sources.get(own, "")
        return source if source in images and (own not in images or images[own].idle) else own

    def _unlinked(self, record: ImageRecord) -> list[CadImage]:
        """Marked images which no hung image is known to show, and which this one may show."""
        header, images = record.header, self._report.images
        own = images.get(subject := self._subject(header))
        if own and not (own.passed_over and subject == header.instance_uid):
            return []
        if header.for_processing or header.study_uid != self._report.studies[0]:
            return []
        found = []
        for image_uid, said in images.items():
            raw = self._headers.get(image_uid)
            hung = image_uid in self._slices or (raw and not raw.for_processing)
            if said.marks and image_uid not in self.derived and not hung:
                known = replace(said, side=raw.side, view=raw.view) if raw else said
                found += [said] * may_show(header, attributes_of(record), known)
        return found


def _unplaced(said: CadImage, cause: str) -> tuple[CadImage, str]:
    notes = [*said.notes, f"The marks cannot be placed on this image: {cause}."]
    return replace(said, marks=[], unplaced=UNPLACED, notes=notes), cause


def _stage(new: CadReport, entry: Entry, context: ImportContext) -> None:
    """Stage what stands of all of this CAD's reports on the image, and say what `new` changes."""
    project, header = context.project, entry.file.header
    known = project.images.by_digest(entry.record.digest) if project else None
    held = reports_of(project, known.id) if project and known else {}
    study, image = context.images.of_study(header.study_uid), context.image_in_words(entry)
    told = []
    for report in (held | entry.cad_reports).values():
        if report.name != new.name:
            continue
        matching = _Matching(report, study)
        if not (report is new or matching.concerns(entry.file)):
            continue
        said, cause = matching.said_of(entry.file)
        placed = [_sized(each, header) for each in said.marks if _lies_on(each, header)]
        lost = len(said.marks) - len(placed)
        told.append(replace(said, marks=placed, unplaced=said.unplaced or UNPLACED * bool(lost)))
        if report is new and cause:
            context.warn(f"its marks cannot be placed on {image}: {cause}")
        if report is new and lost:
            context.warn(f"{counted(lost, 'mark')} outside {image} left out")
    whole, replaced = standing(told)
    if replaced:
        context.note(f"A later report of {new.name} replaces the detections that it repeats")
    if REPEAT_FAILED in whole.failure:
        context.warn(f"a repeat failed on {image}, so the earlier result stays")
    by_frame: dict[int, list[Mark]] = defaultdict(list, {header.middle_frame: []})
    for each in whole.marks:
        by_frame[each.frame].append(each.mark)
    marked = sorted({header.frame_order.index(each.frame) + 1 for each in whole.marks})
    entry.results = {
        key: stored for key, stored in entry.results.items() if stored.prediction.model != new.name
    }
    for frame, marks in by_frame.items():
        result = cad_result(new.name, marks, whole)
        if header.frames > 1:
            result = replace(result, details={**result.details, "frames": marked})
        entry.add_result(StoredPrediction(0, result, frame=entry.frame or frame))


def _lies_on(placed: CadMark, header: Header) -> bool:
    inside = 0 <= placed.mark.x <= header.columns and 0 <= placed.mark.y <= header.rows
    return inside and placed.frame in header.frame_order


def _sized(placed: CadMark, header: Header) -> CadMark:
    spacing, mark = header.spacing, placed.mark
    ring = _RING_MM / spacing.column if spacing else _RING_SHARE * max(header.shape)
    return (
        placed
        if mark.outline
        else replace(placed, mark=replace(mark, radius=max(mark.radius, ring)))
    )
