"""A CAD report's marks, staged as a model's results on the images that a reader sees."""

from collections import defaultdict
from dataclasses import replace

from pydicom.dataset import Dataset

from mammoviewer.domain.cad import cad_result
from mammoviewer.domain.prediction import Mark
from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom.cad import CadImage, CadReport
from mammoviewer.exchange.dicom.derived import reorientation, source_reference
from mammoviewer.exchange.incoming.context import Entry, ImportContext
from mammoviewer.exchange.incoming.object_images import MISSING, attributes_of, image_of
from mammoviewer.imaging.dicom.dataset import text
from mammoviewer.imaging.header import Header
from mammoviewer.project import predictions
from mammoviewer.project.predictions import StoredPrediction
from mammoviewer.words import counted

_RING_MM, _RING_SHARE = 5.0, 0.02
"""The radius of a mark that is only a centre, and with no spacing its share of the image."""
_UNPLACED = "MARKS CANNOT BE PLACED"


def stage_cad(report: CadReport, patient: str, place: str, context: ImportContext) -> None:
    """`place` names the report's file."""
    for fault in report.faults:
        context.warn(fault)
    derived: dict[str, list[tuple[Dataset, Dataset]]] = defaultdict(list)
    for record in (record for study in report.studies for record in context.of_study(study)):
        image = attributes_of(record) if record.header.frames == 1 else Dataset()
        if reference := source_reference(image):
            derived[text(reference, "ReferencedSOPInstanceUID")].append((image, reference))
    missing = 0
    for image_uid, said in report.images.items():
        shape = None
        if context.with_uid(image_uid):
            with context.row(place):
                entry = image_of(context, image_uid, patient)
                shape = entry.record.header.shape
                _stage(report, said, entry, context)
        elif image_uid not in derived:
            missing += 1
        for image, reference in derived.get(image_uid, ()):
            if (own_uid := text(image, "SOPInstanceUID")) not in report.images:
                with context.row(place):
                    entry = image_of(context, own_uid, patient)
                    carried = _carried(said, image, reference, shape, entry, context)
                    _stage(report, carried, entry, context)
    if missing == len(report.images):
        raise UserError(f"{MISSING}, or one that names it in Source Image Sequence")
    if missing:
        context.warn(f"its results for {counted(missing, 'image')} not at hand are left out")


def _carried(
    said: CadImage,
    image: Dataset,
    reference: Dataset,
    shape: tuple[int, int] | None,
    entry: Entry,
    context: ImportContext,
) -> CadImage:
    """What is said of a source image, on an image that was made from it."""
    if not said.marks:
        return said
    try:
        moved = reorientation(image, reference, said.orientation, shape)
    except UserError as cause:
        context.warn(f"its marks cannot be placed on {entry.record.name}: {cause}")
        return replace(said, marks={}, failure=_UNPLACED, notes=[*said.notes, f"Here {cause}."])
    notes = ["The marks were made on the image from which this one was derived."]
    if not text(reference, "SpatialLocationsPreserved"):
        notes.append("This image does not say whether its pixels kept their places.")
    marks = {frame: [moved.mark(mark) for mark in own] for frame, own in said.marks.items()}
    return replace(said, marks=marks, notes=[*said.notes, *notes])


def _stage(report: CadReport, said: CadImage, entry: Entry, context: ImportContext) -> None:
    header = entry.file.header
    placed = {
        frame: [_sized(mark, header) for mark in marks if _lies_on(mark, header)]
        for frame, marks in said.marks.items()
        if frame in header.frame_order
    }
    lost = sum(map(len, said.marks.values())) - sum(map(len, placed.values()))
    if lost:
        context.warn(f"{counted(lost, 'mark')} outside {entry.record.name} left out")
    failure = said.failure or _UNPLACED * bool(lost)
    if not _replaces_earlier(report, entry, context):
        context.note("CAD results that a later report of the same CAD replaces were passed over")
        return
    marked = sorted(header.frame_order.index(frame) + 1 for frame in placed if placed[frame])
    for frame in {header.middle_frame, *placed}:
        result = cad_result(report.name, placed.get(frame, ()), failure, said.notes, report.made)
        if header.frames > 1:
            result = replace(result, details={**result.details, "frames": marked})
        entry.add_result(StoredPrediction(0, result, frame=entry.frame or frame))


def _replaces_earlier(report: CadReport, entry: Entry, context: ImportContext) -> bool:
    """Drop what this CAD has staged for the image, unless it has a later report of it."""
    project = context.project
    known = project.images.by_digest(entry.record.digest) if project else None
    held = predictions.predictions_of(project, known.id) if project and known else []
    own = [s for s in (*held, *entry.results.values()) if s.prediction.model == report.name]
    if any(stored.prediction.details.get("made", "") > report.made for stored in own):
        return False
    entry.results = {key: stored for key, stored in entry.results.items() if stored not in own}
    return True


def _lies_on(mark: Mark, header: Header) -> bool:
    return 0 <= mark.x <= header.columns and 0 <= mark.y <= header.rows


def _sized(mark: Mark, header: Header) -> Mark:
    spacing = header.spacing
    ring = _RING_MM / spacing.column if spacing else _RING_SHARE * max(header.shape)
    return mark if mark.outline else replace(mark, radius=max(mark.radius, ring))
