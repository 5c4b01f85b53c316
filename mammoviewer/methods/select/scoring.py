"""The held-out error of a classifier on subsets of the features."""

from itertools import combinations
from typing import Any

import numpy as np
from sklearn.base import clone

from mammoviewer.methods.classify.classifier import Classifier
from mammoviewer.methods.estimator import Split

CRITERIA = ("error", "brier", "best-cut-off")


class SubsetScorer:
    """Scores subsets of the features by held-out error, and remembers every score.

    "error" is the share of wrong calls, with ties broken by the Brier score. "best-cut-off" is
    the error left when the cut-off and the positive side are chosen on the test rows too, as in
    the fuzzy-masses paper; with more than two classes it is "error".
    """

    def __init__(
        self,
        classifier: Any,
        rows: np.ndarray,
        labels: np.ndarray,
        splits: list[Split],
        criterion: str = "error",
    ) -> None:
        self.classifier, self.rows, self.labels = classifier, rows, labels
        self.splits, self.criterion = splits, criterion
        self.truth = np.concatenate([labels[test] for _, test in splits])
        self.known: dict[tuple[int, ...], float] = {}

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        keys = [tuple(subset) for subset in subsets.tolist()]
        new = [key for key in dict.fromkeys(keys) if key not in self.known]
        if new:
            folds = [self._probabilities(np.array(new), *split) for split in self.splits]
            self.known.update(zip(new, self._errors(np.hstack(folds)).tolist(), strict=True))
        return np.array([self.known[key] for key in keys])

    def best(self) -> tuple[tuple[int, ...], float]:
        """The first of the subsets with the least error."""
        return min(self.known.items(), key=lambda item: item[1])

    def _probabilities(
        self, subsets: np.ndarray, train: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        seen, labels = np.unique(self.labels[train], return_inverse=True)
        known, unknown = self.rows[train], self.rows[test]
        result = np.zeros((len(subsets), len(test), self.labels.max() + 1))
        if isinstance(self.classifier, Classifier):
            result[..., seen] = self.classifier.subset_probabilities(
                known, labels, unknown, subsets
            )
            return result
        for table, columns in zip(result, subsets, strict=True):
            model = clone(self.classifier).fit(known[:, columns], labels)
            if hasattr(model, "predict_proba"):
                table[:, seen] = model.predict_proba(unknown[:, columns])
            else:
                table[:, seen] = np.eye(len(seen))[model.predict(unknown[:, columns])]
        return result

    def _errors(self, probabilities: np.ndarray) -> np.ndarray:
        classes = probabilities.shape[2]
        brier = ((probabilities - np.eye(classes)[self.truth]) ** 2).sum(2).mean(1) / 2
        if self.criterion == "brier":
            return brier
        if self.criterion == "best-cut-off" and classes == 2:
            wrong = fewest_mistakes(probabilities[..., 1], self.truth)
        else:
            wrong = (probabilities.argmax(2) != self.truth).sum(1)
        return (wrong + brier / 2) / len(self.truth)


def subsets_by_size(columns: np.ndarray, smallest: int) -> list[np.ndarray]:
    """Every subset of the columns, as one table of rows for each size."""
    sizes = range(min(smallest, len(columns)), len(columns) + 1)
    return [np.array(list(combinations(columns, size))) for size in sizes]


def fewest_mistakes(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each row of scores, the wrong calls at the best cut-off, with either side positive."""
    order = np.argsort(scores, axis=1)
    mistakes = (truth == 0).sum() + np.cumsum(2 * truth[order] - 1, axis=1)
    can_cut = np.diff(np.take_along_axis(scores, order, 1), axis=1, append=np.inf) > 0
    return np.where(can_cut, np.minimum(mistakes, len(truth) - mistakes), len(truth)).min(1)
