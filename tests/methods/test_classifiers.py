"""Each classifier against an oracle or a literal transcription of its equations."""

from itertools import combinations, product

import cvxpy
import numpy as np
import pytest
import skfuzzy
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.preprocessing import minmax_scale, scale
from sklearn.svm import SVC

from mammoviewer.errors import UserError
from mammoviewer.methods.classify.catalogue import CLASSIFIERS
from mammoviewer.methods.classify.pair_search import least_transforms

LABELS = np.arange(60) % 2
ROWS = minmax_scale(np.random.default_rng(0).normal(size=(60, 3)) + np.outer(LABELS, [2, 1, 0]))


def fitted(name, labels=LABELS, **values):
    return CLASSIFIERS[name](**values).fit(ROWS, labels)


def by_first_column(rows):
    return rows[np.argsort(rows[:, 0])]


def cmeans(rows, clusters, fuzziness=2):
    return skfuzzy.cmeans(rows.T, clusters, fuzziness, 1e-8, 2000, seed=0)[:2]


def ridge_output(design, penalty=0.1):
    return Ridge(penalty, fit_intercept=False).fit(design, LABELS - 0.5).predict(design) + 0.5


def sugeno_output(model):
    """Undo the squashing."""
    probabilities = model.predict_proba(ROWS)
    return np.log(probabilities[:, 1] / probabilities[:, 0]) / 4 + 0.5


def test_k_means_ends_at_a_fixed_point_and_names_clusters_from_training():
    model = fitted("k-means")
    theirs = KMeans(2, init=model.centres_[0], n_init=1).fit(ROWS)
    assert model.centres_[0] == pytest.approx(theirs.cluster_centers_)
    majority = [LABELS[theirs.labels_ == cluster].mean() > 0.5 for cluster in (0, 1)]
    assert np.array_equal(model.predict(ROWS), np.take(majority, theirs.labels_))


def test_the_sugeno_system_equals_its_definition():
    centres, memberships = cmeans(np.column_stack([ROWS, LABELS]), 2)
    strengths = []
    for centre, weights in zip(centres[:, :3], memberships, strict=True):
        width = np.sqrt(np.average((ROWS - centre) ** 2, 0, weights))
        strengths.append(np.prod(skfuzzy.gaussmf(ROWS, centre, width), 1))
    inputs = np.column_stack([ROWS - 0.5, np.ones(60)])
    design = np.hstack([(each / sum(strengths))[:, None] * inputs for each in strengths])
    assert sugeno_output(fitted("fcm", rules=2, penalty=0.1)) == pytest.approx(
        ridge_output(design), abs=1e-3
    )


@pytest.mark.parametrize("consequents", ["constant", "linear"])
def test_anfis_equals_least_squares_and_a_numerical_gradient_step(consequents):
    def design(bells):
        degrees = [[skfuzzy.gbellmf(ROWS[:, i], *bells[:, k, i]) for k in (0, 1)] for i in range(3)]
        rules = np.column_stack([np.prod(rule, 0) for rule in product(*degrees)])
        rules /= rules.sum(1, keepdims=True)
        if consequents == "constant":
            return rules
        return np.hstack([rules, *(rules * (ROWS[:, [i]] - 0.5) for i in range(3))])

    bells = np.repeat(np.array([[0.5, 0.5], [2, 2], [0, 1]])[..., None], 3, 2)
    for _ in range(2):
        weights = Ridge(0.1, fit_intercept=False).fit(design(bells), LABELS - 0.5).coef_
        slope = np.zeros(bells.size)
        for index, nudge in enumerate(np.eye(bells.size).reshape(-1, *bells.shape) * 1e-6):
            up, down = (design(bells + n) @ weights + 0.5 - LABELS for n in (nudge, -nudge))
            slope[index] = up @ up - down @ down
        bells = bells - 0.1 * slope.reshape(bells.shape) / np.linalg.norm(slope)
    model = fitted("anfis", epochs=2, step=0.1, penalty=0.1, consequents=consequents)
    assert model.bells_[:, :, 0, :, 0] == pytest.approx(bells, abs=1e-6)
    assert sugeno_output(model) == pytest.approx(ridge_output(design(bells)), abs=1e-6)


