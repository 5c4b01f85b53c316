"""What the window says of a finding's place, and the one next step that it offers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.location import measured, position_of
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.landmarks import LandmarkStore
from mammoviewer.reporting.lesions import FindingOnImage, view_name
from mammoviewer.reporting.locations import obvious_partner, places_of


@dataclass(frozen=True)
class Located:
    """A finding's lesion among the landmarks, as it is now, also in the middle of a drag."""

    measured: Mapping[str, str] = field(default_factory=dict)
    position: Mapping[str, str] = field(default_factory=dict)
    """The quadrant and clock position that its views suggest, unless it has just these."""
    acceptable: bool = False
    """`position` contradicts nothing that the reader has entered."""
    partner: FindingOnImage | None = None
    doubts: tuple[str, ...] = ()
    conflict: str = ""

    @property
    def offer(self) -> str:
        if self.acceptable:
            return "Accept the position"
        return f"Link with the finding on {view_name(self.partner.record)}" if self.partner else ""


def locate(
    document: Document, finding: Finding, lesions: LesionEditor, landmarks: LandmarkStore
) -> Located:
    record = document.record
    lesion = lesions.lesion_of(record, finding.id)
    if lesion is None:
        return Located()
    own = FindingOnImage(record, replace(finding, outline=document.draft or finding.outline))
    placed = [
        own if (r.id, f.id) == (record.id, finding.id) else FindingOnImage(r, f)
        for r, f in lesion.placed
    ]
    landmarks_of = cache(landmarks.of)
    places = places_of(placed, landmarks_of)
    position, given = position_of(places), lesion.findings
    entered = {
        (k, v) for f in given for k, v in f.descriptors.items() if k in ("quadrant", "clock")
    }
    position = {} if entered == set(position.items()) else position
    doubts = [
        f"{view_name(other)}: {', '.join(found.doubts)}"
        for other, each in placed
        if each.outline and (found := landmarks_of(other)) and found.doubts
    ]
    if position and not all(p.header.oriented or p.landmarks.pectoral for p in places):
        doubts.append("The top of the CC view is taken for the outer side")
    conflicts = ", ".join(lesion.conflicts)
    return Located(
        measured(places),
        position,
        bool(position) and entered <= set(position.items()),
        obvious_partner(own, lesions.beside(record), landmarks_of),
        tuple(dict.fromkeys(doubts)),
        conflicts and f"{lesion.views} differ in: {conflicts}. Both stay until you choose again.",
    )
