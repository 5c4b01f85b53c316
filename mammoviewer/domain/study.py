"""A patient, the images of one visit, and a reader's work on them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.patient import Patient
from mammoviewer.domain.reading import Reader, Reading
from mammoviewer.domain.report import Report
from mammoviewer.domain.truth import is_begun
from mammoviewer.imaging.header import ImageKind
from mammoviewer.imaging.standing import may_stand, rank

STANDARD_VIEWS = ("RCC", "LCC", "RMLO", "LMLO")


class StudyStatus(StrEnum):
    """How far one reader has got with a study."""

    UNREAD = "unread"
    DRAFT = "draft"
    SIGNED = "signed"


@dataclass(frozen=True)
class Study:
    """The images of one patient's visit. `project.studies` decides which those are."""

    images: tuple[ImageRecord, ...]
    patient: Patient = field(default=Patient(""), compare=False)

    @property
    def uid(self) -> str:
        return self.images[0].header.study_uid

    @property
    def date(self) -> str:
        """ISO 8601, or empty."""
        return next(filter(None, (record.header.study_date for record in self.images)), "")

    @property
    def image_ids(self) -> tuple[int, ...]:
        return tuple(record.id for record in self.images)

    @property
    def sides(self) -> tuple[str, ...]:
        """The breasts that were imaged, `R` before `L`."""
        return tuple(side for side in "RL" if any(r.header.side == side for r in self.images))

    @property
    def age(self) -> int | None:
        ages = (record.header.patient_age for record in self.images)
        return next((age for age in ages if age is not None), None)

    @property
    def standard(self) -> tuple[ImageRecord, ...]:
        """The images that stand for `STANDARD_VIEWS`, in that order."""
        return tuple(filter(None, map(self.view, STANDARD_VIEWS)))

    @property
    def extras(self) -> tuple[ImageRecord, ...]:
        """All other images, in an order that does not depend on the files'."""
        taken = {record.id for record in self.standard}

        def place(record: ImageRecord) -> tuple[bool, str, bool, str, str, str]:
            header = record.header
            return (
                header.for_processing,
                header.label[1:],
                header.side != "R",
                header.title,
                header.acquired,
                record.digest,
            )

        return tuple(sorted((r for r in self.images if r.id not in taken), key=place))

    def in_parts(self, label: str) -> bool:
        """Whether a view such as `RCC` was taken as partial views, which are among the extras."""
        return any(
            (r.header.label, r.header.kind) == (label, ImageKind.PARTIAL) for r in self.images
        )

    def view(self, label: str) -> ImageRecord | None:
        """The image for a view such as `RCC` or `r-cc`: the last taken of the best kind."""
        label = re.sub(r"[^A-Z0-9+]", "", label.upper())  # `+` stands for an unknown modifier.
        fitting = [r for r in self.images if r.header.label == label and may_stand(r.header)]
        fitting.sort(key=lambda record: (record.header.acquired, record.digest), reverse=True)
        return min(fitting, key=lambda record: rank(record.header), default=None)


@dataclass(frozen=True)
class StudyReading(Sequence[tuple[ImageRecord, Reading]]):
    """One reader's readings of a study. Its items are each image with its reading."""

    study: Study
    readings: tuple[Reading, ...]
    """In the order of the study's images."""

    def __len__(self) -> int:
        return len(self.readings)

    def __getitem__(self, index: Any) -> Any:
        return self.study.images[index], self.readings[index]

    @property
    def reader(self) -> Reader:
        return self.readings[0].reader

    @property
    def round(self) -> int:
        return max(reading.round for reading in self.readings)

    def status(self, report: Report) -> StudyStatus:
        """Given the reader's report. A lesion, label, entry or withdrawal makes it a draft."""
        if report.finished:
            return StudyStatus.SIGNED
        begun = (
            any(map(is_begun, self.readings)) or any(report.entries.values()) or report.withdrawn
        )
        return StudyStatus.DRAFT if begun else StudyStatus.UNREAD
