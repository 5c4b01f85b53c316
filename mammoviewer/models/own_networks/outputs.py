"""From the arrays that a network gives to probabilities, maps, outlines and marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import expit, softmax

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.prediction import NO_CLASS, Map, Mark
from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Box, Floats, Values
from mammoviewer.models.own_networks.inputs import NetworkInput

LEAST_SCORE, MOST_MARKS = 0.05, 100
_SAME_BOX = 0.45
"""The overlap (IoU) from which YOLO's boxes show one finding."""


@dataclass(frozen=True)
class NetworkOutput:
    """A network's arrays for one case, read as its step declares."""

    named: Mapping[str, NDArray[Any]]
    values: Mapping[str, Any]

    def __post_init__(self) -> None:
        if not self.named:
            raise UserError(f"{self.values['file']}: gives no tensor")

    def numbers(self, index: int = 0) -> Floats:
        arrays = list(self.named.values())
        if index >= len(arrays):
            raise self._wrong("heat_map needs a second output")
        return self._finite(arrays[index])

    def probabilities(self, classes: Sequence[str]) -> Floats:
        """One for each class. A single number is the second's of two."""
        numbers = self.numbers().ravel()
        if len(numbers) != len(classes) and (len(numbers), len(classes)) != (1, 2):
            raise UserError(
                f"{self.values['file']}: gives {len(numbers)} numbers, but needs one for each "
                f"of: {', '.join(classes)}"
            )
        return self._shares(numbers)

    def class_planes(self, given: NetworkInput, classes: Sequence[str] = ()) -> Values:
        """Each class's probability over the crop. A single plane is the second's of two."""
        planes = self._planes(0)
        if len(planes) != len(classes) and (len(planes) > 2 or len(classes) > 2):
            wanted = f"a plane for each of: {', '.join(classes)}" if classes else "1 or 2 planes"
            raise self._wrong(f"needs {wanted}")
        return np.array([given.without_padding(plane) for plane in self._shares(planes)])

    @property
    def is_one_plane(self) -> bool:
        return len(self._planes(0)) == 1

    def heat_maps(self, views: Sequence[NetworkInput | None]) -> dict[int, Map]:
        """The second output, by the view's index."""
        planes = self._planes(1)
        if len(planes) != len(views):
            raise self._wrong(f"heat_map needs a second output of {len(views)} x height x width")
        return {
            index: view.crop.map("The network's heat map", view.without_padding(self._shares(p)[1]))
            for index, (view, p) in enumerate(zip(views, planes[:, None], strict=True))
            if view
        }

    def outline(self, given: NetworkInput, prompt: Outline) -> Outline | None:
        """The piece of the mask that has most in common with a box, or is nearest to a click."""
        pieces, count = ndimage.label(self.class_planes(given)[1] > 0.5)
        if not count:
            return None
        if prompt.shape is Shape.POINT:
            places = np.argwhere(pieces)
            apart = given.crop.points(places[:, ::-1].astype(float) + 0.5) - prompt.bounds.centre
            chosen = pieces[tuple(places[np.hypot(*apart.T).argmin()])]
        else:
            inside = pieces[given.crop.mask(prompt) & (pieces > 0)]
            chosen = np.bincount(inside).argmax() if inside.size else -1
        return given.crop.traced(pieces == chosen)

    def marks(self, given: NetworkInput, kind: Kind) -> tuple[tuple[Mark, ...], tuple[Map, ...]]:
        """From boxes, or from the peaks of a heat map, which is then given too."""
        if self.numbers().ndim == 4:
            heat = self.class_planes(given)[1]
            return _peaks(given, heat, kind), (given.crop.map(f"Chance of a {kind}", heat),)
        rows = self._boxes()
        if len(rows) and not (rows[:, 4].min() >= 0 and rows[:, 4].max() <= 1):
            raise UserError(f"{self.values['file']}: its boxes' scores are not from 0 to 1")
        rows = rows[rows[:, 4] >= LEAST_SCORE]
        if len(rows) and np.abs(rows[:, :4]).max() <= 1.5:
            rows[:, :4] *= given.greys.shape[::-1] * 2
        marks = (_boxed(given, row, kind) for row in rows[np.argsort(-rows[:, 4], kind="stable")])
        return tuple(filter(None, marks))[:MOST_MARKS], ()

    def _boxes(self) -> Floats:
        """Rows of x0, y0, x1, y1 and score."""
        first = self.numbers()
        first = first[0] if first.ndim == 3 and len(first) == 1 else first
        if first.ndim == 2 and self.values["boxes"] == "yolo" and len(first) > 4:
            sizes, scores = first[2:4].T, first[4:].max(0)
            corners = first[:2].T - sizes / 2
            boxes = np.hstack([corners, sizes]).tolist()
            kept = list(cv2.dnn.NMSBoxes(boxes, scores.tolist(), LEAST_SCORE, _SAME_BOX))
            return np.column_stack([corners, corners + sizes, scores])[kept]
        if first.ndim == 2 and first.shape[1] in (5, 6):
            return first[:, :5]
        others = (each for each in list(self.named.values())[1:] if each.dtype.kind == "f")
        scores = self._finite(self.named.get("scores", next(others, np.empty(0)))).ravel()
        if first.shape != (len(scores), 4):
            raise self._wrong(
                "a detector gives a heat map of 1 x 1 x height x width, rows of x0, y0, x1, y1 "
                'and score, boxes and their scores, or with boxes = "yolo" YOLO\'s columns'
            )
        return np.column_stack([first, scores])

    def _planes(self, index: int) -> Floats:
        numbers = self.numbers(index)
        if not 2 <= numbers.ndim <= 5 or min(numbers.shape[-2:]) < 2 or not numbers.size:
            raise self._wrong("needs a map of 1 x planes x height x width")
        return numbers.reshape(-1, *numbers.shape[-2:])

    def _shares(self, numbers: Floats) -> Floats:
        """Probabilities along the first axis, which has at least two."""
        logits = self.values["output"] == "logits"
        if len(numbers) == 1:
            second = expit(numbers[0]) if logits else numbers[0]
            numbers = np.array([1 - second, second])
        elif logits:
            numbers = softmax(numbers, axis=0)
        if numbers.min() < -1e-4 or np.abs(numbers.sum(0) - 1).max() >= 0.01:
            raise UserError(f"{self.values['file']}: its output is not probabilities")
        return numbers.clip(0, 1)

    def _finite(self, array: NDArray[Any]) -> Floats:
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise UserError(f"{self.values['file']}: its output holds NaN, infinity or no numbers")
        return array.astype(float)

    def _wrong(self, wanted: str) -> UserError:
        given = " and ".join(shape_in_words(each.shape) for each in self.named.values())
        return UserError(f"{self.values['file']}: gives {given}, but {wanted}")


