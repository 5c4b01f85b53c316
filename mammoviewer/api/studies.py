"""Studies as a script sees them: with how far they have been read."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from mammoviewer.domain.reading import Reader
from mammoviewer.domain.study import Study
from mammoviewer.project.store import Project
from mammoviewer.project.study_list import StudyListing
from mammoviewer.project.study_query import WorklistQuery


@dataclass(frozen=True)
class ReportedStudy(Study):
    """A study with its `status`, which is `unread`, `draft` or `signed`, and signed assessment."""

    status: str = field(default="unread", compare=False)
    assessment: str = field(default="", compare=False)


def reported(
    project: Project, studies: Iterable[Study], reader: Reader | None
) -> list[ReportedStudy]:
    listing = StudyListing(project, WorklistQuery(reader))
    return [
        ReportedStudy(
            study.images,
            study.patient,
            listing.status_of(study.image_ids[0]).value,
            listing.assessment_of(study.image_ids[0]),
        )
        for study in studies
    ]
