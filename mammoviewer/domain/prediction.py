"""A model's output. It stays a suggestion until a reader accepts it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.imaging.arrays import Box

NO_CLASS = 255
MAP_VIEWS = "map_views"
"""In the `details` of a study's prediction, the index of each map's image."""
RECIPE_DIGEST = "recipe_digest"
"""In `details`, for a recipe that runs untrained: the digest of it and its files."""
OCCLUSION = "occlusion"
"""In `details`, true once the prediction has its occlusion map."""
_DENSE = ("c", "d", "dense")


@dataclass(frozen=True, eq=False)
class Map:
    """A picture laid over `box`, at any resolution."""

    name: str
    box: Box
    values: NDArray[Any]
    """Floats from 0 to 1; or, with `classes`, indices into them, and NO_CLASS for none."""
    classes: tuple[str, ...] = ()

    @property
    def codes(self) -> NDArray[np.uint8]:
        """The values in 8 bits."""
        codes = self.values if self.classes else np.rint(self.values.clip(0, 1) * 255)
        return codes.astype(np.uint8)


@dataclass(frozen=True)
class Mark:
    """A place that a detector points at, in stored pixels."""

    x: float
    y: float
    score: float
    radius: float = 0.0
    kind: Kind = Kind.MASS
    """The type of finding that accepting it makes. Marks stored without one are masses."""
    outline: Outline | None = None
    """The edge, where the detector gives one."""
    rated: bool = True
    """False if the detector gave no score, so that `score` means nothing."""
    operating_point: int = 0
    """For a CAD's optional mark, the lowest of its operating points that shows it."""
    pair: int = 0
    """Marks of one model in a study's views that share a number above 0 show one lesion."""
    particles: tuple[tuple[float, float], ...] = ()
    """The x and y of each calcification of a cluster."""
    extent_mm: float | None = None
    """A cluster's longest span, where the image has a spacing."""

    def ring(self, least_radius: float) -> Outline:
        if self.outline and self.radius >= least_radius:
            return self.outline
        radius = max(self.radius, least_radius)
        return Outline.ellipse(self.x - radius, self.y - radius, self.x + radius, self.y + radius)


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model's output for a region, an image or a study."""

    model: str
    task: str
    score: float | None = None
    label: str = ""
    probabilities: Mapping[str, float] = field(default_factory=dict)
    outlines: tuple[Outline, ...] = ()
    maps: tuple[Map, ...] = ()
    marks: tuple[Mark, ...] = ()
    features: Mapping[str, float] = field(default_factory=dict)
    performance: str = ""
    """The model's held-out figure in words, shown beside the score."""
    notes: tuple[str, ...] = ()
    device: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Anything else, as plain JSON values."""

    @property
    def headline(self) -> str:
        """Such as `Score for malignant: 0.43`."""
        if self.score is None:
            return self.label
        if len(self.probabilities) == 2:
            return f"Score for {list(self.probabilities)[1]}: {self.score:.2f}"
        if self.task == "density":
            return f"Density {self.label}: {self.score:.2f}"
        return f"{self.label.capitalize() or 'Score'}: {self.score:.2f}"

    @property
    def tracings(self) -> tuple[Outline, ...]:
        """The outlines that follow a lesion's edge. A box only shows where a model looked."""
        return tuple(o for o in self.outlines if o.shape not in (Shape.BOX, Shape.POINT))

    def is_of_other_network(self, digest: str) -> bool:
        """Whether its recipe's files have changed since it was made.

        `digest` is the recipe's present one. If that is empty, no change is assumed.
        """
        return bool(digest) and self.details.get(RECIPE_DIGEST, digest) != digest


def suspicion(score: float | None, probabilities: Mapping[str, float]) -> float | None:
    """What results are ranked by. With many classes, `score` is only the called class's.

    It is then the probability of malignant, or else of not normal, or else of a dense breast.
    Classes that have no such order, such as types of lesion, give None.
    """
    if len(probabilities) <= 2:
        return score
    if "malignant" in probabilities:
        return probabilities["malignant"]
    if "normal" in probabilities:
        return 1 - probabilities["normal"]
    dense = [probabilities[name] for name in _DENSE if name in probabilities]
    return sum(dense) if dense else None
