"""K-means and fuzzy c-means on stacks of tables: stack x row x feature."""

from collections.abc import Callable

import numpy as np


def squared_distances(stack: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Squared Euclidean distances, as stack x centre x row."""
    squares = centres @ stack.mT
    squares *= -2
    squares += np.einsum("bnd,bnd->bn", stack, stack)[:, None]
    squares += np.einsum("bcd,bcd->bc", centres, centres)[..., None]
    return np.maximum(squares, 1e-12, out=squares)


def memberships(stack: np.ndarray, centres: np.ndarray, fuzziness: float) -> np.ndarray:
    """Fuzzy c-means memberships.

    u_i = d_i^(-2 / (m - 1)) / sum_j d_j^(-2 / (m - 1)), as stack x centre x row.
    """
    squares = squared_distances(stack, centres)
    nearness = squares.min(1, keepdims=True) / squares
    if fuzziness != 2:
        nearness **= 1 / (fuzziness - 1)
    return nearness / nearness.sum(1, keepdims=True)


def nearest(stack: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Hard memberships: one for the nearest centre and zero for the others."""
    winners = squared_distances(stack, centres).argmin(1)
    return (winners[:, None] == np.arange(centres.shape[1])[:, None]).astype(float)


def fuzzy_centres(stack: np.ndarray, clusters: int, fuzziness: float = 2.0) -> np.ndarray:
    """The centres that fuzzy c-means converges to."""
    return _iterate_centres(stack, clusters, lambda s, c: memberships(s, c, fuzziness) ** fuzziness)


def hard_centres(stack: np.ndarray, clusters: int) -> np.ndarray:
    """The centres that k-means converges to."""
    return _iterate_centres(stack, clusters, nearest)


def _iterate_centres(
    stack: np.ndarray, clusters: int, weigh: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    centres = _first_centres(stack, min(clusters, stack.shape[1]))
    moving = np.arange(len(stack))
    for _ in range(100):
        before = centres[moving]
        weights = weigh(stack, before)
        # The tiny weight on the old place holds an empty cluster still.
        after = (weights @ stack + 1e-100 * before) / (weights.sum(2, keepdims=True) + 1e-100)
        centres[moving] = after
        unsettled = np.abs(after - before).max((1, 2)) > 1e-4
        if not unsettled.any():
            break
        if not unsettled.all():
            stack, moving = stack[unsettled], moving[unsettled]
    return centres


def _first_centres(stack: np.ndarray, clusters: int) -> np.ndarray:
    """Deterministic first centres: the means of equal slices along the first principal axis."""
    centred = stack - stack.mean(1, keepdims=True)
    farthest = np.einsum("bnd,bnd->bn", centred, centred).argmax(1)
    direction = centred[np.arange(len(stack)), farthest][..., None]
    for _ in range(8):
        direction = centred.mT @ (centred @ direction)
        direction /= np.abs(direction).max(1, keepdims=True) + 1e-300
    order = np.argsort((centred @ direction).round(9), axis=1, kind="stable")
    slices = np.array_split(np.take_along_axis(stack, order, 1), clusters, axis=1)
    return np.stack([part.mean(1) for part in slices], 1)
