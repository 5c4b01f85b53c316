"""Principal components, appended as in the FCM and SVM paper's matrix X = (A : Y)."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from mammoviewer.methods.estimator import Estimator, setting


def principal_axes(rows: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` directions of greatest variance, as columns."""
    return np.linalg.svd(rows - rows.mean(0), full_matrices=False)[2][:count].T


class AppendComponents(TransformerMixin, Estimator):
    """Keeps every feature and adds the leading principal components after them."""

    components: int = setting(10, 0, 240, help="Principal components to add.")

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_parameters()
        X = validate_data(self, X, dtype=float)
        self.mean_, self.axes_ = X.mean(0), principal_axes(X, self.components)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        return np.hstack([X, (X - self.mean_) @ self.axes_])
