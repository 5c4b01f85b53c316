"""What a CAD report says of each image, and what stands after several reports of one CAD."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mammoviewer.domain.prediction import Mark

FAILED, PARTLY_FAILED, REPEAT_FAILED = "FAILED", "PARTLY FAILED", "REPEAT FAILED"
NOT_RUN, NO_SEARCH, NOT_STATED = "NOT RUN", "NO LESION SEARCH", "OUTCOME NOT STATED"
UNPLACED, SOME_UNPLACED = "MARKS CANNOT BE PLACED", "SOME MARKS HAVE NO PLACE"


@dataclass(frozen=True)
class CadMark:
    """A mark on a stored frame. One without an outline may have no radius."""

    mark: Mark
    frame: int
    detection: str
    """The code of what was searched for, and the algorithm's name."""


@dataclass
class CadImage:
    """What one report says of one image."""

    made: str = ""
    """The report's DICOM date and time."""
    marks: list[CadMark] = field(default_factory=list)
    searched: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    """The lesion detections that succeeded and that failed, named as in `CadMark`."""
    failure: str = ""
    """Why the detections' marks may not be all."""
    unplaced: str = ""
    """Says that the report has marks which cannot be shown."""
    notes: list[str] = field(default_factory=list)
    side: str | None = None
    view: str | None = None
    orientation: tuple[str, ...] = ()
    spacing: tuple[float, float] | None = None
    """Millimetres across and down."""
    shape: tuple[int, int] | None = None

    @property
    def idle(self) -> bool:
        """No search for lesions was tried."""
        return self.failure in (NOT_RUN, NO_SEARCH) and not (self.marks or self.unplaced)

    @property
    def passed_over(self) -> bool:
        """The report only lists the image."""
        return self.idle and self.failure == NOT_RUN


@dataclass
class CadReport:
    """A Mammography CAD SR."""

    name: str
    uid: str
    patient: str
    studies: list[str]
    """Its own comes first."""
    images: dict[str, CadImage] = field(default_factory=dict)
    """By SOP Instance UID."""
    faults: list[str] = field(default_factory=list)
    """What could not be used."""


def standing(reports: Sequence[CadImage]) -> tuple[CadImage, bool]:
    """What holds of an image after these reports, and whether one has replaced part of another.

    Only a later success of the same detection replaces a detection's marks or its failure.
    """
    marks: list[CadMark] = []
    failures, unplaced, notes, replaced = [], [], [], False
    tried = [said for said in reports if not said.idle]
    for said in sorted(tried or reports, key=lambda said: said.made):
        later = [other for other in tried if other.made > said.made and not other.unplaced]
        repeated = {detection for other in later for detection in other.searched}
        own = {*said.searched, *said.failed}
        if repeated and own <= repeated and (own or not (said.marks or said.unplaced)):
            replaced = True
            continue
        replaced |= bool(own & repeated)
        kept = [each for each in said.marks if each.detection not in repeated]
        marks += [each for each in kept if each not in marks]
        if not (said.failed and repeated.issuperset(said.failed)):
            failures.append(_failure(said, tried))
        unplaced.append(said.unplaced)
        notes += said.notes
    if REPEAT_FAILED in failures:
        notes.append("A later run failed, so the earlier one's result stands.")
    failure = ", ".join(dict.fromkeys(filter(None, failures))) if tried else failures[-1]
    lost = next((words for words in (UNPLACED, SOME_UNPLACED) if words in unplaced), "")
    notes = list(dict.fromkeys(notes))
    return CadImage(marks=marks, failure=failure, unplaced=lost, notes=notes), replaced


def _failure(said: CadImage, reports: Sequence[CadImage]) -> str:
    """A report's failure, in the light of what the others have found."""
    done = {each for other in reports if other is not said for each in other.searched}
    if not done or said.failure not in (FAILED, PARTLY_FAILED):
        return said.failure
    return REPEAT_FAILED if done.issuperset(said.failed) else PARTLY_FAILED
