"""The outliner, the scorer and the detector. test_every_recipe.py holds their invariances."""

import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

from mammoviewer import locations
from mammoviewer.domain.finding import Basis, Finding, Kind, Pathology
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark
from mammoviewer.domain.reading import Edit
from mammoviewer.errors import Cancelled, Refusal
from mammoviewer.exchange.columns import read_prompts
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.methods.networks.masses.packing import unpack
from mammoviewer.models import study_views
from mammoviewer.models.batch import predict_all
from mammoviewer.models.calibration import uncalibrated
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.examples import Example
from mammoviewer.models.library import default_model, find_model, find_recipe
from mammoviewer.models.masses import scorer
from mammoviewer.models.masses.base import BACKBONE_FILE, reviewer_in, without_reviewer
from mammoviewer.models.model_file import read_card, read_model
from mammoviewer.models.predict import Model, load_model, predict
from mammoviewer.models.result_tables import score_rows
from mammoviewer.models.run import Run
from mammoviewer.models.similar import similar_cases
from mammoviewer.models.steps.networks import DETECTOR, OUTLINER, SCORER
from mammoviewer.models.tasks.detect import Marked, operating_point
from mammoviewer.project.store import Project
from tests.models.earlier_phantom import earlier_phantom
from tests.projects import opened

TISSUE = (40, 460, 120, 540)
"""A box beside the mass of the fixture."""


def shipped(name):
    return load_model(find_model(name), Run())


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def loosened(outline):
    box = outline.bounds
    return Outline.box(*box.grown(0.2 * box.width, 0.2 * box.height))


@pytest.fixture(scope="module")
def mass():
    phantom = draw_phantom(lesions=[Lesion("round", 0.5, 0.2, 10)], shape=(800, 560), seed=5)
    return phantom.image, Outline.polygon(phantom.rings[0])


@pytest.fixture
def table(mass, tmp_path):
    """A good row, a prompt in air, a missing file and a colour picture."""
    image, truth = mass
    grey = (image.pixels >> 4).astype(np.uint8)
    cv2.imwrite(str(tmp_path / "a.png"), grey)
    cv2.imwrite(str(tmp_path / "colour.png"), cv2.applyColorMap(grey, cv2.COLORMAP_JET))
    good = ",".join(f"{x:.0f}" for x in (*loosened(truth).bounds, *truth.bounds.centre))
    path = tmp_path / "table.csv"
    path.write_text(
        "image,box_x0,box_y0,box_x1,box_y1,click_x,click_y\n"
        f"a.png,{good}\na.png,500,5,550,50,520,20\ngone.png,{good}\ncolour.png,{good}\n"
    )
    return path


def test_they_are_the_defaults_and_fit_in_60_megabytes():
    paths = [default_model(task) for task in ("outline", "malignancy", "detect")]
    assert [path.stem for path in paths] == [OUTLINER, SCORER, DETECTOR]
    weights = [*paths[0].parent.iterdir(), locations.resources() / BACKBONE_FILE]
    assert sum(path.stat().st_size for path in weights) < 60e6
    for card in map(read_card, paths):
        assert card.recipe.to_table() == find_recipe(card.name).to_table()
        assert "CC BY 3.0" in card.data.credit and card.limits and card.figures["intervals"]


@pytest.mark.parametrize("radius_mm", [3, 10, 35])
@pytest.mark.slow
def test_masses_of_every_size_are_marked_and_outlined(radius_mm):
    lesion = Lesion("round", 0.5, 0.1, radius_mm)
    phantom = draw_phantom(lesions=[lesion], view="CC", shape=(1600, 1000), density=0.1)
    image, truth = phantom.image, Outline.polygon(phantom.rings[0])
    for prompt, least in ((loosened(truth), 0.85), (Outline.point(*truth.bounds.centre), 0.75)):
        found = predict(shipped(OUTLINER), image, prompt, Run()).outlines[0]
        assert dice(found.mask(image.shape), truth.mask(image.shape)) > least
    marks = predict(shipped(DETECTOR), image, None, Run()).marks
    assert Marked.of(marks[:1], [truth]).masses[0] > 0


