"""Which findings of several readings are the same lesion."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import shapely

from mammoviewer.findings.finding import Finding, Kind, Pathology
from mammoviewer.findings.geometry import to_geometry
from mammoviewer.findings.outline import Outline, Shape
from mammoviewer.findings.reading import Reading
from mammoviewer.imaging.header import Header

LEAST_DICE = 0.1
POINT_REACH_MM = 5.0
FRAME_REACH = 5
"""Tomosynthesis slices, which are usually 1 mm apart."""
_USUAL_FIELD_MM = 240.0
_ADVICE = (
    {"0": "recall", "3": "follow up"}
    | dict.fromkeys("12", "routine")
    | dict.fromkeys("456", "biopsy")
)

Group = tuple[Finding | None, ...]
"""One lesion: each reading's finding of it, or None where that reading has none."""


def match(readings: Sequence[Sequence[Finding]], header: Header) -> list[Group]:
    """Every finding is in exactly one group. The most alike pairs are joined first."""
    marks = [(index, finding) for index, findings in enumerate(readings) for finding in findings]
    pairs = [
        (alike, a, b)
        for a, b in _neighbours([finding for _, finding in marks], header)
        if marks[a][0] != marks[b][0] and (alike := likeness(marks[a][1], marks[b][1], header)) > 0
    ]
    groups = {number: {owner: number} for number, (owner, _) in enumerate(marks)}
    for _, a, b in sorted(pairs, key=lambda pair: -pair[0]):
        if not groups[a].keys() & groups[b].keys():
            joined = groups[a] | groups[b]
            groups.update(dict.fromkeys(joined.values(), joined))
    return [
        tuple(marks[group[i]][1] if i in group else None for i in range(len(readings)))
        for number, group in groups.items()
        if number == min(group.values())
    ]


def has_area(finding: Finding) -> bool:
    return finding.outline is not None and finding.outline.shape is not Shape.POINT


def dice(a: Outline, b: Outline) -> float:
    """Of the exact areas, so it does not depend on a pixel grid."""
    first, second = to_geometry(a), to_geometry(b)
    total = first.area + second.area
    return 2 * shapely.intersection(first, second).area / total if total else 0.0


def disagreement(readings: Sequence[Reading], header: Header) -> float:
    """The worst difference between readings of an image, from 0 to 1.

    A finding that someone lacks is 1, a differing label 0.75, and a differing outline 1 - Dice.
    """
    if len({len(reading.findings) for reading in readings}) > 1:
        return 1.0
    worst = 0.75 if _differ([_advice(r.summary.assessment) for r in readings], "") else 0.0
    for group in match([reading.findings for reading in readings], header):
        found = [finding for finding in group if finding is not None]
        if len(found) < len(group):
            return 1.0
        if (
            _differ([finding.kind for finding in found], Kind.UNSPECIFIED)
            or _differ([finding.pathology for finding in found], Pathology.UNKNOWN)
            or _differ([_advice(f.descriptors.get("assessment", "")) for f in found], "")
        ):
            worst = max(worst, 0.75)
        areas = [finding.outline for finding in found if finding.outline and has_area(finding)]
        worst = max([worst, *(1 - dice(a, b) for a, b in combinations(areas, 2))])
    return worst


def _advice(assessment: str) -> str:
    """Assessments that lead to the same step are no disagreement to adjudicate."""
    return _ADVICE.get(assessment.strip()[:1], "")


def _differ(labels: list[str], unsaid: str) -> bool:
    return len(set(labels) - {unsaid}) > 1


def _reach(header: Header) -> float:
    spacing = header.spacing
    return POINT_REACH_MM / (spacing.row if spacing else _USUAL_FIELD_MM / max(header.shape))


def _neighbours(findings: list[Finding], header: Header) -> list[list[int]]:
    """The pairs whose boxes are near enough to match. A reading may hold hundreds of points."""
    anywhere = (-np.inf, -np.inf, np.inf, np.inf)
    boxes = np.array([f.outline.bounds if f.outline else anywhere for f in findings]).reshape(-1, 4)
    before = (boxes[:, None, :2] - _reach(header) <= boxes[None, :, 2:]).all(axis=2)
    return np.argwhere(np.triu(before & before.T, 1)).tolist()


def likeness(a: Finding, b: Finding, header: Header) -> float:
    """0 for different lesions. A real overlap always outranks the weaker kinds of match."""
    if a.outline is None or b.outline is None:
        alike = a.kind is b.kind or Kind.UNSPECIFIED in (a.kind, b.kind)
        return (2e-6 if a.outline is b.outline else 1e-6) * alike
    if a.frame != b.frame:
        place = {frame: index for index, frame in enumerate(header.frame_order)}
        if abs(place.get(a.frame, a.frame) - place.get(b.frame, b.frame)) > FRAME_REACH:
            return 0.0
    reach = _reach(header)
    first, second = to_geometry(a.outline), to_geometry(b.outline)
    if has_area(a) and has_area(b) and (smaller := min(first.area, second.area)):
        shared = shapely.intersection(first, second).area
        overlap = 2 * shared / (first.area + second.area)
        return overlap if overlap >= LEAST_DICE or shared >= smaller / 2 else 0.0
    if first.distance(second) > reach:
        return 0.0
    return 0.05 / (1 + first.centroid.distance(second.centroid) / reach)
