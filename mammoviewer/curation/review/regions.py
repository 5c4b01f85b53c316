"""A heat map's or a class map's regions, as marks that have an outline."""

from collections.abc import Iterator

import cv2
import numpy as np
import shapely

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.geometry import from_mask, to_geometry
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.imaging.arrays import Mask

HOT_FROM = 0.5
"""Where the window draws a heat map's first contour."""
MOST_REGIONS = 3


def regions_of(prediction: Prediction) -> Iterator[Mark]:
    """The largest regions of each class. In a class map they take the whole result's score."""
    shown = max(prediction.maps, key=lambda each: bool(each.classes), default=None)
    if shown is None:
        return
    if not shown.classes:
        yield from _largest(shown, shown.values >= HOT_FROM, Kind.UNSPECIFIED, None)
    for index, name in enumerate(shown.classes[1:], 1):
        kind = Kind(name) if name in tuple(Kind) else Kind.UNSPECIFIED
        yield from _largest(shown, shown.values == index, kind, prediction.score or 1.0)


def _largest(shown: Map, marked: Mask, kind: Kind, score: float | None) -> Iterator[Mark]:
    _, numbers, sizes, _ = cv2.connectedComponentsWithStats(marked.astype(np.uint8), connectivity=4)
    for number in 1 + np.argsort(-sizes[1:, cv2.CC_STAT_AREA], kind="stable")[:MOST_REGIONS]:
        inside = numbers == number
        if outline := from_mask(inside, shown.box, tolerance=0.25):
            area = to_geometry(outline)
            (x, y), radius = shapely.point_on_surface(area).coords[0], (area.area / np.pi) ** 0.5
            peak = float(shown.values[inside].max()) if score is None else score
            yield Mark(x, y, peak, float(radius), kind, outline)
