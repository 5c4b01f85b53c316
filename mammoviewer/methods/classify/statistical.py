"""The FCM and SVM paper's other classifiers: LDA, forest, network, nuclear-penalised regression."""

import warnings
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from mammoviewer.methods.classify.classifier import Classifier, TrainingSet, ridge
from mammoviewer.methods.estimator import inner_folds, setting
from mammoviewer.progress import Progress


class LdaClassifier(Classifier):
    """Linear discriminant analysis: Gaussian classes with one pooled covariance.

    Appended principal components make that singular, so a little is added to its diagonal.
    """

    shrinkage: float = setting(0.001, 1e-9, 100.0, help="Added to the pooled variances.")

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        targets = cases.targets
        means = targets.T @ cases.rows / targets.sum(0)[:, None]
        within = (cases.rows - means[cases.labels]) / np.sqrt(max(len(targets) - cases.classes, 1))
        # (W'W + sI)^-1 = (I - ridge(W, W)) / s, without a square matrix of all the features.
        self.weights_ = (means.T - ridge(within, within @ means.T, self.shrinkage)) / self.shrinkage
        self.intercepts_ = np.log(targets.mean(0)) - (means.T * self.weights_).sum(0) / 2

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        return softmax(rows @ self.weights_ + self.intercepts_, axis=1)


class ForestClassifier(Classifier):
    """Breiman's random forest with Gini splits."""

    trees: int = setting(200, 1, 5000)
    leaf: int = setting(1, 1, 100, help="Fewest cases in a leaf.")
    seed: int = setting(0, 0)

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        self.forest_ = RandomForestClassifier(
            min_samples_leaf=self.leaf, random_state=self.seed, warm_start=True
        )
        for grown in range(0, self.trees, 50):
            progress(grown / self.trees, "Growing trees")
            self.forest_.set_params(n_estimators=min(grown + 50, self.trees))
            self.forest_.fit(cases.rows, cases.labels)

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        return self.forest_.predict_proba(rows)


class PenalisedClassifier(Classifier):
    """A classifier that chooses its penalty by log loss on inner folds, split by patient."""

    PENALTIES: ClassVar[tuple[float, ...]]

    penalty: float = setting(0.0, 0.0, 1000.0, help="0 chooses it by cross-validation.")
    seed: int = setting(0, 0)

    @abstractmethod
    def _solve(self, rows: np.ndarray, labels: np.ndarray, penalty: float) -> Any: ...

    @abstractmethod
    def _apply(self, solution: Any, rows: np.ndarray) -> np.ndarray: ...

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        self.penalty_ = self.penalty or self._best_penalty(cases, progress)
        self.solution_ = self._solve(cases.rows, cases.labels, self.penalty_)

    def _best_penalty(self, cases: TrainingSet, progress: Progress) -> float:
        losses = np.zeros(len(self.PENALTIES))
        splits = inner_folds(cases.labels, cases.groups, 3, self.seed)
        for index, penalty in enumerate(self.PENALTIES):
            progress(index / len(losses), "Choosing the penalty")
            for train, test in splits:
                seen, labels = np.unique(cases.labels[train], return_inverse=True)
                solution = self._solve(cases.rows[train], labels, penalty)
                probabilities = self._apply(solution, cases.rows[test])
                right = probabilities[cases.labels[test, None] == seen]
                losses[index] -= np.log(np.maximum(right, 1e-12)).sum()
        return self.PENALTIES[losses.argmin()]

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        return self._apply(self.solution_, rows)


class NetworkClassifier(PenalisedClassifier):
    """One hidden layer of sigmoids under a softmax, with weight decay (equations 22 to 24)."""

    PENALTIES = (3.0, 1.0, 0.3, 0.03)

    hidden: int = setting(8, 1, 256, help="Hidden units.")

    def _solve(self, rows: np.ndarray, labels: np.ndarray, penalty: float) -> MLPClassifier:
        network = MLPClassifier(
            (self.hidden,), "logistic", solver="lbfgs", alpha=penalty, random_state=self.seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return network.fit(rows, labels)

    def _apply(self, solution: MLPClassifier, rows: np.ndarray) -> np.ndarray:
        return solution.predict_proba(rows)


class NuclearClassifier(PenalisedClassifier):
    """Nuclear-norm penalised multinomial regression (NPMR, equation 21).

    Every class has a column of weights, so that the result does not depend on which comes last.
    """

    PENALTIES = (0.3, 0.1, 0.03, 0.01, 0.003)

    def _solve(self, rows: np.ndarray, labels: np.ndarray, penalty: float) -> np.ndarray:
        """Accelerated proximal gradient on the mean log loss. The last row is the intercept."""
        design = np.column_stack([rows, np.ones(len(rows))])
        targets = TrainingSet(rows, labels).targets
        rate = 2 * len(rows) / np.linalg.norm(design, 2) ** 2
        weights = ahead = np.zeros((design.shape[1], targets.shape[1]))
        run = 0
        for _ in range(1000):
            moved = ahead - rate / len(rows) * design.T @ (
                softmax(design @ ahead, axis=1) - targets
            )
            left, singular, right = np.linalg.svd(moved[:-1], full_matrices=False)
            moved[:-1] = left * np.maximum(singular - rate * penalty, 0) @ right
            if np.abs(moved - ahead).max() < 1e-6 * rate:
                break
            run = 0 if np.vdot(ahead - moved, moved - weights) > 0 else run + 1
            weights, ahead = moved, moved + run / (run + 3) * (moved - weights)
        return moved

    def _apply(self, solution: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return softmax(rows @ solution[:-1] + solution[-1], axis=1)
