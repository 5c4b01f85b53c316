"""What every recipe has to do, whoever wrote it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from mammoviewer import locations
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.study_result import CALCIFICATIONS
from mammoviewer.errors import Refusal
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.models.backbones import missing_backbones
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.library import find_recipe
from mammoviewer.models.model_file import Card, read_card, write_model
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.run import Run
from tests.models.labelled import make_project, quick
from tests.projects import opened

SHIPPED = {path.stem: path for path in sorted(locations.resources().glob("models/*.mvmodel"))}
UNSHIPPED = sorted(
    {path.stem for path in locations.resources().glob("recipes/*.toml")}
    - {read_card(path).recipe.name for path in SHIPPED.values()}
)


def copies_of(pixels, box, folder, template):
    """The same 8-bit film in other files, each with its box and the way back to the first."""

    def png(name, array):
        cv2.imwrite(str(folder / f"{name}.png"), array)
        return read_mammogram(folder / f"{name}.png")

    dataset = phantom_dataset(template)
    for keyword in ("ImagerPixelSpacing", "PixelPaddingValue", "PatientOrientation"):
        delattr(dataset, keyword)
    dataset.set_pixel_data(4095 - pixels.astype(np.uint16) * 16, "MONOCHROME1", 12)
    dataset.PresentationLUTShape = "INVERSE"
    dataset.save_as(folder / "inverse.dcm", enforce_file_format=True)
    larger, width = (
        cv2.resize(pixels, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC),
        pixels.shape[1],
    )
    return {
        "as it is": (png("plain", pixels), box, (1, 1)),
        "four times the size": (png("large", larger), box.scaled(4, 4), (0.25, 0.25)),
        "12 bits": (png("deep", pixels.astype(np.uint16) * 16), box, (1, 1)),
        "MONOCHROME1": (read_mammogram(folder / "inverse.dcm"), box, (1, 1)),
        "mirrored": (
            png("mirrored", pixels[:, ::-1]),
            Outline.box(*box.scaled(-1, 1, width).bounds),
            (-1, 1, width),
        ),
    }


def copies_of_phantom(phantom, folder):
    box = Outline.box(*Outline.polygon(phantom.rings[0]).bounds.grown(12))
    return copies_of((phantom.image.pixels >> 4).astype(np.uint8), box, folder, phantom.image)


@pytest.fixture(scope="module")
def phantom_copies(unseen, tmp_path_factory):
    return copies_of_phantom(unseen, tmp_path_factory.mktemp("copies"))


@pytest.fixture(scope="module")
def film_copies(data, unseen, tmp_path_factory):
    pixels = cv2.imread(str(data / "cbis-ddsm/images/P_00016_LEFT_CC.jpg"), cv2.IMREAD_GRAYSCALE)
    box = Outline.box(251, 510, 336, 585)
    return copies_of(pixels, box, tmp_path_factory.mktemp("copies"), unseen.image)


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """At one resolution a model learns its pixel noise, which real data would not allow."""
    return make_project(tmp_path_factory.mktemp("varied"), heights=(400, 600, 900))


def picture(said, back, shape):
    """The result's first map, blurred over a millimetre, on the grid of the first copy."""
    shown, whole = said.maps[0], np.zeros(shape)
    box = Outline.box(*shown.box).scaled(*back).bounds.whole(shape)
    values = (shown.values == 1) if shown.classes else shown.values
    values = values[:, ::-1] if back[0] < 0 else values
    whole[box.slices] = cv2.resize(values.astype(np.float32), box.shape[::-1])
    return cv2.GaussianBlur(whole, (0, 0), 3)


def changes_of_score(models, copies, name):
    for model in models:
        a, b = (predict(model, *copies[each][:2], Run()).score for each in ("as it is", name))
        yield abs(a - b)


