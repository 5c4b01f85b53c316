"""Reading a DICOM file only if all of it is there. pydicom returns what it can of a cut one."""

from pathlib import Path

from pydicom import uid
from pydicom.dataelem import RawDataElement
from pydicom.dataset import Dataset

from mammoviewer.imaging.dicom.dataset import read_dataset, text

_UNDEFINED_LENGTH = 0xFFFFFFFF


def read_whole(path: Path) -> Dataset | None:
    """Read a DICOM file; None if it is not one, or is damaged or cut off."""
    size = path.stat().st_size
    try:
        dataset = read_dataset(path)
        last = dataset.get_item(max(dataset.keys()), keep_deferred=True)
        sop_class = uid.UID(text(dataset, "SOPClassUID"))
        deflated = dataset.file_meta.TransferSyntaxUID == uid.DeflatedExplicitVRLittleEndian
    except Exception:  # pydicom has many ways to fail on damaged input.
        return None
    if (
        isinstance(last, RawDataElement)
        and not (deflated or last.length == _UNDEFINED_LENGTH)
        and last.value_tell + last.length > size
    ):
        return None
    if "Image Storage" in sop_class.name and "PixelData" not in dataset:
        return None
    return dataset if sop_class and text(dataset, "SOPInstanceUID") else None
