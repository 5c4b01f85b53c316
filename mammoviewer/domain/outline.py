"""Where a finding is, in stored pixels."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mammoviewer.imaging.arrays import Box, Floats, Mask

Ring = Floats
"""Rows of (x, y); the first vertex is not repeated at the end."""
Part = tuple[Ring, ...]
"""An outer ring, then its holes."""

_ELLIPSE_VERTICES = 128
_LARGEST_FRACTION = 1.05
"""A shape may reach a little past the picture's edge."""


class Shape(StrEnum):
    """The kinds of outline."""

    BOX = "box"
    ELLIPSE = "ellipse"
    POLYGON = "polygon"
    POINT = "point"


class Outline:
    """An immutable shape. Boxes and ellipses have rings too, so most code need not ask which."""

    # Not a dataclass, which msgspec would take apart instead of calling `to_json`.
    shape: Shape
    parts: tuple[Part, ...]

    def __init__(self, shape: Shape, parts: tuple[Part, ...]) -> None:
        vars(self).update(shape=shape, parts=parts)
        fewest = 1 if self.shape is Shape.POINT else 3
        if not self.parts or not all(self.parts):
            raise ValueError("an outline needs at least one ring")
        for ring in self.rings():
            if ring.ndim != 2 or ring.shape[1] != 2 or len(ring) < fewest:
                raise ValueError(f"a {self.shape} needs at least {fewest} (x, y) pairs")
            if not np.isfinite(ring).all():
                raise ValueError("an outline's coordinates must be finite")
            ring.flags.writeable = False

    @staticmethod
    def point(x: float, y: float) -> "Outline":
        return Outline(Shape.POINT, ((np.array([[x, y]], float),),))

    @staticmethod
    def box(x0: float, y0: float, x1: float, y1: float) -> "Outline":
        (x0, x1), (y0, y1) = sorted((x0, x1)), sorted((y0, y1))
        return Outline(Shape.BOX, ((np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float),),))

    @staticmethod
    def ellipse(x0: float, y0: float, x1: float, y1: float) -> "Outline":
        """The ellipse that fills this box."""
        (x0, x1), (y0, y1) = sorted((x0, x1)), sorted((y0, y1))
        angle = np.linspace(0, 2 * np.pi, _ELLIPSE_VERTICES, endpoint=False)
        share = (1 + np.column_stack([np.cos(angle), np.sin(angle)])) / 2
        ring = (1 - share) * (x0, y0) + share * (x1, y1)
        # Rounding must not carry a vertex out of the box: the bounds are what is stored.
        return Outline(Shape.ELLIPSE, ((ring.clip((x0, y0), (x1, y1)),),))

    @staticmethod
    def polygon(ring: ArrayLike, holes: Iterable[ArrayLike] = ()) -> "Outline":
        return Outline.polygons([(ring, *holes)])

    @staticmethod
    def polygons(parts: Iterable[Sequence[ArrayLike]]) -> "Outline":
        return Outline(Shape.POLYGON, tuple(tuple(map(_open_ring, part)) for part in parts))

    def rings(self) -> Iterator[Ring]:
        return (ring for part in self.parts for ring in part)

    def edges(self) -> Floats:
        """Of all rings, in the shape (edges, start and end, x and y)."""
        rings = list(self.rings())
        points, lengths = np.concatenate(rings), np.array([len(ring) for ring in rings])
        following = np.arange(1, len(points) + 1)
        following[lengths.cumsum() - 1] -= lengths
        return np.stack([points, points[following]], axis=1)

    @cached_property
    def vertex_count(self) -> int:
        return sum(map(len, self.rings()))

    @cached_property
    def bounds(self) -> Box:
        points = np.concatenate([part[0] for part in self.parts])
        return Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())

    @property
    def is_in_fractions(self) -> bool:
        """Whether its numbers are shares of the picture: as pixels, all would lie in the first."""
        return 0 < max(map(abs, self.bounds)) < _LARGEST_FRACTION and any(
            number % 1 for number in self.bounds
        )

    def turned(self, degrees: float) -> "Outline":
        """Turned clockwise on the screen about its centre. Only right angles keep a box a box."""
        if not degrees % 360 or self.shape is Shape.POINT:
            return self
        cos, sin = np.round([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], 6)
        centre, matrix = np.array(self.bounds.centre), np.array([[cos, sin], [-sin, cos]])
        parts = tuple(tuple((r - centre) @ matrix + centre for r in part) for part in self.parts)
        polygon = Outline(Shape.POLYGON, parts)
        if cos * sin or self.shape is Shape.POLYGON:
            return polygon
        return (Outline.box if self.shape is Shape.BOX else Outline.ellipse)(*polygon.bounds)

    def scaled(self, sx: float, sy: float, dx: float = 0, dy: float = 0) -> "Outline":
        """Each vertex becomes (sx x + dx, sy y + dy)."""
        parts = tuple(tuple(ring * (sx, sy) + (dx, dy) for ring in part) for part in self.parts)
        return Outline(self.shape, parts)

    def moved(self, dx: float, dy: float) -> "Outline":
        return self.scaled(1, 1, dx, dy)

    def mask(self, shape: tuple[int, int], box: Box | None = None) -> Mask:
        """The pixels whose centres lie inside, on a grid of `shape` over `box`.

        With no `box` the grid is the image's own. An outline too small to hold a centre, such as
        a point, marks the pixel that it lies in.
        """
        outline = self
        if box is not None and box.width and box.height:
            sx, sy = shape[1] / box.width, shape[0] / box.height
            outline = self.scaled(sx, sy, -box.x0 * sx, -box.y0 * sy)
        mask = np.zeros(shape, bool)
        window = outline.bounds.whole(shape)
        if self.shape is not Shape.POINT:
            for part in outline.parts:
                own = Box(*part[0].min(axis=0), *part[0].max(axis=0)).whole(shape)
                if own.width and own.height:
                    mask[own.slices] |= _inside(part, own)
        x, y = outline.bounds.centre
        if (
            not mask[window.slices].any()
            and 0 <= x <= shape[1]
            and 0 <= y <= shape[0]
            and mask.size
        ):
            mask[min(int(y), shape[0] - 1), min(int(x), shape[1] - 1)] = True
        return mask

    def to_json(self) -> dict[str, Any]:
        if self.shape is Shape.POLYGON:
            parts = [[ring.tolist() for ring in part] for part in self.parts]
            return {"shape": self.shape.value, "parts": parts}
        return {"shape": self.shape.value, "bounds": list(self.bounds)}

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Outline":
        match Shape(data["shape"]):
            case Shape.POLYGON:
                return Outline.polygons(data["parts"])
            case Shape.BOX:
                return Outline.box(*data["bounds"])
            case Shape.ELLIPSE:
                return Outline.ellipse(*data["bounds"])
            case Shape.POINT:
                return Outline.point(*data["bounds"][:2])

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("an outline is immutable")

    def __repr__(self) -> str:
        return f"Outline(shape={self.shape!r}, parts={self.parts!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Outline) or (self.shape, self.bounds) != (
            other.shape,
            other.bounds,
        ):
            return False
        if self is other or self.shape is not Shape.POLYGON:
            return True
        return [len(part) for part in self.parts] == [len(part) for part in other.parts] and all(
            map(np.array_equal, self.rings(), other.rings())
        )

    def __hash__(self) -> int:
        return hash((self.shape, self.bounds))


