"""What a stage of a walk-through shows. Colours are numbers, and the window picks the shades."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mammoviewer.methods.parameters import Value

BLUE, ORANGE, GREEN, PINK, YELLOW, GREY, INK = range(7)
Style = Literal["line", "dashes", "dots", "fill", "star"]


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    x: ArrayLike
    y: ArrayLike
    colour: int = BLUE
    style: Style = "line"

    @staticmethod
    def through(name: str, points: np.ndarray, colour: int, style: Style = "line") -> "Series":
        """From rows of x and y."""
        return Series(name, points[:, 0], points[:, 1], colour, style)


@dataclass(frozen=True, eq=False)
class Picture:
    title: str
    values: np.ndarray
    """From 0 to 1."""
    lines: Sequence[Series] = ()
    """In the picture's pixels."""
    heat: bool = False
    """Numbers rather than tissue: drawn in colour, cell by cell."""
    tint: np.ndarray | None = None
    """How much orange to lay over each pixel."""


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    x_title: str
    series: Sequence[Series]
    y_title: str = ""
    rules: Mapping[str, float] = field(default_factory=dict)
    """Named upright lines."""
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    backdrop: np.ndarray | None = None
    """Fills the ranges, first row lowest: blue at 0 to orange at 1."""


@dataclass(frozen=True, eq=False)
class Bars:
    title: str
    bars: Sequence[tuple[str, float, int]]
    """Name, a value from 0 to 1, colour."""
    rule: tuple[str, float] | None = None


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    rows: Sequence[Sequence[str]]
    """The first is the header."""


Exhibit = Picture | Chart | Bars | Table


@dataclass(frozen=True, eq=False)
class Scene:
    exhibits: Sequence[Exhibit]
    result: str = ""
    """What came out for this image and these values, in a sentence."""
    formula: str = ""
    """Replaces the stage's where it depends on a choice."""
    found: Mapping[str, Value] = field(default_factory=dict)
    """The values that were used for parameters that the user left alone."""


def stretched(values: np.ndarray) -> np.ndarray:
    return (values - values.min()) / (np.ptp(values) or 1)


def ring(points: np.ndarray, colour: int = GREEN, name: str = "") -> Series:
    """A closed line through rows of x and y."""
    return Series.through(name, np.vstack([points, points[:1]]), colour)


def frame(x0: float, y0: float, x1: float, y1: float, colour: int = YELLOW) -> Series:
    return ring(np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]), colour)


def montage(tiles: Sequence[np.ndarray], columns: int) -> np.ndarray:
    """Equal tiles in full rows, a pixel apart."""
    spaced = [np.pad(tile, (0, 1)) for tile in tiles]
    return np.block([spaced[i : i + columns] for i in range(0, len(spaced), columns)])[:-1, :-1]
