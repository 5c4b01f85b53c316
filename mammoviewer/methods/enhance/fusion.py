"""Ordered weighted averages of the five fuzzy enhancers. Both weightings are stand-ins."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mammoviewer.methods.enhance.enhancer import Enhancer
from mammoviewer.methods.enhance.fuzzy_sets import FUZZY_SETS
from mammoviewer.methods.histogram import Curve, Histogram
from mammoviewer.methods.parameters import Parameter


def _key(member: Enhancer, name: str) -> str:
    return f"{member.name.removeprefix('lh-')}_{name}"


MEMBER_PARAMETERS = tuple(
    replace(p, name=_key(member, p.name), help=f"{member.title}. {p.help}")
    for member in FUZZY_SETS
    for p in member.searched
)


class Fusion(Enhancer):
    """An ordered weighted average (OWA) of the five fuzzy enhancers' outputs."""

    @abstractmethod
    def weights(self, values: Mapping[str, float]) -> np.ndarray:
        """Five weights that add up to one, the brightest output's first."""

    def preset_values(self, histogram: Histogram, seed: int) -> dict[str, float]:
        return {
            _key(member, name): value
            for member in FUZZY_SETS
            if member.searched
            for name, value in member.optimise(histogram, seed).items()
        }

    def ranked(self, x: Histogram, values: Mapping[str, float]) -> Curve:
        """The five outputs, brightest first, along a new last axis."""
        shapes = [
            member.shape(
                x,
                {
                    p.name: values.get(_key(member, p.name), float(p.default))
                    for p in member.parameters
                },
            )
            for member in FUZZY_SETS
        ]
        return lambda grey: np.sort(np.stack([shape(grey) for shape in shapes], -1))[..., ::-1]

    def shape(self, x: Histogram, values: Mapping[str, float]) -> Curve:
        ranked, weights = self.ranked(x, values), self.weights(values)
        return lambda grey: ranked(grey) @ weights.astype(grey.dtype)


class OwaGenetic(Fusion):
    """An OWA with evolved weights, which bring the output nearest to an equalised image.

    That is the image of greatest entropy, but unlike entropy over bins the distance to it is
    smooth, has one optimum and does not depend on the input's bit depth.
    """

    name = "owa-ga"
    title = "Fusion, evolved weights (OWA-GA)"
    formula = "y = Σ wᵢ bᵢ / Σ wᵢ, with b₁ ≥ … ≥ b₅ the five enhancers' outputs"
    searched = tuple(
        Parameter(f"weight_{place}", 0.2, 0.0, 1.0, help=f"Weight of the {word} output.")
        for place, word in enumerate(("brightest", "second", "middle", "fourth", "darkest"), 1)
    )
    parameters = searched + MEMBER_PARAMETERS
    fitness_title = "Minus the squared distance to the equalised image"
    generations = 60

    def weights(self, values: Mapping[str, float]) -> np.ndarray:
        return _on_simplex(np.array([values[parameter.name] for parameter in self.searched]))

    def objective(self, x: Histogram, values: Mapping[str, float]) -> Curve:
        outputs, shares = self.ranked(x, values)(x.levels), x.shares
        misses = outputs - (np.cumsum(shares) - shares / 2)[:, None]
        moments = misses.T @ (misses * shares[:, None])

        def nearness(genes: np.ndarray) -> np.ndarray:
            weights = _on_simplex(genes)
            return -(weights @ moments * weights).sum(-1)

        return nearness


class OwaHongKim(Fusion):
    """An OWA whose weights fall in even steps, set by their orness."""

    name = "owa-hk"
    title = "Fusion, by orness (OWA-HK)"
    formula = "y = Σ wᵢ bᵢ, with wᵢ = 1/5 + (a − ½)(6 − 2i) / 5 and b₁ ≥ … ≥ b₅"
    parameters = (
        Parameter("orness", 0.7, 0.25, 0.75, help="Above 0.5 favours the brighter outputs."),
        *MEMBER_PARAMETERS,
    )

    def weights(self, values: Mapping[str, float]) -> np.ndarray:
        return 0.2 + (values["orness"] - 0.5) * (6 - 2 * np.arange(1, 6)) / 5


def _on_simplex(weights: np.ndarray) -> np.ndarray:
    weights = weights + 1e-12  # All sliders at zero then mean equal weights.
    return weights / weights.sum(-1, keepdims=True)