def check_invariance(models, copies, tolerance, other_masses=()):
    """`models` are fits of one recipe. The bound is on the median change of their scores."""
    (first, box, _), *_ = copies.values()
    originals = [predict(model, first, box, Run()) for model in models]
    expected = originals[0]
    assert expected.score is None or 0 <= expected.score <= 1
    for name, (image, outline, back) in list(copies.items())[1:]:
        said, *_ = results = [predict(model, image, outline, Run()) for model in models]
        if expected.score is not None:
            changes = [abs(a.score - b.score) for a, b in zip(originals, results, strict=True)]
            changes += [c for other in other_masses for c in changes_of_score(models, other, name)]
            assert np.median(changes) <= tolerance, name
        if expected.outlines:
            a = expected.outlines[0].mask(first.shape)
            b = said.outlines[0].scaled(*back).mask(first.shape)
            assert 2 * (a & b).sum() / (a.sum() + b.sum()) > 0.9, name
        if expected.maps:
            a, b = picture(expected, (1, 1), first.shape), picture(said, back, first.shape)
            assert np.abs(a - b).sum() <= 0.35 * (a + b).sum() / 2, name
        if expected.marks:
            mark, best = said.marks[0], expected.marks[0]
            place = Outline.point(mark.x, mark.y).scaled(*back).bounds.centre
            assert place == pytest.approx((best.x, best.y), abs=12), name


def check_refusals(model, copies):
    image, box, _ = copies["as it is"]
    raw = replace(image, header=replace(image.header, for_processing=True))
    flat = replace(image, pixels=np.full_like(image.pixels, 90))
    for wrong, words in (
        (replace(image, colour=True), "colour"),
        (raw, "FOR PROCESSING"),
        (flat, "blank"),
    ):
        with pytest.raises(Refusal, match=words):
            predict(model, wrong, box, Run())
    if model.card.recipe.unit != "image":
        width = image.shape[1]
        with pytest.raises(Refusal, match="air"):
            predict(model, image, Outline.box(width - 45, 5, width - 5, 45), Run())
        with pytest.raises(Refusal, match="outside the image"):
            predict(model, image, box.moved(5000, 0), Run())


@pytest.mark.slow
# The film is too coarse for calcifications, whose own tests check the same on finer images.
@pytest.mark.parametrize("name", [name for name in SHIPPED if name != CALCIFICATIONS])
def test_shipped_model_on_a_real_film(name, film_copies):
    if missing_backbones(read_card(SHIPPED[name]).recipe.backbones):
        pytest.skip("its backbone has not been downloaded")
    model = load_model(SHIPPED[name], Run())
    assert not model.notes
    check_invariance([model], film_copies, 0.06)
    check_refusals(model, film_copies)


@pytest.mark.slow
@pytest.mark.parametrize("name", UNSHIPPED)
def test_recipe_trained_on_phantoms(
    name, varied, unseen, phantom_copies, tmp_path, request, monkeypatch
):
    recipe = quick(find_recipe(name))
    if recipe.backbones:
        request.getfixturevalue("small_backbones")
    # Recipes that describe images alike then share their features.
    monkeypatch.setattr(locations, "cache_folder", lambda: varied.parent.with_suffix(".cache"))
    whole = recipe.unit == "image" and "density" in recipe.tasks
    run, task = Run(), "density" if whole else recipe.tasks[0]
    trial = Trial.of(opened(varied), recipe, task, run)
    examples, models = trial.usable(trial.data.examples, run), []
    # What a random search picks from 24 images is a draw, so one draw is too small a sample.
    searches = "select" in recipe.stages and recipe.stages["select"].step.name != "exhaustive"
    for seed in range(5 if searches else 1):
        path, arrays = tmp_path / f"{seed}.mvmodel", trial.fit(examples, Run(seed=seed))
        write_model(path, Card(recipe, task, trial.learner.classes), arrays)
        models.append(load_model(path, run))
    assert not models[0].notes
    # A forest's score moves in steps, so one mass is too small a sample.
    seeds = range(4 if "random-forest" in name else 0)
    others = (draw_phantom(lesions=unseen.lesions, shape=(600, 420), seed=seed) for seed in seeds)
    check_invariance(models, phantom_copies, 0.1, [copies_of_phantom(p, tmp_path) for p in others])
    check_refusals(models[0], phantom_copies)
