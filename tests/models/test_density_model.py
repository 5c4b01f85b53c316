from dataclasses import replace

import numpy as np
import pytest

from mammoviewer.domain.study_result import DENSE_SHARE, DENSITY
from mammoviewer.errors import UserError
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.models.density import VIEW_SCORE, DensityLearner
from mammoviewer.models.library import default_model, find_model, find_recipe
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.run import Run
from mammoviewer.models.study_views import StudyView, predict_views
from mammoviewer.models.train import train
from tests.models.labelled import make_project
from tests.projects import opened

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    return load_model(find_model(DENSITY), Run())


def phantom(density=0.4, side="L", view="MLO", seed=0):
    return draw_phantom(density=density, side=side, view=view, shape=(512, 400), seed=seed).image


def details(model, image):
    said = predict(model, image, None, Run()).details
    return said[VIEW_SCORE], said[DENSE_SHARE]


def test_it_is_the_default_and_gives_four_probabilities_and_no_map(model):
    said = predict(model, phantom(), None, Run())
    assert default_model("density").stem == DENSITY and not said.maps
    assert list(said.probabilities) == list("abcd")
    assert sum(said.probabilities.values()) == pytest.approx(1)
    assert said.score == said.probabilities[said.label] == max(said.probabilities.values())


def test_more_gland_gives_a_higher_score_and_share(model):
    scores, shares = np.array([details(model, phantom(density)) for density in (0, 0.4, 1)]).T
    assert (np.diff(scores) > 0).all() and (np.diff(shares) > 0).all()


@pytest.mark.parametrize(
    ("change", "tolerance"),
    [
        (lambda pixels: pixels[:, ::-1], 0.02),
        (lambda pixels: pixels[::-1], 0.02),
        (np.rot90, 0.02),
        (lambda pixels: (2500 + pixels // 4) * (pixels > 0), 0.05),
        (lambda pixels: 4095 * (pixels / 4095) ** 0.6, 0.1),
        (lambda pixels: 4095 * (pixels / 4095) ** 1.6, 0.1),
    ],
    ids=["mirrored", "upside down", "on its side", "no window", "lighter", "darker"],
)
def test_the_way_an_image_is_stored_hardly_changes_the_result(model, change, tolerance):
    """Classes lie about 0.5 apart in the score."""
    image = phantom()
    pixels = np.ascontiguousarray(change(image.pixels), np.uint16)
    header = replace(image.header, rows=len(pixels), columns=pixels.shape[1], spacing=None)
    score, share = details(model, replace(image, pixels=pixels, header=header))
    assert score == pytest.approx(details(model, image)[0], abs=tolerance)
    assert share == pytest.approx(details(model, image)[1], abs=tolerance / 2)


def test_a_study_gets_one_answer_for_each_breast(model):
    images = [
        phantom(density, side, view, seed)
        for side, density in (("R", -0.4), ("L", 1.5))
        for seed, view in enumerate(("CC", "MLO"))
    ]
    views = [StudyView(image.header, lambda image=image: image) for image in images]
    rcc, rmlo, lcc, lmlo = answers = predict_views([model], views, Run())[0]
    assert rcc.probabilities == rmlo.probabilities and lcc.probabilities == lmlo.probabilities
    assert rcc.label < lcc.label and lcc.details[DENSE_SHARE] != lmlo.details[DENSE_SHARE]
    again = model.learner.in_study([(i.header, a) for i, a in zip(images, answers, strict=True)])
    assert [a.probabilities for a in again] == [a.probabilities for a in answers]


def test_a_user_trains_it_on_their_own_project(tmp_path):
    project, path = opened(make_project(tmp_path)), tmp_path / "mine.mvmodel"
    card = train(project, find_recipe(DENSITY), "density", path, Run(), split="train")
    assert card.classes == ("a", "d") and card.figures["accuracy"] == 1
    for density, label in ((0.05, "a"), (0.9, "d")):
        image = draw_phantom(view="CC", shape=(400, 240), density=density, seed=99).image
        assert predict(load_model(path, Run()), image, None, Run()).label == label


def test_classes_are_ordered_by_density_and_not_by_name():
    learner = DensityLearner(find_recipe(DENSITY), "density", ("dense", "fatty", "glandular"))
    arrays = {"weights": np.zeros(1152), "cuts": np.array([1.0, 2]), "width": np.array(0.2)}
    for score, label in ((0.5, "fatty"), (1.5, "glandular"), (2.5, "dense")):
        learner.load(arrays | {"bias": np.array(score)}, Run())
        assert learner.predict(phantom(), None, Run()).label == label
    with pytest.raises(UserError, match="whose order it knows"):
        DensityLearner(find_recipe(DENSITY), "density", ("high", "low"))