@pytest.mark.slow
def test_a_click_adds_or_cuts_only_near_itself(mass):
    image, truth = mass
    box, learner = truth.bounds, shipped(OUTLINER).learner
    (x, y), far = box.centre, np.s_[:, : int(box.x0 + 0.25 * box.width)]
    for click, adding in (((box.x1 + 8, y), True), ((box.x1 - 8, y), False)):
        changed = learner.corrected(image, truth, click, adding, Run())
        before, after = truth.mask(image.shape), changed.mask(image.shape)
        assert after[int(click[1]), int(click[0])] == adding and after[int(y), int(x)]
        assert not (before & ~after if adding else after & ~before).any()
        assert (before[far] == after[far]).all()
        assert len(list(changed.rings())) == 1


def test_the_scorer_refuses_what_is_no_mass(mass):
    (image, truth), model = mass, shipped(SCORER)
    x, y = truth.bounds.centre
    for outline, kind, words in (
        (truth, Kind.CALCIFICATION, "calcification"),
        (Outline.point(x, y), Kind.MASS, "point"),
        (Outline.box(x, y, x + 2, y + 2), Kind.MASS, "too small"),
        (Outline.box(0, 0, 400, 800), Kind.MASS, "too large"),
    ):
        with pytest.raises(Refusal, match=words):
            predict(model, image, outline, Run(), kind)


@pytest.mark.slow
def test_plain_tissue_gets_no_score_but_counts_in_an_evaluation(mass, command, table, tmp_path):
    (image, _), model = mass, shipped(SCORER)
    with pytest.raises(Refusal, match=r"^No mass seen here"):
        predict(model, image, Outline.box(*TISSUE), Run())
    finding = Finding(Outline.box(*TISSUE), Kind.MASS)
    example = Example(ImageRecord.of_file(tmp_path / "a.png"), (finding,), finding=finding)
    assert 0 < model.learner.predict_prepared([example], Run())[0, 1] < 0.5

    command("predict", tmp_path / "a.png", "--box", *TISSUE, "-o", tmp_path / "out.csv")
    (row,) = rows_of(tmp_path / "out.csv")
    assert not row["score"] and row["reason"].startswith("No mass seen here")


@pytest.mark.slow
def test_a_scorer_without_a_reviewer_keeps_the_scores_of_release_0_4():
    (image, truth), (card, arrays) = earlier_phantom(), read_model(find_model(SCORER))
    model = Model.of(card, without_reviewer(arrays))
    scores = [predict(model, image, o, Run()).score for o in (truth, Outline.box(*TISSUE))]
    assert scores == pytest.approx([0.18880, 0.09909], abs=1e-4)


@pytest.mark.slow
def test_a_mass_of_10_centimetres_is_scored():
    lesion = Lesion("spiculated", 0.4, 0.0, 50)
    phantom = draw_phantom(lesions=[lesion], view="CC", shape=(1600, 1000), density=0.1)
    box = loosened(Outline.polygon(phantom.rings[0]))
    assert box.bounds.height * phantom.image.mm_per_pixel > 140
    assert predict(shipped(SCORER), phantom.image, box, Run()).score > 0.5


@pytest.mark.slow
def test_fine_tuning_keeps_the_reviewer_and_calibrates_with_its_vote(labelled, monkeypatch):
    def calibration(scores, labels):
        given.append((scores[:, 1], labels))
        return uncalibrated(2)

    given, start = [], read_model(find_model(SCORER))[1]
    monkeypatch.setattr(scorer, "train_members", lambda members, cases, *_: np.zeros(len(cases)))
    monkeypatch.setattr(scorer, "fit_calibration", calibration)
    trial = Trial.of(opened(labelled), find_recipe(SCORER), "malignancy", Run())
    tuned = trial.learner.fit(trial.usable(trial.data.examples, Run()), Run(), start)
    before, after = (unpack(reviewer_in(arrays)) for arrays in (start, tuned))
    assert before and all(after[k] == pytest.approx(before[k], abs=0.01) for k in before)
    # The members gave 0 for every mass, so the difference is the reviewer's.
    ((scores, labels),) = given
    assert scores[labels == 1].mean() > scores[labels == 0].mean() + 0.1


@pytest.mark.slow
def test_a_spiculated_mass_scores_above_a_round_one_because_of_the_mass():
    scores = []
    for kind in ("round", "spiculated"):
        phantom = draw_phantom(lesions=[Lesion(kind, 0.5, 0.2, 10)], shape=(800, 560), density=0.1)
        truth = Outline.polygon(phantom.rings[0])
        prediction = predict(shipped(SCORER), phantom.image, truth, Run())
        drove = prediction.maps[0]
        near = loosened(truth).mask(drove.values.shape, drove.box)
        assert drove.values[near].mean() > drove.values[~near].mean()
        scores.append(prediction.score)
    assert scores[1] > scores[0] + 0.2


