"""The calcification detector, on phantoms whose particles are known."""

import csv
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Role
from mammoviewer.domain.study_result import CALCIFICATIONS
from mammoviewer.errors import Refusal
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.header import Spacing, SpacingBasis
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.imaging.stack import read_frame
from mammoviewer.methods.calcifications.clusters import FEATURES
from mammoviewer.methods.calcifications.rule import Bag, fit_rule, scores
from mammoviewer.models.calcifications import RULE
from mammoviewer.models.library import find_model
from mammoviewer.models.model_file import read_model
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.run import Run
from mammoviewer.project.store import Project
from tests.calcified import CLUSTER, MIDDLE, calcified, in_pixels
from tests.models.test_every_recipe import check_refusals

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    return load_model(find_model(CALCIFICATIONS), Run())


@pytest.fixture(scope="module")
def detect(model):
    return lambda image: predict(model, image, None, Run())


def with_spacing(image, row, column=None):
    spacing = row and Spacing(row, column or row, SpacingBasis.MANIFEST)
    return replace(image, header=replace(image.header, spacing=spacing))


def check_cluster(mark, places, pixels):
    """Each drawn particle is found once, to within this many pixels."""
    gaps = cdist(places, mark.particles)
    assert gaps.shape == (len(places),) * 2
    assert gaps.min(axis=1).max() < pixels
    assert shapely.contains_xy(to_geometry(mark.outline), *places.T).all()


@pytest.mark.parametrize("rows", [1200, 1700, 2400, 4800])
def test_a_cluster_is_counted_and_measured_at_any_spacing(model, detect, rows):
    image = calcified(rows=rows)
    said = detect(image)
    best, *others = said.marks
    check_cluster(best, in_pixels(image, CLUSTER), in_pixels(image, 0.25))
    assert (best.kind, said.score) == (Kind.CALCIFICATION, best.score)
    assert best.extent_mm == pytest.approx(8, abs=0.3)
    assert (best.x, best.y) == pytest.approx(in_pixels(image, MIDDLE), abs=in_pixels(image, 1.5))
    assert best.score > model.card.cut_off > max((mark.score for mark in others), default=0)


