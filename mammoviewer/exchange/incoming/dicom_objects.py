"""Segmentations, reports and presentation states, matched with their images and staged."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import shapely
from pydicom import uid
from pydicom.dataset import Dataset

from mammoviewer.domain.cad_report import CadReport
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.scheme_rules import scheme_of
from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom.cad import is_cad_report, read_cad
from mammoviewer.exchange.dicom.content import (
    ObjectContent,
    ObjectContents,
    ReadingStamp,
    set_apart,
    stamp_of,
    state_of,
)
from mammoviewer.exchange.dicom.gsps_reading import read_gsps
from mammoviewer.exchange.dicom.seg import read_seg
from mammoviewer.exchange.dicom.sr_reading import observer_of, read_sr
from mammoviewer.exchange.dicom.whole import read_whole
from mammoviewer.exchange.incoming.cad_reports import stage_cad
from mammoviewer.exchange.incoming.context import Entry, ImportContext
from mammoviewer.exchange.incoming.object_images import attributes_of, image_of
from mammoviewer.imaging.dicom.dataset import spoken_name, text
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.imaging.saved_window import SavedWindow
from mammoviewer.project.predictions import StoredPrediction
from mammoviewer.words import counted

FOREIGN_READER = "Imported DICOM"
_NOBODY = {"unknown", "anonymous"}
"""What stands where a program knows no author. OHIF writes `unknown^unknown`."""
_UNKNOWN_MERIT = "Imported; how well this model does is not known."


@dataclass(frozen=True)
class _ObjectOnImage:
    """One object about one image."""

    path: Path
    instance_uid: str
    author: str
    stamp: ReadingStamp | None
    entry: Entry
    content: ObjectContent


def read(files: Sequence[Path], context: ImportContext) -> None:
    objects: list[_ObjectOnImage] = []
    for path in context.each(files, "DICOM objects"):
        unused = context.staged.unused
        start = len(unused)
        with context.row(context.place_of(path)):
            objects += _read_object(path, context)
        unused[start:] = dict.fromkeys(unused[start:])  # One cause may hold for all its images.
    if not context.staged.reader:
        context.staged.reader = context.options.reader or FOREIGN_READER
        context.staged.apart = not context.options.reader
    foreign = [item for item in objects if item.stamp is None]
    several = len({item.author for item in foreign} - {""}) > 1
    for item in foreign:
        context.source = item.instance_uid
        _stage(_set_apart(item, context), item.author if several else "", context)
    _stage_ours(objects, context)


def _read_object(path: Path, context: ImportContext) -> list[_ObjectOnImage]:
    dataset = read_whole(path)
    if dataset is None:
        raise UserError("is damaged or cut off")
    try:
        contents, stamp = _contents(path, dataset, context), stamp_of(dataset)
        identity, author = text(dataset, "SOPInstanceUID"), _author(dataset)
    except UserError:
        raise
    except Exception as error:  # A damaged object can fail at any attribute, in any way.
        raise UserError("is damaged or cut off") from error
    patient = text(dataset, "PatientID")
    if isinstance(contents, CadReport):
        place = f"{context.place_of(path)}, the report of {contents.name}"
        with context.row(place):
            stage_cad(contents, place, context)
        return []
    if not (contents or contents.faults):
        raise UserError("marks nothing on any image")
    for fault in contents.faults:
        context.warn(fault)
    objects = []
    for image_uid, content in contents.items():
        with context.row(context.place_of(path)):
            entry = image_of(
                context, image_uid, patient, content.shape, stamp.image if stamp else ""
            )
            if entry.frame is not None:
                content = _on_slice(content, entry.frame, ours=stamp is not None)
            entry.saved_windows += _adding(content.windows, entry, ours=stamp is not None)
            objects.append(_ObjectOnImage(path, identity, author, stamp, entry, content))
    return objects


def _adding(windows: list[SavedWindow], entry: Entry, *, ours: bool) -> list[SavedWindow]:
    """Without those that look like the file's default, which a stack may have for each frame."""
    if windows and (ours or entry.file.header.frames == 1):
        with suppress(ImageError):
            own = read_mammogram(entry.file.path).greyscale
            return [w for w in windows if len(replace(own, saved=(w,)).offered) > len(own.presets)]
    return windows


def _on_slice(content: ObjectContent, frame: int, *, ours: bool) -> ObjectContent:
    """What is said of one file, as said of its frame in the stack."""
    findings = [
        replace(each if ours else set_apart(each, str(frame)), frame=frame, lesion=each.lesion)
        for each in content.findings
    ]
    return replace(
        content,
        findings=findings,
        maps=[(model, frame, one) for model, _, one in content.maps],
        windows=[replace(window, frames=(frame,)) for window in content.windows],
    )


