"""The outlines that a measurement group's coordinates stand for.

They lie in the group as an image region (TID 1410), or under its measurements (TID 300 and 320).
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import shapely

from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.exchange.dicom.graphics import Graphic, outline_of
from mammoviewer.exchange.dicom.sr_tree import ContentItem, Place
from mammoviewer.imaging.arrays import Floats

COORDINATES = ("SCOORD", "SCOORD3D")
_AREA = "42798000"
_AROUND_LENGTH = "circle on a measured length"
_AROUND_AXES = "oval through two measured axes"


def graphics_by_place(group: ContentItem) -> tuple[dict[Place, list[Graphic]], list[str]]:
    """The group's graphics, each once, and why any others cannot be placed."""
    found: dict[Place, dict[object, Graphic]] = defaultdict(dict)
    faults = []
    named = set(group.places())
    # OHIF does not always repeat the first point of a shape whose area it gives.
    closed = any(item.measured and item.measured[0] > 0 for item in group.children(_AREA))
    for item in _coordinates(group):
        places = item.places() or (named if len(named) == 1 and not item.children() else ())
        if not item.type:
            faults.append("it refers to a content item that does not exist")
        elif item.type == "SCOORD3D":
            faults.append("its coordinates are in the patient's space (SCOORD3D), not in an image")
        elif not places:
            faults.append("its coordinates name no image")
        else:
            graphic = Graphic.of_item(item.dataset)
            graphic = graphic.closed() if closed else graphic
            for place in places:
                found[place][graphic.type, graphic.points.tobytes()] = graphic
    return {place: list(own.values()) for place, own in found.items()}, [*dict.fromkeys(faults)]


def outlines_of(graphics: list[Graphic]) -> tuple[list[tuple[Outline, str]], int]:
    """Outlines, each with how it was made if the report does not draw it, and the graphics left.

    Points and lines on an area only measure it. Elsewhere each stands for a finding.
    """
    areas = [g for g in graphics if g.type not in ("POINT", "MULTIPOINT") and outline_of([g])]
    whole = outline_of(areas)
    found = [(whole, "")] if whole else []
    extent = shapely.box(*whole.bounds.grown(1)) if whole else shapely.Polygon()
    lines, unused = [], 0
    for graphic in graphics:
        kind, points = graphic
        if any(graphic is area for area in areas):
            continue
        if kind == "POINT":
            points = points[:1]  # OHIF adds an arrow's tail.
        if not len(points):
            unused += 1
        elif extent.intersects(shapely.multipoints(points).convex_hull):
            continue
        elif kind in ("POINT", "MULTIPOINT"):
            found += [(Outline.point(*point), "") for point in points]
        elif kind == "POLYLINE" and len(points) == 2 and np.ptp(points, axis=0).any():
            lines.append(points)
        else:
            unused += 1
    if len(lines) == 2 and (oval := _oval(*lines)):
        found.append((oval, _AROUND_AXES))
    else:
        found += [(_circle(line), _AROUND_LENGTH) for line in lines]
    shapes = shapely.union_all([shapely.box(*o.bounds) for o, how in found if how])
    return [
        (outline, how)
        for outline, how in found
        if outline.shape is not Shape.POINT or not shapes.covers(shapely.Point(outline.bounds[:2]))
    ], unused


def _coordinates(item: ContentItem) -> Iterator[ContentItem]:
    for holder in (item, *item.descendants()):
        if holder.type not in COORDINATES:
            yield from (child for child in holder.children() if child.type in (*COORDINATES, ""))


def _circle(ends: Floats) -> Outline:
    centre, radius = ends.mean(axis=0), np.hypot(*(ends[1] - ends[0])) / 2
    return Outline.ellipse(*(centre - radius), *(centre + radius))


def _oval(long: Floats, short: Floats) -> Outline | None:
    """Four quarter ellipses through the ends of two lines. None unless the lines cross."""
    crossing = shapely.LineString(long) & shapely.LineString(short)
    if crossing.geom_type != "Point" or crossing.is_empty:
        return None
    centre = shapely.get_coordinates(crossing)[0]
    arms = np.array([long[0], short[0], long[1], short[1]]) - centre
    angle = np.linspace(0, np.pi / 2, 16, endpoint=False)[:, None]
    arcs = [np.cos(angle) * arms[n] + np.sin(angle) * arms[(n + 1) % 4] for n in range(4)]
    return Outline.polygon(centre + np.concatenate(arcs))
