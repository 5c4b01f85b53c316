"""Finding the nipple, the chest wall and the edge of the pectoral muscle.

The picture is first turned so that the chest wall is on the left and the axilla at the top. Sizes
are shares of the breast's own, so no pixel spacing is needed.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammoviewer.methods.segment.breast import spacing_from_size
from mammoviewer.methods.segment.regions import boundary

Point = tuple[float, float]
Line = tuple[Point, Point]

_MUSCLE_ANGLES = np.radians(np.arange(4, 52, 1.5))
_USUAL_MUSCLE_ANGLE = np.radians(15)
_FAINTEST_MUSCLE, _CLEAR_MUSCLE = 0.22, 0.35
_CLEAR_NIPPLE = 1.3
_NIPPLE_RADIUS = 11
"""In steps along the skin, of about a millimetre, with room for the areola."""


@dataclass(frozen=True)
class Anatomy:
    """Points as (x, y) in an array whose first pixel has its outer corner at (0, 0)."""

    nipple: Point
    nipple_clear: bool
    """If not, it rests mostly on where the breast reaches farthest from `wall`."""
    wall: Line
    """The edge of the muscle, or else the breast's cut edge, from the top down."""
    muscle: bool
    muscle_clear: bool
    upright: bool
    """It is known which end of `wall` is the top."""


def find_anatomy(
    values: np.ndarray, breast: np.ndarray, *, muscle: bool, up: Point = (0, -1)
) -> Anatomy | None:
    """The landmarks of one whole breast, stored any way round. None if it has no skin line.

    `values` and `breast` are as for `breast_mask`, with square pixels. `muscle` says whether to
    look for the pectoral muscle. `up` is the axis that is thought to point to the picture's top;
    a clear muscle at the other end overrules it.
    """
    if breast.mean() > 0.97 or min(cv2.boundingRect(breast.astype(np.uint8))[2:]) < 24:
        return None
    turn = _Turn.of(breast, up)
    values, breast = turn.apply(values.astype(np.float32)), turn.apply(breast.astype(np.uint8))
    values = values / max(float(np.percentile(values[breast > 0], 95)), 1e-6)
    unit = 1 / spacing_from_size(breast)
    rows = np.flatnonzero(breast[:, : round(6 * unit) + 1].any(axis=1))
    wall: Line = (0.0, float(rows[0])), (0.0, rows[-1] + 1.0)
    tilt, strength = _USUAL_MUSCLE_ANGLE * muscle, 0.0
    if muscle:
        line, strength = _muscle_edge(values, breast, unit)
        other, rival = _muscle_edge(values[::-1], breast[::-1], unit)
        if rival > max(1.5 * strength, _CLEAR_MUSCLE):
            turn, line, strength = replace(turn, flip_y=not turn.flip_y), other, rival
            values, breast = values[::-1], breast[::-1]
        if strength > _FAINTEST_MUSCLE:
            wall, tilt = line, np.arctan2(line[0][0] - line[1][0], line[1][1])
    nipple, evidence = _nipple(values, breast, unit, tilt)
    return Anatomy(
        turn.back(nipple),
        evidence > _CLEAR_NIPPLE,
        (turn.back(wall[0]), turn.back(wall[1])),
        strength > _FAINTEST_MUSCLE,
        strength > _CLEAR_MUSCLE,
        strength > _CLEAR_MUSCLE or turn.transpose == bool(up[0]),
    )


