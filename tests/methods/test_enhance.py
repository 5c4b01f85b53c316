import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from mammoviewer.errors import UserError
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.histogram import Histogram


@pytest.fixture(scope="module")
def pixels():
    random = np.random.default_rng(0)
    return np.round(np.append(random.beta(5, 9, 3000), random.beta(9, 4, 1000)) * 255) / 255


def s_curve(x, c):
    return np.array([v * v / c if v <= c else 1 - (1 - v) ** 2 / (1 - c) for v in x])


def orthopair(x, q, strength):
    t = x**q
    mu = np.exp(strength) * t / (1 + (np.exp(strength) - 1) * t)
    nu = (1 - t) / (1 + (np.exp(2 * strength + 1) - 1) * t)
    return s_curve(mu, mu.mean()), np.mean((1 - mu - nu) * np.exp(mu + nu))


def scaled(pixels):
    return (pixels - pixels.min()) / np.ptp(pixels)


def five_outputs(x, crossover=0.5, strengths=(1, 1, 1)):
    sets = [orthopair(x, q, strength)[0] for q, strength in enumerate(strengths, 1)]
    return np.sort([x**2, s_curve(x, crossover), *sets], axis=0)[::-1]


def test_histogram_of_stepped_data_is_exact(pixels):
    histogram, (levels, counts) = Histogram.of(pixels), np.unique(pixels, return_counts=True)
    assert histogram.levels == pytest.approx(levels)
    assert np.array_equal(histogram.counts, counts)
    assert Histogram.of(pixels, pixels > 0.5).total == (pixels > 0.5).sum()


def test_mapping_merges_levels_and_coarsening_keeps_the_mean(pixels):
    mapped = Histogram.of(pixels).mapped(lambda grey: np.round(1 - grey, 1))
    assert (np.diff(mapped.levels) > 0).all() and mapped.total == len(pixels)
    coarse = Histogram.of(pixels).coarse(16)
    assert len(coarse.levels) <= 16
    assert coarse.levels @ coarse.shares == pytest.approx(pixels.mean())


@pytest.mark.parametrize(
    ("name", "values", "formula"),
    [
        ("lh-con", {}, lambda x: x**2),
        ("lh-xww", {"crossover": 0.3}, lambda x: s_curve(x, 0.3)),
        ("ifs", {"strength": 0.7}, lambda x: orthopair(x, 1, 0.7)[0]),
        ("pfs", {"strength": 2}, lambda x: orthopair(x, 2, 2)[0]),
        ("ffs", {"strength": 4}, lambda x: orthopair(x, 3, 4)[0]),
        ("owa-hk", {}, lambda x: np.array([0.36, 0.28, 0.2, 0.12, 0.04]) @ five_outputs(x)),
        (
            "owa-ga",
            {"weight_1": 1.0, "weight_5": 0.4, "xww_crossover": 0.2, "pfs_strength": 3},
            lambda x: np.array([5, 1, 1, 1, 2]) / 10 @ five_outputs(x, 0.2, (1, 3, 1)),
        ),
    ],
)
def test_curves_equal_the_formulas_worked_per_pixel(pixels, name, values, formula):
    curve = ENHANCERS[name].curve(Histogram.of(pixels), **values)
    assert curve(pixels) == pytest.approx(formula(scaled(pixels)), abs=1e-9)
    assert curve(pixels.astype(np.float32).reshape(40, 100)).dtype == np.float32


@pytest.mark.parametrize("name", ["lh-xww", "ifs", "pfs", "ffs"])
def test_genetic_algorithm_finds_the_grid_optimum(pixels, name):
    (parameter,), x = ENHANCERS[name].parameters, scaled(pixels[::4])
    grid = np.linspace(parameter.low, parameter.high, 101)
    if name == "lh-xww":
        fitness = [s_curve(x, c).var() for c in grid]
    else:
        fitness = [orthopair(x, ["ifs", "pfs", "ffs"].index(name) + 1, each)[1] for each in grid]
    found, evolution = ENHANCERS[name].search(Histogram.of(x), seed=3)
    assert found[parameter.name] == pytest.approx(grid[np.argmax(fitness)], abs=grid[1] - grid[0])
    assert (np.diff(evolution.fitness.max(1)) >= -1e-12).all()
    assert found == ENHANCERS[name].optimise(Histogram.of(x), seed=3)


def test_evolved_weights_match_a_constrained_solver(pixels):
    histogram = Histogram.of(pixels)
    found = ENHANCERS["owa-ga"].optimise(histogram)
    strengths = [found[f"{name}_strength"] for name in ("ifs", "pfs", "ffs")]
    outputs = five_outputs(scaled(pixels), found["xww_crossover"], strengths)
    equalised = np.array([(pixels < p).mean() + (pixels == p).mean() / 2 for p in pixels])
    best = minimize(
        lambda weights: np.mean((weights @ outputs - equalised) ** 2) * 1000,
        np.full(5, 0.2),
        bounds=[(0, 1)] * 5,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
    )
    ours = ENHANCERS["owa-ga"].curve(histogram, **found)(pixels)
    assert np.mean((ours - equalised) ** 2) * 1000 == pytest.approx(best.fun, rel=0.02)


@pytest.mark.slow
@given(st.lists(st.integers(0, 65535), max_size=6), st.sampled_from(list(ENHANCERS)))
def test_any_curve_rises_within_zero_and_one(codes, name):
    enhancer, histogram = ENHANCERS[name], Histogram.of(np.array(codes) / 65535)
    ends = [{p.name: getattr(p, end) for p in enhancer.parameters} for end in ("low", "high")]
    for values in (enhancer.optimise(histogram), *ends):
        output = enhancer.curve(histogram, **values)(np.linspace(-1, 2, 301))
        assert 0 <= output[0] <= output[-1] <= 1
        assert all(after >= before - 1e-9 for before, after in itertools.pairwise(output))


def test_a_wrong_parameter_is_named(pixels):
    with pytest.raises(UserError, match="crossover is 2"):
        ENHANCERS["lh-xww"].curve(Histogram.of(pixels), crossover=2)


def test_the_preview_needs_no_heavy_library():
    code = (
        "import sys, mammoviewer.methods.segment.mass;"
        "print(*{'scipy', 'skimage', 'sklearn', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
