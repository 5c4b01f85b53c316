"""The FCM and SVM paper's two-level model (equations 7 to 10)."""

from typing import Any, Self

import numpy as np
from sklearn.dummy import DummyClassifier

from mammoviewer.errors import UserError
from mammoviewer.methods.classify.classifier import Classifier, TrainingSet
from mammoviewer.methods.classify.statistical import (
    ForestClassifier,
    LdaClassifier,
    NetworkClassifier,
    NuclearClassifier,
)
from mammoviewer.methods.classify.svm import SvmClassifier
from mammoviewer.methods.estimator import setting
from mammoviewer.progress import Progress, portion, silent

BASES: dict[str, type[Classifier]] = {
    "lda": LdaClassifier,
    "random-forest": ForestClassifier,
    "svm": SvmClassifier,
    "network": NetworkClassifier,
    "npmr": NuclearClassifier,
}


class TwoLevelClassifier(Classifier):
    """P(class) as the sum over tissue types of P(tissue) P(class | tissue).

    Tissue types are needed to train, not to predict. A selector sees the base classifier.
    """

    base: str = setting("svm", choices=tuple(BASES), help="The classifier at both levels.")

    def fit(
        self, X: Any, y: Any, groups: Any = None, progress: Progress = silent, tissue: Any = None
    ) -> Self:
        """Cases whose `tissue` is None or empty are left out."""
        cases = self._training_set(X, y, groups)
        names = np.array(["" if t is None else str(t) for t in (() if tissue is None else tissue)])
        if not any(names):
            raise UserError("the two-level model needs the tissue density of its training cases")
        self._fit_levels(cases, names, progress)
        return self

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        self._fit_levels(cases, np.full(len(cases.rows), "any"), progress)

    def _fit_levels(self, cases: TrainingSet, tissue: np.ndarray, progress: Progress) -> None:
        self.tissues_, self.class_count_ = np.unique(tissue[tissue != ""]), cases.classes
        levels = [(tissue != "", tissue), *((tissue == t, cases.labels) for t in self.tissues_)]
        self.models_ = []
        for number, (chosen, labels) in enumerate(levels):
            rows, labels = cases.rows[chosen], labels[chosen]
            groups = None if cases.groups is None else cases.groups[chosen]
            share = portion(progress, number / len(levels), (number + 1) / len(levels))
            if len(np.unique(labels)) > 1:
                self.models_.append(BASES[self.base]().fit(rows, labels, groups, share))
            else:
                self.models_.append(DummyClassifier().fit(rows, labels))

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        upper, *lower = self.models_
        given = np.zeros((len(rows), len(lower), self.class_count_))
        for tissue, model in enumerate(lower):  # Each may have seen only some of the classes.
            given[:, tissue, model.classes_] = model.predict_proba(rows)
        return (upper.predict_proba(rows)[..., None] * given).sum(1)
