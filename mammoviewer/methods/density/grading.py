"""From features to a score, and from scores to the probabilities of ordered classes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_STYLE_PENALTY = 25.0
_WIDTHS = np.geomspace(0.03, 3, 80)
_ALIKE = 0.5
"""The difference of score up to which two breasts are taken to be of much the same density."""


class Scorer(NamedTuple):
    """A linear score that rises with density."""

    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def fitted(cls, features: np.ndarray, ranks: np.ndarray, penalty: float) -> "Scorer":
        """Ridge regression on images by styles by features.

        A further penalty falls on the directions in which one image's styles differ.
        """
        means = features.mean(axis=1, dtype=float)
        centre, spread = means.mean(axis=0), features.std(axis=(0, 1)) + 1e-6
        scaled = (means - centre) / spread
        styles = ((features - means[:, None]) / spread).reshape(-1, len(centre))
        matrix = scaled.T @ scaled / len(scaled) + _STYLE_PENALTY * styles.T @ styles / len(styles)
        matrix[np.diag_indices_from(matrix)] += penalty
        weights = np.linalg.solve(matrix, scaled.T @ (ranks - ranks.mean()) / len(ranks)) / spread
        return cls(weights, np.asarray(ranks.mean() - centre @ weights))

    def score(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(features @ self.weights + self.bias)


class Grades(NamedTuple):
    """An adjacent-category logit model: log(P(k + 1) / P(k)) = (score - cuts[k]) / width.

    The likeliest class therefore changes exactly at the cut points.
    """

    cuts: np.ndarray
    width: np.ndarray

    @classmethod
    def fitted(cls, scores: np.ndarray, ranks: np.ndarray, classes: int) -> "Grades":
        """Cut points that call each class as often as the readers did, and the likeliest width."""
        below = np.bincount(ranks, minlength=classes).cumsum()[:-1]
        cuts = np.quantile(scores, below / len(ranks), method="hazen")

        def likelihood(grades: Grades) -> float:
            right = grades.probabilities(scores)[np.arange(len(ranks)), ranks]
            return float(np.log(right + 1e-9).sum())

        return max((cls(cuts, np.asarray(width)) for width in _WIDTHS), key=likelihood)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Scores by classes, the least dense first."""
        steps = (scores[:, None] - self.cuts) / self.width
        logits = np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def breast_scores(sides: Sequence[str | None], scores: Sequence[float]) -> np.ndarray:
    """For each view of a study, its breast's score. A view with no side keeps its own.

    It is the mean of the breast's views, drawn up to half way towards the other breast's. The
    pull fades as the two differ more, so that a breast that is really denser stays so.
    """
    pooled = np.array(scores, float)
    views = {side: np.array([each == side for each in sides]) for side in "LR" if side in sides}
    means = {side: pooled[own].mean() for side, own in views.items()}
    for side, own in views.items():
        gap = means.get("R" if side == "L" else "L", means[side]) - means[side]
        pooled[own] = means[side] + gap / 2 * np.exp(-((gap / _ALIKE) ** 2) / 2)
    return pooled