def test_flips_contrast_and_a_missing_spacing_change_little(detect):
    image = calcified()
    places, (rows, columns) = in_pixels(image, CLUSTER), image.shape
    expected = detect(image).score
    for pixels, moved in (
        (image.pixels[:, ::-1], places * (-1, 1) + (columns, 0)),
        (image.pixels[::-1], places * (1, -1) + (0, rows)),
        (image.pixels // 3, places),
        ((4095 * (image.pixels / 4095) ** 1.6).astype(np.uint16), places),
    ):
        said = detect(replace(image, pixels=pixels.copy()))
        check_cluster(said.marks[0], moved, 2)
        assert said.score == pytest.approx(expected, abs=0.05)
    bare = detect(with_spacing(image, None))
    check_cluster(bare.marks[0], places, 2)
    assert bare.marks[0].extent_mm is None
    assert "scale was guessed" in " ".join(bare.notes)


def test_oblong_pixels_give_true_places_and_extent(detect):
    image = calcified()
    mm, (rows, columns) = image.header.spacing.row, image.shape
    pixels = cv2.resize(image.pixels, (2 * columns, rows), interpolation=cv2.INTER_CUBIC)
    wide = replace(image, pixels=pixels, header=replace(image.header, columns=2 * columns))
    best = detect(with_spacing(wide, mm, mm / 2)).marks[0]
    check_cluster(best, in_pixels(image, CLUSTER) * (2, 1), 3)
    assert best.extent_mm == pytest.approx(8, abs=0.3)


def test_two_clusters_get_a_mark_each(detect):
    small = CLUSTER[2:8] + np.array([-10, 30])
    image = calcified(np.vstack([CLUSTER, small]))
    for mark, places in zip(detect(image).marks[:2], (CLUSTER, small), strict=True):
        check_cluster(mark, in_pixels(image, places), 2)


def _vessel():
    rng = np.random.default_rng(0)
    along = rng.uniform(-20, 20, 150)
    places = (
        MIDDLE + np.outer(along, (0.8, 0.6)) + np.outer(rng.choice([-0.7, 0.7], 150), (-0.6, 0.8))
    )
    return {
        "places": places,
        "lines": [(MIDDLE - (20, 15), MIDDLE + np.array([20, 15]), 1.4, 0.012)],
    }


def _crossing_fibres():
    ways = np.random.default_rng(0).normal(0, 9, (12, 2))
    return [(at - way, at + way, 0.2, 0.03) for at, way in zip(CLUSTER, ways, strict=False)]


HARMLESS = {
    "nothing": {"places": ()},
    "vessel": _vessel(),
    "coarse": {"places": MIDDLE + 2 * (CLUSTER[::3] - MIDDLE), "size": 0.7, "contrast": 0.4},
    "scattered": {"places": MIDDLE + 11 * (CLUSTER - MIDDLE)},
    "fibres": {"places": (), "lines": _crossing_fibres()},
    "clip": {"places": (), "lines": [(MIDDLE, MIDDLE + 3, 0.6, 0.6)]},
    "scratch": {"places": (), "lines": [(MIDDLE - 15, MIDDLE + 12, 0.1, 0.3)]},
}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_is_no_cluster_stays_under_the_cut_off(model, detect, name):
    assert detect(calcified(**HARMLESS[name])).score < model.card.cut_off


def test_a_cluster_at_the_skin_ranks_below_the_same_one_inside(detect):
    at_skin = CLUSTER - MIDDLE + (55, 45)
    inner, outer = detect(calcified(np.vstack([CLUSTER, at_skin]))).marks[:2]
    assert inner.y > outer.y == pytest.approx(45 * 1700 / 240, abs=20)


def test_the_chest_wall_is_not_taken_for_skin(model, detect):
    said = detect(calcified(CLUSTER - (50, 0), contrast=0.12))
    assert len(said.marks[0].particles) == len(CLUSTER)
    assert said.score > model.card.cut_off


def test_the_cluster_of_the_demo_phantom_is_shown(model, detect):
    phantom = draw_phantom(lesions=[Lesion("calcifications", radius_mm=7)])
    best = detect(phantom.image).marks[0]
    assert shapely.contains_xy(shapely.Polygon(phantom.rings[0]), best.x, best.y)
    assert best.score > model.card.cut_off


def test_an_image_too_coarse_for_particles_is_refused(detect):
    small = calcified(rows=640)
    with pytest.raises(Refusal, match=r"too coarse.* 0\.38 mm"):
        detect(small)
    for spacing in (None, 1.0):  # A spacing of 1 is often a placeholder.
        with pytest.raises(Refusal, match=r"too coarse.*1000 pixels"):
            detect(with_spacing(small, spacing))


def test_an_image_without_any_particle_scores_0(model):
    image = calcified(())
    smooth = replace(image, pixels=cv2.GaussianBlur(image.pixels, (0, 0), 8))
    said = model.learner.predict(smooth, None, Run())
    assert (said.score, said.marks) == (0, ())


def test_what_every_model_refuses(model):
    check_refusals(model, {"as it is": (calcified(), None, None)})


def test_a_real_cluster_on_a_bare_film(model, detect, data):
    best = detect(read_frame(data / "mini-mias/mdb241.png")).marks[0]
    assert np.hypot(best.x - 453, best.y - (1024 - 678)) < 38
    assert best.score > model.card.cut_off


def test_detect_writes_a_row_for_the_cluster(command, tmp_path):
    image = calcified()
    cv2.imwrite(str(tmp_path / "a.png"), (image.pixels >> 4).astype(np.uint8))
    table = tmp_path / "marks.csv"
    assert command("detect", tmp_path / "a.png", "--model", CALCIFICATIONS, "-o", table)[0] == 0
    best = next(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert (float(best["x"]), float(best["y"])) == pytest.approx(in_pixels(image, MIDDLE), abs=10)


def test_with_one_cluster_a_bag_the_fit_is_logistic_regression():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, len(FEATURES)))
    truth = features[:, 0] - features[:, 3] + rng.logistic(size=300) > 0.5
    bags = [Bag(row[None], bool(label)) for row, label in zip(features, truth, strict=True)]
    rule = fit_rule(bags, np.zeros(len(FEATURES) + 1), 1.0)
    expected = LogisticRegression(C=1.0).fit(features, truth).predict_proba(features)[:, 1]
    assert scores(rule, features) == pytest.approx(expected, abs=0.005)


def test_training_learns_which_clusters_a_reader_outlines(command, tmp_path):
    """Here the reader outlines only the clusters at the skin."""
    path, at_skin = tmp_path / "own.mvproj", CLUSTER - MIDDLE + (55, 45)
    with Project(path, create=True) as project:
        reader = project.readers.ensure("Truth", Role.TRUTH)
        for patient in range(6):
            image = calcified(np.vstack([CLUSTER, at_skin]), rows=1200, seed=patient)
            file = tmp_path / f"{patient}.dcm"
            phantom_dataset(image, patient=f"P{patient}").save_as(file, enforce_file_format=True)
            reading = project.readings.get(project.images.add(ImageRecord.of_file(file)).id, reader)
            finding = Finding(Outline.box(*in_pixels(image, (49, 40, 61, 50))), Kind.CALCIFICATION)
            project.readings.apply(reading, Edit("Truth", (finding,)))
    recipe, own = tmp_path / "free.toml", tmp_path / "own.mvmodel"
    recipe.write_text(f'input = "image"\n[network]\nstep = "{CALCIFICATIONS}"\nspread = 10\n')
    options = ("--project", path, "--task", "calcifications")
    assert command("train", recipe, *options, "-o", own)[0] == 0
    best = predict(load_model(own, Run()), image, None, Run()).marks[0]
    assert best.y == pytest.approx(in_pixels(image, 45), abs=10)
    shipped, trained = read_model(find_model(CALCIFICATIONS))[1], read_model(own)[1]
    assert [name for name in shipped if not np.array_equal(shipped[name], trained[name])] == [RULE]
    status, out, _ = command("evaluate", CALCIFICATIONS, *options, "--folds", "2", "--json")
    assert (status, json.loads(out)["share_found_at_one_false_mark"]) == (0, 1)
