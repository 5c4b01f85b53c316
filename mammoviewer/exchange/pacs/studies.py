"""Queries, their results, and files to send, for either protocol."""

import datetime
import re
from dataclasses import dataclass, field
from pathlib import Path

from pydicom import uid
from pydicom.dataset import Dataset

from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom.whole import read_whole
from mammoviewer.imaging.dicom.dataset import (
    iso_date,
    items,
    number,
    spoken_name,
    text,
)

MAX_STUDIES = 1000
RETURNED = (
    "StudyInstanceUID",
    "PatientName",
    "PatientID",
    "IssuerOfPatientID",
    "PatientBirthDate",
    "StudyDate",
    "AccessionNumber",
    "StudyDescription",
    "ModalitiesInStudy",
    "NumberOfStudyRelatedInstances",
)
_REFUSALS = (
    (0x0110, 0xFFFF, "it failed while processing it"),
    (0x0111, 0xFFFF, "it already has a file with this UID"),
    (0x0122, 0xFFFF, "it does not take this kind of object"),
    (0x0124, 0xFFFF, "we are not authorised"),
    (0xC122, 0xFFFF, "it does not take this transfer syntax"),
    (0xA700, 0xFF00, "it is out of space or memory"),
    (0xA900, 0xFF00, "the content does not match its kind of object"),
    (0xC000, 0xF000, "it cannot understand it"),
)
"""A status, the bits of it that count, and its meaning (PS3.18 I.2.2, and PS3.7 annex C)."""


def refusal_in_words(status: int) -> str:
    """Why a server did not store a file, such as `status A700, it is out of space or memory`."""
    meanings = [words for code, bits, words in _REFUSALS if status & bits == code]
    return ", ".join([f"status {status:04X}", *meanings[:1]])


@dataclass(frozen=True)
class StudyQuery:
    """The keys of a search for studies. An empty key matches any."""

    name: str = ""
    patient_id: str = ""
    accession: str = ""
    since: datetime.date | None = None
    until: datetime.date | None = None
    modality: str = ""
    study_uid: str = ""

    def keys(self) -> dict[str, str]:
        """The attributes to match. `Doe, Jane` finds names that start with DICOM's `Doe^Jane`."""
        if self.since and self.until and self.since > self.until:
            raise UserError("The search's first date is after its last")
        if not re.fullmatch(r"[0-9.]*", self.study_uid.strip()) or not self.modality.isascii():
            raise UserError("A study's UID is digits and dots, and a modality is such as MG")
        name = "*^".join(part.strip() for part in self.name.split(",") if part.strip())
        dates = "-".join(f"{day:%Y%m%d}" if day else "" for day in (self.since, self.until))
        keys = {
            "PatientName": name and name.rstrip("*") + "*",
            "PatientID": self.patient_id.strip(),
            "AccessionNumber": self.accession.strip(),
            "StudyDate": dates if dates != "-" else "",
            "ModalitiesInStudy": self.modality.strip().upper(),
            "StudyInstanceUID": self.study_uid.strip(),
        }
        return {keyword: value for keyword, value in keys.items() if value}


@dataclass(frozen=True)
class RemoteStudy:
    """A study as an archive lists it."""

    uid: str
    patient_name: str
    patient_id: str
    birth_date: str
    date: str
    accession: str
    description: str
    modalities: str
    instances: int
    """0 if the server does not say."""
    issuer: str = ""
    """Of the patient's id."""

    @staticmethod
    def of(answer: Dataset) -> "RemoteStudy":
        return RemoteStudy(
            text(answer, "StudyInstanceUID"),
            spoken_name(text(answer, "PatientName")),
            text(answer, "PatientID"),
            iso_date(text(answer, "PatientBirthDate")),
            iso_date(text(answer, "StudyDate")),
            text(answer, "AccessionNumber"),
            text(answer, "StudyDescription"),
            " ".join(map(str, items(answer, "ModalitiesInStudy"))),
            int(number(answer, "NumberOfStudyRelatedInstances")),
            text(answer, "IssuerOfPatientID"),
        )

    @property
    def title(self) -> str:
        """Enough for the user to find it again."""
        patient = f"{self.patient_name or 'No name'} ({self.patient_id or 'no id'})"
        accession = self.accession and f"accession {self.accession}"
        return ", ".join(filter(None, (patient, self.date, accession, f"study {self.uid}")))


@dataclass
class Found:
    """The studies that a search found, and whether the list is complete."""

    studies: list[RemoteStudy] = field(default_factory=list)
    complete: bool = True

    @property
    def message(self) -> str:
        count = len(self.studies)
        if not self.complete:
            return f"Only the first {count} studies are listed. Narrow the search for the rest."
        return {0: "No study matches.", 1: "1 study."}.get(count, f"{count} studies.")


@dataclass(frozen=True)
class Outgoing:
    """A file that is to be sent, as the user is shown it."""

    path: Path
    sop_class: uid.UID
    instance_uid: str
    syntax: uid.UID
    patient: str
    date: str
    description: str
    size: int

    @staticmethod
    def of_file(path: Path) -> "Outgoing":
        dataset = read_whole(path)
        if dataset is None:
            raise UserError(f"{path}: is not DICOM, or is damaged or cut off")
        if dataset.preamble is None:
            raise UserError(f"{path}: lacks the DICOM file header that an archive needs")
        name = spoken_name(text(dataset, "PatientName")) or "No name"
        return Outgoing(
            path,
            uid.UID(text(dataset, "SOPClassUID")),
            text(dataset, "SOPInstanceUID"),
            dataset.file_meta.TransferSyntaxUID,
            f"{name} ({text(dataset, 'PatientID') or 'no id'})",
            iso_date(text(dataset, "StudyDate")),
            text(dataset, "SeriesDescription") or path.name,
            path.stat().st_size,
        )

    @property
    def kind(self) -> str:
        return self.sop_class.name.replace(" Storage", "")
