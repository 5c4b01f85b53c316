"""What every classifier and selector must do."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.utils.estimator_checks import check_estimator

from mammoviewer.errors import Cancelled, UserError
from mammoviewer.methods.classify.catalogue import CLASSIFIERS
from mammoviewer.methods.classify.two_level import TwoLevelClassifier
from mammoviewer.methods.estimator import inner_folds
from mammoviewer.methods.select.selectors import SELECTORS

QUICK = {"trees": 10, "machines": 3, "epochs": 1, "rounds": 2, "population": 4, "pool": 3}


def planted(count, features, classes=2, seed=0, columns=(1, 3), gap=3):
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    rows = random.normal(size=(count, features))
    rows[:, columns] += gap * labels[:, None]
    return rows * np.geomspace(0.001, 1000, features), np.array(list("abc"))[labels]


def fit(model, rows, labels, **options):
    if isinstance(model, TwoLevelClassifier):
        options["tissue"] = np.arange(len(rows)) // 7 % 2
    return model.fit(rows, labels, **options)


def quick(kind):
    values = {name: value for name, value in QUICK.items() if name in kind().get_params()}
    if kind in SELECTORS.values():
        values["classifier"] = CLASSIFIERS["lda"]()
    return kind(**values)


def output(model, rows):
    return model.predict_proba(rows) if hasattr(model, "predict_proba") else model.transform(rows)


@pytest.fixture(params=[*CLASSIFIERS, *SELECTORS])
def model(request):
    return quick((CLASSIFIERS | SELECTORS)[request.param])


class OneTissue(TwoLevelClassifier):
    def fit(self, X, y):
        return super().fit(X, y, tissue=["fatty"] * len(np.atleast_1d(np.asarray(y))))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks(model):
    if isinstance(model, TwoLevelClassifier):
        model = OneTissue()
    elif "penalty" in model.get_params(deep=False):
        model.set_params(penalty=0.01)
    results = check_estimator(model, on_fail=None, on_skip=None)
    failed = {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    }
    # One class is refused with our own error, which is not a ValueError.
    unexpected = {name: error for name, error in failed.items() if "one class" not in str(error)}
    unexpected.pop("check_estimators_pickle" if isinstance(model, OneTissue) else "", None)
    assert len(results) > 40 and not unexpected


def test_declared_parameters_are_checked(model):
    defaults = type(model)().get_params()
    assert model.PARAMETERS
    for parameter in model.PARAMETERS:
        assert parameter.checked(defaults[parameter.name]) == parameter.default
        with pytest.raises(UserError, match=parameter.name):
            fit(clone(model).set_params(**{parameter.name: None}), *planted(12, 4))


@pytest.mark.slow
def test_a_refit_gives_the_same_model_made_of_plain_parts(model):
    def plain(value):
        if isinstance(value, list):
            return all(map(plain, value))
        if isinstance(value, np.ndarray):
            return value.dtype != object
        return isinstance(value, BaseEstimator | int | float | str)

    rows, labels = planted(40, 5, gap=1)
    first, second = (fit(clone(model), rows, labels, groups=np.arange(40) // 2) for _ in range(2))
    assert np.array_equal(output(first, rows), output(second, rows))
    assert all(map(plain, vars(first).values()))


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (np.ones((8, 3)), [0, 1] * 4),
        (np.array([[0.0], [1.0]]), [0, 1]),
        (np.eye(5, 40), [0, 0, 0, 1, 2]),
    ],
    ids=["flat", "two cases", "lone cases"],
)
def test_poor_data_gives_finite_results(model, rows, labels):
    fit(model, rows, labels)
    assert np.isfinite(output(model, np.vstack([rows, rows + 1e6]))).all()


def test_one_class_is_refused(model):
    with pytest.raises(UserError, match="one class"):
        fit(model, np.eye(4), ["benign"] * 4)


@pytest.mark.parametrize("name", ["anfis", "random-forest", "npmr", "bagged-svm", *SELECTORS])
def test_long_fits_can_be_cancelled(name):
    def cancel(done, text):
        raise Cancelled

    with pytest.raises(Cancelled):
        (CLASSIFIERS | SELECTORS)[name]().fit(*planted(20, 4), progress=cancel)


@pytest.mark.slow
@pytest.mark.parametrize(("classes", "features"), [(2, 5), (3, 5), (2, 60)])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_recovers_a_planted_signal(name, classes, features):
    columns = range(1, features, 2)
    rows, labels = planted(240, features, classes, columns=columns, gap=3 if features < 9 else 1)
    model = fit(CLASSIFIERS[name](), rows[:120], labels[:120])
    assert model.score(rows[120:], labels[120:]) > 0.85
    assert model.predict_proba(rows).sum(1) == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("name", SELECTORS)
def test_a_selector_recovers_planted_features(name):
    rows, labels = planted(400, 78, columns=(7, 30, 61), gap=1.3)
    values = {"pool": 6} if name == "exhaustive" else {"rounds": 30}
    selector = SELECTORS[name](classifier=CLASSIFIERS["lda"](), **values).fit(rows, labels)
    assert {7, 30, 61} <= set(selector.get_support(indices=True))


def test_inner_folds_keep_patients_whole_and_classes_spread():
    labels, patients = np.arange(60) < 12, np.array([f"p{n // 2}" for n in range(60)])
    splits = inner_folds(labels.astype(int), patients, 3)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(60))
    for train, test in splits:
        assert not set(patients[train]) & set(patients[test])
        assert labels[test].sum() == 4
