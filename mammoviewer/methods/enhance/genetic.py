"""A small real-valued genetic algorithm."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Evolution:
    """Every generation of one run of the genetic algorithm."""

    genes: np.ndarray
    """Generation x individual x gene."""
    fitness: np.ndarray
    """Generation x individual."""

    @property
    def best(self) -> np.ndarray:
        return self.genes[-1, self.fitness[-1].argmax()]


def evolve(
    fitness: Callable[[np.ndarray], np.ndarray],
    low: np.ndarray,
    high: np.ndarray,
    *,
    seed: int = 0,
    population: int = 24,
    generations: int = 20,
) -> Evolution:
    """Maximise `fitness`, which scores a population at a time, within the bounds.

    Tournaments of two, blend crossover, Gaussian mutation that dies down, and one elite.
    """
    random = np.random.default_rng(seed)
    shape = (population, len(low))
    strata = random.permuted(np.indices(shape)[0], axis=0)
    genes = low + (high - low) * (strata + random.random(shape)) / population
    all_genes, all_scores = [genes], [fitness(genes)]
    for generation in range(1, generations):
        genes, scores = all_genes[-1], all_scores[-1]
        one, other = random.integers(population, size=(2, 2, population))
        mother, father = genes[np.where(scores[one] >= scores[other], one, other)]
        children = mother + random.uniform(-0.5, 1.5, shape) * (father - mother)
        spread = 0.2 * (high - low) * (1 - generation / generations) ** 2
        children += spread * random.standard_normal(shape) * (random.random(shape) < 0.3)
        children = np.clip(children, low, high)
        children[0] = genes[scores.argmax()]
        all_genes.append(children)
        all_scores.append(fitness(children))
    return Evolution(np.stack(all_genes), np.stack(all_scores))
