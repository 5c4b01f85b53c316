import cv2
import mahotas
import numpy as np
import pyefd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.feature import graycoprops
from skimage.measure import regionprops
from sklearn.decomposition import PCA

from mammoviewer.methods.features import haralick, nine
from mammoviewer.methods.features.components import with_components
from mammoviewer.methods.features.fourier import (
    elliptic_coefficients,
    fourier_features,
    fourier_names,
    fourier_outline,
)
from mammoviewer.methods.features.information_sets import information_map, information_row
from mammoviewer.methods.segment.mass import segment_mass
from mammoviewer.methods.segment.regions import boundary
from mammoviewer.methods.segment.thresholds import THRESHOLDS

Y, X = np.indices((120, 120)) - 60
STAR = np.hypot(X, Y) < 40 + 8 * np.cos(5 * np.arctan2(Y, X))


@pytest.fixture(scope="module")
def texture():
    noise = cv2.GaussianBlur(np.random.default_rng(0).random((120, 120)), (0, 0), 2, sigmaY=1)
    return cv2.normalize(noise, None, 0, 1, cv2.NORM_MINMAX).astype(np.float32)


def test_nine_features_agree_with_scikit_image_and_the_equations(texture):
    mass = segment_mass(0.1 + 0.4 * texture + 0.45 * (np.hypot(X + Y / 2, 1.5 * Y) < 40))
    found = dict(zip(nine.NAMES, nine.nine_features(mass), strict=True))
    region = regionprops(mass.mask.astype(int))[0]
    codes = np.minimum((mass.grey - mass.grey.min()) / np.ptp(mass.grey) * 8, 7).astype(np.uint8)
    matrix, pairs = np.zeros((8, 8, 1, 1)), mass.mask[:, :-1] & mass.mask[:, 1:]
    np.add.at(matrix, (codes[:, :-1][pairs], codes[:, 1:][pairs]), 1)
    background, mu = mass.grey[~mass.mask].mean(), mass.enhanced.astype(float)
    perimeter = np.abs(mu[:, 1:] - mu[:, :-1]).sum() + np.abs(mu[1:] - mu[:-1]).sum()
    circularity = 4 * np.pi * region.area / region.perimeter_crofton**2
    assert found.pop("circularity") == pytest.approx(circularity, rel=0.03)
    assert found == pytest.approx(
        {
            "axis ratio": region.axis_minor_length / region.axis_major_length,
            "contrast": (background - mass.grey[mass.mask].mean()) / background,
            "homogeneity": graycoprops(matrix, "homogeneity")[0, 0],
            "correlation": graycoprops(matrix, "correlation")[0, 0],
            "energy": graycoprops(matrix, "ASM")[0, 0],
            "fuzzy area": mu.sum(),
            "fuzzy perimeter": perimeter,
            "fuzzy compactness": mu.sum() / perimeter**2,
        },
        rel=1e-3,
    )


def test_a_disc_is_circular_and_a_star_is_not():
    disc, star = (nine.nine_features(segment_mass(m * 1.0))[0] for m in (np.hypot(X, Y) < 40, STAR))
    assert disc > 0.98 and star < 0.75


@pytest.mark.parametrize("levels", [8, 256])
def test_haralick_agrees_with_mahotas(texture, levels):
    codes = np.minimum(texture * levels, levels - 1).astype(np.uint8)
    theirs = mahotas.features.haralick(codes, use_x_minus_y_variance=True)[[0, 3, 2, 1]]
    ours = haralick.haralick_features(texture, levels=levels).reshape(6, 13)
    assert np.delete(ours[:4], 8, 1) == pytest.approx(
        theirs[:, [0, 2, 1, 8, 4, 5, 6, 7, 9, 10, 11, 12]]
    )
    assert ours[0, 8] == pytest.approx(np.abs(np.diff(codes.astype(int))).mean())
    assert ours[4:] == pytest.approx(np.array([ours[:4].mean(0), ours[:4].var(0)]))
    assert len(set(haralick.NAMES)) == 78