def _contents(path: Path, dataset: Dataset, context: ImportContext) -> ObjectContents | CadReport:
    def lookup(image_uid: str) -> Dataset | None:
        return next(
            (attributes_of(entry.file) for entry in context.images.with_uid(image_uid)), None
        )

    match text(dataset, "Modality"):
        case "SEG":
            return read_seg(path, dataset, lookup)
        case "SR":
            return read_cad(dataset) if is_cad_report(dataset) else read_sr(dataset)
        case "PR":
            return read_gsps(dataset)
    kind = uid.UID(text(dataset, "SOPClassUID")).name.removesuffix(" Storage")
    raise UserError(f"is a DICOM {kind}, which holds no findings that can be read")


def _author(dataset: Dataset) -> str:
    names = map(spoken_name, (text(dataset, "ContentCreatorName"), observer_of(dataset)))
    return next((name for name in names if set(name.casefold().split()) - _NOBODY), "")


def _set_apart(item: _ObjectOnImage, context: ImportContext) -> _ObjectOnImage:
    """Objects that share a tracking UID mean one finding only where their outlines meet."""
    entry, project = item.entry, context.project
    known = project.images.by_digest(entry.record.digest) if project else None
    readings = project.readings.of_image(known.id) if project and known else []
    held = {finding.id: finding for reading in readings for finding in reading.findings}
    for annotation in entry.annotations.values():
        held |= annotation.findings
    findings = []
    for finding in item.content.findings:
        apart, other = set_apart(finding, item.instance_uid), held.get(finding.id, finding)
        boxes = [shapely.box(*each.outline.bounds) for each in (finding, other) if each.outline]
        elsewhere = other is not finding and len(boxes) == 2 and boxes[0].distance(boxes[1]) > 0
        findings.append(apart if elsewhere or apart.id in held else finding)
    return replace(item, content=replace(item.content, findings=findings))


def _stage_ours(objects: list[_ObjectOnImage], context: ImportContext) -> None:
    """Stage our own objects. Of several exports of one reading, only the latest counts."""
    readings: dict[tuple[str, str], list[tuple[ReadingStamp, _ObjectOnImage]]] = {}
    for item in objects:
        if stamp := item.stamp:
            key = (item.entry.record.digest, stamp.reader_id)
            readings.setdefault(key, []).append((stamp, item))
    for exports in readings.values():
        latest = max((stamp for stamp, _ in exports), key=lambda stamp: stamp.time)
        current = [item for stamp, item in exports if stamp.state == latest.state]
        if len(current) < len(exports):
            context.note(
                "Objects that a later export of the same reading replaces were passed over"
            )
        entry = current[0].entry
        if _in_project(latest, entry, context):
            context.note(f"The project already holds what these objects say for {latest.reader}")
            continue
        if latest.classes:
            context.declare(*scheme_of(latest.classes).classes)
        context.source = f"MammoViewer reader {latest.reader_id}"
        for item in current:
            content = replace(item.content, summary=latest.summary)
            _stage(replace(item, content=content), f"{latest.reader} (DICOM)", context)
        found = {finding.id for item in current for finding in item.content.findings}
        entry.incomplete |= len(found) < latest.findings


def _in_project(stamp: ReadingStamp, entry: Entry, context: ImportContext) -> bool:
    project = context.project
    record = project and project.images.by_digest(entry.record.digest)
    readings = project.readings.of_image(record.id) if project and record else []
    return any(r.reader.id == stamp.reader_id and state_of(r) == stamp.state for r in readings)


def _stage(item: _ObjectOnImage, reader: str, context: ImportContext) -> None:
    entry, content = item.entry, item.content
    reader = context.options.reader or reader
    place = f"{context.place_of(item.path)}, on {context.image_in_words(entry)}"
    for finding in content.findings:
        with context.row(place):
            context.add(entry, finding, reader=reader, keep=True)
        if item.stamp is None and (how := finding.method.partition(", ")[2]):
            context.note(f"A measurement with no outline became a finding: the {how}")
    for model, frame in dict.fromkeys((model, frame) for model, frame, _ in content.maps):
        maps = tuple(one for *whose, one in content.maps if whose == [model, frame])
        # One model may have left several objects on an image, one for each finding.
        name = f"{model} (DICOM …{item.instance_uid[-4:]})"
        result = Prediction(name, "imported", maps=maps, performance=_UNKNOWN_MERIT)
        entry.add_result(StoredPrediction(0, result, frame=frame))
    with context.row(place):
        own = content.summary
        context.say(
            entry, clear=own.clear, density=own.density, assessment=own.assessment, reader=reader
        )
        if content.unused:
            lines = counted(content.unused, "graphic")
            context.warn(f"{lines} left out: only closed shapes and points on the image are read")
