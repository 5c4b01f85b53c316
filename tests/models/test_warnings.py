"""A model that did not beat guessing says so, and is no default."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import mammoviewer as mv
from mammoviewer.domain.outline import Outline
from mammoviewer.errors import UserError
from mammoviewer.models.card_text import card_rows
from mammoviewer.models.examples import Example
from mammoviewer.models.library import (
    card_of,
    default_model,
    find_model,
    is_default_choice,
    warning_of,
)
from mammoviewer.models.metrics import Outcome, figures_of, shortfall

CHANCE, COMMONEST = "no better than chance", "no better than always guessing the commonest class"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("fourier-svm", CHANCE),
        ("fuzzy-masses", COMMONEST),
        ("hanman-1r-pca", COMMONEST),
        ("rank-r", ""),
        ("ant-cuckoo-windows", ""),
        ("mass-malignancy", ""),
        ("mass-detector", ""),
    ],
)
def test_the_shipped_models_warn_by_their_figures(name, words):
    card = card_of(find_model(name))
    warning = warning_of(card)
    assert words in warning and bool(warning) == bool(words) != is_default_choice(card)
    assert dict(card_rows(card)).get("Warning", "") == warning


def test_the_hanman_model_is_never_the_default_for_density(monkeypatch):
    path = find_model("hanman-1r-pca")
    monkeypatch.setattr("mammoviewer.models.library._paths", lambda *_: {path.stem: path})
    with pytest.raises(UserError, match="no shipped model for density"):
        default_model("density", may_download=True)


@pytest.mark.parametrize(
    ("positive", "negative", "words"),
    [((0.6, 1), (0, 0.4), ""), ((0.3, 0.4), (0, 0.2), COMMONEST), ((0, 1), (0, 1), CHANCE)],
)
def test_any_models_figures_decide(positive, negative, words):
    """The second ranks every case right, and calls them all negative."""
    scores = [*np.linspace(*positive, 20), *np.linspace(*negative, 40)]
    outcomes = [
        Outcome(Example(None, (), group=str(n)), np.array([n < 20]), np.array([[1 - score, score]]))
        for n, score in enumerate(scores)
    ]
    warning = shortfall(figures_of(outcomes))
    assert words in warning and bool(warning) == bool(words)


def test_a_detectors_class_figures_say_nothing_of_guessing():
    figures = card_of(find_model("fourier-svm")).figures
    assert warning_of(replace(card_of(find_model("mass-detector")), figures=figures)) == ""


@pytest.mark.slow
def test_a_result_carries_the_warning_to_a_script_and_a_table(command, tmp_path):
    image, out = tmp_path / "a.dcm", tmp_path / "out.csv"
    box = Outline.polygon(mv.write_phantom(image, lesion="round")).bounds
    assert CHANCE in mv.load_model("fourier-svm").predict(image, box=box).notes[0]
    status, _, said = command("predict", image, "--model", "fourier-svm", "--box", *box, "-o", out)
    with out.open() as file:
        (row,) = csv.DictReader(file)
    assert status == 0 and said.count(CHANCE) == 1 and CHANCE in row["warning"]
