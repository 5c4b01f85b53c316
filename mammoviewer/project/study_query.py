"""What can be asked of the list of studies, and what its rows hold."""

from dataclasses import dataclass, field
from enum import Enum

from mammoviewer.domain.assessment import Advice, advice_of
from mammoviewer.domain.own_columns import OwnColumn
from mammoviewer.domain.patient import Patient
from mammoviewer.domain.reading import Reader
from mammoviewer.domain.study import Study, StudyStatus
from mammoviewer.project.worklist import Query, Row


class StudyShow(Enum):
    """The filters by a study's status and assessment."""

    ALL = "All studies"
    UNREAD = "Unread"
    DRAFT = "Draft"
    NOT_SIGNED = "Not signed"
    SIGNED = "Signed"
    RECALLED = "Recalled"


class StudyOrder(Enum):
    """The orders of studies. From `SCORE` on, a study ranks as its foremost image does."""

    ADDED = "As added"
    PATIENT = "Patient"
    AGE = "Age"
    DATE = "Date"
    VIEWS = "Views"
    PRIORS = "Priors"
    STATUS = "Status"
    ASSESSMENT = "Assessment"
    SUSPICION = "Suspicion"
    SCORE = "Model score"
    READER = "Reader"
    KIND = "Finding"
    PATHOLOGY = "Pathology"
    DISAGREEMENT = "Disagreement"
    AUDIT = "Audit flag"

    @property
    def ascends(self) -> bool:
        """Whether it starts with the least value: A, the youngest, the oldest date, or unread."""
        return self.name in ("ADDED", "PATIENT", "AGE", "DATE", "STATUS")

    @property
    def is_fixed(self) -> bool:
        """Whether reading a study leaves it in its place."""
        facts = "ADDED", "PATIENT", "AGE", "DATE", "VIEWS", "PRIORS"
        return self.name in (*facts, "SUSPICION", "SCORE")


@dataclass(frozen=True)
class WorklistQuery:
    """Which studies to list, and in what order."""

    reader: Reader | None = None
    """Whose status and assessment count; by default those of the person who has got furthest."""
    images: Query = field(default_factory=Query)
    """A study is listed if one of its images passes these filters."""
    show: StudyShow = StudyShow.ALL
    since: str = ""
    until: str = ""
    """ISO dates, both included. A study without a date passes neither."""
    order: StudyOrder = StudyOrder.ADDED
    reverse: bool = False
    sort_column: OwnColumn | None = None
    """Overrules `order`. A study ranks as its foremost image does."""


@dataclass(frozen=True)
class StudyRow:
    """What the list shows of one study."""

    study: Study
    status: StudyStatus
    assessment: str
    """The signed BI-RADS category, as the last addendum has it."""
    latest: bool
    priors: int
    under: int
    """The id of the study into which the patient's priors are folded."""
    others_with_id: tuple[Patient, ...]
    """Those with this id who may or may not be the same person."""
    images: tuple[Row, ...]
    suspicion: float | None = None
    """Of the more suspicious breast, from the study's result."""

    @property
    def id(self) -> int:
        return self.study.image_ids[0]

    @property
    def recalled(self) -> bool:
        return is_recall(self.assessment)

    @property
    def cells(self) -> dict[str, list[str]]:
        """Each own column's different cells."""
        found: dict[str, list[str]] = {}
        for row in self.images:
            for name, cells in row.cells.items():
                found[name] = list(dict.fromkeys(found.get(name, []) + cells))
        return found

    @property
    def score(self) -> float | None:
        return max((row.score for row in self.images if row.score is not None), default=None)


@dataclass(frozen=True)
class StudyTally:
    """How many latest studies there are, and how many of them are drafts and signed."""

    studies: int
    drafts: int
    signed: int


def is_recall(assessment: str) -> bool:
    return advice_of(assessment) in (Advice.RECALL, Advice.BIOPSY)
