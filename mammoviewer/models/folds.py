"""Folds that keep each patient on one side."""

import warnings
from collections.abc import Sequence

import numpy as np

from mammoviewer.models.examples import Example

Fold = tuple[list[Example], list[Example]]
"""The examples to train on and to test on."""


def patient_folds(examples: Sequence[Example], folds: int, seed: int) -> list[Fold]:
    return grouped_folds(examples, [example.patient for example in examples], folds, seed)


def grouped_folds(
    examples: Sequence[Example], groups: Sequence[str], folds: int, seed: int
) -> list[Fold]:
    """Stratified folds that keep each group whole; fewer if there are too few cases."""
    from sklearn.model_selection import StratifiedGroupKFold

    labels = np.unique([example.label for example in examples], return_inverse=True)[1]
    count = min(folds, len(set(groups)), int(np.bincount(labels).max()))
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # A class with fewer cases than folds.
        splits = list(splitter.split(labels, labels, groups))
    return [
        ([examples[i] for i in train], [examples[i] for i in test])
        for train, test in splits
        if len(test)
    ]
