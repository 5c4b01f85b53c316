"""A patient, and the images of one visit."""

from dataclasses import dataclass, field

from mammoviewer.domain.image import ImageRecord


@dataclass(frozen=True)
class Patient:
    """Known by id and issuer. The id is empty for images that name no patient."""

    id: str
    issuer: str = ""
    name: str = field(default="", compare=False)


@dataclass(frozen=True)
class Study:
    """The images of one patient's visit. `project.studies` decides which those are."""

    images: tuple[ImageRecord, ...]

    @property
    def patient(self) -> Patient:
        header = self.images[0].header
        return Patient(header.patient_id, name=header.patient_name)

    @property
    def uid(self) -> str:
        return self.images[0].header.study_uid

    @property
    def date(self) -> str:
        """ISO 8601, or empty."""
        return self.images[0].header.study_date

    @property
    def image_ids(self) -> tuple[int, ...]:
        return tuple(record.id for record in self.images)

    def view(self, label: str) -> ImageRecord | None:
        """The image for a view such as `RCC`. Raw data and stacks are the last choice."""

        def rank(record: ImageRecord) -> tuple[bool, bool]:
            return record.header.for_processing, record.header.frames > 1

        return min((r for r in self.images if r.header.label == label), key=rank, default=None)