@pytest.mark.slow
def test_no_mark_or_heat_lands_on_a_label(mass):
    image, _ = mass
    pixels = image.pixels.copy()
    cv2.circle(pixels, (480, 90), 28, 3500, -1)
    prediction = predict(shipped(DETECTOR), replace(image, pixels=pixels), None, Run())
    assert prediction.marks and all(image.pixels[int(m.y), int(m.x)] for m in prediction.marks)
    assert prediction.maps[0].box.x1 < 450


@pytest.mark.parametrize("prompt", ["box", "click"])
@pytest.mark.slow
def test_outline_writes_a_mask_for_each_row(command, table, mass, tmp_path, prompt):
    status, out, _ = command("outline", table, "--prompt", prompt, "-o", tmp_path / "masks")
    assert status == 0 and "1 outlined; 3 refused" in out
    rows = rows_of(tmp_path / "masks/outlines.csv")
    assert [row["mask"] for row in rows] == ["a.png", "a-2.png", "", "colour.png"]
    assert [bool(row["reason"]) for row in rows] == [False, True, True, True]
    good, air = (cv2.imread(str(tmp_path / "masks" / name), 0) for name in ("a.png", "a-2.png"))
    assert dice(good > 0, mass[1].mask(mass[0].shape)) > 0.85
    assert air.shape == good.shape and not air.any()


@pytest.mark.parametrize("method", ["ellipse", "otsu"])
def test_outline_offers_the_baselines(command, table, mass, tmp_path, method):
    command("outline", table, "--prompt", "box", "-o", tmp_path / "masks", "--method", method)
    found = cv2.imread(str(tmp_path / "masks/a.png"), 0) > 0
    assert dice(found, mass[1].mask(mass[0].shape)) > 0.7


def test_mistakes_get_one_line_and_overwrite_nothing(command, table, tmp_path):
    image, out = tmp_path / "a.png", tmp_path / "out"
    before = image.read_bytes()
    for arguments, words in (
        (("outline", table, "--prompt", "box", "-o", tmp_path), "overwritten"),
        (("outline", image, "--prompt", "click", "-o", out), "click_x"),
        (("outline", table, "--prompt", "box", "-o", out, "--method", "magic"), "otsu"),
        (("detect", table, "-o", image), "overwritten"),
        (("detect", image, "-o", out, "--model", SCORER), "makes no marks"),
    ):
        status, _, error = command(*arguments)
        assert status and words in error and len(error.strip().splitlines()) == 1, arguments
    assert image.read_bytes() == before and not out.exists()


@pytest.mark.slow
def test_detect_ranks_marks_and_keeps_the_rows_that_failed(command, table, mass, tmp_path):
    assert command("detect", table, "-o", tmp_path / "all.csv")[0] == 0
    *marks, gone, colour = rows_of(tmp_path / "all.csv")
    scores = [float(row["score"]) for row in marks]
    assert scores == sorted(scores, reverse=True) and len(set(scores)) == len(scores)
    assert to_geometry(mass[1]).contains(
        to_geometry(Outline.point(float(marks[0]["x"]), float(marks[0]["y"])))
    )
    assert gone["reason"] and "colour" in colour["reason"] and not colour["score"]
    command("detect", tmp_path / "a.png", "--min-score", scores[0] - 0.01, "-o", tmp_path / "1.csv")
    assert [row["x"] for row in rows_of(tmp_path / "1.csv")] == [marks[0]["x"]]


def test_froc_of_a_known_case():
    mass = Outline.box(0, 0, 10, 10)
    images = [
        Marked.of([Mark(5, 5, 0.9), Mark(6, 6, 0.8), Mark(50, 5, 0.7)], [mass]),
        Marked.of([Mark(50, 5, 0.6), Mark(5, 5, 0.5), Mark(60, 5, 0.4)], [mass]),
        Marked.of([], [mass]),
        Marked.of([Mark(5, 5, 0.3)], []),
    ]
    assert operating_point(images, 0) == (0.7, 0, 1 / 3)
    assert operating_point(images, 0.5) == (0.4, 0.5, 2 / 3)
    assert operating_point(images, 5) == (0, 1, 2 / 3)


