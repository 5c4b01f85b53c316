"""Finding the image that a DICOM object means."""

from contextlib import suppress

from pydicom.dataset import Dataset

from mammoviewer.domain.image import ImageRecord
from mammoviewer.errors import UserError
from mammoviewer.exchange.incoming.context import Entry, ImportContext
from mammoviewer.exchange.text import quoted
from mammoviewer.imaging.dicom.dataset import read_dataset
from mammoviewer.imaging.errors import ImageError

MISSING = "its image is neither here nor in the project; import that first"


def image_of(
    context: ImportContext,
    image_uid: str,
    patient: str,
    shape: tuple[int, int] | None = None,
    digest: str = "",
) -> Entry:
    """By UID, and then by content, size and patient id, as far as the object gives them."""
    entries = context.images.with_uid(image_uid)
    if not entries:
        raise UserError(MISSING)
    entries = [e for e in entries if e.record.digest == digest] or entries
    fitting = [e for e in entries if shape in (None, e.record.header.shape)]
    if not fitting:
        header, (rows, columns) = entries[0].record.header, shape or (0, 0)
        size, image = f"{header.columns} x {header.rows}", context.image_in_words(entries[0])
        raise UserError(f"is {columns} x {rows}, and its image {size}: {image}")
    if patient and fitting[0].record.digest != digest:
        owners = {entry.record.path: _patient_ids(entry) for entry in fitting}
        fitting = [e for e in fitting if patient in owners[e.record.path]] or [
            e for e in fitting if not owners[e.record.path]
        ]
        if not fitting:
            raise UserError(f"is of patient {quoted(patient)}, and the image with its UID is not")
    if len(fitting) > 1:
        names = " and ".join(context.place_of(entry.file.path) for entry in fitting[:2])
        raise UserError(f"it cannot be told which image it means: {names} share a UID")
    return fitting[0]


def attributes_of(record: ImageRecord) -> Dataset:
    """An image's DICOM attributes; none if it is not DICOM, or its file cannot be read now."""
    if record.header.dicom:
        with suppress(Exception):  # pydicom has many ways to fail on a file that has changed.
            return read_dataset(record.path)
    return Dataset()


def _patient_ids(entry: Entry) -> set[str]:
    ids = {entry.record.header.patient_id}
    with suppress(ImageError):
        ids.add(entry.record.own_patient_id())
    return ids - {""}
