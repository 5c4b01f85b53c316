"""Cross-validation with and without leaks from the test folds. This module imports scikit-learn."""

from dataclasses import dataclass

import numpy as np

from mammoviewer.methods.classify.catalogue import CLASSIFIERS
from mammoviewer.methods.estimator import Split, inner_folds
from mammoviewer.methods.select.scoring import SubsetScorer, fewest_mistakes, subsets_by_size
from mammoviewer.progress import Progress

FOLDS = 4


@dataclass(frozen=True, eq=False)
class LessonCases:
    """Feature rows with their labels and patients."""

    rows: np.ndarray
    labels: np.ndarray
    """0 or 1."""
    patients: np.ndarray

    def shuffled(self, seed: int) -> "LessonCases":
        """Each patient takes another's label, so that her images still agree with one another."""
        _, first, patient = np.unique(self.patients, return_index=True, return_inverse=True)
        dealt = np.random.default_rng(seed).permutation(self.labels[first])
        return LessonCases(self.rows, dealt[patient], self.patients)

    def folds(self, by_patient: bool, seed: int) -> list[Split]:
        return inner_folds(self.labels, self.patients if by_patient else None, FOLDS, seed)


@dataclass(frozen=True, eq=False)
class SubsetTrials:
    """Every subset of the features tried in every fold. The arrays are fold x subset."""

    inner_errors: np.ndarray
    """Measured within the training cases."""
    right: np.ndarray
    """Test cases called rightly, at the classifier's own cut-off."""
    right_at_best: np.ndarray
    """The same at the cut-off that suits the test cases best."""
    tested: int

    def accuracies(self, *, select_on_test: bool, cut_off_on_test: bool) -> np.ndarray:
        """The reported accuracy after trying one subset, two, and so on up to all."""
        right = self.right_at_best if cut_off_on_test else self.right
        cost = -right if select_on_test else self.inner_errors
        better = np.diff(np.minimum.accumulate(cost, axis=1), axis=1, prepend=np.inf) < 0
        chosen = np.maximum.accumulate(better * np.arange(cost.shape[1]), axis=1)
        return np.take_along_axis(right, chosen, 1).sum(0) / self.tested


def try_subsets(
    cases: LessonCases, classifier: str, by_patient: bool, seed: int, progress: Progress
) -> SubsetTrials:
    model, splits = CLASSIFIERS[classifier](), cases.folds(by_patient, seed)
    groups = subsets_by_size(np.arange(cases.rows.shape[1]), 2)
    results = []
    for number, (train, test) in enumerate(splits):
        rows, labels, truth = cases.rows[train], cases.labels[train], cases.labels[test]
        inner = inner_folds(labels, cases.patients[train] if by_patient else None, 3, seed)
        scorer, errors, scores = SubsetScorer(model, rows, labels, inner), [], []
        for subsets in groups:
            progress(number / len(splits), "Trying every subset")
            errors.append(scorer(subsets))
            scores.append(
                model.subset_probabilities(rows, labels, cases.rows[test], subsets)[..., 1]
            )
        score = np.vstack(scores)
        at_best = len(test) - fewest_mistakes(score, truth)
        results.append([np.concatenate(errors), ((score > 0.5) == truth).sum(1), at_best])
    tried = np.random.default_rng(seed).permutation(np.array(results), axis=2)
    return SubsetTrials(tried[:, 0], tried[:, 1], tried[:, 2], sum(len(test) for _, test in splits))
