"""Principal components. A reduction is a mean and a matrix, for (row - mean) @ matrix."""

import numpy as np

Reduction = tuple[np.ndarray, np.ndarray]


def principal_axes(rows: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` directions of greatest variance, as columns."""
    return np.linalg.svd(rows - rows.mean(0), full_matrices=False)[2][:count].T


def nonzero_spread(spread: np.ndarray, X: np.ndarray) -> np.ndarray:
    """`spread`, but one for columns that are constant or differ only by rounding."""
    return np.where(spread > 1e-10 * np.maximum(np.abs(X).max(0), 1), spread, 1.0)


def principal_components(rows: np.ndarray, components: int, standardise: bool) -> Reduction:
    spread = nonzero_spread(rows.std(0), rows) if standardise else np.ones(rows.shape[1])
    axes = principal_axes(rows / spread, min(components, len(rows) - 1))
    return rows.mean(0), axes / spread[:, None]


def with_components(rows: np.ndarray, components: int) -> Reduction:
    """The features, then their components: the FCM and SVM paper's X = (A : Y)."""
    axes = principal_axes(rows, min(components, len(rows) - 1))
    return rows.mean(0), np.hstack([np.eye(rows.shape[1]), axes])
