"""Segmentations, reports and presentation states, matched with their images and staged."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydicom import uid
from pydicom.dataset import Dataset

from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom.content import ObjectContent, ReadingStamp, stamp_of, state_of
from mammoviewer.exchange.dicom.gsps import read_gsps
from mammoviewer.exchange.dicom.seg import read_seg
from mammoviewer.exchange.dicom.sr_reading import observer_of, read_sr
from mammoviewer.exchange.dicom.whole import read_whole
from mammoviewer.exchange.incoming.context import Entry, ImportContext
from mammoviewer.exchange.text import quoted
from mammoviewer.imaging.dicom.dataset import spoken_name, text
from mammoviewer.imaging.errors import ImageError
from mammoviewer.project import predictions
from mammoviewer.project.predictions import StoredPrediction
from mammoviewer.words import counted

FOREIGN_READER = "Imported DICOM"
_UNKNOWN_MERIT = "Imported; how well this model does is not known."
_READERS = {"SEG": read_seg, "SR": read_sr, "PR": read_gsps}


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
        with context.row(path.name):
            objects += _read_object(path, context)
    if not context.staged.reader:
        context.staged.reader = context.options.reader or FOREIGN_READER
        context.staged.apart = not context.options.reader
    foreign = [item for item in objects if item.stamp is None]
    several = len({item.author for item in foreign} - {""}) > 1
    for item in foreign:
        context.source = item.instance_uid
        _stage(item, item.author if several else "", context)
    _stage_ours(objects, context)


def _read_object(path: Path, context: ImportContext) -> list[_ObjectOnImage]:
    dataset = read_whole(path)
    if dataset is None:
        raise UserError("is damaged or cut off")
    try:
        reader = _READERS.get(text(dataset, "Modality"))
        if reader is None:
            kind = uid.UID(text(dataset, "SOPClassUID")).name.removesuffix(" Storage")
            raise UserError(f"is a DICOM {kind}, which holds no findings that can be read")
        contents, stamp = reader(path, dataset), stamp_of(dataset)
        identity, author = text(dataset, "SOPInstanceUID"), _author(dataset)
    except UserError:
        raise
    except Exception as error:  # A damaged object can fail at any attribute, in any way.
        raise UserError("is damaged or cut off") from error
    if not contents:
        raise UserError("marks nothing on any image")
    objects = []
    for image_uid, content in contents.items():
        with context.row(path.name):
            entry = _image(context, image_uid, content, stamp, dataset)
            objects.append(_ObjectOnImage(path, identity, author, stamp, entry, content))
    return objects


def _author(dataset: Dataset) -> str:
    name = text(dataset, "ContentCreatorName") or observer_of(dataset)
    return spoken_name(name)


def _image(
    context: ImportContext,
    image_uid: str,
    content: ObjectContent,
    stamp: ReadingStamp | None,
    dataset: Dataset,
) -> Entry:
    """The image that an object means: by UID, and then by content, size and patient."""
    entries = context.with_uid(image_uid)
    if not entries:
        raise UserError("its image is neither here nor in the project; import that first")
    entries = [e for e in entries if stamp and e.record.digest == stamp.image] or entries
    fitting = [e for e in entries if content.shape in (None, e.record.header.shape)]
    if not fitting:
        header, (rows, columns) = entries[0].record.header, content.shape or (0, 0)
        raise UserError(f"is {columns} x {rows}, and its image {header.columns} x {header.rows}")
    patient = text(dataset, "PatientID")
    if patient and not (stamp and fitting[0].record.digest == stamp.image):
        owners = {entry.record.path: _patient_ids(entry) for entry in fitting}
        fitting = [e for e in fitting if patient in owners[e.record.path]] or [
            e for e in fitting if not owners[e.record.path]
        ]
        if not fitting:
            raise UserError(f"is of patient {quoted(patient)}, and the image with its UID is not")
    if len(fitting) > 1:
        names = " and ".join(entry.record.name for entry in fitting[:2])
        raise UserError(f"it cannot be told which image it means: {names} share a UID")
    return fitting[0]


def _patient_ids(entry: Entry) -> set[str]:
    ids = {entry.record.header.patient_id}
    with suppress(ImageError):
        ids.add(entry.record.own_patient_id())
    return ids - {""}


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
    for finding in content.findings:
        with context.row(item.path.name):
            context.add(entry, finding, reader=reader, keep=True)
    for model, frame in dict.fromkeys((model, frame) for model, frame, _ in content.maps):
        maps = tuple(one for *whose, one in content.maps if whose == [model, frame])
        # One model may have left several objects on an image, one for each finding.
        name = f"{model} (DICOM …{item.instance_uid[-4:]})"
        result = Prediction(name, "imported", maps=maps, performance=_UNKNOWN_MERIT)
        stored = StoredPrediction(0, result, frame=frame)
        entry.records[predictions.KIND, stored.key.partition("/")[2]] = predictions.record_of(
            stored
        )
    with context.row(item.path.name):
        own = content.summary
        context.say(
            entry, clear=own.clear, density=own.density, assessment=own.assessment, reader=reader
        )
        if content.unused:
            lines = counted(content.unused, "graphic")
            context.warn(f"{lines} left out: only closed shapes and points on the image are read")
