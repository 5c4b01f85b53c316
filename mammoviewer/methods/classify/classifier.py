"""The base classes of the classifiers, and the scaling and ridge solver that they share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from mammoviewer.methods.estimator import Estimator
from mammoviewer.methods.features.components import nonzero_spread
from mammoviewer.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Scaled training rows, whose labels count from 0 with none missing."""

    rows: np.ndarray
    labels: np.ndarray
    groups: np.ndarray | None = None

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def targets(self) -> np.ndarray:
        """One-hot labels."""
        return np.eye(self.classes)[self.labels]


class Classifier(ClassifierMixin, Estimator, ABC):
    """A multi-class classifier that scales its own input. Probabilities are not calibrated."""

    def fit(self, X: Any, y: Any, groups: Any = None, progress: Progress = silent) -> Self:
        """Fit to rows X. `groups` names each row's patient, for classifiers with inner folds."""
        self._fit(self._training_set(X, y, groups), progress)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._probabilities(self._rows(X))

    def predict(self, X: Any) -> np.ndarray:
        winners = self.predict_proba(X).argmax(1)
        return self.classes_[winners]

    def subset_probabilities(
        self, train: np.ndarray, labels: np.ndarray, test: np.ndarray, subsets: np.ndarray
    ) -> np.ndarray:
        """Subset x test row x class, from one fit on each row of column numbers in `subsets`."""
        train, test = self._scaled_pair(train, test)
        model = clone(self)
        results = []
        for columns in subsets:
            model._fit(TrainingSet(train[:, columns], labels), silent)
            results.append(model._probabilities(test[:, columns]))
        return np.stack(results)

    @abstractmethod
    def _fit(self, cases: TrainingSet, progress: Progress) -> None: ...

    @abstractmethod
    def _probabilities(self, rows: np.ndarray) -> np.ndarray: ...

    def _scaling(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What to take from each column and what to divide it by."""
        return X.mean(0), nonzero_spread(X.std(0), X)

    def _scaled_pair(self, train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offset, scale = self._scaling(train)
        return (train - offset) / scale, (test - offset) / scale

    def _training_set(self, X: Any, y: Any, groups: Any) -> TrainingSet:
        X, self.classes_, labels = self.training_data(X, y)
        self.offset_, self.scale_ = self._scaling(X)
        patients = None if groups is None else np.asarray(groups)
        return TrainingSet((X - self.offset_) / self.scale_, labels, patients)

    def _rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return (validate_data(self, X, dtype=float, reset=False) - self.offset_) / self.scale_


class StackedClassifier(Classifier):
    """A classifier that fits a stack of min-max scaled tables at once, for fast subset searches."""

    def subset_probabilities(
        self, train: np.ndarray, labels: np.ndarray, test: np.ndarray, subsets: np.ndarray
    ) -> np.ndarray:
        train, test = (rows[:, subsets].swapaxes(0, 1) for rows in self._scaled_pair(train, test))
        model = clone(self)
        model._fit_stack(np.ascontiguousarray(train), TrainingSet(train[0], labels).targets, silent)
        return model._stack_probabilities(np.ascontiguousarray(test))

    @abstractmethod
    def _fit_stack(self, stack: np.ndarray, targets: np.ndarray, progress: Progress) -> None: ...

    @abstractmethod
    def _stack_probabilities(self, stack: np.ndarray) -> np.ndarray: ...

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        self._fit_stack(cases.rows[None], cases.targets, progress)

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        return self._stack_probabilities(rows[None])[0]

    def _scaling(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return min_max(X)


def min_max(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offset and scale that bring each column to [0, 1]."""
    return X.min(0), nonzero_spread(np.ptp(X, axis=0), X)


def ridge(design: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """argmin |design w - targets|² + penalty |w|² for a stack, solved in the smaller space."""
    rows, columns = design.shape[-2:]
    wide = columns > rows
    gram = design @ design.mT if wide else design.mT @ design
    gram += penalty * np.eye(min(rows, columns))
    if wide:
        return design.mT @ np.linalg.solve(gram, targets)
    return np.linalg.solve(gram, design.mT @ targets)
