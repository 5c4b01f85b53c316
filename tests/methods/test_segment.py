import numpy as np
import pytest
import skfuzzy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage
from skimage.filters import threshold_isodata, threshold_otsu

from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.histogram import Histogram
from mammoviewer.methods.segment.grey_clusters import fuzzy_segment
from mammoviewer.methods.segment.mass import segment_mass
from mammoviewer.methods.segment.regions import fill_holes, largest_region
from mammoviewer.methods.segment.thresholds import THRESHOLDS, ultrafuzziness

DISC = np.hypot(*(np.indices((64, 64)) - 30)) < 16


@pytest.fixture(params=range(3))
def codes(request):
    random = np.random.default_rng(request.param)
    blurred = ndimage.gaussian_filter(DISC * 100.0, 2 + request.param)
    return np.clip(60 + blurred + random.normal(0, 12, DISC.shape), 0, 255).astype(np.uint8)


def foreground(name, image, **values):
    return image >= THRESHOLDS[name].find(Histogram.of(image), **values)


def test_otsu_and_global_agree_with_scikit_image(codes):
    assert np.array_equal(foreground("otsu", codes / 255), codes > threshold_otsu(codes))
    found = foreground("global", codes / 255, tolerance=0.0)
    fixed_points = threshold_isodata(codes, return_all=True)
    assert any(np.array_equal(found, codes > level) for level in fixed_points)


@pytest.mark.parametrize(("alpha", "beta"), [(2, 2), (1, 3.5)])
def test_type_2_equals_equations_1_to_3(codes, alpha, beta):
    image = (codes / 255) ** 2
    low, high, levels = image.min(), image.max(), np.unique(image)[1:-1]
    expected = []
    for peak in levels:
        rising, falling = (image - low) / (peak - low), (high - image) / (high - peak)
        mu = np.where(image <= peak, rising**alpha, falling**beta)
        expected.append(np.mean(mu**0.25 - mu**4))
    histogram = Histogram(*np.unique(image, return_counts=True))
    assert ultrafuzziness(histogram, alpha, beta)[1:-1] == pytest.approx(expected)
    level = THRESHOLDS["type-2"].find(histogram, alpha=alpha, beta=beta)
    assert np.array_equal(image >= level, image >= levels[np.argmax(expected)])


@pytest.mark.parametrize("fuzziness", [2.0, 1.5])
def test_fuzzy_c_means_agrees_with_scikit_fuzzy(codes, fuzziness):
    image = codes / 255
    centres, memberships, *_ = skfuzzy.cmeans(image.reshape(1, -1), 3, fuzziness, 1e-6, 999, seed=0)
    expected = memberships[np.argsort(centres[:, 0])].reshape(3, *image.shape)
    maps, found = fuzzy_segment(image, fuzziness=fuzziness)
    assert found == pytest.approx(np.sort(centres[:, 0]), abs=1e-5)
    assert np.abs(maps - expected).max() < 1e-4
    assert np.array_equal(foreground("fcm", image, fuzziness=fuzziness), expected.argmax(0) == 2)


def test_air_takes_no_part_in_a_fit(codes):
    framed, tissue = np.pad(codes / 255, 20), np.pad(np.ones(codes.shape, bool), 20)
    maps, centres = fuzzy_segment(framed, tissue)
    assert centres == pytest.approx(fuzzy_segment(codes / 255)[1])
    assert not maps[:, ~tissue].any()
    assert (segment_mass(framed, tissue=tissue).mask != np.pad(DISC, 20)).sum() < 0.2 * DISC.sum()


@given(arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9)), fill=st.nothing()))
def test_regions_agree_with_scipy(mask):
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    largest = largest_region(mask.T).T
    assert largest.sum() == max(np.bincount(labels.ravel())[1:], default=0)
    assert len(np.unique(labels[largest])) == min(count, 1)
    assert np.array_equal(fill_holes(mask), ndimage.binary_fill_holes(mask))


@pytest.mark.parametrize("enhancer", [*ENHANCERS, "none"])
def test_each_enhancer_leads_to_the_planted_mass(codes, enhancer):
    mask = segment_mass(codes / 255, enhancer).mask
    assert 2 * (mask & DISC).sum() / (mask.sum() + DISC.sum()) > 0.8


@given(st.lists(st.integers(0, 65535), max_size=5), st.sampled_from(list(THRESHOLDS)))
def test_thresholds_split_any_histogram_that_has_two_levels(codes, name):
    histogram = Histogram.of(np.array(codes) / 65535)
    level = THRESHOLDS[name].find(histogram)
    assert 0 <= level <= 1
    if name != "manual" and not histogram.is_flat:
        assert histogram.levels[0] < level <= histogram.levels[-1]
