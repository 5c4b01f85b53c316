"""Steps that learn from a table of features."""

from mammoviewer.methods.parameters import Parameter
from mammoviewer.models.steps.estimators import estimator_step
from mammoviewer.models.steps.step import Step

_SELECTORS = {
    "exhaustive": "Every subset",
    "ant-colony": "Ant colony",
    "cuckoo": "Cuckoo search",
    "particle-swarm": "Particle swarm",
    "ant-cuckoo": "Ant-Cuckoo hybrid",
}
_CLASSIFIERS = {
    "k-means": "K-means",
    "fcm": "Fuzzy c-means (Sugeno rules)",
    "anfis": "ANFIS",
    "lda": "Linear discriminant",
    "random-forest": "Random forest",
    "svm": "SVM, radial basis",
    "network": "One-layer network",
    "npmr": "Nuclear-penalised regression",
    "two-level": "Tissue, then class",
    "bagged-svm": "Bagged SVM",
    "boosted-svm": "Boosted SVM",
    "fcm-svm": "SVM on cluster centres",
    "fcm-based-svm": "FCM-based SVM",
    "hanman": "Hanman transform",
}
_REDUCE = "mammoviewer.methods.features.components:"


def _cases(selector: str) -> Parameter:
    """The limit on a search's cases, since an SVM's time grows with their square."""
    default = 1500 if selector == "exhaustive" else 300
    return Parameter("cases", default, 20, 1_000_000, help="The search sees at most this many.")


STEPS: tuple[Step, ...] = (
    Step(
        "reduce",
        "pca",
        "Principal components",
        _REDUCE + "principal_components",
        (
            Parameter("components", 20, 1, 1000),
            Parameter("standardise", False, help="Give every feature the same spread first."),
        ),
    ),
    Step(
        "reduce",
        "append-components",
        "The features, then their principal components",
        _REDUCE + "with_components",
        (Parameter("components", 10, 1, 1000),),
    ),
    *(estimator_step("select", name, title, _cases(name)) for name, title in _SELECTORS.items()),
    *(estimator_step("classify", name, title) for name, title in _CLASSIFIERS.items()),
    Step(
        "classify",
        "scikit-learn",
        "Any scikit-learn classifier",
        "mammoviewer.models.pipeline.by_name:classifier",
        (
            Parameter("name", "LogisticRegression", help="The class. Other keys go to it."),
            Parameter("scale", "standard", choices=("standard", "min-max", "none")),
        ),
        open_parameters=True,
    ),
    Step(
        "calibrate",
        "sigmoid",
        "Platt scaling on inner folds",
        parameters=(Parameter("folds", 3, 2, 10, help="Inner folds, split by patient."),),
    ),
    Step("calibrate", "none", "The classifier's own scores"),
)