@dataclass(frozen=True)
class _Turn:
    """Puts the chest wall on the left, and cuts the breast out."""

    shape: tuple[int, ...]
    """Of the array as stored."""
    transpose: bool
    flip_x: bool
    flip_y: bool
    left: int = 0
    margins: tuple[int, int] = (0, 0)
    """The rows to cut from the start and the end of the array, before `flip_y`."""

    @staticmethod
    def of(breast: np.ndarray, up: Point) -> "_Turn":
        """The chest wall is the side on which the breast's height rises most abruptly."""
        found = []
        for transpose in (False, True):
            for flip_x in (False, True):
                turned = (breast.T if transpose else breast)[:, :: -1 if flip_x else 1]
                heights, span = turned.sum(axis=0), max(2, max(breast.shape) // 100)
                rise = heights - np.pad(heights, (span, 0))[:-span]
                rise[np.cumsum(heights) - heights > 0.15 * heights.sum()] = 0
                left = int(np.argmax(heights > heights[rise.argmax()] - rise.max() / 2))
                rows = np.flatnonzero(turned[:, left:].any(axis=1))
                margins = int(rows[0]), int(len(turned) - 1 - rows[-1])
                flip_y = up[0 if transpose else 1] > 0
                # An MLO view is cut off at the top as well.
                weight = 1 if transpose == bool(up[0]) else 0.7
                turn = _Turn(breast.shape, transpose, flip_x, flip_y, left, margins)
                found.append((weight * rise.max(), turn))
        return max(found, key=lambda pair: pair[0])[1]

    def apply(self, array: np.ndarray) -> np.ndarray:
        turned = (array.T if self.transpose else array)[:, :: -1 if self.flip_x else 1]
        cut = turned[self.margins[0] : len(turned) - self.margins[1], self.left :]
        return np.ascontiguousarray(cut[:: -1 if self.flip_y else 1])

    def back(self, point: Point) -> Point:
        rows, columns = self.shape[::-1] if self.transpose else self.shape
        x, y = float(point[0]) + self.left, float(point[1])
        x = columns - x if self.flip_x else x
        y = rows - self.margins[1] - y if self.flip_y else self.margins[0] + y
        return (y, x) if self.transpose else (x, y)


def _muscle_edge(values: np.ndarray, breast: np.ndarray, unit: float) -> tuple[Line, float]:
    """The straight line across the upper corner along which the picture most steadily darkens.

    It is a Hough transform of the gradient. The line's strength runs from 0 to about 1.
    """
    step = 1.15 * unit
    width, height = (max(8, round(size / step)) for size in values.shape[::-1])
    small = cv2.resize(values, (width, height), interpolation=cv2.INTER_AREA)
    inside = cv2.resize(breast, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    inner = cv2.distanceTransform(inside, cv2.DIST_L2, 3) > 5  # The skin darkens outwards too.
    inner[:, :2] = False
    smooth = cv2.GaussianBlur(small, (0, 0), 1.3)
    dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, *order, scale=-1 / 8) for order in ((1, 0), (0, 1)))
    steepness, lowest = np.hypot(dx, dy), round(0.75 * height)
    # A faint edge that runs the whole way outvotes a short, strong one.
    weights = inner * steepness / (steepness + 0.012)
    y, x = np.nonzero(weights[:lowest] > 0.05)
    weights, directions = weights[y, x], np.arctan2(dy[y, x], dx[y, x])
    tops = np.arange(width) + 0.5
    best, line = 0.0, ((0.0, 0.0), (0.0, 1.0))
    for angle in _MUSCLE_ANGLES:
        slope, agreement = np.tan(angle), np.cos(directions - float(angle))
        squared = agreement * agreement
        votes = weights * agreement * squared * squared * squared
        sums = np.bincount((x + 0.5 + (y + 0.5) * slope).astype(int), votes, width)[:width]
        lengths = np.clip(tops / slope, 30, max(lowest, 30))
        scores = np.convolve(sums, (0.25, 0.5, 0.25), "same") / np.sqrt(80 * lengths)
        scores[(tops < 5) | (tops / slope > 1.15 * height)] = 0
        if scores.max() > best:
            best, top = float(scores.max()), tops[scores.argmax()]
            end = min(top / slope, height)
            across, down = values.shape[1] / width, values.shape[0] / height
            line = (top * across, 0.0), ((top - end * slope) * across, end * down)
    return line, best


def _nipple(
    values: np.ndarray, breast: np.ndarray, unit: float, tilt: float
) -> tuple[Point, float]:
    """The place near the breast's front where the skin bulges or is bright, and how clearly."""
    ring = boundary(breast).astype(np.float32)
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(_smoothed(ring, 2), axis=0).T))])
    even = np.arange(0, along[-1] + 1e-3, unit)
    skin = np.column_stack([np.interp(even, along, each) for each in ring.T])
    course = _smoothed(skin, 9)
    tangent = np.roll(course, -1, axis=0) - np.roll(course, 1, axis=0)
    outward = tangent[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*tangent.T), 1e-6)[:, None]

    def standing_out(profile: np.ndarray) -> np.ndarray:
        near = _smoothed(profile[:, None], 2.5)[:, 0]
        return near - np.maximum(np.roll(near, _NIPPLE_RADIUS), np.roll(near, -_NIPPLE_RADIUS))

    bulge = standing_out(np.sum((skin - course) * outward, axis=1) / unit)
    under = (course - outward * np.arange(1, 9)[:, None, None] * unit).astype(np.float32)
    greys = cv2.remap(values, under, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    glow = standing_out(greys.mean(axis=0))
    evidence = np.clip(bulge, 0, 3) / 0.8 + np.clip(glow, 0, 0.2) / 0.06

    # Where the picture's edge cuts the breast, its corners bulge too.
    x, y = skin.T
    cut = (y < 1) | (y > len(breast) - 2) | (x > breast.shape[1] - 2)
    cut &= np.convolve(cut, np.ones(21), "full")[10:-10] > 20
    evidence[_smoothed(cut[:, None], 6)[:, 0] > 0.003] = 0
    reach = course @ np.array([np.cos(tilt), np.sin(tilt)]) / unit
    reach[x < 0.45 * x.max()] = -np.inf
    best = int(np.argmax(evidence + reach / 6))
    # The nipple's base, since how far its tip stands out differs from view to view.
    around = skin.take([best - _NIPPLE_RADIUS - 2, best + _NIPPLE_RADIUS + 2], axis=0, mode="wrap")
    base = skin[best] - outward[best] * max(
        (skin[best] - around.mean(axis=0)) @ outward[best] - unit, 0
    )
    return (base[0] + 0.5, base[1] + 0.5), float(evidence[best])


def _smoothed(ring: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian smoothing down the rows of a closed curve."""
    margin = round(4 * sigma)
    padded = np.pad(ring.astype(np.float32), ((margin, margin), (0, 0)), "wrap")
    return cv2.GaussianBlur(padded, (1, 2 * margin + 1), 0, sigmaY=sigma)[margin:-margin]
