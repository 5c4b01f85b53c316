"""The base of our scikit-learn estimators: parameters declared once, and folds by patient."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from mammoviewer.errors import UserError
from mammoviewer.methods.parameters import Parameter, Value

Split = tuple[np.ndarray, np.ndarray]
"""The row numbers to train on and to test on."""


def setting(
    default: Value,
    low: float | None = None,
    high: float | None = None,
    *,
    choices: tuple[str, ...] = (),
    help: str = "",
) -> Any:
    """A constructor argument that is also one of the class's PARAMETERS."""
    limits = {"low": low, "high": high, "choices": choices, "help": help}
    return field(default=default, metadata=limits)


@dataclass_transform(kw_only_default=True, eq_default=False)
class Estimator(BaseEstimator):
    """A scikit-learn estimator whose arguments are declared as dataclass fields."""

    PARAMETERS: ClassVar[tuple[Parameter, ...]] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        declared: Any = dataclass(eq=False, repr=False, kw_only=True)(cls)
        super().__init_subclass__(**options)
        settings: list[Any] = [each for each in fields(declared) if each.metadata]
        cls.PARAMETERS = tuple(Parameter(s.name, s.default, **s.metadata) for s in settings)

    def check_parameters(self) -> None:
        for parameter in self.PARAMETERS:
            parameter.checked(getattr(self, parameter.name))

    def training_data(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The checked rows, the classes, and each row's class number."""
        self.check_parameters()
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        return X, *numbered_classes(y)


def numbered_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct classes, and each label's index among them."""
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise UserError("the training cases are all of one class; at least two are needed")
    return classes, labels


def inner_folds(labels: np.ndarray, groups: Any, folds: int, seed: int = 0) -> list[Split]:
    """Stratified folds that keep each group whole. Folds that cannot train are left out.

    With so few groups that none can, the one split trains and tests on everything.
    """
    everything = np.arange(len(labels))
    group = everything if groups is None else np.unique(groups, return_inverse=True)[1]
    rarest = np.zeros(group.max() + 1, int)
    commonest_first = np.argsort(-np.bincount(labels)[labels], kind="stable")
    rarest[group[commonest_first]] = labels[commonest_first]
    dealt = np.lexsort((np.random.default_rng(seed).random(len(rarest)), rarest))
    fold = (np.argsort(dealt) % folds)[group]
    splits = [(everything[fold != each], everything[fold == each]) for each in np.unique(fold)]
    usable = [split for split in splits if len(np.unique(labels[split[0]])) > 1]
    return usable or [(everything, everything)]
