"""Plots as plain data: what a stage of a walk-through shows. The window draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import skimage.util
from numpy.typing import ArrayLike

from mammoviewer.methods.parameters import Value

COLOURS = ("blue", "orange", "green", "pink", "yellow", "grey", "foreground")
Style = Literal["line", "dashes", "dots", "fill", "star"]


@dataclass(frozen=True, eq=False)
class Series:
    """Points drawn in one style. A series with a name is in the legend."""

    name: str
    x: ArrayLike
    y: ArrayLike
    colour: str = "blue"
    style: Style = "line"

    @property
    def points(self) -> np.ndarray:
        """Two rows: x and y."""
        return np.array([self.x, self.y], float)

    @staticmethod
    def through(name: str, points: np.ndarray, colour: str, style: Style = "line") -> "Series":
        """From rows of x and y."""
        return Series(name, points[:, 0], points[:, 1], colour, style)


@dataclass(frozen=True, eq=False)
class ImagePlot:
    """A grey image or a heat map."""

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
    """Series on two axes."""

    title: str
    x_title: str
    series: Sequence[Series]
    y_title: str = ""
    rules: Mapping[str, float] = field(default_factory=dict)
    """Named vertical lines, at these x."""
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    backdrop: np.ndarray | None = None
    """Fills the ranges, first row lowest: blue at 0 to orange at 1."""


@dataclass(frozen=True, eq=False)
class BarChart:
    """Horizontal bars, with an optional named vertical line."""

    title: str
    bars: Sequence[tuple[str, float, str]]
    """Name, a value from 0 to 1, colour."""
    rule: tuple[str, float] | None = None


@dataclass(frozen=True, eq=False)
class TextTable:
    """Rows of text."""

    title: str
    rows: Sequence[Sequence[str]]
    """The first is the header."""


Plot = ImagePlot | Chart | BarChart | TextTable


@dataclass(frozen=True, eq=False)
class Slide:
    """The plots and words of one stage, for one image and one set of parameter values."""

    plots: Sequence[Plot]
    result: str = ""
    """What came out for this image and these values, in a sentence."""
    formula: str = ""
    """Replaces the stage's where it depends on a choice."""
    found: Mapping[str, Value] = field(default_factory=dict)
    """The values that were used for parameters that the user left alone."""


def stretched(values: np.ndarray) -> np.ndarray:
    """The values scaled to [0, 1]; zeros if they are all equal."""
    return (values - values.min()) / (np.ptp(values) or 1)


def closed_line(points: np.ndarray, colour: str = "green", name: str = "") -> Series:
    """A closed line through rows of x and y."""
    return Series.through(name, np.vstack([points, points[:1]]), colour)


def rectangle(x0: float, y0: float, x1: float, y1: float, colour: str = "yellow") -> Series:
    return closed_line(np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]), colour)


def montage(tiles: Sequence[np.ndarray], columns: int) -> np.ndarray:
    """Equal tiles in full rows, a pixel apart."""
    grid = len(tiles) // columns, columns
    return skimage.util.montage(tiles, fill=0, grid_shape=grid, padding_width=1)[1:-1, 1:-1]
