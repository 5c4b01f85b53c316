"""Any of scikit-learn's classifiers, by the name of its class."""

import functools
import inspect
from typing import Any

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import all_estimators

from mammoviewer.errors import UserError


def classifier(name: str, scale: str, **given: Any) -> Any:
    """For a class that wraps another, `estimator` is that one's name."""
    if isinstance(given.get("estimator"), str):
        given["estimator"] = _built(given["estimator"], {})
    estimator = _built(name, given)
    if scale == "none":
        return estimator
    scaler = StandardScaler() if scale == "standard" else MinMaxScaler(clip=True)
    return make_pipeline(scaler, estimator)


def _built(name: str, given: dict[str, Any]) -> Any:
    if name not in _classes():
        raise UserError(f"name is {name!r}, but must be one of {', '.join(_classes())}")
    valid = inspect.signature(_classes()[name]).parameters
    for key in given:
        if key not in valid:
            raise UserError(f"{key} is not a parameter of {name}; valid: {', '.join(valid)}")
    try:
        return _classes()[name](**given)
    except TypeError as error:
        raise UserError(str(error)) from error


@functools.cache
def _classes() -> dict[str, Any]:
    return dict(all_estimators(type_filter="classifier"))
