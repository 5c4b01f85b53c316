"""Four nature-inspired searches for the subset of features with the least error.

The Ant-Cuckoo paper's equations are missing from our copy, so these standard forms are
stand-ins. Each search yields one SearchRound after another, without end.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

Errors = Callable[[np.ndarray], np.ndarray]
"""Rows of column numbers to one error each."""

LEVY_EXPONENT, LEVY_SIGMA = 1.5, 0.6965745


@dataclass(frozen=True, eq=False)
class SearchRound:
    """The subsets that one round of a search tried, and their errors."""

    subsets: np.ndarray
    errors: np.ndarray
    preference: np.ndarray
    """How much the search now favours each feature: the trails, the best nest or the mean odds."""


@dataclass(frozen=True)
class SubsetProblem:
    """The task of finding the `size` of `features` columns with the least error."""

    errors: Errors
    features: int
    size: int
    random: np.random.Generator

    def highest(self, values: np.ndarray) -> np.ndarray:
        """The columns of each row's `size` highest values."""
        return np.sort(np.argsort(-values, axis=1, kind="stable")[:, : self.size], axis=1)


def levy_steps(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Lévy flight steps by Mantegna's u / |v|^(1 / b), with u ~ N(0, s²) and v ~ N(0, 1)."""
    u, v = random.standard_normal((2, *shape))
    return LEVY_SIGMA * u / np.abs(v) ** (1 / LEVY_EXPONENT)


def cuckoo_search(
    problem: SubsetProblem, nests: int, abandon: float = 0.25
) -> Iterator[SearchRound]:
    """Cuckoo search. A nest holds a value for each feature; its highest values are its subset."""
    random, shape = problem.random, (nests, problem.features)
    values = random.random(shape)
    errors = problem.errors(problem.highest(values))
    while True:
        best = errors.argmin()
        yield SearchRound(problem.highest(values), errors, values[best])
        moved = _reflected(values + 0.05 * levy_steps(random, shape))
        moved_errors = problem.errors(problem.highest(moved))
        keep = moved_errors <= errors
        values, errors = np.where(keep[:, None], moved, values), np.minimum(moved_errors, errors)
        best = errors.argmin()
        found = (random.random(nests) < abandon) & (np.arange(nests) != best)
        if found.any():
            # A new nest is built near the best one: one feature in five gets a fresh value.
            fresh = random.random((2, found.sum(), problem.features))
            values[found] = np.where(fresh[0] < 0.2, fresh[1], values[best])
            errors[found] = problem.errors(problem.highest(values[found]))


def ant_colony(
    problem: SubsetProblem,
    local: Iterator[np.ndarray],
    ants: int = 30,
    elite: int = 10,
    persistence: float = 0.75,
    fresh: int = 2,
) -> Iterator[SearchRound]:
    """Ant colony optimisation.

    Each ant inherits features from the best subsets and draws `fresh` more by trail x local.
    """
    random, shape = problem.random, (ants, problem.features)
    inherited = problem.size - min(fresh, problem.size)
    trails, subsets = np.ones(problem.features), problem.highest(random.random(shape))
    for measure in local:
        errors = problem.errors(subsets)
        best = np.argsort(errors, kind="stable")[:elite]
        trails = persistence * trails + pheromone(subsets[best], errors[best], problem.features)
        yield SearchRound(subsets, errors, trails)
        # The highest of log weight plus Gumbel noise are a weighted draw without replacement.
        keys = np.log(trails * measure + 1e-12) + random.gumbel(size=shape)
        parents = random.permuted(subsets[random.choice(best, ants)], axis=1)
        np.put_along_axis(keys, parents[:, :inherited], np.inf, axis=1)
        subsets = problem.highest(keys)


def pheromone(subsets: np.ndarray, errors: np.ndarray, features: int) -> np.ndarray:
    """Each subset lays (Emax - E) / max(Emax - E) on its features; equal subsets lay one each."""
    gains = errors.max() - errors
    deposits = gains / gains.max() if gains.any() else np.ones(len(gains))
    return np.bincount(subsets.ravel(), np.repeat(deposits, subsets.shape[1]), features)


def particle_swarm(problem: SubsetProblem, particles: int = 30) -> Iterator[SearchRound]:
    """Binary particle swarm, c1 = c2 = 2 and |v| <= 4. The most surely set bits are kept."""
    random, shape = problem.random, (particles, problem.features)
    velocity = random.uniform(-1, 1, shape)
    own_bits, own_errors = np.zeros(shape), np.full(particles, np.inf)
    while True:
        odds = 1 / (1 + np.exp(-velocity))
        sureness = odds / random.random(shape)
        bits, subsets, kept = sureness > 1, problem.highest(sureness), np.zeros(shape)
        np.put_along_axis(kept, subsets, 1, axis=1)
        errors = problem.errors(subsets)
        better = errors < own_errors
        own_bits[better], own_errors[better] = kept[better], errors[better]
        yield SearchRound(subsets, errors, odds.mean(0))
        pulls = own_bits - bits, own_bits[own_errors.argmin()] - bits
        velocity = np.clip(velocity + (2 * random.random((2, *shape)) * pulls).sum(0), -4, 4)


def _reflected(values: np.ndarray) -> np.ndarray:
    """Fold into [0, 1]. Clipping would tie values at 1."""
    return 1 - np.abs(values % 2 - 1)
