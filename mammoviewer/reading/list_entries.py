"""What the case list says of an image or a study, as far as the reader may see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from mammoviewer.domain.finding import Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.patient import Patient
from mammoviewer.domain.reading import Status
from mammoviewer.domain.study import STANDARD_VIEWS, StudyStatus
from mammoviewer.domain.visibility import Visibility
from mammoviewer.project.study_query import StudyOrder, StudyRow, StudyTally
from mammoviewer.project.worklist import DISAGREE_FROM, Order, Row, Tally
from mammoviewer.words import counted

SUSPICION_HIDDEN = "Ready"


class Badge(Enum):
    """A state of an image that the list shows as an icon."""

    DONE = "Done"
    SETTLED = "Has a consensus"
    UNSETTLED = "Its consensus no longer holds"
    DISPUTED = "Readers disagree"
    AUDITED = "The audit found a problem"
    FLAGGED = "Flagged"
    COMMENTED = "Has a comment"
    SHARED_ID = "Another name has this patient id"


@dataclass(frozen=True)
class ListEntry:
    """One row of the case list: three short lines, and badges."""

    image: ImageRecord
    lines: tuple[str, str, str]
    """The patient or file; the view; and the findings."""
    badges: tuple[Badge, ...]
    path: str
    cells: Mapping[str, str]
    """Of the own columns that the list shows."""

    @property
    def tooltip(self) -> str:
        meanings = (badge.value for badge in self.badges)
        return "\n".join(filter(None, (*self.lines, *cell_lines(self.cells), *meanings, self.path)))


def list_entry(
    row: Row, visibility: Visibility, order: Order, shown: Sequence[str] = ()
) -> ListEntry:
    """The second line gives the value that the list is sorted by, if it has one."""
    header, label = row.image.header, visibility.label(row.image)
    dated = header.dicom or header.study_date
    who, detail = (label.patient, label.date) if dated else (label.name, label.split)
    if order is Order.DISAGREEMENT and row.disagreement is not None:
        detail = f"differ by {row.disagreement:.2f}"
    elif order is Order.SCORE and row.score is not None:
        detail = f"score {row.score:.2f}"
    found = "Clear" if row.status is Status.CLEAR else _findings([row])
    lines = who, f"{header.label}  {detail}".strip(), found
    return ListEntry(row.image, lines, _badges([row]), label.path, _cells(row.cells, shown))


def cell_text(cells: Sequence[str]) -> str:
    """The different cells that an image's findings, or a study's images, have in a column."""
    return " ".join("; ".join(cells).split())


def cell_lines(cells: Mapping[str, str]) -> list[str]:
    return [f"{name}: {text or '–'}" for name, text in cells.items()]


def _cells(cells: Mapping[str, list[str]], shown: Sequence[str]) -> dict[str, str]:
    return {name: cell_text(cells.get(name, ())) for name in shown}


@dataclass(frozen=True)
class StudyEntry:
    """One study's row of the case list. Whatever is hidden or unknown is empty."""

    id: int
    patient: str
    patient_id: str
    """Empty if `patient` is the id."""
    age: str
    date: str
    views: tuple[ImageRecord | None, ...]
    """The standard views in their places, or else the first four images."""
    more: int
    """How many further images there are."""
    latest: bool
    priors: int
    under: int
    status: StudyStatus
    assessment: str
    recalled: bool
    findings: str
    score: str
    suspicion: str
    """The number only while the list is sorted by it, which is how a reader asks for it."""
    remark: str
    """For a narrow row: the value that the list is sorted by, or the assessment, or findings."""
    badges: tuple[Badge, ...]
    warning: str
    cells: Mapping[str, str]
    """Of the own columns that the list shows."""

    @property
    def folds(self) -> bool:
        return self.latest and self.priors > 0

    @property
    def tooltip(self) -> str:
        images = counted(self.more + sum(map(bool, self.views)), "image")
        lines = (
            (self.patient, self.patient_id),
            (self.date, self.age and f"{self.age} years"),
            (images, counted(self.priors, "prior") if self.latest else "a prior"),
            (self.status.capitalize(), self.assessment, "recalled" * self.recalled),
            (self.findings, self.score and f"score {self.score}"),
            *([line] for line in cell_lines(self.cells)),
            *([badge.value] for badge in self.badges if badge is not Badge.SHARED_ID),
            [self.warning],
        )
        return "\n".join(filter(None, (" · ".join(filter(None, line)) for line in lines)))


