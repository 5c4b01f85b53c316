"""Two steps for recipes. The window imports this module, so heavy imports wait in functions."""

from typing import Any

import numpy as np

from mammoviewer.methods.parameters import Parameter
from mammoviewer.models.steps.step import Step

STEPS = [
    Step(
        "features",
        "grey-statistics",
        "Mean, spread and bright end",
        "grey_steps:statistics",
        (Parameter("percentile", 95.0, 50.0, 100.0, help="Where the bright end is read."),),
    ),
    Step(
        "classify",
        "neighbours",
        "Nearest neighbours",
        "grey_steps:neighbours",
        (Parameter("count", 3, 1, 50),),
    ),
]


def statistics(view: Any, percentile: float) -> dict[str, float]:
    greys = view.values[view.mask]
    return {
        "mean": greys.mean(),
        "spread": greys.std(),
        "bright end": np.percentile(greys, percentile),
    }


def neighbours(count: int) -> Any:
    from sklearn.neighbors import KNeighborsClassifier

    return KNeighborsClassifier(count)
