"""How much work an outline is for exact geometry, whose cost grows with the edges that meet.

Each count stops at its limit, so it is quick for any outline.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray

from mammoviewer.domain.outline import Outline
from mammoviewer.imaging.arrays import Floats

MAX_COORDINATE = 100_000
MAX_LENGTH = 1_000_000
"""In pixels. Filling a longer outline takes gigabytes."""
MAX_VERTICES = 500_000
MAX_CROSSINGS = 1000
_SURELY_FEW_VERTICES = 45
"""No more edges than this can cross more often than allowed."""
_MAX_CLOSE_PAIRS = 500_000
_CLOSE_PAIRS_AN_EDGE = 8
"""An ordinary edge's box meets its own and those of its two neighbours."""
_MAX_PAIRS_BETWEEN = 50_000


def why_refused(outline: Outline) -> str:
    """Why an outline from outside cannot be taken in, or nothing."""
    if outline.vertex_count > MAX_VERTICES:
        return f"its outline has too many points: the limit is {MAX_VERTICES:,}"
    farthest = max(float(abs(ring).max()) for ring in outline.rings())
    if farthest > MAX_COORDINATE:
        return "its coordinates are far outside any image"
    if 4 * farthest * outline.vertex_count > MAX_LENGTH:
        edges = outline.edges()
        if abs(edges[:, 1] - edges[:, 0]).sum() > MAX_LENGTH:
            return f"its outline is too long: the limit is {MAX_LENGTH:,} pixels"
    if is_tangled(outline):
        return f"its outline crosses or overlaps itself more than {MAX_CROSSINGS:,} times"
    return ""


@lru_cache(maxsize=64)
def is_tangled(outline: Outline) -> bool:
    """Whether it crosses itself too often, or too many of its edges or rings overlap."""
    if outline.vertex_count <= _SURELY_FEW_VERTICES:
        return False
    edges, crossings = outline.edges(), 0
    budget = _MAX_CLOSE_PAIRS + _CLOSE_PAIRS_AN_EDGE * len(edges)
    for first, second in _close_pairs(edges, edges):
        budget -= len(first)
        if budget < 0:
            return True
        a, b = edges[first[first < second]], edges[second[first < second]]
        crossings += int(np.count_nonzero(_straddles(a, b) & _straddles(b, a)))
        if crossings > MAX_CROSSINGS:
            return True
    rings = np.array([(ring.min(axis=0), ring.max(axis=0)) for ring in outline.rings()])
    return _more_pairs(rings, rings, budget)


def are_interwoven(a: Outline, b: Outline) -> bool:
    """Whether two outlines cross each other very often, as crossed combs do."""
    if a.vertex_count * b.vertex_count <= _MAX_PAIRS_BETWEEN:
        return False
    budget = _MAX_PAIRS_BETWEEN + _CLOSE_PAIRS_AN_EDGE * (a.vertex_count + b.vertex_count)
    return _more_pairs(a.edges(), b.edges(), budget)


def _close_pairs(first: Floats, second: Floats) -> Iterator[NDArray[np.intp]]:
    """The indices of the edges whose boxes meet, in batches of bounded size."""
    tree, lines = shapely.STRtree(shapely.linestrings(second)), shapely.linestrings(first)
    step = max(16, _MAX_CLOSE_PAIRS // len(second))
    for start in range(0, len(lines), step):
        yield tree.query(lines[start : start + step]) + np.array([[start], [0]])


def _more_pairs(first: Floats, second: Floats, budget: int) -> bool:
    for pairs in _close_pairs(first, second):
        budget -= pairs.shape[1]
        if budget < 0:
            return True
    return False


def _straddles(a: Floats, b: Floats) -> NDArray[np.bool_]:
    """Whether the ends of each edge in `b` lie on opposite sides of its partner in `a`."""
    along, to_ends = a[:, 1:] - a[:, :1], b - a[:, :1]
    sides = along[..., 0] * to_ends[..., 1] - along[..., 1] * to_ends[..., 0]
    return sides[:, 0] * sides[:, 1] < 0
