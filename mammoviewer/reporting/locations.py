"""Lesions among the landmarks: what is measured of them, and which findings may be one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.landmarks import Correction, Landmarks, find_landmarks, has_landmarks
from mammoviewer.domain.location import Band, Place, band_of, measured, place_of
from mammoviewer.domain.study import StudyReading
from mammoviewer.imaging.mammogram import Mammogram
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


def corrections_in(project: Project, study: StudyReading) -> dict[int, Correction]:
    """The reader's stored corrections, by image id."""
    return {i: correction_of(project, i, study.reader.id) for i in study.study.image_ids}


def measured_lesions(
    study: StudyReading, corrections: Mapping[int, Correction], decoded: Mapping[int, Mammogram]
) -> list[LinkedLesion]:
    """`lesions_of`, with the depth and distance that the reader has not entered.

    `decoded` holds, by image id, the middle frames that need not be read again.
    """

    @cache
    def landmarks_of(record: ImageRecord) -> Landmarks | None:
        if not has_landmarks(record.header):
            return None
        found = find_landmarks(decoded.get(record.id) or record.load())
        return found.corrected(corrections.get(record.id, Correction()))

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

    @cache
    def band_on(record: ImageRecord) -> Band | None:
        landmarks = landmarks_of(record)
        return band_of(places[0], landmarks, record.header) if landmarks else None

    def in_band(record: ImageRecord, finding: Finding) -> bool:
        band = band_on(record)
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