def shape_in_words(shape: Sequence[object]) -> str:
    return " x ".join(map(str, shape)) or "one number"


def class_map(given: NetworkInput, planes: Values, classes: Sequence[str]) -> Map:
    winners = np.where(given.crop.tissue, planes.argmax(0), NO_CLASS).astype(np.uint8)
    return given.crop.map("Class of each pixel", winners, tuple(classes))


def _boxed(given: NetworkInput, row: Floats, kind: Kind) -> Mark | None:
    """None for a box that lies in the padding."""
    corners = row[:4].reshape(2, 2).clip(given.area[:2], given.area[2:])
    box = Box(*np.sort(given.points(corners), axis=0).ravel().tolist())
    if not (box.width and box.height):
        return None
    return Mark(*box.centre, float(row[4]), (box.width + box.height) / 4, kind, Outline.box(*box))


def _peaks(given: NetworkInput, heat: Values, kind: Kind) -> tuple[Mark, ...]:
    """A mark for each peak from which the map falls to half before it rises to a higher one."""
    tops, count = ndimage.label((heat == ndimage.maximum_filter(heat, 3)) & (heat >= LEAST_SCORE))
    places = ndimage.maximum_position(heat, tops, range(1, count + 1)) if count else []
    taken, marks = np.zeros(heat.shape, bool), list[Mark]()
    pixel_area = given.crop.box.width * given.crop.box.height / heat.size
    for place in sorted(places, key=lambda place: -heat[place]):
        if len(marks) == MOST_MARKS:
            break
        if not taken[place]:
            pieces = cv2.connectedComponents((heat >= heat[place] / 2).view(np.uint8))[1]
            around = pieces == pieces[place]
            if not taken[around].any():
                top = ndimage.label(around & (heat >= 0.9 * heat[place]))[0]
                centre = np.argwhere(top == top[place]).mean(0)[::-1] + 0.5
                x, y = given.crop.points(centre[None])[0].tolist()
                radius = float(np.sqrt(around.sum() * pixel_area / np.pi))
                marks.append(Mark(x, y, float(heat[place]), radius, kind))
            taken |= around
    return tuple(marks)
