"""HanmanNet-1S applies its sigmoid once, and a model that was stored with two keeps its scores."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from mammoviewer.methods.features.information_sets import information_row
from mammoviewer.models.library import find_recipe
from mammoviewer.models.model_file import Card, read_model, write_model
from mammoviewer.models.pipeline.fitting import FeatureTable, fit_pipeline
from mammoviewer.models.predict import Model
from mammoviewer.models.run import Run


def loaded(path):
    return Model.of(*read_model(path)).learner.pipeline


def test_the_recipe_follows_equations_22_and_25_to_27(tmp_path):
    random, recipe = np.random.default_rng(0), find_recipe("hanman-1s")
    greys, memberships = random.random((2, 5, 2, 2))
    memberships[:, 0] = 0, 1  # So that merging leaves them as they are.
    kind = recipe.stages["features"].values["kind"]
    rows = np.array(
        [information_row(x, f[None], kind) for x, f in zip(greys, memberships, strict=True)]
    )
    table = FeatureTable(rows[:4], np.array([0, 0, 1, 1]), np.arange(4), np.full(4, -1))
    arrays = fit_pipeline(recipe.with_step("calibrate", "none"), 2, table, Run()).arrays
    write_model(tmp_path / "m", Card(recipe, "malignancy", ("benign", "malignant")), arrays)

    sigmoids = expit(greys * (memberships + greys))
    errors = np.abs(greys * (sigmoids - sigmoids[4]))
    joint = np.log2(1 + (2 ** errors[[0, 2]] - 1) * (2 ** errors[[1, 3]] - 1))
    expected = (joint * np.exp(-joint * np.exp(-joint))).sum((1, 2))
    least, _ = loaded(tmp_path / "m").classifier.transforms(rows[4:])
    assert least[0] == pytest.approx(expected, rel=1e-3)


def test_a_model_of_format_1_keeps_its_scores():
    """Release 0.1.0 wrote the file, from 18 made-up rows, and gave these scores."""
    pipeline = loaded(Path(__file__).with_name("stored") / "hanman-1s-format-1.mvmodel")
    rows = [[0.55, 0.6, 0.7, 0.65, 0.3, 0.5, 0.7, 0.6], [0.8, 0.7, 0.75, 0.6, 0.9, 0.7, 0.8, 0.5]]
    said = pipeline.probabilities(np.array(rows), Run())
    assert said[:, 1] == pytest.approx([0.348796, 0.878846], abs=1e-4)
