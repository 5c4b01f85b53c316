"""Linguistic hedges and orthopair fuzzy sets as contrast curves (doi:10.3390/app131810401).

The paper names these enhancers without defining them. Concentration is Zadeh's hedge, and the
generator and hesitation entropy are Chaira's; the rest are stand-ins.
"""

from collections.abc import Mapping

import numpy as np

from mammoviewer.methods.enhance.enhancer import Enhancer
from mammoviewer.methods.histogram import Curve, Histogram
from mammoviewer.methods.parameters import Parameter


def intensify(x: np.ndarray, crossover: float | np.ndarray) -> np.ndarray:
    """Contrast intensification: S(x, c) = x² / c up to c, else 1 - (1 - x)² / (1 - c)."""
    return np.where(x <= crossover, x * x / crossover, 1 - (1 - x) ** 2 / (1 - crossover))


class Concentration(Enhancer):
    """Zadeh's concentration hedge: y = x^power."""

    name = "lh-con"
    title = "Concentration (LH-CON)"
    formula = "y = x²"
    parameters = (Parameter("power", 2.0, 1.0, 6.0, help='2 is the hedge "very bright".'),)

    def shape(self, x: Histogram, values: Mapping[str, float]) -> Curve:
        return lambda grey: grey ** values["power"]


class Intensification(Enhancer):
    """Stand-in for Xie, Wang and Wu's hedge: S(x, c) with the c of greatest output variance."""

    name = "lh-xww"
    title = "Adaptive hedge (LH-XWW)"
    formula = "y = S(x, c) = x² / c up to c, else 1 − (1 − x)² / (1 − c)"
    parameters = searched = (
        Parameter("crossover", 0.5, 0.05, 0.95, help="Darkens below this level, brightens above."),
    )
    fitness_title = "Variance of the output"

    def shape(self, x: Histogram, values: Mapping[str, float]) -> Curve:
        return lambda grey: intensify(grey, values["crossover"])

    def objective(self, x: Histogram, values: Mapping[str, float]) -> Curve:
        shares = x.shares

        def variance(genes: np.ndarray) -> np.ndarray:
            output = intensify(x.levels, genes)
            return output**2 @ shares - (output @ shares) ** 2

        return variance


class Orthopair(Enhancer):
    """A fuzzy set with mu^q + nu^q <= 1. The q-th powers and the output step are stand-ins."""

    parameters = searched = (
        Parameter("strength", 1.0, 0.0, 5.0, help="The generator's λ: lifts dark levels."),
    )
    fitness_title = "Entropy of the hesitation"

    def __init__(self, name: str, title: str, rung: int) -> None:
        self.name, self.title, self.rung = name, title, rung
        self.formula = (
            f"t = x{('', '²', '³')[rung - 1]};  m = exp(λ) t / (1 + (exp(λ) − 1) t);  "
            "y = S(m, mean of m)"
        )

    def membership(self, x: np.ndarray, strength: float | np.ndarray) -> np.ndarray:
        """The degree of membership, mu^q."""
        t, gain = x**self.rung, np.e**strength
        return gain * t / (1 + (gain - 1) * t)

    def non_membership(self, x: np.ndarray, strength: float | np.ndarray) -> np.ndarray:
        """The degree of non-membership, nu^q."""
        t = x**self.rung
        return (1 - t) / (1 + (np.e ** (2 * strength + 1) - 1) * t)

    def shape(self, x: Histogram, values: Mapping[str, float]) -> Curve:
        strength = values["strength"]
        mean = float(np.clip(self.membership(x.levels, strength) @ x.shares, 1e-6, 1 - 1e-6))
        return lambda grey: intensify(self.membership(grey, strength), mean)

    def objective(self, x: Histogram, values: Mapping[str, float]) -> Curve:
        shares = x.shares

        def entropy(genes: np.ndarray) -> np.ndarray:
            hesitation = 1 - self.membership(x.levels, genes) - self.non_membership(x.levels, genes)
            return (hesitation * np.exp(1 - hesitation)) @ shares

        return entropy


FUZZY_SETS: tuple[Enhancer, ...] = (
    Concentration(),
    Intensification(),
    Orthopair("ifs", "Intuitionistic (IFS)", 1),
    Orthopair("pfs", "Pythagorean (PFS)", 2),
    Orthopair("ffs", "Fermatean (FFS)", 3),
)
