"""The image that an object refers to, with a header that highdicom accepts."""

import re
import warnings
from functools import cached_property
from typing import Any

import highdicom as hd
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from mammoviewer import __version__
from mammoviewer.domain.image import ImageRecord
from mammoviewer.errors import UserError
from mammoviewer.imaging.dicom.dataset import iso_date, items, number, read_dataset, text
from mammoviewer.imaging.dicom.pixels import stored_range
from mammoviewer.imaging.mammogram import Mammogram

MAKER = "MammoViewer"

# Its warnings quote patients' names.
warnings.filterwarnings("ignore", module=r"highdicom\b")

_UIDS = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")
_REQUIRED = ("PatientName", "PatientID", "AccessionNumber", "StudyID", "ReferringPhysicianName")
_OPTIONAL = (
    "IssuerOfPatientID",
    "StudyDescription",
    "PatientIdentityRemoved",
    "DeidentificationMethod",
    "LossyImageCompression",
    "LossyImageCompressionRatio",
    "LossyImageCompressionMethod",
    "PatientOrientation",
)


class UnfitImage(UserError):
    """No object of this kind can be written for the image."""

    def __init__(self, record: ImageRecord, cause: str) -> None:
        super().__init__(f"{record.path}: {cause}")
        self.cause = cause


class SourceImage:
    """A DICOM image that SEG, SR and GSPS objects are written for."""

    def __init__(self, record: ImageRecord) -> None:
        if not record.header.dicom:
            raise UnfitImage(record, "is not DICOM, so no DICOM object can refer to it")
        self.record, self.header = record, record.header
        self._file = record.open()
        self.original = read_dataset(record.path)
        self._last: Mammogram | None = None
        self.lowest_stored = stored_range(self.original)[0]
        for keyword in _UIDS:
            if not text(self.original, keyword):
                raise UnfitImage(record, f"has no {keyword}, which a DICOM object needs")

    def image(self, frame: int | None = None) -> Mammogram:
        if self._last is None or frame not in (None, self._last.frame):
            self._last = self._file.frame(frame)
        return self._last

    @cached_property
    def dataset(self) -> Dataset:
        """Patient, study and identity alone: valid, in UTF-8, and with no geometry to copy."""
        original, copy = self.original, Dataset()
        copy.file_meta = FileMetaDataset()
        copy.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        copy.SpecificCharacterSet = "ISO_IR 192"
        for keyword in (*_UIDS, *_REQUIRED):
            setattr(copy, keyword, text(original, keyword))
        for keyword in _OPTIONAL:
            if items(original, keyword):
                setattr(copy, keyword, text(original, keyword))
        if "DeidentificationMethod" not in copy:
            copy.pop("PatientIdentityRemoved", None)
        sex = text(original, "PatientSex").upper()
        copy.PatientSex = sex if sex in ("F", "M", "O") else None
        for keyword in ("PatientBirthDate", "StudyDate"):
            setattr(copy, keyword, iso_date(text(original, keyword)).replace("-", "") or None)
        time = text(original, "StudyTime").replace(":", "")
        valid = re.fullmatch(r"([01]\d|2[0-3])([0-5]\d([0-5]\d(\.\d{1,6})?)?)?", time)
        copy.StudyTime = time if valid else None
        copy.Modality = text(original, "Modality") or "OT"
        copy.Rows, copy.Columns = self.header.shape
        copy.SamplesPerPixel = int(number(original, "SamplesPerPixel", 1))
        if self.header.frames > 1:
            copy.NumberOfFrames = self.header.frames
        return copy

    def frame_number(self, frame: int) -> int | None:
        """The frame as DICOM counts it; None in an image of one frame."""
        return frame + 1 if self.header.frames > 1 else None

    def new_object(self, series_number: int, description: str) -> dict[str, Any]:
        """The arguments that all of highdicom's constructors share."""
        return {
            "series_instance_uid": hd.UID(),
            "series_number": series_number,
            "series_description": short_text(f"{description} {self.header.label}"),
            "sop_instance_uid": hd.UID(),
            "instance_number": 1,
            "manufacturer": MAKER,
            "manufacturer_model_name": MAKER,
            "software_versions": __version__,
            "device_serial_number": "none",
            "specific_character_set": "ISO_IR 192",
        }


def short_text(value: str, limit: int = 64) -> str:
    """One line with no backslash, cut to `limit` bytes, which is how validators count."""
    line = " ".join(long_text(value).replace("\\", "/").split())
    return line.encode()[:limit].decode(errors="ignore").strip()


def long_text(value: str) -> str:
    """The text with DICOM's line ends and no other control characters."""
    return "\r\n".join(re.sub(r"[\x00-\x1f\x7f]", " ", line) for line in value.splitlines()).strip()


def person_name(name: str) -> str:
    """A typed name as a DICOM name of one component."""
    return (short_text(re.sub("[=^]", " ", name), 63) or "Unknown") + "^"
