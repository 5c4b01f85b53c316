import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.errors import Refusal, UserError
from mammoviewer.imaging.arrays import Box
from mammoviewer.models.batch import predict_all
from mammoviewer.models.evaluation.protocols import evaluate
from mammoviewer.models.library import find_model, find_recipe
from mammoviewer.models.model_file import (
    checksum,
    header_checksum,
    read_card,
    read_model,
    write_model,
)
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.result_tables import score_rows
from mammoviewer.models.run import Run
from mammoviewer.models.train import train
from mammoviewer.project.predictions import StoredPrediction, predictions_of, store_prediction
from mammoviewer.project.store import Project
from tests.models.labelled import PATIENTS, quick
from tests.projects import opened


def shipped(name):
    return load_model(find_model(name), Run())


def rewritten(source, target, change):
    arrays = load_file(source)
    with safe_open(source, "numpy") as file:
        card = json.loads(file.metadata()["mammoviewer"])
    card["version"] = 2
    change(card, arrays)
    card["arrays_checksum"] = checksum(arrays)
    card["checksum"] = header_checksum(card)
    save_file(arrays, target, {"mammoviewer": json.dumps(card)})
    return target


def scores_in(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_a_saved_model_gives_the_scores_that_its_card_was_measured_with(
    labelled, tmp_path, command
):
    options = ("--project", labelled, "--task", "malignancy", "--split", "train")
    status, out, _ = command("train", "fourier-random-forest", *options, "-o", tmp_path / "m")
    model = load_model(tmp_path / "m", Run())
    tested = evaluate(opened(labelled), model.card.recipe, "malignancy", Run(), protocol="split")
    assert status == 0 and model.card.performance in out
    assert model.card.figures == tested.figures and model.card.figures["n"] == 4
    assert (model.card.data.cases, model.card.data.synthetic) == (8, True)
    with Project(labelled) as project:
        for case in tested.cases:
            (finding,) = project.readings.truth(case.image_id).readings[0].findings
            said = predict(model, project.images.get(case.image_id).load(), finding.outline, Run())
            assert said.probabilities == pytest.approx(case.probabilities)
            assert "demonstration" in said.notes[0]


@pytest.mark.slow
def test_a_model_names_its_deciding_images_but_no_patient_or_path(
    labelled, tmp_path, small_backbones
):
    card = train(
        opened(labelled), quick(find_recipe("hanman-1r")), "density", tmp_path / "m", Run()
    )
    content = card.path.read_bytes()
    assert b"Secret" not in content and labelled.stem.encode() not in content
    with Project(labelled) as project:
        record = project.images.get(5)
    said = predict(load_model(card.path, Run()), record.load(), None, Run())
    assert record.digest in [case["digest"] for case in said.details["deciding"]]
    assert {case["label"] for case in said.details["deciding"]} == {said.label} == {"d"}


@pytest.mark.slow
def test_the_same_seed_gives_the_same_file(labelled, tmp_path):
    recipe = quick(find_recipe("fourier-bagged-svm"))
    files = [
        train(
            opened(labelled), recipe, "malignancy", tmp_path / str(n), Run(seed=seed)
        ).path.read_bytes()
        for n, seed in enumerate((1, 1, 2))
    ]
    assert files[0] == files[1] != files[2]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda card, _: card.update(version=4), "newer MammoViewer"),
        (lambda card, _: card.pop("task"), "damaged"),
        (lambda _, arrays: arrays.pop("rows"), "damaged"),
        (lambda card, _: card["recipe"].update(classify="os:system"), "must be one of k-means"),
        (
            lambda card, _: card["recipe"].update(
                classify={"step": "scikit-learn", "name": "Popen"}
            ),
            "must be one of",
        ),
    ],
)
def test_a_changed_file_is_refused_by_name(tmp_path, change, words):
    path = rewritten(find_model("fuzzy-masses"), tmp_path / "changed", change)
    with pytest.raises(UserError, match=f"changed: .*{words}"):
        load_model(path, Run())


@pytest.mark.parametrize("content", [b"", pickle.dumps({"a": 1}), b"\xff" * 64, None])
def test_what_is_no_model_is_refused(tmp_path, content):
    cut_off = find_model("fuzzy-masses").read_bytes()[:-100]
    (tmp_path / "m").write_bytes(cut_off if content is None else content)
    with pytest.raises(UserError, match="m: is damaged, or is not a MammoViewer model"):
        load_model(tmp_path / "m", Run())


