"""The fuzzy-masses paper's K-means and FCM classifiers (doi:10.3390/app131810401)."""

import numpy as np
from scipy.special import softmax

from mammoviewer.methods.classify.classifier import StackedClassifier, ridge
from mammoviewer.methods.classify.clustering import (
    fuzzy_centres,
    hard_centres,
    memberships,
    nearest,
)
from mammoviewer.methods.estimator import setting
from mammoviewer.progress import Progress


def rule_probabilities(outputs: np.ndarray) -> np.ndarray:
    """Squash a fuzzy system's unbounded estimates of the one-hot label, keeping their order."""
    return softmax(outputs.shape[-1] * outputs, axis=-1)


def with_ones(stack: np.ndarray) -> np.ndarray:
    """The inputs centred on the middle of their range, and a constant column."""
    return np.concatenate([stack - 0.5, np.ones((*stack.shape[:-1], 1))], -1)


def linear_design(strengths: np.ndarray, stack: np.ndarray) -> np.ndarray:
    """Each rule's strength times each input and one: the regressors of linear consequents."""
    return (strengths[..., None] * with_ones(stack)[..., None, :]).reshape(*stack.shape[:2], -1)


class KMeansClassifier(StackedClassifier):
    """K-means clustering. A case gets the class shares of its cluster's training cases."""

    clusters: int = setting(2, 2, 32, help="At least one for each class is used.")

    def _fit_stack(self, stack: np.ndarray, targets: np.ndarray, progress: Progress) -> None:
        self.centres_ = hard_centres(stack, max(self.clusters, targets.shape[1]))
        counts = nearest(stack, self.centres_) @ targets + targets.mean(0)
        self.shares_ = counts / counts.sum(2, keepdims=True)

    def _stack_probabilities(self, stack: np.ndarray) -> np.ndarray:
        return nearest(stack, self.centres_).mT @ self.shares_


class SugenoClassifier(StackedClassifier):
    """The paper's "FCM": a Sugeno system with one Gaussian rule for each fuzzy cluster.

    Features and label are clustered together. A rule's widths are its cluster's weighted standard
    deviations (a stand-in), and the linear consequents come from ridge least squares.
    """

    rules: int = setting(2, 2, 32, help="Fuzzy clusters, and so rules.")
    fuzziness: float = setting(2.0, 1.1, 4.0, help="Higher lets clusters overlap more.")
    penalty: float = setting(0.1, 1e-6, 100.0, help="Ridge penalty on the consequents.")

    def _fit_stack(self, stack: np.ndarray, targets: np.ndarray, progress: Progress) -> None:
        label = targets[:, 1:] if targets.shape[1] == 2 else targets / np.sqrt(2)
        joint = np.concatenate([stack, np.broadcast_to(label, (len(stack), *label.shape))], 2)
        centres = fuzzy_centres(joint, self.rules, self.fuzziness)
        weights = memberships(joint, centres, self.fuzziness)
        weights /= weights.sum(2, keepdims=True)
        self.centres_ = centres[..., : stack.shape[2]]
        variances = weights @ stack**2 - self.centres_ * (2 * weights @ stack - self.centres_)
        self.widths_ = np.sqrt(np.maximum(variances, 0.01**2))
        self.prior_ = targets.mean(0)
        design = linear_design(self.strengths(stack), stack)
        self.consequents_ = ridge(design, targets - self.prior_, self.penalty)

    def strengths(self, stack: np.ndarray) -> np.ndarray:
        """Stack x row x rule: how strongly each rule fires, adding up to one."""
        precision = self.widths_**-2
        exponent = stack @ (self.centres_ * precision).mT - stack**2 @ precision.mT / 2
        return softmax(exponent - (self.centres_**2 * precision).sum(2)[:, None] / 2, axis=2)

    def _stack_probabilities(self, stack: np.ndarray) -> np.ndarray:
        design = linear_design(self.strengths(stack), stack)
        return rule_probabilities(self.prior_ + design @ self.consequents_)
