"""Measuring a trained model, alone and beside another."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import mammoviewer as mv
from mammoviewer.domain.reading import Edit
from mammoviewer.errors import UserError
from mammoviewer.models.evaluation.comparison import compared
from mammoviewer.models.library import find_model, find_recipe
from mammoviewer.models.metrics import Outcome
from mammoviewer.models.pipeline.learner import PipelineLearner
from mammoviewer.models.run import Run
from mammoviewer.models.train import train
from mammoviewer.project.store import Project
from tests.models.labelled import patient_number, set_column
from tests.models.test_evaluation import case
from tests.models.test_recipes import brightness_network, drop_in
from tests.projects import opened


@pytest.fixture
def mine(labelled, tmp_path):
    path = tmp_path / "mine.mvmodel"
    return mv.train(labelled, "texture-roi", "malignancy", path, split="train")


def test_the_figures_are_those_of_its_predictions_for_new_patients(
    labelled, mine, command, monkeypatch
):
    monkeypatch.delattr(PipelineLearner, "fit")
    status, out, _ = command("evaluate", "--model", mine.path, "--project", labelled, "--json")
    figures = json.loads(out)
    assert (status, figures["model"], figures["n"], figures["optimistic"]) == (0, "mine", 4, False)
    assert figures["left_out"]["of a patient whom mine has seen"] == 8
    model, project, losses = mv.load_model(mine.path), opened(labelled), []
    for record in project.images.in_split("test"):
        for finding in project.readings.truth(record.id).reading.findings:
            said = model.predict(mv.read_image(record.path), outline=finding.outline)
            losses.append(-np.log(said.probabilities[finding.pathology]))
    assert figures["log_loss"] == pytest.approx(np.mean(losses), rel=1e-3)


def test_its_own_patients_are_never_called_held_out(labelled, mine, monkeypatch, tmp_path):
    figures = mv.evaluate_model(labelled, mine.path, split="train").figures
    assert figures["optimistic"] and figures["n"] == 8
    assert "learned from every one" in figures["notes"][0]
    monkeypatch.setenv("MAMMOVIEWER_HOME", str(tmp_path / "another computer"))
    figures = mv.evaluate_model(labelled, mine.path).figures
    assert figures["optimistic"] and figures["n"] == 4 and "cannot be known" in figures["notes"][0]


def test_classes_that_the_model_lacks_are_left_out_or_refused(editable, tmp_path):
    model = mv.train(editable, "texture-image", "density", tmp_path / "m", split="train").path

    def call(density, patients):
        with Project(editable) as project:
            for record in project.images.all():
                if patient_number(record) in patients:
                    reading = project.readings.truth(record.id).reading
                    summary = replace(reading.summary, density=density)
                    project.readings.apply(reading, Edit("Density", summary=summary))

    call("b", [8])
    figures = mv.evaluate_model(editable, model).figures
    assert figures["n"] == 6 and figures["left_out"]["of a class that the model does not know"] == 2
    call("scattered", range(12))
    with pytest.raises(UserError, match="not those of m, which knows a, d"):
        mv.evaluate_model(editable, model)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ((), "either a RECIPE"),
        (("texture-roi", "--model", "fuzzy-masses"), "either a RECIPE"),
        (("texture-roi",), "needs --task"),
        (("--model", "texture-roi"), "is a recipe"),
        (("--model", "fuzzy-masses", "--folds", "3"), "only for a recipe"),
        (("--model", "fuzzy-masses", "--task", "density"), "for the task malignancy"),
        (("--model", "fuzzy-masses", "--task", "column:x"), "has no column x"),
        (("--model", "fuzzy-masses", "--against", "rank-r"), "cannot be compared"),
        (("--model", "fuzzy-masses", "--split", "other"), "its splits: test, train"),
    ],
)
def test_a_mistake_gets_one_line(labelled, command, options, words):
    status, out, error = command("evaluate", "--project", labelled, *options)
    assert (status, out, error.count("\n")) == (1, "", 1) and words in error


def test_two_models_are_measured_on_patients_new_to_both(labelled, mine, command):
    both = mv.evaluate_model(labelled, "fuzzy-masses", against=mine.path).figures
    alone = mv.evaluate_model(labelled, mine.path).figures
    assert both["n"] == 4 and both["comparison"]["figures"]["log_loss"] == alone["log_loss"]
    assert both["comparison"]["difference"]["log_loss"] == both["log_loss"] - alone["log_loss"]
    options = ("--model", "fuzzy-masses", "--against", mine.path, "--project", labelled)
    assert (
        "Too few patients to say whether it is better than mine" in command("evaluate", *options)[1]
    )


def test_a_network_from_elsewhere_is_measured_for_any_task_that_its_recipe_lists(editable):
    recipe = drop_in("own", 'input = "roi"\nnetwork = { step = "onnx", file = "n.onnx" }')
    brightness_network(recipe.with_name("n.onnx"), 2)
    set_column(editable, "spiky", lambda record: str(patient_number(record) % 2))
    by_truth, by_column = (
        mv.evaluate_model(editable, "own", task).figures for task in ("malignancy", "column:spiky")
    )
    assert by_truth["classes"] == ["benign", "malignant"] and by_truth["optimistic"]
    assert (by_column["n"], by_column["auc"]) == (12, by_truth["auc"])


def outcomes(truth, scores):
    return [
        Outcome(case(i, i // 2), truth[[i]], np.array([[1 - score, score]]))
        for i, score in enumerate(scores)
    ]


def test_the_interval_of_a_difference_is_paired_by_patient():
    random = np.random.default_rng(0)
    truth = np.repeat(random.integers(2, size=60), 2)
    noise = np.repeat(random.random(60), 2)
    old, new = (0.7 * noise + signal * truth for signal in (0.1, 0.18))
    comparison = compared(outcomes(truth, new), outcomes(truth, old), "old", 0)
    draws = (random.integers(60, size=60) * 2 for _ in range(600))
    gains = [roc_auc_score(truth[d], new[d]) - roc_auc_score(truth[d], old[d]) for d in draws]
    low, high = comparison["difference"]["intervals"]["auc"]
    assert (low, high) == pytest.approx(np.percentile(gains, (2.5, 97.5)), abs=0.015)
    # The old model's own interval holds the new one's figure, so only pairing shows the gain.
    assert comparison["figures"]["intervals"]["auc"][1] > roc_auc_score(truth, new)
    assert comparison["verdict"] == "better"
    for scores, verdict in ((new, "worse"), (old, "no clear difference")):
        assert compared(outcomes(truth, old), outcomes(truth, scores), "", 0)["verdict"] == verdict


@pytest.mark.slow
def test_a_fine_tuned_model_stands_beside_its_parent(labelled, tmp_path, command):
    name = "mass-outliner"
    recipe = find_recipe(name).with_step("network", name, fine_epochs=0.5, batch=8)
    options = {"split": "train", "start_from": find_model(name)}
    child = train(opened(labelled), recipe, "outline", tmp_path / "child", Run(), **options)
    parent = mv.evaluate_model(labelled, name, split="test").figures["dice_from_a_box"]
    comparison = child.figures["comparison"]
    assert comparison["figures"]["dice_from_a_box"] == pytest.approx(parent)
    gain = child.figures["dice_from_a_box"] - parent
    assert gain and comparison["difference"]["dice_from_a_box"] == pytest.approx(gain)
    assert f"better than {name}" in command("models", child.path)[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["ant-cuckoo-windows", "breast-density", "mass-detector", "mass-malignancy", "rank-r"],
)
def test_each_kind_of_shipped_model_is_measured(labelled, name):
    figures = mv.evaluate_model(labelled, name, split="test", by="side").figures
    assert figures["patients"] == 4 and sum(g["n"] for g in figures["by"]["side"]) == figures["n"]


def test_a_detector_needs_something_to_find(labelled):
    with pytest.raises(UserError, match="no test case with an outlined calcification"):
        mv.evaluate_model(labelled, "calcification-detector")


@pytest.mark.slow
def test_a_column_is_the_truth_for_a_breasts_suspicion(editable):
    set_column(editable, "cancer", lambda record: str(int(record.header.side == "L")))
    result = mv.evaluate_model(editable, "breast-suspicion", "column:cancer", split="test")
    assert [case.truth for case in result.cases].count("cancer") == 4 and result.figures["n"] == 8
    assert result.figures["optimistic"]