def test_one_changed_bit_is_noticed(tmp_path):
    content = bytearray(find_model("fuzzy-masses").read_bytes())
    content[-5000] ^= 1
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(UserError, match="its numbers have changed"):
        load_model(tmp_path / "m", Run())


def with_header(source, target, change):
    with safe_open(source, "numpy") as file:
        card = json.loads(file.metadata()["mammoviewer"])
    change(card)
    save_file(load_file(source), target, {"mammoviewer": json.dumps(card)})
    return target


def as_format_1(card):
    del card["arrays_checksum"], card["ancestors"]
    card.update(version=1, performance="Held-out AUC 1.00")


@pytest.mark.parametrize(
    "change",
    [
        lambda card: card["classes"].reverse(),
        lambda card: card["recipe"]["input"].update(margin=0.5),
        lambda card: card["data"].update(credit=""),
        lambda card: card.update(version=1, performance="Held-out AUC 1.00"),
    ],
)
@pytest.mark.parametrize("new", [True, False])
def test_a_changed_header_is_noticed_in_a_new_file_and_a_once_shipped_one(tmp_path, change, new):
    source = Path(__file__).with_name("stored") / "fuzzy-masses-format-1.mvmodel"
    if new:
        write_model(tmp_path / "new", *read_model(source))
        source = tmp_path / "new"
    assert read_card(with_header(source, tmp_path / "same", lambda card: None)).task == "malignancy"
    with pytest.raises(UserError, match="m: is damaged: its card has changed"):
        read_card(with_header(source, tmp_path / "m", change))


def test_a_new_file_cannot_pass_for_an_old_one(tmp_path):
    write_model(tmp_path / "new", *read_model(find_model("fuzzy-masses")))
    with pytest.raises(UserError, match="m: is damaged"):
        load_model(with_header(tmp_path / "new", tmp_path / "m", as_format_1), Run())


def test_swapped_classes_are_noticed_in_a_users_old_file(tmp_path):
    old = Path(__file__).with_name("stored") / "hanman-1s-format-1.mvmodel"
    assert read_card(old).classes == ("benign", "malignant")
    with pytest.raises(UserError, match="its card has changed"):
        read_card(with_header(old, tmp_path / "m", lambda card: card["classes"].reverse()))


def test_a_classifier_that_now_fits_differently_is_noticed(tmp_path):
    def shift(_, arrays):
        arrays["probes"] = arrays["probes"] + 0.1

    path = rewritten(find_model("fuzzy-masses"), tmp_path / "m", shift)
    assert "Scores differ by up to 0.10" in load_model(path, Run()).notes[0]


def test_training_never_writes_over_something_that_is_no_model(editable, command):
    before = editable.read_bytes()
    options = ("--project", editable, "--task", "malignancy", "-o", editable)
    assert "never overwritten" in command("train", "fuzzy-masses", *options)[2]
    assert editable.read_bytes() == before


def test_the_first_recipe_outlines_a_mass_from_a_box_or_an_outline(unseen):
    truth = Outline.polygon(unseen.rings[0])
    box = Outline.box(*truth.bounds.grown(0.2 * truth.bounds.width, 0.2 * truth.bounds.height))
    boxed, outlined = (
        predict(shipped("fuzzy-masses"), unseen.image, o, Run()) for o in (box, truth)
    )
    found, real = (each.mask(unseen.image.shape) for each in (boxed.outlines[0], truth))
    assert 2 * (found & real).sum() / (found.sum() + real.sum()) > 0.75
    assert boxed.score == pytest.approx(outlined.score) and len(boxed.features) == 9
    assert boxed.performance.startswith("Held-out AUC 0.") and boxed.device == "cpu"


@pytest.mark.parametrize(
    ("outline", "kind", "words"),
    [
        (None, Kind.MASS, "judges a region"),
        (Outline.point(150, 330), Kind.MASS, "too small"),
        (Outline.box(150, 330, 151, 331), Kind.MASS, "too small"),
        (Outline.box(120, 300, 200, 380), Kind.CALCIFICATION, "knows only: mass"),
    ],
)
def test_what_a_mass_model_refuses(unseen, outline, kind, words):
    with pytest.raises(Refusal, match=words):
        predict(shipped("fuzzy-masses"), unseen.image, outline, Run(), kind)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["rank-r", "ant-cuckoo-windows"])
