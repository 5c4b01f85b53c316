"""The base class of the contrast enhancers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from mammoviewer.methods.enhance.genetic import Evolution, evolve
from mammoviewer.methods.histogram import Curve, Histogram
from mammoviewer.methods.parameters import Parameter, resolve

SEARCH_BINS = 256


class Enhancer(ABC):
    """A curve over x = (g - gmin) / (gmax - gmin), whose free parameters can be searched for."""

    name: str
    title: str
    formula: str
    parameters: tuple[Parameter, ...]
    searched: tuple[Parameter, ...] = ()
    """The parameters that the genetic algorithm sets, in the order of its genes."""
    fitness_title = ""
    generations = 20

    def curve(self, histogram: Histogram, **values: float) -> Curve:
        """Grey value to enhanced value in [0, 1]. Parameters left out take their defaults."""
        shape = self.shape(_scaled(histogram), self._resolved(values))
        return lambda grey: np.clip(shape(histogram.scaled(grey)), 0.0, 1.0)

    def optimise(self, histogram: Histogram, seed: int = 0) -> dict[str, float]:
        """A value for every parameter, found by the genetic algorithm where it applies."""
        return self.search(histogram, seed)[0]

    def search(
        self, histogram: Histogram, seed: int = 0
    ) -> tuple[dict[str, float], Evolution | None]:
        """The best values and how they evolved; no evolution where nothing is searched for."""
        values = self._resolved(self.preset_values(histogram, seed))
        if not self.searched or histogram.is_flat:
            return values, None
        evolution = evolve(
            self.fitness(histogram, **values),
            np.array([parameter.low for parameter in self.searched], float),
            np.array([parameter.high for parameter in self.searched], float),
            seed=seed,
            generations=self.generations,
        )
        names = [parameter.name for parameter in self.searched]
        return values | dict(zip(names, evolution.best.tolist(), strict=True)), evolution

    def fitness(self, histogram: Histogram, **values: float) -> Curve:
        """What the search maximises: rows of `searched` values to one score each."""
        return self.objective(_scaled(histogram).coarse(SEARCH_BINS), self._resolved(values))

    def preset_values(self, histogram: Histogram, seed: int) -> dict[str, float]:
        """Values that are found before this enhancer's own search."""
        return {}

    @abstractmethod
    def shape(self, x: Histogram, values: Mapping[str, float]) -> Curve:
        """The curve on [0, 1], given the histogram scaled to that range."""

    def objective(self, x: Histogram, values: Mapping[str, float]) -> Curve:
        """The fitness function, given the histogram scaled to [0, 1]."""
        return lambda genes: np.zeros(len(genes))

    def _resolved(self, values: Mapping[str, float]) -> dict[str, float]:
        return {name: float(value) for name, value in resolve(self.parameters, values).items()}


def _scaled(histogram: Histogram) -> Histogram:
    return Histogram(histogram.scaled(histogram.levels), histogram.counts)