@pytest.mark.slow
def test_screening_resumes_where_it_stopped(editable, monkeypatch):
    searched, model = [], shipped(DETECTOR)

    def counted(model, image, *rest):
        searched.append(image.header.patient_id + image.header.side)
        return predict(model, image, *rest)

    def stop_at_the_second(done, text):
        if text.startswith("Image 2"):
            raise Cancelled

    monkeypatch.setattr(study_views, "predict", counted)
    with pytest.raises(Cancelled):
        score_rows(predict_all(model, opened(editable), Run(stop_at_the_second), image_ids=[1, 2]))
    with_mass, clear = score_rows(predict_all(model, opened(editable), Run(), image_ids=[1, 2]))
    assert len(searched) == len(set(searched)) == 2
    assert with_mass["score"] > clear["score"]


@pytest.mark.slow
def test_similar_cases_are_proven_and_of_other_patients(editable):
    with Project(editable) as project:
        records = project.images.all()
        asked, doubted = (project.readings.of_image(records[i].id)[0] for i in (2, 6))
        opinion = replace(doubted.findings[0], basis=Basis.OPINION)
        project.readings.apply(doubted, Edit("Doubt", (opinion,)))
    example = Example(records[2], (), finding=asked.findings[0])
    *_, matches = similar_cases(opened(editable), shipped(SCORER), example, Run())
    assert len(matches) == 6
    assert not {match.record.id for match in matches} & {records[2].id, records[6].id}
    assert {match.finding.pathology for match in matches[:3]} == {Pathology.MALIGNANT}


def shortened(name, **values):
    recipe = find_recipe(name)
    return recipe.with_step("network", name, **{**recipe.stages["network"].values, **values})


@pytest.mark.parametrize("name", [OUTLINER, SCORER, DETECTOR])
@pytest.mark.slow
def test_training_repeats_with_its_seed(labelled, name):
    recipe, run = shortened(name, epochs=0.01, fine_epochs=0.01, batch=2), Run()
    # From the start, the scorer would download its second backbone.
    start = read_model(find_model(name))[1] if name == SCORER else None
    trial = Trial.of(opened(labelled), recipe, recipe.tasks[0], run)
    examples = trial.usable(trial.data.examples[:12], run)
    first, again = (trial.learner.fit(examples, Run(seed=3), start) for _ in range(2))
    other = trial.learner.fit(examples, Run(seed=4), start)
    assert all(np.array_equal(first[key], again[key]) for key in first)
    assert not all(np.array_equal(first[key], other[key]) for key in first)


@pytest.mark.slow
def test_fine_tuning_starts_from_the_shipped_model(command, labelled, tmp_path):
    recipe, target = tmp_path / "short.toml", tmp_path / "mine.mvmodel"
    recipe.write_text(shortened(OUTLINER, fine_epochs=2, batch=16).to_toml())
    options = ("--project", labelled, "--task", "outline", "--split", "train", "-o", target)
    assert command("train", recipe, *options, "--from", OUTLINER)[0] == 0
    (card, mine), (_, start) = read_model(target), read_model(find_model(OUTLINER))
    assert card.figures["dice_from_a_box"] > 0.75 and card.data.cases == 8
    assert not np.array_equal(mine["unet.head.weight"], start["unet.head.weight"])


@pytest.mark.slow
def test_accuracy_on_a_sample_of_real_test_films(data):
    """Catches a broken pipeline. benchmarks/mass_accuracy.py measures the whole split."""
    manifest = data / "cbis-ddsm/manifest.csv"
    pairs = zip(rows_of(manifest), read_prompts(manifest), strict=True)
    overlaps, found = [], []
    for row, prompt in [pair for pair in pairs if pair[0]["split"] == "test"][::49]:
        image = read_mammogram(prompt.path)
        truth = cv2.imread(str(manifest.parent / row["mask"]), 0) > 0
        prediction = predict(shipped(OUTLINER), image, Outline.box(*prompt.box), Run())
        overlaps.append(dice(prediction.outlines[0].mask(image.shape), truth))
        marks = predict(shipped(DETECTOR), image, None, Run()).marks
        found.append(any(truth[int(mark.y), int(mark.x)] for mark in marks[:2]))
    assert np.mean(overlaps) > 0.84 and np.mean(found) > 0.5