def test_lda_svm_and_forest_agree_with_scikit_learn():
    three = np.arange(60) % 3
    scores = LinearDiscriminantAnalysis(solver="lsqr").fit(ROWS, three).decision_function(ROWS)
    lda = softmax(scores * 57 / 60, 1)  # They divide the covariance by n, we by n - K.
    assert fitted("lda", three, shrinkage=1e-7).predict_proba(ROWS) == pytest.approx(lda, abs=1e-5)
    margin = SVC().fit(scale(ROWS), LABELS).decision_function(scale(ROWS))
    assert fitted("svm").predict_proba(ROWS)[:, 1] == pytest.approx(1 / (1 + np.exp(-2 * margin)))
    forest = RandomForestClassifier(60, random_state=0).fit(scale(ROWS), LABELS)
    assert fitted("random-forest", trees=60).predict_proba(ROWS) == pytest.approx(
        forest.predict_proba(scale(ROWS))
    )


def test_the_network_is_equations_22_to_24():
    model = fitted("network", np.arange(60) % 3, penalty=0.03)
    (first, second), (bias, offset) = model.solution_.coefs_, model.solution_.intercepts_
    hidden = 1 / (1 + np.exp(-(scale(ROWS) @ first + bias)))
    assert model.predict_proba(ROWS) == pytest.approx(softmax(hidden @ second + offset, 1))


def test_nuclear_regression_agrees_with_a_convex_solver():
    labels = np.digitize(ROWS[:, 0] + 0.3 * np.sin(np.arange(60)), [0.3, 0.5, 0.7])
    weights, intercept = cvxpy.Variable((3, 4)), cvxpy.Variable((1, 4))
    logits = scale(ROWS) @ weights + np.ones((60, 1)) @ intercept
    loss = cvxpy.sum(cvxpy.log_sum_exp(logits, axis=1) - logits[np.arange(60), labels]) / 60
    cvxpy.Problem(cvxpy.Minimize(loss + 0.12 * cvxpy.normNuc(weights))).solve("CLARABEL")
    model = fitted("npmr", labels, penalty=0.12)
    assert model.predict_proba(ROWS) == pytest.approx(softmax(logits.value, 1), abs=1e-3)
    assert np.linalg.matrix_rank(model.solution_[:-1], 1e-8) < 3


@pytest.mark.slow
def test_a_penalty_is_chosen_on_patients_not_seen():
    random = np.random.default_rng(0)
    rows, patients = np.repeat(random.normal(size=(30, 40)), 4, 0), np.arange(120) // 4
    leaky = CLASSIFIERS["npmr"]().fit(rows, patients % 2)
    honest = CLASSIFIERS["npmr"]().fit(rows, patients % 2, groups=patients)
    assert leaky.penalty_ <= 0.01 and honest.penalty_ >= 0.1


def test_boosting_agrees_with_adaboost():
    theirs = AdaBoostClassifier(SVC(C=60, gamma=1 / 3), n_estimators=5).fit(scale(ROWS), LABELS)
    votes = theirs.estimator_weights_[: len(theirs.estimators_)]
    model = fitted("boosted-svm", machines=5)
    assert len(votes) > 1 and model.votes_ == pytest.approx(votes / votes.sum())
    assert np.array_equal(model.predict(ROWS), theirs.predict(scale(ROWS)))


def test_bagging_averages_different_machines():
    model = fitted("bagged-svm")
    margins = np.array([machine.decision_function(scale(ROWS)) for machine in model.machines_])
    assert len(np.unique(margins[:, 0])) == 25
    assert model.predict_proba(ROWS)[:, 1] == pytest.approx(
        (1 / (1 + np.exp(-2 * margins))).mean(0)
    )


def test_fcm_svm_trains_on_the_centres_alone():
    model, (centres, _) = fitted("fcm-svm", clusters=2, fuzziness=1.5), cmeans(scale(ROWS), 2, 1.5)
    assert by_first_column(model.machine_.support_vectors_) == pytest.approx(
        by_first_column(centres), abs=0.01
    )


