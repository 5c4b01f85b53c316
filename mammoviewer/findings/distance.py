"""How far apart two outlines run."""

import numpy as np
import shapely

from mammoviewer.findings.outline import Outline
from mammoviewer.imaging.header import Spacing

_SAMPLES = 1000


def hausdorff_95(a: Outline, b: Outline, spacing: Spacing) -> float:
    """In millimetres: the larger of the two directed 95th percentiles, holes included."""
    first, second = (_edge(outline.scaled(spacing.column, spacing.row)) for outline in (a, b))
    return max(_directed(first, second), _directed(second, first))


def _edge(outline: Outline) -> shapely.MultiLineString:
    return shapely.MultiLineString([np.vstack([ring, ring[:1]]) for ring in outline.rings()])


def _directed(start: shapely.MultiLineString, end: shapely.MultiLineString) -> float:
    evenly = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    points = shapely.line_interpolate_point(start, evenly, normalized=True)
    return float(np.percentile(shapely.distance(points, end), 95))
