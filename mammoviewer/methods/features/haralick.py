"""The Ant-Cuckoo paper's 78 texture features: 13 of Haralick's in four directions, pooled twice."""

import numpy as np

from mammoviewer.methods.features.cooccurrence import DIRECTIONS, cooccurrence, quantise
from mammoviewer.methods.parameters import Parameter

MEASURES = (
    "energy",
    "correlation",
    "inertia",
    "entropy",
    "inverse difference moment",
    "sum average",
    "sum variance",
    "sum entropy",
    "difference average",
    "difference variance",
    "difference entropy",
    "information correlation 1",
    "information correlation 2",
)
ROWS = (*(f"{degrees}°" for degrees in DIRECTIONS), "mean", "variance")
NAMES = tuple(f"{measure}, {row}" for row in ROWS for measure in MEASURES)
PARAMETERS = (Parameter("levels", 32, 2, 256, help="Grey levels of the co-occurrence matrix."),)


def haralick_features(
    image: np.ndarray, mask: np.ndarray | None = None, levels: int = 32
) -> np.ndarray:
    """Haralick's texture features of the pixel pairs under the mask, in the order of NAMES."""
    by_direction = haralick_measures(direction_matrices(image, mask, levels))
    return np.concatenate([*by_direction, by_direction.mean(0), by_direction.var(0)])


def direction_matrices(image: np.ndarray, mask: np.ndarray | None, levels: int) -> np.ndarray:
    """The symmetric co-occurrence counts in each direction. No pairs count as one flat pair."""
    counts = cooccurrence(quantise(image, levels), levels, DIRECTIONS, mask)
    matrices = counts + counts.mT
    matrices[:, 0, 0] += ~counts.any((1, 2))
    return matrices


def haralick_measures(matrices: np.ndarray) -> np.ndarray:
    """A row of MEASURES for each symmetric matrix of counts. Entropies are in bits."""
    count, levels, _ = matrices.shape
    # Neighbours are alike, so most cells are empty and need no logarithm.
    filled = np.flatnonzero(matrices > 0)
    rows = filled // levels
    which, j = rows // levels, filled - rows * levels
    i, shares = rows - which * levels, matrices.ravel()[filled].astype(float)
    shares /= np.bincount(which, shares)[which]

    def gathered(index: np.ndarray, length: int) -> np.ndarray:
        return np.bincount(which * length + index, shares, count * length).reshape(count, length)

    marginal, sums, differences = (
        gathered(i, levels),
        gathered(i + j, 2 * levels - 1),
        gathered(np.abs(i - j), levels),
    )
    variance = _moments(marginal)[1]
    sum_average, sum_variance = _moments(sums)
    difference_average, difference_variance = _moments(differences)
    inertia = difference_variance + difference_average**2
    entropy = np.bincount(which, -shares * np.log2(shares), count)
    own = _entropy(marginal)
    information = np.maximum(2 * own - entropy, 0)
    return np.column_stack(
        [
            np.bincount(which, shares**2, count),
            1 - inertia / np.maximum(2 * variance, 1e-12),
            inertia,
            entropy,
            differences @ (1 / (1 + np.arange(levels) ** 2)),
            sum_average,
            sum_variance,
            _entropy(sums),
            difference_average,
            difference_variance,
            _entropy(differences),
            -information / np.maximum(own, 1e-12),
            np.sqrt(1 - np.exp(-2 * information)),
        ]
    )


def _moments(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values = np.arange(shares.shape[1])
    mean = shares @ values
    return mean, (shares * (values - mean[:, None]) ** 2).sum(1)


def _entropy(shares: np.ndarray) -> np.ndarray:
    return -(shares * np.log2(np.maximum(shares, 1e-300))).sum(1)