def test_haralick_keeps_to_the_mask(texture):
    expected = haralick.haralick_features(texture[:, :60])
    assert haralick.haralick_features(texture, X < 0) == pytest.approx(expected)


def test_elliptic_coefficients_agree_with_pyefd():
    points = boundary(STAR)
    closed = np.vstack([points, points[:1]])
    centre, coefficients = elliptic_coefficients(points, 15)
    assert coefficients == pytest.approx(pyefd.elliptic_fourier_descriptors(closed, 15))
    assert centre == pytest.approx(pyefd.calculate_dc_coefficients(closed))


def test_the_polar_series_recovers_a_planted_harmonic():
    found = dict(zip(fourier_names(8, "polar"), fourier_features(STAR, 8, "polar"), strict=True))
    assert found.pop("mean radius") == pytest.approx(39.5, abs=0.3)
    assert found.pop("a5") == pytest.approx(8, abs=0.3)
    assert np.abs(list(found.values())).max() < 0.3


@pytest.mark.parametrize("series", ["elliptic", "polar"])
def test_fourier_outlines_gain_detail_and_ignore_place(series):
    def misfit(harmonics):
        x, y = (fourier_outline(STAR, harmonics, series) - 60.5).T
        return np.abs(np.hypot(x, y) - 39.5 - 8 * np.cos(5 * np.arctan2(y, x))).max()

    assert misfit(2) > 6 and misfit(15) < 1
    features = fourier_features(STAR, series=series)
    assert fourier_features(np.roll(STAR, (7, -5), (0, 1)), series=series) == pytest.approx(
        features, abs=1e-9
    )
    nudged = STAR.copy()
    nudged[13:20, 74] = nudged[-20:-8, 74] = True  # Moves the first point of the boundary.
    assert np.abs(fourier_features(nudged, series=series) - features).max() < 2.5


def test_appended_components_agree_with_scikit_learn():
    rows = np.random.default_rng(0).normal(size=(30, 6)) * np.arange(1, 7)
    mean, matrix = with_components(rows[:20], 2)
    widened = (rows[20:] - mean) @ matrix
    assert np.array_equal(widened[:, :6], rows[20:] - mean)
    assert np.abs(widened[:, 6:]) == pytest.approx(
        np.abs(PCA(2).fit(rows[:20]).transform(rows[20:]))
    )


def test_information_sets_follow_equations_6_7_and_10():
    image = np.kron([[0.5, 1.0]], np.ones((4, 4)))
    maps = np.array([[[5.0, 1.0]], [[3.0, 2.0]]])  # F is 1, 0.
    expected = {
        "resnet-m": [1.5, 1],
        "1r": [0.75, 1],
        "1s": [0.679179, 0.731059],
        "type-2": [0.5, 0],
    }
    for kind, values in expected.items():
        assert information_map(image, maps, kind)[0] == pytest.approx(values)
    assert information_row(image, maps, "1r") == pytest.approx([0.75, 1, 0.5, 1])
    assert not information_map(image, np.ones((2, 1, 2)), "type-2").any()


@given(
    st.data(), st.tuples(st.integers(1, 5), st.integers(1, 5)), st.sampled_from(list(THRESHOLDS))
)
def test_tiny_flat_and_empty_regions_give_finite_features(data, shape, threshold):
    roi = data.draw(arrays(float, shape, elements=st.sampled_from([0, 0.3, 1])))
    tissue = data.draw(arrays(bool, shape))
    mass = segment_mass(roi, "ifs", threshold, tissue=tissue)
    rows = [nine.nine_features(mass), haralick.haralick_features(roi, tissue)]
    for series in ("elliptic", "polar"):
        rows += [fourier_features(tissue, 3, series), fourier_outline(tissue, 3, series).ravel()]
    assert np.isfinite(np.concatenate(rows)).all()
