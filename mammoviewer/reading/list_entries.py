"""What the case list says of an image, as far as the reader may see it."""

from dataclasses import dataclass
from enum import Enum

from mammoviewer.domain.finding import Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Status
from mammoviewer.domain.visibility import Visibility
from mammoviewer.project.worklist import DISAGREE_FROM, Order, Row


class Badge(Enum):
    """A state of an image that the list shows as an icon."""

    DONE = "Done"
    SETTLED = "Has a consensus"
    UNSETTLED = "Its consensus no longer holds"
    DISPUTED = "Readers disagree"
    AUDITED = "The audit found a problem"
    FLAGGED = "Flagged"
    COMMENTED = "Has a comment"


@dataclass(frozen=True)
class ListEntry:
    """One row of the case list: three short lines, and badges."""

    image: ImageRecord
    lines: tuple[str, str, str]
    """The patient or file; the view; and the findings."""
    badges: tuple[Badge, ...]
    path: str

    @property
    def tooltip(self) -> str:
        meanings = (badge.value for badge in self.badges)
        return "\n".join(filter(None, (*self.lines, *meanings, self.path)))


def list_entry(row: Row, visibility: Visibility, order: Order) -> ListEntry:
    """The second line gives the value that the list is sorted by, if it has one."""
    header, label = row.image.header, visibility.label(row.image)
    dated = header.dicom or header.study_date
    who, detail = (label.patient, label.date) if dated else (label.name, label.split)
    if order is Order.DISAGREEMENT and row.disagreement is not None:
        detail = f"differ by {row.disagreement:.2f}"
    elif order is Order.SCORE and row.score is not None:
        detail = f"score {row.score:.2f}"
    kinds = [kind.value for kind in row.kinds if kind is not Kind.UNSPECIFIED] or ["finding"]
    known = [pathology.value for pathology in row.pathologies if pathology is not Pathology.UNKNOWN]
    found = {Status.UNREAD: "", Status.CLEAR: "clear"}.get(row.status, ", ".join(kinds + known))
    disputed = (row.disagreement or 0) >= DISAGREE_FROM and not (row.settled or row.unsettled)
    states = row.done, row.settled, row.unsettled, disputed, row.audited, row.flagged, row.commented
    badges = tuple(badge for badge, holds in zip(Badge, states, strict=True) if holds)
    lines = who, f"{header.label}  {detail}".strip(), found.capitalize()
    return ListEntry(row.image, lines, badges, label.path)
