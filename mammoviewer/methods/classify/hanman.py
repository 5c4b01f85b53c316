"""The Hanman transform classifier (doi:10.4236/jmp.2024.157045, equations 22 to 27)."""

from typing import Any

import numpy as np

from mammoviewer.errors import UserError
from mammoviewer.methods.classify.classifier import Classifier, TrainingSet, min_max
from mammoviewer.methods.estimator import setting
from mammoviewer.progress import Progress


class HanmanClassifier(Classifier):
    """Predicts the class whose best pair of training cases has the least joint error.

    The error of a training case a, with grey values x, against the test case b is |a - b| when
    plain, |x (exp(-a) - exp(-b))| when exponential, and |x (S(a) - S(b))| when sigmoid. Rows that
    are not `paired` are min-max scaled and have x = 1. The probabilities, a stand-in, are in
    inverse proportion to each class's least transform.
    """

    error: str = setting("plain", choices=("plain", "exponential", "sigmoid"))
    paired: bool = setting(False, help="Each row is information values, then their grey values.")
    base: float = setting(2.0, 1.1, 20.0, help="P of the Frank t-norm.")
    device: str = "cpu"
    sigmoid_rows: bool = False
    """The rows hold S(a) already, as HanmanNet-1S's do, so the sigmoid error takes them as is."""

    def transforms(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Each class's least transform (row x class) and its two training rows (x 2)."""
        return self._search(self._rows(X))

    def _scaling(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (np.zeros(1), np.ones(1)) if self.paired else min_max(X)

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        if self.paired and cases.rows.shape[1] % 2:
            raise UserError("paired is true, but the features are not information and grey values")
        self.rows_, self.labels_ = cases.rows.astype(np.float32), cases.labels

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        nearness = 1 / (self._search(rows)[0] + 1e-30)
        return nearness / nearness.sum(1, keepdims=True)

    def _search(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Imported here so that the other classifiers load without torch.
        from mammoviewer.methods.classify.pair_search import least_transforms

        (train, weights), (test, _) = self._compared(self.rows_), self._compared(rows)
        classes = int(self.labels_.max()) + 1
        least, pairs = np.zeros((len(rows), classes)), np.zeros((len(rows), classes, 2), int)
        for label in range(classes):
            members = np.flatnonzero(self.labels_ == label)
            least[:, label], found = least_transforms(
                train[members], weights[members], test, base=self.base, device=self.device
            )
            pairs[:, label] = members[found]
        return least, pairs

    def _compared(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values whose differences are the errors, and the weights on those differences."""
        values, grey = np.hsplit(rows, 2) if self.paired else (rows.clip(0, 1), np.ones_like(rows))
        values = values.clip(-4, 4)  # Information values lie in [0, 2]; others must not overflow.
        if self.error == "plain":
            return values, np.ones_like(values)
        if self.error == "exponential":
            return np.exp(-values), grey
        return values if self.sigmoid_rows else 1 / (1 + np.exp(-values)), grey