def test_fcm_based_svm_weighs_the_memberships_of_each_class_s_clusters():
    model, rows = fitted("fcm-based-svm", clusters=2, fuzziness=2.0), scale(ROWS)
    for label, ours in enumerate(np.split(model.centres_, 2)):
        expected = by_first_column(cmeans(rows[label == LABELS], 2)[0])
        assert by_first_column(ours) == pytest.approx(expected, abs=0.02)
    basis = skfuzzy.cmeans_predict(rows.T, model.centres_, 2, 1e-9, 2)[0].T / model.spread_
    margin = basis @ model.machine_.coef_[0] + model.machine_.intercept_
    assert model.predict_proba(ROWS)[:, 1] == pytest.approx(1 / (1 + np.exp(-2 * margin)))
    assert model.machine_.shape_fit_ == (64, 4)


def test_two_levels_learn_what_one_linear_level_cannot():
    rows = np.random.default_rng(0).normal(size=(200, 2))
    tissue = np.where(rows[:, 0] > 0, "dense", "fatty")
    labels = (rows[:, 1] > 0) ^ (tissue == "dense")
    model = CLASSIFIERS["two-level"](base="lda").fit(rows, labels, tissue=[None, *tissue[1:]])
    assert (
        model.score(rows, labels) > 0.9 > CLASSIFIERS["lda"]().fit(rows, labels).score(rows, labels)
    )
    rows, labels, tissue, lda = rows[1:], labels[1:], tissue[1:], CLASSIFIERS["lda"]
    upper = lda().fit(rows, tissue).predict_proba(rows).T
    lower = [lda().fit(rows[tissue == t], labels[tissue == t]) for t in ("dense", "fatty")]
    expected = sum(
        p * given.predict_proba(rows)[:, 1] for p, given in zip(upper, lower, strict=True)
    )
    assert model.predict_proba(rows)[:, 1] == pytest.approx(expected)
    with pytest.raises(UserError, match="density"):
        model.fit(rows, labels)


def least_pair(errors, base):
    transforms = {}
    for one, other in combinations(range(len(errors)), 2):
        lifted = (base ** errors[one] - 1) * (base ** errors[other] - 1) / (base - 1)
        t_norm = np.log(1 + lifted) / np.log(base)
        transforms[one, other] = np.sum(t_norm * np.exp(-t_norm * np.exp(-t_norm)))
    return min(transforms.items(), key=lambda item: item[1])


@pytest.mark.parametrize(
    ("error", "formula"),
    [
        ("plain", lambda a, x, b: a - b),
        ("exponential", lambda a, x, b: x * (np.exp(-a) - np.exp(-b))),
        ("sigmoid", lambda a, x, b: x * (1 / (1 + np.exp(-a)) - 1 / (1 + np.exp(-b)))),
    ],
)
def test_hanman_equals_equations_22_to_27(error, formula):
    rows, labels = np.random.default_rng(1).random((46, 24)) * np.repeat([2, 1], 12), LABELS[:40]
    model = CLASSIFIERS["hanman"](error=error, paired=True).fit(rows[:40], labels)
    for row in rows[40:]:
        errors = np.abs(formula(rows[:40, :12], rows[:40, 12:], row[:12]))
        pairs, least = zip(*(least_pair(errors[labels == k], 2) for k in (0, 1)), strict=True)
        winner = np.argmin(least)
        assert model.transforms([row])[0][0] == pytest.approx(least, rel=1e-4)
        assert model.predict([row]) == winner
        (found,), (deciding,) = model.transforms([row])
        assert list(deciding[found.argmin()]) == [2 * n + winner for n in pairs[winner]]


@pytest.mark.parametrize(("base", "spread"), [(1.1, 1), (2, 0.01), (2, 3), (20, 1), (20, 3)])
@pytest.mark.parametrize("elements", [1, 200, 10**6])
def test_the_pair_search_is_exact_in_chunks_of_any_size(base, spread, elements):
    train, test = np.split(np.random.default_rng(2).random((30, 20)) * spread, [25])
    least, pairs = least_transforms(train, np.ones_like(train), test, base=base, elements=elements)
    expected = [least_pair(np.abs(train - row), base) for row in test]
    assert least == pytest.approx([transform for _, transform in expected], rel=1e-4)
    assert list(map(tuple, pairs)) == [pair for pair, _ in expected]
