"""Reduce steps. Each gives a mean and a matrix, and the new features are (row - mean) @ matrix."""

import numpy as np

from mammoviewer.imaging.arrays import Floats
from mammoviewer.methods.classify.classifier import nonzero_spread
from mammoviewer.methods.features.components import principal_axes


def principal_components(rows: Floats, components: int, standardise: bool) -> tuple[Floats, Floats]:
    spread = nonzero_spread(rows.std(0), rows) if standardise else np.ones(rows.shape[1])
    axes = principal_axes(rows / spread, min(components, len(rows) - 1))
    return rows.mean(0), axes / spread[:, None]


def with_components(rows: Floats, components: int) -> tuple[Floats, Floats]:
    axes = principal_axes(rows, min(components, len(rows) - 1))
    return rows.mean(0), np.hstack([np.eye(rows.shape[1]), axes])
