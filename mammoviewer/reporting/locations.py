"""Lesions among the landmarks: what is measured of them, and which findings may be one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.landmarks import Landmarks, find_landmarks, has_landmarks
from mammoviewer.domain.location import Place, band_of, measured, place_of
from mammoviewer.domain.study import StudyReading
from mammoviewer.project.landmarks import correction_of
from mammoviewer.project.store import Project
from mammoviewer.reporting.lesions import FindingOnImage, LinkedLesion, lesions_of

LandmarksOf = Callable[[ImageRecord], Landmarks | None]


def places_of(findings: Iterable[FindingOnImage], landmarks_of: LandmarksOf) -> list[Place]:
    """Where the findings' centres lie. Those with no place or no landmarks are left out."""
    places = (
        place_of(finding.outline.bounds.centre, landmarks, record.header)
        for record, finding in findings
        if finding.outline and (landmarks := landmarks_of(record))
    )
    return [place for place in places if place]


def measured_lesions(project: Project, study: StudyReading) -> list[LinkedLesion]:
    """`lesions_of`, with the depth and distance that the reader has not entered. It reads files."""

    @cache
    def landmarks_of(record: ImageRecord) -> Landmarks | None:
        if not has_landmarks(record.header):
            return None
        correction = correction_of(project, record.id, study.reader.id)
        return find_landmarks(record.load()).corrected(correction)

    return [
        replace(lesion, measured=measured(places_of(lesion.placed, landmarks_of)))
        for lesion in lesions_of(study)
    ]


def obvious_partner(
    seen: FindingOnImage, lesions: Sequence[LinkedLesion], landmarks_of: LandmarksOf
) -> FindingOnImage | None:
    """The only finding of another view that is in this one's band and could be the same lesion."""
    own = next((lesion for lesion in lesions if lesion.has(seen.record, seen.finding.id)), None)
    if own is None or not own.side or not (places := places_of([seen], landmarks_of)):
        return None

    def in_band(record: ImageRecord, finding: Finding) -> bool:
        landmarks = landmarks_of(record)
        band = landmarks and band_of(places[0], landmarks, record.header)
        return bool(band and finding.outline and band.holds(finding.outline.bounds.centre))

    views = {record.header.view for record, _ in own.placed}
    by_image: dict[int, list[FindingOnImage]] = {}
    for lesion in lesions:
        if lesion.side == own.side and not views & {r.header.view for r, _ in lesion.placed}:
            for other in lesion.placed:
                if _alike(seen.finding.kind, other.finding.kind) and in_band(*other):
                    by_image.setdefault(other.record.id, []).append(other)
    return next((found[0] for found in by_image.values() if len(found) == 1), None)


def _alike(a: Kind, b: Kind) -> bool:
    """A mass in one view may be an asymmetry in the other, but hardly calcifications."""
    return Kind.UNSPECIFIED in (a, b) or (a is Kind.CALCIFICATION) == (b is Kind.CALCIFICATION)
