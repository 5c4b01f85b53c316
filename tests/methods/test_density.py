import cv2
import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import cohen_kappa_score

from mammoviewer.domain.kappa import cohen
from mammoviewer.errors import Refusal
from mammoviewer.methods.density.area import DenseArea
from mammoviewer.methods.density.grading import Grades, Scorer, breast_scores
from mammoviewer.methods.density.tissue import Tissue

Y, X = np.mgrid[-200:200, 0:260] + 0.5
RADIUS = np.hypot(X, Y)
BREAST, NONE = RADIUS < 190, np.zeros(X.shape, bool)
SKIN = 0.025 * BREAST.sum() ** 0.5
WITHIN_SKIN = (RADIUS < 190 - SKIN) & (X > SKIN)


def gland(radius):
    return np.hypot(X - 85, Y) < radius


def drawn(dense, fat=0.3):
    """A half disc of grainy fat with a bright skin line, and dense tissue where `dense` says."""
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 0.03, X.shape), (0, 0), 1)
    return ((fat + 0.3 * dense + 0.4 * (RADIUS > 187) + grain) * BREAST).astype(np.float32)


def share_of(values, muscle=NONE):
    return DenseArea.of(Tissue.of(values, BREAST, muscle)).share()


@pytest.mark.parametrize("radius", [25, 50, 75])
@pytest.mark.parametrize("thinning", [False, True])
def test_the_dense_share_is_the_drawn_one(radius, thinning):
    fat = 0.1 + 0.4 * np.clip((190 - RADIUS) / 40, 0, 1) if thinning else 0.3
    known = gland(radius).sum() / WITHIN_SKIN.sum()
    assert share_of(drawn(gland(radius), fat)) == pytest.approx(known, abs=0.015)


def test_grainy_fat_alone_is_not_split_in_two():
    assert share_of(drawn(NONE)) < 0.05


def test_fat_that_thickens_towards_the_chest_wall_is_not_dense():
    fat = 0.3 + 0.1 * np.clip(1.6 - np.hypot(X, 0.8 * Y) / 100, 0, 1) - 0.05 * (Y < -110)
    assert share_of(drawn(NONE, fat)) < 0.1


def test_a_black_margin_behind_the_chest_wall_changes_nothing():
    values = drawn(gland(50), 0.1 + 0.4 * np.clip((190 - RADIUS) / 40, 0, 1))
    padded = (np.pad(plane, ((0, 0), (6, 0))) for plane in (values, BREAST, NONE))
    assert DenseArea.of(Tissue.of(*padded)).share() == pytest.approx(share_of(values), abs=0.005)


@pytest.mark.parametrize(
    "curve",
    [lambda v: 0.7 + 0.2 * v, np.sqrt, np.square, lambda v: 1 / (1 + np.exp(5 - 10 * v))],
    ids=["no window", "root", "square", "sigmoid"],
)
def test_a_tone_curve_keeps_the_share(curve):
    values = drawn(gland(60))
    assert share_of(curve(values) * BREAST) == pytest.approx(share_of(values), abs=0.01)


def test_a_window_that_clips_nothing_keeps_the_networks_picture():
    first, second = (
        Tissue.of(values, BREAST, NONE).picture(126, 224)[0]
        for values in (drawn(gland(60)), 0.7 + 0.1 * drawn(gland(60)))
    )
    assert first.shape == (224, 126) and np.abs(first - second).max() < 1e-4


def test_the_muscle_counts_neither_as_dense_nor_as_breast():
    muscle = X < -Y * 0.5 - 10
    known = gland(50).sum() / (WITHIN_SKIN & ~muscle).sum()
    assert share_of(drawn(gland(50) | muscle), muscle) == pytest.approx(known, abs=0.015)


def test_an_implant_is_left_out_and_a_gland_is_not():
    dense, implant = np.hypot(X - 135, Y) < 30, RADIUS < 90
    tissue = Tissue.of(np.where(implant, np.float32(1), drawn(dense)), BREAST, NONE)
    known = dense.sum() / (WITHIN_SKIN & ~implant).sum()
    assert tissue.implant and not tissue.counted[implant].any()
    assert DenseArea.of(tissue).share() == pytest.approx(known, abs=0.015)
    assert not Tissue.of(drawn(gland(60)), BREAST, NONE).implant


@pytest.mark.parametrize(("breast", "muscle"), [(NONE, NONE), (RADIUS < 5, NONE), (BREAST, BREAST)])
def test_too_little_tissue_is_refused(breast, muscle):
    with pytest.raises(Refusal, match="too little"):
        Tissue.of(drawn(NONE), breast, muscle)


def test_with_one_style_the_scorer_is_ridge_regression():
    random = np.random.default_rng(1)
    features, ranks = random.normal(3, 2, (60, 9)), random.integers(0, 4, 60)
    scaled = (features - features.mean(0)) / features.std(0)
    expected = Ridge(alpha=0.5 * 60).fit(scaled, ranks).predict(scaled)
    scores = Scorer.fitted(features[:, None], ranks, 0.5).score(features)
    assert scores == pytest.approx(expected, abs=1e-5)


def test_the_scorer_ignores_a_feature_that_restyling_moves():
    ranks = np.arange(200) % 4
    features = np.tile(ranks[:, None, None], (1, 3, 2)).astype(float)
    features[:, :, 1] += (-1, 0, 1)
    steady, moved = Scorer.fitted(features, ranks, 0.1).weights
    assert steady > 0.85 and abs(moved) < 0.02


def test_each_class_is_called_as_often_as_readers_gave_it_and_changes_at_its_cut():
    random = np.random.default_rng(2)
    ranks = np.repeat(range(4), (10, 40, 40, 10))
    scores = ranks + random.normal(0, 0.5, 100)
    grades = Grades.fitted(scores, ranks, 4)
    assert np.bincount(grades.probabilities(scores).argmax(1)).tolist() == [10, 40, 40, 10]
    assert grades.probabilities(grades.cuts - 1e-6).argmax(1).tolist() == [0, 1, 2]
    assert grades.probabilities(grades.cuts + 1e-6).argmax(1).tolist() == [1, 2, 3]
    # For normal scores a unit apart, the true width is their variance.
    assert grades.width == pytest.approx(0.25, abs=0.08)


def test_breasts_that_are_alike_draw_together_and_a_different_one_stays():
    sides = ["R", "L", "R", "L", None]
    assert breast_scores(sides, [1.3, 1.5, 1.5, 1.5, 3]) == pytest.approx(
        [1.45] * 4 + [3], abs=0.01
    )
    assert breast_scores(sides, [0.7, 2.4, 0.9, 2.4, 3])[:2] == pytest.approx([0.8, 2.4], abs=0.01)
    assert breast_scores(["L", "L"], [1, 2]).tolist() == [1.5, 1.5]


def test_linear_kappa_agrees_with_scikit_learn():
    first, second = np.random.default_rng(3).integers(0, 4, (2, 50))
    kappa = cohen(list(zip(first, second, strict=True)), 4, weighted=True, power=1)
    assert kappa.value == pytest.approx(cohen_kappa_score(first, second, weights="linear"))
