"""How far apart two outlines run."""

import numpy as np
import shapely

from mammoviewer.domain.geometry import from_geometry, to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.tangles import is_tangled
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.header import Spacing

_SAMPLES = 1000


def hausdorff_95(a: Outline, b: Outline, spacing: Spacing) -> float:
    """The larger of the two directed 95th-percentile distances, in mm, holes included."""
    first, second = (_plain(o).scaled(spacing.column, spacing.row).edges() for o in (a, b))
    return max(_directed(first, second), _directed(second, first))


def _plain(outline: Outline) -> Outline:
    return (is_tangled(outline) and from_geometry(to_geometry(outline))) or outline


def _directed(start: Floats, end: Floats) -> float:
    lengths = np.hypot(*(start[:, 1] - start[:, 0]).T)
    reached = lengths.cumsum()
    along = (np.arange(_SAMPLES) + 0.5) / _SAMPLES * reached[-1]
    edge = np.searchsorted(reached, along)
    left = (reached[edge] - along) / np.maximum(lengths[edge], 1e-12)
    points = shapely.points(start[edge, 1] + left[:, None] * (start[edge, 0] - start[edge, 1]))
    tree = shapely.STRtree(shapely.linestrings(end))
    gaps = tree.query_nearest(points, return_distance=True, all_matches=False)[1]
    return float(np.percentile(gaps, 95))
