"""Which findings of several readings are the same lesion."""

from collections.abc import Sequence
from itertools import accumulate, combinations

import numpy as np
import scipy
import shapely

from mammoviewer.domain.assessment import advice_of
from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.geometry import to_geometries, to_geometry
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.tangles import are_interwoven
from mammoviewer.domain.truth import is_read
from mammoviewer.imaging.arrays import Box, Floats
from mammoviewer.imaging.header import Header

LEAST_DICE = 0.1
POINT_REACH_MM = 5.0
FRAME_REACH = 5
"""Tomosynthesis slices, which are usually 1 mm apart."""
_USUAL_FIELD_MM = 240.0
_MOST_BOX_PAIRS, _MOST_COMPARED, _NEAREST = 4_000_000, 2000, 4
_MOST_FILLING = 5_000_000
"""Edges times rows."""

Group = tuple[Finding | None, ...]
"""One lesion: each reading's finding of it, or None where that reading has none."""


def match(readings: Sequence[Sequence[Finding]], header: Header) -> list[Group]:
    """Group the findings by lesion. Each is in one group; the most alike are joined first."""
    marks = [(index, finding) for index, findings in enumerate(readings) for finding in findings]
    starts = list(accumulate(map(len, readings), initial=0))
    near = sorted(
        (starts[i] + a, starts[j] + b)
        for i, j in combinations(range(len(readings)), 2)
        for a, b in neighbours(readings[i], readings[j], header)
    )
    pairs = [
        (alike, a, b) for a, b in near if (alike := likeness(marks[a][1], marks[b][1], header)) > 0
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
    """The Dice coefficient of the exact areas, or of masks if the outlines cross too often."""
    corners = np.array([a.bounds, b.bounds])
    if (corners[:, :2].max(axis=0) >= corners[:, 2:].min(axis=0)).any():
        return 0.0
    if are_interwoven(a, b):
        box = Box(*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0))
        side = min(max(_MOST_FILLING // (a.vertex_count + b.vertex_count), 32), 1024)
        one, other = a.mask((side, side), box), b.mask((side, side), box)
        return float(2 * (one & other).sum() / (one.sum() + other.sum()))
    first, second = to_geometry(a), to_geometry(b)
    total = first.area + second.area
    return 2 * shapely.intersection(first, second).area / total if total else 0.0


def disagreement(readings: Sequence[Reading], header: Header) -> float:
    """The worst difference between readings of an image, from 0 to 1.

    A finding that someone lacks is 1, a differing label 0.75, and a differing outline 1 - Dice.
    Assessments differ only if they lead to different steps.
    """
    if len({len(reading.lesions) for reading in readings}) > 1:
        return 1.0
    worst = 0.75 if _differ([advice_of(r.summary.assessment) for r in readings], "") else 0.0
    for group in match([reading.findings for reading in readings], header):
        found = [finding for finding in group if finding is not None]
        if len(found) < len(with_a_say(readings, found[0])):
            return 1.0
        if (
            _differ([finding.class_name for finding in found], Kind.UNSPECIFIED)
            or _differ([finding.pathology for finding in found], Pathology.UNKNOWN)
            or _differ([advice_of(f.descriptors.get("assessment", "")) for f in found], "")
        ):
            worst = max(worst, 0.75)
        areas = [finding.outline for finding in found if finding.outline and has_area(finding)]
        worst = max([worst, *(1 - dice(a, b) for a, b in combinations(areas, 2))])
    return worst


def with_a_say(readings: Sequence[Reading], finding: Finding) -> list[Reading]:
    """The readings that should have a finding too. Anatomy that one leaves out is not denied."""
    if finding.is_lesion:
        return list(filter(is_read, readings))
    return [r for r in readings if any(f.class_name == finding.class_name for f in r.anatomy)]


def _differ(labels: list[str], unsaid: str) -> bool:
    return len(set(labels) - {unsaid}) > 1


def _reach(header: Header) -> float:
    spacing = header.spacing
    return POINT_REACH_MM / (spacing.row if spacing else _USUAL_FIELD_MM / max(header.shape))


def neighbours(
    first: Sequence[Finding], second: Sequence[Finding], header: Header
) -> list[list[int]]:
    """The indices of the pairs whose boxes are near enough to match.

    In a crowd, where comparing all of them would take minutes, each finding is paired only with
    those whose boxes are most like its own.
    """
    if not (first and second):
        return []
    a, b, reach = _boxes(first), _boxes(second), _reach(header)
    if len(a) * len(b) <= _MOST_BOX_PAIRS:
        near = (a[:, None, :2] - reach <= b[:, 2:]) & (b[:, :2] - reach <= a[:, None, 2:])
        pairs = np.argwhere(near.all(axis=2))
        if len(pairs) <= _MOST_COMPARED + _NEAREST * (len(a) + len(b)):
            return pairs.tolist()

    def places(findings: Sequence[Finding], boxes: Floats) -> Floats:
        # The last column spreads equal boxes, so that they do not all choose the same partners.
        frames = [finding.frame * reach / FRAME_REACH for finding in findings]
        return np.column_stack([boxes, frames, np.arange(len(boxes)) * 1e-9])

    count = min(_NEAREST, len(b))
    nearest = scipy.spatial.KDTree(places(second, b)).query(places(first, a), count)[1]
    return np.column_stack([np.arange(len(a)).repeat(count), np.ravel(nearest)]).tolist()


def _boxes(findings: Sequence[Finding]) -> Floats:
    anywhere = (-1e9, -1e9, 1e9, 1e9)
    return np.array([f.outline.bounds if f.outline else anywhere for f in findings], float)


def likeness(a: Finding, b: Finding, header: Header) -> float:
    """How well two findings match: 0 for different lesions, and most for a real overlap.

    Anatomy matches only anatomy of its own class.
    """
    if not (a.is_lesion and b.is_lesion) and a.class_name != b.class_name:
        return 0.0
    if a.outline is None or b.outline is None:
        alike = a.class_name == b.class_name or Kind.UNSPECIFIED in (a.kind, b.kind)
        return (2e-6 if a.outline is b.outline else 1e-6) * alike
    if a.frame != b.frame:
        place = {frame: index for index, frame in enumerate(header.frame_order)}
        if abs(place.get(a.frame, a.frame) - place.get(b.frame, b.frame)) > FRAME_REACH:
            return 0.0
    reach = _reach(header)
    first, second = to_geometries([a.outline, b.outline])
    if has_area(a) and has_area(b) and (smaller := min(first.area, second.area)):
        shared = shapely.intersection(first, second).area
        overlap = 2 * shared / (first.area + second.area)
        return overlap if overlap >= LEAST_DICE or shared >= smaller / 2 else 0.0
    if first.distance(second) > reach:
        return 0.0
    return 0.05 / (1 + first.centroid.distance(second.centroid) / reach)
