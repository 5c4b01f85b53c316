"""Weighing a study's mass marks by the nipple, the breast's other view and the other breast.

All scores are logits. The widths are those of CBIS-DDSM's masses that were outlined in two views,
and the weights were chosen on INbreast.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean

import numpy as np

_NIPPLE_WEIGHT, _NIPPLE_MM = 1.5, 18.0
_PARTNER_WEIGHT, _DEPTH_MM, _LOG_RADIUS = 0.5, 15.0, 0.45
_MIRROR_WEIGHT, _MIRROR_MM = 0.3, 20.0
_WEAKEST, _STRONGEST = -1.5, 3.0
"""The range within which another view's mark counts."""
_LONE_VIEW = -0.8
"""Stands for a partner where there is no other view, so that one cut-off serves both cases."""
_WORST_PAIR = 1.5
_UNPLACED = 1.0


@dataclass(frozen=True)
class Candidate:
    """A possible mass in one view. Lengths are in millimetres."""

    logit: float
    malignancy: float
    radius: float
    place: tuple[float, float, float] | None
    """Its distance from the nipple, and how far behind and above it; None without a nipple."""

    @property
    def own(self) -> float:
        """The nipple and the ducts behind it often resemble a mass."""
        near = np.exp(-((self.place[0] / _NIPPLE_MM) ** 2)) if self.place else 0
        return float(self.logit - _NIPPLE_WEIGHT * near)

    def scaled(self, factor: float) -> "Candidate":
        place = self.place and (*(factor * length for length in self.place),)
        return replace(self, radius=factor * self.radius, place=place)  # type: ignore[arg-type]


@dataclass(frozen=True)
class SearchedView:
    """One view's candidates. Without a side or a view it is compared with no other."""

    side: str | None
    view: str | None
    candidates: Sequence[Candidate]
    guessed_mm: float | None = None
    """The pixel size that its lengths rest on, if that was guessed from the breast's size."""


@dataclass(frozen=True)
class Weighed:
    """What the study says of one candidate."""

    in_breast: float
    """Given the breast's other views."""
    in_study: float
    """Given the other breast too."""
    pair: int


def weigh(views: Sequence[SearchedView]) -> list[list[Weighed]]:
    common = _at_common_scale(views)
    pairs, weighed = _pairs(common), []
    for index, (given, view) in enumerate(zip(views, common, strict=True)):
        others = [other for other in common if _one_breast(view, other)]
        mirrors = [c for other in common if _mirrored(view, other) for c in other.candidates]
        rows = []
        for number, candidate in enumerate(view.candidates):
            partners = [(c, _mismatch(candidate, c)) for other in others for c in other.candidates]
            support = _best(partners) if others else _LONE_VIEW
            likeness = _best([(c, _apart(candidate, c)) for c in mirrors]) - _WEAKEST
            in_breast = given.candidates[number].own + _PARTNER_WEIGHT * support
            pair = pairs.get((index, number), 0)
            rows.append(Weighed(in_breast, in_breast - _MIRROR_WEIGHT * likeness, pair))
        weighed.append(rows)
    return weighed


def _at_common_scale(views: Sequence[SearchedView]) -> list[SearchedView]:
    """A breast covers more of an MLO than of a CC, so their guessed pixel sizes are averaged."""
    scaled = []
    for view in views:
        guesses = [other.guessed_mm for other in views if other.side == view.side]
        factor = fmean(filter(None, guesses)) / view.guessed_mm if view.guessed_mm else 1.0
        scaled.append(replace(view, candidates=[c.scaled(factor) for c in view.candidates]))
    return scaled


def _one_breast(a: SearchedView, b: SearchedView) -> bool:
    return all((a.side, a.view, b.view)) and a.side == b.side and a.view != b.view


def _mirrored(a: SearchedView, b: SearchedView) -> bool:
    return all((a.side, b.side, a.view)) and a.side != b.side and a.view == b.view


def _best(matches: Sequence[tuple[Candidate, float]]) -> float:
    return max([_WEAKEST, *(min(other.own, _STRONGEST) - cost for other, cost in matches)])


def _mismatch(a: Candidate, b: Candidate) -> float:
    """Half the squared differences in size and in depth, each over its usual width."""
    size = (np.log(a.radius / b.radius) / _LOG_RADIUS) ** 2 / 2
    if not (a.place and b.place):
        return float(size + _UNPLACED)
    return float(size + ((fmean(a.place[:2]) - fmean(b.place[:2])) / _DEPTH_MM) ** 2 / 2)


def _apart(a: Candidate, b: Candidate) -> float:
    if not (a.place and b.place):
        return np.inf
    return float(((np.subtract(a.place[1:], b.place[1:]) / _MIRROR_MM) ** 2).sum() / 2)


def _pairs(views: Sequence[SearchedView]) -> dict[tuple[int, int], int]:
    """A number for each paired candidate, by view and place. The likeliest pairs go first."""
    matches = [
        (a.own + b.own - cost, (i, m), (j, n))
        for (i, first), (j, second) in combinations(enumerate(views), 2)
        if _one_breast(first, second)
        for m, a in enumerate(first.candidates)
        for n, b in enumerate(second.candidates)
        if a.place and b.place and min(a.own, b.own) > _WEAKEST
        if (cost := _mismatch(a, b)) < _WORST_PAIR
    ]
    numbers: dict[tuple[int, int], int] = {}
    for _, one, other in sorted(matches, reverse=True):
        known = [numbers[each] for each in (one, other) if each in numbers]
        if not known:
            numbers[one] = numbers[other] = max(numbers.values(), default=0) + 1
        elif len(known) == 1:  # A repeated view joins the pair.
            new = other if one in numbers else one
            if all(view != new[0] for (view, _), pair in numbers.items() if pair == known[0]):
                numbers[new] = known[0]
    return numbers
