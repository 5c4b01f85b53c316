from itertools import islice, repeat

import numpy as np
import pytest
from scipy.special import gamma
from sklearn.metrics import roc_curve
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from mammoviewer.methods.classify.catalogue import CLASSIFIERS
from mammoviewer.methods.estimator import inner_folds
from mammoviewer.methods.select import searches
from mammoviewer.methods.select.scoring import SubsetScorer, fewest_mistakes
from mammoviewer.methods.select.selectors import SELECTORS, ExhaustiveSelector


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["k-means", "fcm", "anfis", "svm"])
def test_stacked_fits_score_as_single_ones_do(name, classes):
    rows, labels = np.random.default_rng(0).normal(size=(50, 8)), np.arange(50) % classes
    splits, classifier = inner_folds(labels, None, 3), CLASSIFIERS[name]()
    stacked = SubsetScorer(classifier, rows, labels, splits)
    single = SubsetScorer(make_pipeline(classifier), rows, labels, splits)
    for subsets in ([[0, 1], [2, 7], [3, 4]], [[0, 1, 2, 3, 4, 5], [1, 2, 3, 5, 6, 7]]):
        assert stacked(np.array(subsets)) == pytest.approx(single(np.array(subsets)), abs=1e-9)


@pytest.mark.slow
def test_exhaustive_search_tries_502_subsets_and_finds_a_pair_that_only_works_together():
    rows = np.random.default_rng(0).uniform(-1, 1, (120, 9))
    said = []
    selector = ExhaustiveSelector(classifier=CLASSIFIERS["anfis"]())
    selector.fit(rows, rows[:, 2] * rows[:, 6] > 0, progress=lambda done, text: said.append(text))
    assert list(selector.get_support(indices=True)) == [2, 6]
    assert "502" in said[0]


def test_selection_by_patient_is_not_fooled_by_a_patient_s_other_image():
    patients = np.arange(120) // 3
    rows = np.random.default_rng(0).normal(size=(40, 3))[patients]
    selector = ExhaustiveSelector(classifier=KNeighborsClassifier(1))
    assert selector.fit(rows, patients % 2).error_ < 0.15
    assert selector.fit(rows, patients % 2, groups=patients).error_ > 0.3


def test_a_classifier_without_probabilities_and_given_splits_can_be_used():
    rows, labels = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2
    rows[:, 1] += 9 * np.append(labels[:30], 1 - labels[30:])
    selector = ExhaustiveSelector(classifier=LinearSVC())
    splits = [(np.arange(30), np.arange(30, 40))]
    assert selector.fit(rows, labels, splits=splits).error_ >= 1
    assert (
        selector.set_params(criterion="best-cut-off").fit(rows, labels, splits=splits).error_ < 0.1
    )


def test_the_best_cut_off_agrees_with_the_roc_curve():
    random = np.random.default_rng(0)
    scores, truth = random.integers(6, size=(20, 30)) / 5, random.integers(2, size=30)
    for row, found in zip(scores, fewest_mistakes(scores, truth), strict=True):
        false, true, _ = roc_curve(truth, row, drop_intermediate=False)
        mistakes = false * (truth == 0).sum() + (1 - true) * truth.sum()
        assert found == pytest.approx(min(mistakes.min(), 30 - mistakes.max()))


def test_levy_steps_have_mantegna_s_scale_and_tail():
    sigma = (gamma(2.5) * np.sin(0.75 * np.pi) / (gamma(1.25) * 1.5 * 2**0.25)) ** (1 / 1.5)
    assert pytest.approx(sigma) == searches.LEVY_SIGMA
    steps = np.abs(searches.levy_steps(np.random.default_rng(0), (400_000,)))
    assert (steps > 5).sum() / (steps > 20).sum() == pytest.approx(4**1.5, rel=0.1)


def problem(seed=0):
    """Each of the first five features takes 0.2 off the error."""
    return searches.SubsetProblem(lambda s: 1 - (s < 5).mean(1), 78, 5, np.random.default_rng(seed))


def test_trails_evaporate_and_the_best_ants_lay_them():
    trails = np.ones(78)
    for each in islice(searches.ant_colony(problem(), repeat(np.ones(78))), 3):
        best = np.argsort(each.errors, kind="stable")[:10]
        worst, least = each.errors[best].max(), each.errors.min()
        trails *= 0.75
        for ant in best:
            gain = (worst - each.errors[ant]) / (worst - least) if worst > least else 1
            trails[each.subsets[ant]] += gain
        assert each.preference == pytest.approx(trails)


@pytest.mark.parametrize(
    "search",
    [
        lambda p: searches.ant_colony(p, repeat(np.ones(78))),
        lambda p: searches.cuckoo_search(p, 30),
        searches.particle_swarm,
    ],
    ids=["ants", "cuckoo", "swarm"],
)
def test_each_search_beats_blind_sampling_with_as_many_tries(search):
    found, blind = [], []
    for seed in range(8):
        rounds = list(islice(search(problem(seed)), 20))
        assert all(len(set(subset)) == 5 for each in rounds for subset in each.subsets)
        found.append(min(each.errors.min() for each in rounds))
        task = problem(seed)
        blind.append(task.errors(task.highest(task.random.random((750, 78)))).min())
    assert np.mean(found) < np.mean(blind) - 0.2


def test_a_swarm_records_how_its_search_went():
    rows = np.random.default_rng(0).normal(size=(40, 12))
    selector = SELECTORS["ant-cuckoo"](rounds=3, population=5).fit(rows, rows[:, 0] > 0)
    assert selector.preferences_.shape == (3, 12) and selector.get_support().sum() == 5
    assert selector.best_errors_[-1] == selector.error_ == selector.best_errors_.min()
