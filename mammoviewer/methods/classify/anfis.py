"""ANFIS with two generalised bells an input and a rule for every combination of them."""

import numpy as np

from mammoviewer.methods.classify.classifier import (
    Classifier,
    StackedClassifier,
    TrainingSet,
    min_max,
    ridge,
)
from mammoviewer.methods.classify.fuzzy import linear_design, rule_probabilities, with_ones
from mammoviewer.methods.estimator import setting
from mammoviewer.methods.features.components import principal_axes
from mammoviewer.progress import Progress

MOST_INPUTS = 9
FIRST_BELLS = np.array([[0.5, 0.5], [2.0, 2.0], [0.0, 1.0]])
"""Width a, slope b and centre c of the low and the high bell."""


class AnfisClassifier(StackedClassifier):
    """An adaptive neuro-fuzzy inference system (ANFIS).

    Ridge least squares for the consequents alternates with gradient steps on the bells. Rules
    double with each input, so more than nine inputs give way to nine principal components.
    """

    epochs: int = setting(10, 0, 500, help="Rounds of least squares and one gradient step.")
    step: float = setting(0.01, 0.0, 0.5, help="Length of a gradient step.")
    penalty: float = setting(0.1, 1e-6, 100.0, help="Ridge penalty on the consequents.")
    consequents: str = setting("constant", choices=("constant", "linear"), help="A rule's output.")

    def subset_probabilities(
        self, train: np.ndarray, labels: np.ndarray, test: np.ndarray, subsets: np.ndarray
    ) -> np.ndarray:
        base = Classifier if subsets.shape[1] > MOST_INPUTS else StackedClassifier
        return base.subset_probabilities(self, train, labels, test, subsets)

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        inputs = cases.rows.shape[1]
        self.axes_, self.origin_ = np.eye(min(inputs, MOST_INPUTS)), np.zeros(1)
        if inputs > MOST_INPUTS:
            axes = principal_axes(cases.rows, MOST_INPUTS)
            low, span = min_max(cases.rows @ axes)
            self.axes_, self.origin_ = axes / span, low / span
        super()._fit(TrainingSet(cases.rows @ self.axes_ - self.origin_, cases.labels), progress)

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        return super()._probabilities(rows @ self.axes_ - self.origin_)

    def _fit_stack(self, stack: np.ndarray, targets: np.ndarray, progress: Progress) -> None:
        self.prior_ = targets.mean(0)
        # With two classes one output mirrors the other.
        wanted = (targets - self.prior_)[:, -1 if targets.shape[1] == 2 else 0 :]
        self.bells_ = np.tile(FIRST_BELLS[..., None, None, None], (len(stack), stack.shape[2], 1))
        for epoch in range(self.epochs + 1):
            progress(epoch / (self.epochs + 1), "Training ANFIS")
            bells = _Bells(stack, self.bells_)
            design = self._design(bells, stack)
            self.consequents_ = ridge(design, wanted, self.penalty)
            if epoch < self.epochs:
                slope = self._gradient(bells, stack, design @ self.consequents_ - wanted)
                length = np.sqrt((slope**2).sum((0, 1, 3), keepdims=True))
                self.bells_ = self.bells_ - self.step * slope / (length + 1e-12)
                self.bells_[:2] = np.maximum(self.bells_[:2], 0.05)

    def _gradient(self, bells: "_Bells", stack: np.ndarray, misses: np.ndarray) -> np.ndarray:
        """Of half the squared error with respect to `bells_`, the consequents held still."""
        pull = self.consequents_ @ misses.mT
        if self.consequents == "linear":
            by_input = pull.reshape(len(stack), -1, stack.shape[2] + 1, stack.shape[1])
            pull = np.einsum("brin,bni->brn", by_input, with_ones(stack))
        pull *= bells.strengths
        inputs = stack.shape[2]
        uses_high = (np.arange(2**inputs) >> np.arange(inputs)[:, None] & 1).astype(float)
        return bells.backwards(uses_high @ pull - bells.high_share * pull.sum(1, keepdims=True))

    def _design(self, bells: "_Bells", stack: np.ndarray) -> np.ndarray:
        strengths = bells.strengths.mT
        return linear_design(strengths, stack) if self.consequents == "linear" else strengths

    def _stack_probabilities(self, stack: np.ndarray) -> np.ndarray:
        outputs = self._design(_Bells(stack, self.bells_), stack) @ self.consequents_
        if len(self.prior_) == 2:
            outputs = outputs * [-1, 1]
        return rule_probabilities(self.prior_ + outputs)


class _Bells:
    """mu = 1 / (1 + |(x - c) / a|^(2b)), and the rules' strengths as stack x rule x row.

    The strengths' sum over all rules factors by input, so each input is normalised on its own.
    """

    def __init__(self, stack: np.ndarray, bells: np.ndarray) -> None:
        self.width, self.slope, centre = bells
        self.offset = np.ascontiguousarray(stack.mT) - centre
        self.offset[self.offset == 0] = 1e-12
        self.log_distance = np.log(np.abs(self.offset)) - np.log(self.width)
        self.degree = 1 / (1 + np.exp(np.minimum(2 * self.slope * self.log_distance, 300)))
        self.high_share = self.degree[1] / (self.degree[0] + self.degree[1])
        count, rows, inputs = stack.shape
        self.strengths = np.empty((count, 2**inputs, rows))
        self.strengths[:, 0] = 1
        for index in range(inputs):
            low, high = self.strengths[:, : 2**index], self.strengths[:, 2**index : 2 << index]
            np.multiply(low, self.high_share[:, index, None], out=high)
            low -= high

    def backwards(self, by_log_ratio: np.ndarray) -> np.ndarray:
        """From the gradient in log(high degree / low degree) to that in a, b and c."""
        pull = (1 - self.degree) * by_log_ratio
        pull[0] *= -1
        sums = [
            part.sum(-1, keepdims=True)
            for part in (pull, pull * self.log_distance, pull / self.offset)
        ]
        return 2 * np.stack([self.slope / self.width * sums[0], -sums[1], self.slope * sums[2]])