def study_entry(
    row: StudyRow, visibility: Visibility, order: StudyOrder, shown: Sequence[str] = ()
) -> StudyEntry:
    study, patient = row.study, row.study.patient
    views = tuple(map(study.view, STANDARD_VIEWS))
    views = views if any(views) else study.images[:4]
    assessment = row.assessment and f"BI-RADS {row.assessment}"
    score = "" if row.score is None else f"{row.score:.2f}"
    suspicion = "" if row.suspicion is None else SUSPICION_HIDDEN
    differences = [image.disagreement for image in row.images if image.disagreement is not None]
    remark = assessment or _findings(row.images)
    if order is StudyOrder.SCORE and score:
        remark = f"score {score}"
    elif order is StudyOrder.SUSPICION and row.suspicion is not None:
        suspicion = f"{row.suspicion:.2f}"
        remark = f"suspicion {suspicion}"
    elif order is StudyOrder.DISAGREEMENT and differences:
        remark = f"differ by {max(differences):.2f}"
    badges = [badge for badge in _badges(row.images) if not (badge is Badge.DONE and assessment)]
    return StudyEntry(
        row.id,
        visibility.text(patient.name or patient.id or study.images[0].name, f"Study {row.id}"),
        visibility.text(patient.name and patient.id),
        visibility.text("" if study.age is None else str(study.age)),
        visibility.text(study.date),
        views,
        len(study.images) - sum(map(bool, views)),
        row.latest,
        row.priors,
        row.under,
        row.status,
        assessment,
        row.recalled,
        _findings(row.images),
        score,
        suspicion,
        remark,
        (*[Badge.SHARED_ID] * bool(row.others_with_id), *badges),
        shared_id_warning(row.others_with_id, visibility),
        _cells(row.cells, shown) if shown else {},
    )


def shared_id_warning(others: Sequence[Patient], visibility: Visibility) -> str:
    """Empty if nobody else has the patient's id."""
    if not others:
        return ""
    names = " and ".join(
        dict.fromkeys(other.name or "a patient without a name" for other in others)
    )
    who = visibility.text(names, "another name")
    return f"This patient id also has a study under {who}. Check that it is the same person's."


def _findings(rows: Sequence[Row]) -> str:
    if not any(row.status is Status.FINDINGS for row in rows):
        return ""
    kinds = [k for row in rows for k in row.kinds if k != Kind.UNSPECIFIED] or ["finding"]
    known = [p.value for row in rows for p in row.pathologies if p is not Pathology.UNKNOWN]
    text = ", ".join(dict.fromkeys(kinds + known))
    return text[0].upper() + text[1:]


def _badges(rows: Sequence[Row]) -> tuple[Badge, ...]:
    """Done holds for all of the images, and any other badge for at least one."""

    def disputed(row: Row) -> bool:
        return (row.disagreement or 0) >= DISAGREE_FROM and not (row.settled or row.unsettled)

    holding = {
        Badge.DONE: all(row.done for row in rows),
        Badge.SETTLED: any(row.settled for row in rows),
        Badge.UNSETTLED: any(row.unsettled for row in rows),
        Badge.DISPUTED: any(map(disputed, rows)),
        Badge.AUDITED: any(row.audited for row in rows),
        Badge.FLAGGED: any(row.flagged for row in rows),
        Badge.COMMENTED: any(row.commented for row in rows),
    }
    return tuple(badge for badge, holds in holding.items() if holds)


@dataclass(frozen=True)
class ListProgress:
    """What the foot of the case list says."""

    text: str
    details: str
    done: int
    total: int
    filtered: bool


def image_progress(tally: Tally, listed: int) -> ListProgress:
    filtered = listed != tally.images
    text = f"{listed:,} of " * filtered + counted(tally.images, "image")
    text += f" · {tally.done:,} done" * bool(tally.done)
    details = f"{tally.read:,} read and {tally.done:,} done"
    return ListProgress(text, details, tally.done, tally.images, filtered)


def study_progress(tally: StudyTally, listed: int) -> ListProgress:
    filtered = listed != tally.studies
    text = f"{listed:,} of " * filtered + f"{tally.studies:,} "
    text += "study" if tally.studies == 1 else "studies"
    text += f" · {tally.signed:,} signed" * bool(tally.signed)
    unread = tally.studies - tally.drafts - tally.signed
    details = f"{unread:,} unread, {tally.drafts:,} in draft and {tally.signed:,} signed"
    return ListProgress(text, f"{details}, without priors", tally.signed, tally.studies, filtered)
