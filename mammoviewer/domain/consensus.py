"""One reading proposed from several, and a map of where they differ."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import combinations
from typing import TypeVar

import numpy as np
import shapely

from mammoviewer.domain.finding import Basis, Finding, Kind, Origin, Pathology
from mammoviewer.domain.geometry import from_geometry, from_mask, to_geometries
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.matching import has_area, match, with_a_say
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map
from mammoviewer.domain.reading import Reading, Role, Summary
from mammoviewer.domain.scheme import descriptors_of
from mammoviewer.domain.truth import is_read, rules_out_clear
from mammoviewer.imaging.arrays import Box, Floats, Mask
from mammoviewer.imaging.header import Header

Label = TypeVar("Label", bound=str)
_EVIDENCE = {Basis.BIOPSY: 3, Basis.FOLLOW_UP: 2}
_MAP_SIZE = 768
_STAPLE_ITERATIONS = 10_000


class Rule(StrEnum):
    """How readers' outlines are combined."""

    MAJORITY = "majority"
    UNION = "union"
    INTERSECTION = "intersection"
    STAPLE = "staple"

    def votes_needed(self, readers: int) -> int:
        return {Rule.UNION: 1, Rule.INTERSECTION: readers}.get(self, readers // 2 + 1)


def propose(
    readings: Sequence[Reading], header: Header, rule: Rule
) -> tuple[tuple[Finding, ...], Summary]:
    """The findings and summary that a rule makes of several readings.

    A lesion is kept if enough readers marked it or a biopsy proves it. Anatomy is voted on by
    those who have drawn its class.

    A label goes to its most frequent value, and a tie leaves it open for the adjudicator. If no
    lesion is kept, the image is called clear only if most readers found it so and no evidence
    rules that out. A reading with only a density or an assessment votes on those alone.
    """
    read, findings = list(filter(is_read, readings)), []
    for group in match([reading.findings for reading in readings], header):
        marked = [finding for finding in group if finding is not None]
        biopsied = any(finding.basis is Basis.BIOPSY for finding in marked)
        if biopsied or len(marked) >= rule.votes_needed(len(with_a_say(readings, marked[0]))):
            findings.append(_merged(marked, header, rule))
    clear = sum(not reading.lesions for reading in read) > len(read) / 2
    clear = clear and not any(finding.is_lesion for finding in findings)
    every = [reading.summary for reading in readings]
    imported = [reading.summary for reading in readings if reading.reader.role is Role.TRUTH]
    summary = Summary(
        clear=clear and not any(map(rules_out_clear, readings)),
        density=_vote((s.density for s in every), "") or _vote((s.density for s in imported), ""),
        assessment=_vote((s.assessment for s in imported), "")
        or _vote((s.assessment for s in every), ""),
        saw_model=any(summary.saw_model for summary in every),
    )
    return tuple(findings), summary


def staple(masks: Sequence[Mask]) -> tuple[Floats, Floats, Floats]:
    """Each pixel's probability of lying inside, and each reader's sensitivity and specificity.

    Warfield, Zou and Wells, IEEE Transactions on Medical Imaging 23:903 (2004), with the share of
    marked pixels as the prior. Pixels on which the readers voted alike are computed once.
    """
    pattern = np.zeros(masks[0].size, np.intp)
    for mask in masks:
        pattern = 2 * pattern + mask.ravel()
        pattern = (np.cumsum(np.bincount(pattern) > 0) - 1)[pattern]
    counts = np.bincount(pattern)
    example = np.empty(len(counts), np.intp)
    example[pattern] = np.arange(pattern.size)
    votes = np.array([mask.ravel()[example] for mask in masks]).T

    inside = votes.mean(axis=1)
    prior = inside @ counts / pattern.size
    rates = np.ones((2, len(masks)))
    for _ in range(_STAPLE_ITERATIONS if 0 < prior < 1 else 0):
        previous = rates
        within, without = inside * counts, (1 - inside) * counts
        rates = np.array([within @ votes / within.sum(), without @ ~votes / without.sum()]).clip(
            0, 1
        )
        yes = prior * np.where(votes, rates[0], 1 - rates[0]).prod(axis=1)
        no = (1 - prior) * np.where(votes, 1 - rates[1], rates[1]).prod(axis=1)
        inside = yes / (yes + no)
        if np.abs(rates - previous).max() < 1e-7:
            break
    return inside[pattern].reshape(masks[0].shape), rates[0], rates[1]


def disagreement_maps(readings: Sequence[Reading], header: Header, frame: int) -> list[Map]:
    """A map for each lesion: 0 where all readers agree, 1 where they are evenly split."""
    areas = [
        [f.outline for f in reading.lesions if f.outline and has_area(f) and f.frame == frame]
        for reading in readings
    ]
    boxes = shapely.union_all([shapely.box(*o.bounds.grown(1)) for own in areas for o in own])
    maps = []
    for part in shapely.get_parts(boxes):
        box = Box(*part.bounds).whole(header.shape)
        if not box.width or not box.height:
            continue
        scale = min(4.0, _MAP_SIZE / max(box.shape))
        shape = (math.ceil(box.height * scale), math.ceil(box.width * scale))
        votes = np.zeros(shape, np.float32)
        for own in areas:
            here = [o.mask(shape, box) for o in own if part.covers(shapely.Point(o.bounds.centre))]
            votes += np.any(here, axis=0)
        split = np.minimum(votes, len(readings) - votes) / max(len(readings) // 2, 1)
        maps.append(Map("Disagreement", box, split))
    return maps


def _merged(marked: list[Finding], header: Header, rule: Rule) -> Finding:
    stated = [finding for finding in marked if finding.pathology is not Pathology.UNKNOWN]
    strongest = max(map(_weight, stated), default=0)
    witnesses = [finding for finding in stated if _weight(finding) == strongest]
    pathology = _vote((finding.pathology for finding in witnesses), Pathology.UNKNOWN)
    basis = _vote((f.basis for f in witnesses if f.pathology is pathology), Basis.UNKNOWN)
    name = _vote((finding.class_name for finding in marked), Kind.UNSPECIFIED.value)
    like = next((finding for finding in marked if finding.class_name == name), Finding(None))
    said = [_descriptors_as(finding, like) for finding in marked]
    keys = dict.fromkeys(key for own in said for key in own)
    descriptors = {key: _vote((own.get(key, "") for own in said), "") for key in keys}
    frames = sorted(finding.frame for finding in marked if finding.outline) or [0]
    return Finding(
        _outline(marked, header, rule),
        like.kind,
        pathology,
        basis,
        frame=frames[len(frames) // 2],
        descriptors={key: value for key, value in descriptors.items() if value},
        edition=_vote((finding.edition for finding in marked), ""),
        lesion=next((finding.lesion for finding in marked if finding.lesion), ""),
        origin=Origin.CONSENSUS,
        method=rule.value,
        saw_model=any(finding.saw_model for finding in marked),
        label=like.label,
    )


def _descriptors_as(finding: Finding, winner: Finding) -> dict[str, str]:
    """An own class's attributes have no vote where the lesion gets another class."""
    outvoted = finding.label and finding.label != winner.label
    own = descriptors_of(finding).items()
    return {name: value for name, value in own if not outvoted or name in birads().descriptors}


def _weight(finding: Finding) -> int:
    """Readers' opinions outvote neither a biopsy nor a data set's own label."""
    imported = finding.origin is Origin.IMPORTED and finding.basis is not Basis.OPINION
    return _EVIDENCE.get(finding.basis, int(imported))


def _vote(labels: Iterable[Label], unsaid: Label) -> Label:
    ranked = Counter(label for label in labels if label != unsaid).most_common(2)
    tied = len(ranked) == 2 and ranked[0][1] == ranked[1][1]
    return unsaid if tied or not ranked else ranked[0][0]


def _outline(marked: list[Finding], header: Header, rule: Rule) -> Outline | None:
    placed = [finding.outline for finding in marked if finding.outline]
    areas = [finding.outline for finding in marked if finding.outline and has_area(finding)]
    if not placed:
        return None
    if len(set(areas)) == 1:
        return areas[0]
    if areas and (merged := _area(areas, header, rule)):
        return merged
    return Outline.point(*np.mean([outline.bounds.centre for outline in placed], axis=0))


def _area(areas: list[Outline], header: Header, rule: Rule) -> Outline | None:
    shapes = to_geometries(areas)
    needed = rule.votes_needed(len(areas))
    if rule is not Rule.STAPLE and math.comb(len(areas), needed) <= 200:
        shared = [shapely.intersection_all(some) for some in combinations(shapes, needed)]
        return from_geometry(shapely.union_all(shared))
    bounds = Box(*shapely.total_bounds(shapes))
    box = bounds.grown(bounds.width / 4 + 1, bounds.height / 4 + 1).whole(header.shape)
    if not box.width or not box.height:
        return None
    masks = [outline.mask(box.shape, box) for outline in areas]
    inside = staple(masks)[0] > 0.5 if rule is Rule.STAPLE else np.sum(masks, axis=0) >= needed
    return from_mask(inside, box, tolerance=0.75)
