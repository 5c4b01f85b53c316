"""What a model says of an image. It stays a suggestion until a reader accepts it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from mammoviewer.findings.outline import Outline
from mammoviewer.imaging.arrays import Box


@dataclass(frozen=True, eq=False)
class Map:
    """A picture laid over `box`, at any resolution."""

    name: str
    box: Box
    values: NDArray[Any]
    """Floats from 0 to 1; or, with `classes`, indices into them, and 255 where none applies."""
    classes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    score: float
    radius: float = 0.0


@dataclass(frozen=True, eq=False)
class Prediction:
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
    """Anything else that a model's own panel shows, as plain JSON values."""