def _open_ring(points: ArrayLike) -> Ring:
    ring = np.array(points, float)
    while ring.ndim == 2 and len(ring) > 3 and (ring[0] == ring[-1]).all():
        ring = ring[:-1]
    return ring


def _inside(part: Part, window: Box) -> Mask:
    """Even-odd scan conversion: each edge toggles the pixels to its right in the rows it spans."""
    rows, columns = window.shape
    start = np.concatenate(part) - (window.x0 + 0.5, window.y0 + 0.5)
    end = np.concatenate([np.roll(ring, -1, axis=0) for ring in part])
    end = end - (window.x0 + 0.5, window.y0 + 0.5)
    first = np.ceil(np.minimum(start[:, 1], end[:, 1])).clip(0, rows).astype(int)
    spans = np.ceil(np.maximum(start[:, 1], end[:, 1])).clip(0, rows).astype(int) - first
    edge = np.repeat(np.arange(len(start)), spans)
    row = first[edge] + np.arange(len(edge)) - np.repeat(np.cumsum(spans) - spans, spans)
    (x0, y0), (x1, y1) = start[edge].T, end[edge].T
    column = np.ceil(x0 + (row - y0) * (x1 - x0) / (y1 - y0)).clip(0, columns).astype(int)
    toggles = np.zeros((rows, columns + 1), np.uint8)
    np.bitwise_xor.at(toggles, (row, column), 1)
    return np.bitwise_xor.accumulate(toggles, axis=1)[:, :-1].view(bool)