def test_a_map_fills_in_and_is_highest_near_the_mass(name, unseen, labelled, tmp_path):
    parts, path = [], find_model(name)
    if name == "ant-cuckoo-windows":  # The shipped one knows film's texture, not a phantom's.
        path = train(
            opened(labelled), quick(find_recipe(name)), "abnormality", tmp_path / "m", Run()
        ).path
    said = predict(load_model(path, Run()), unseen.image, None, Run(show=parts.append))
    (shown,) = said.maps

    def filled(values):
        return np.count_nonzero(values != 255 if shown.classes else values)

    assert 0 < filled(parts[0].values) < filled(parts[-1].values) == filled(shown.values)
    mass = Outline.polygon(unseen.rings[0]).mask(shown.values.shape, shown.box)
    heat = (shown.values == 1) if shown.classes else shown.values
    breast = unseen.image.tissue(shown.box, shown.values.shape)
    scored = breast if shown.classes else heat > 0  # Windows at the skin are left at 0.
    assert heat[mass].mean() > 1.5 * heat[scored & ~mass].mean()
    if said.outlines:
        centre = Outline.point(*said.outlines[0].bounds.centre)
        assert heat[centre.mask(heat.shape, shown.box)].item() == heat.max()


def test_a_refused_row_keeps_its_line(labelled, tmp_path, command):
    image = labelled.with_name("Secret1L.dcm")
    rows = [
        (image, "60,170,130,240"),
        (image, "200,5,235,40"),
        ("gone.png", "1,1,9,9"),
        (image, ",,,"),
    ]
    table = tmp_path / "t.csv"
    table.write_text("image,box_x0,box_y0,box_x1,box_y1\n" + "".join(f"{a},{b}\n" for a, b in rows))
    status, _, _ = command("predict", table, "--model", "fuzzy-masses", "-o", tmp_path / "out.csv")
    said = scores_in(tmp_path / "out.csv")
    assert status == 0 and [row["image"] for row in said] == [str(name) for name, _ in rows]
    assert 0 < float(said[0]["score"]) < 1 and not said[0]["reason"]
    assert [row["score"] for row in said[1:]] == ["", "", ""]
    assert "air" in said[1]["reason"] and said[2]["reason"] and "box" in said[3]["reason"]

    command(
        "predict",
        image,
        "--box",
        60,
        170,
        130,
        240,
        "--model",
        "fuzzy-masses",
        "-o",
        tmp_path / "one.csv",
    )
    assert scores_in(tmp_path / "one.csv")[0]["score"] == said[0]["score"]
    assert "never overwritten" in command("predict", table, "-o", table)[2]


@pytest.mark.slow
def test_a_project_is_classified_finding_by_finding(editable):
    rows = score_rows(predict_all(shipped("fuzzy-masses"), opened(editable), Run()))
    assert sum("score" in row for row in rows) == sum("reason" in row for row in rows) == PATIENTS
    with Project(editable) as project:
        (stored,) = predictions_of(project, 1)
        assert stored.region == project.readings.truth(1).readings[0].findings[0].outline
        assert stored.prediction.score == rows[0]["score"]
        assert project.scores.models() == ["fuzzy-masses"]


def test_a_stored_result_comes_back_whole(editable):
    box, heat = Box(1.5, 2, 30, 40), np.random.default_rng(0).random((5, 7))
    maps = (
        Map("heat", box, heat),
        Map("kinds", box, np.array([[0, 1, 255]], np.uint8), ("a", "b")),
    )
    said = Prediction(
        "m",
        "t",
        0.25,
        "b",
        {"a": 0.75},
        (Outline.point(1, 2),),
        maps,
        (Mark(1, 2, 0.5),),
        notes=("n",),
    )
    with Project(editable) as project:
        store_prediction(project, StoredPrediction(1, said))
        back = predictions_of(project, 1)[0].prediction
    assert {**vars(back), "maps": ()} == {**vars(said), "maps": ()}
    assert back.maps[0].values == pytest.approx(heat, abs=0.002) and back.maps[0].box == box
    assert back.maps[1].values.tolist() == [[0, 1, 255]] and back.maps[1].classes == ("a", "b")
