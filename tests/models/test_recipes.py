import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mammoviewer.domain.outline import Outline
from mammoviewer.errors import UserError
from mammoviewer.models.evaluation.protocols import evaluate
from mammoviewer.models.library import all_models, all_recipes, find_recipe, user_recipes_folder
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.recipe import parse_recipe
from mammoviewer.models.run import Run
from mammoviewer.models.steps import estimators, registry
from mammoviewer.models.train import train
from tests.models.labelled import make_project, quick
from tests.projects import opened

PLUG_IN = Path(__file__).parents[2] / "examples" / "plug-in"
BASE = 'input = "roi"\nfeatures = "haralick"\n'


def drop_in(name, text):
    user_recipes_folder().mkdir(parents=True, exist_ok=True)
    path = user_recipes_folder() / f"{name}.toml"
    path.write_text(text, "utf-8")
    return path


def test_the_stored_parameters_are_the_estimators_own():
    advice = "run: python -m mammoviewer.models.steps.estimators"
    assert estimators.FILE.read_text("utf-8") == estimators.declared(), advice


def test_shipped_recipes_are_sound_and_survive_being_written_out():
    recipes, faults = all_recipes()
    assert not faults
    for recipe in recipes:
        assert parse_recipe(recipe.to_toml(), recipe.name).to_table() == recipe.to_table()


def test_each_paper_has_a_model_that_is_ready_to_run():
    cards, faults = all_models()
    assert not faults
    papers = {card.recipe.paper for card in cards if card.figures.get("protocol") == "split"}
    assert papers >= {"fuzzy-masses", "fcm-svm", "hanman-nets", "rank-r-fnn", "ant-cuckoo"}


@pytest.mark.slow
def test_the_window_can_list_recipes_and_cards_without_model_libraries():
    code = (
        "import sys; from mammoviewer.models import library, card_text, batch;"
        "from mammoviewer.models.evaluation import combinations, report;"
        "library.all_recipes(); [card_text.card_rows(c) for c in library.all_models()[0]];"
        "library.default_model('malignancy'); print({'torch', 'sklearn'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        check=True,
        cwd=PLUG_IN.parents[1],
    )
    assert done.stdout.strip() == "set()"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BASE + 'classify = "svn"', ["[classify]", "'svn'", "svm, network"]),
        (BASE + 'classifier = "svm"', ["classifier is not a key", "select, classify"]),
        (BASE + 'classify = { step = "svm", cots = 1 }', ["cots", "valid: cost, gamma"]),
        (BASE + 'classify = { step = "svm", cost = -1 }', ["cost is -1", "from 0.001"]),
        (BASE + "classify = { cost = 1 }", ["step is missing", "k-means"]),
        (BASE, ["[classify] is missing", "k-means"]),
        (BASE + 'classify = "svm"\ntasks = ["pixels"]', ["tasks", "malignancy"]),
        (BASE + 'classify = "svm"\npaper = "x"', ["paper", "ant-cuckoo"]),
        (BASE + 'network = "rank-r"', ["[features] cannot go with [network]"]),
        ('input = "roi"\nfeatures = "nine"\nclassify = "svm"', ["[segment] is missing", "otsu"]),
        (BASE + 'classify = { step = "scikit-learn", name = "SVM" }', ["name is 'SVM'", "SVC"]),
        (BASE + 'classify = { step = "scikit-learn", c = 1 }', ["c is not", "max_iter"]),
        ("input = roi", ["not valid TOML", "line 1"]),
    ],
)
def test_a_wrong_recipe_names_the_key_and_the_valid_choices(command, text, words):
    path = drop_in("wrong", text + "\n")
    status, _, error = command("recipes", "wrong")
    assert status == 1 and error.count("\n") == 1
    assert all(word in error for word in (str(path), *words)), error


def test_a_dropped_in_recipe_is_listed_and_a_broken_one_hides_no_other(command):
    drop_in("mine", "\ufeff" + BASE + 'classify = "lda"\r\ntasks = ["density"]')
    drop_in("broken", "input =")
    status, out, error = command("recipes", "--json")
    listed = {recipe["name"]: recipe["tasks"] for recipe in json.loads(out)}
    assert status == 0 and "broken.toml" in error
    assert listed["mine"] == ["density"] and listed["rank-r"] == ["pixels"]


def test_an_enhancer_keeps_only_the_parameters_that_were_given():
    recipe = find_recipe("fuzzy-masses")
    assert recipe.stages["enhance"].values == {}
    fixed = recipe.with_step("enhance", "lh-xww", crossover=0.3)
    assert fixed.stages["enhance"].values == {"crossover": 0.3}


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps",
    [
        'segment = "otsu"\nfeatures = "nine"\nselect = "cuckoo"\nclassify = "hanman"',
        'segment = "fcm"\nfeatures = "fourier"\nselect = "exhaustive"\nclassify = "anfis"',
        'enhance = "ifs"\nfeatures = "haralick"\nclassify = "lda"\n'
        'reduce = { step = "pca", components = 3, standardise = true }',
        'segment = "otsu"\nfeatures = "nine"\nselect = "exhaustive"\n'
        'classify = { step = "scikit-learn", name = "RidgeClassifier" }',
        'segment = "otsu"\nfeatures = "nine"\n[classify]\nstep = "scikit-learn"\n'
        'name = "BaggingClassifier"\nestimator = "GaussianNB"\nn_estimators = 3\nbootstrap = false',
    ],
)
def test_steps_combine_across_papers_and_find_the_planted_difference(labelled, steps):
    recipe = quick(parse_recipe('input = "roi"\n' + steps, "mixed"))
    assert evaluate(opened(labelled), recipe, "malignancy", Run(), folds=3).figures["auc"] > 0.85


@pytest.mark.slow
def test_a_value_that_scikit_learn_rejects_is_a_users_mistake(labelled):
    recipe = parse_recipe(BASE + 'classify = { step = "scikit-learn", C = -1 }', "x")
    with pytest.raises(UserError, match=r"\[classify\] The 'C' parameter"):
        evaluate(opened(labelled), recipe, "malignancy", Run())


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """The example package as pip would leave it, beside a package that is broken."""
    import tomllib

    declared = tomllib.loads((PLUG_IN / "pyproject.toml").read_text())["project"]["entry-points"]
    points = {"example": declared[registry.GROUP], "broken": {"broken": "no_such_module:STEPS"}}
    for name, own in points.items():
        (folder := tmp_path / f"{name}-1.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        lines = "".join(f"{key} = {value}\n" for key, value in own.items())
        (folder / "entry_points.txt").write_text(f"[{registry.GROUP}]\n{lines}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(PLUG_IN)
    registry.plug_ins.cache_clear()
    yield
    registry.plug_ins.cache_clear()


@pytest.mark.slow
def test_the_example_plug_in_trains_saves_and_predicts(plug_in, unseen, tmp_path, command):
    labelled = make_project(tmp_path, densest=0.3)  # Dense glands are as bright as a mass.
    recipe = find_recipe(str(PLUG_IN / "grey-neighbours.toml"))
    card = train(opened(labelled), recipe, "abnormality", tmp_path / "m.mvmodel", Run())
    said = predict(
        load_model(card.path, Run()), unseen.image, Outline.polygon(unseen.rings[0]), Run()
    )
    assert card.figures["auc"] > 0.8 and said.label == "abnormal"
    assert list(said.features) == ["mean", "spread", "bright end"]
    assert "the plug-in broken did not load" in command("recipes")[2]


def brightness_network(path, outputs):
    """Logits that grow with the mean grey level."""
    from onnx import TensorProto, helper, numpy_helper, save

    weights = np.linspace(0, 10, outputs + 1, dtype=np.float32)[None, 1:]
    nodes = [
        helper.make_node("GlobalAveragePool", ["image"], ["mean"]),
        helper.make_node("Flatten", ["mean"], ["flat"]),
        helper.make_node("MatMul", ["flat", "weights"], ["logits"]),
    ]
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 1, 32, 32])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, outputs])
    graph = helper.make_graph(
        nodes, "g", [image], [logits], [numpy_helper.from_array(weights, "weights")]
    )
    save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]), path)


@pytest.mark.slow
def test_an_onnx_network_runs_untrained_and_is_packed_into_a_model(labelled, unseen, tmp_path):
    network = tmp_path / "private-folder" / "own.onnx"
    network.parent.mkdir()
    brightness_network(network, 2)
    steps = 'input = { step = "roi", margin = 0 }\n'
    steps += f'network = {{ step = "onnx", file = "{network.as_posix()}" }}'
    path, outline = (
        drop_in("own", f'tasks = ["abnormality"]\n{steps}'),
        Outline.polygon(unseen.rings[0]),
    )
    assert "own" in [card.name for card in all_models()[0]]
    said = predict(load_model(path, Run()), unseen.image, outline, Run())
    mean = unseen.image.values(outline.bounds).mean()
    assert said.score == pytest.approx(1 / (1 + np.exp(-5 * mean)), abs=0.005)
    assert said.performance == "Not measured"

    card = train(opened(labelled), find_recipe("own"), "abnormality", tmp_path / "m.mvmodel", Run())
    network.unlink()
    assert b"private-folder" not in card.path.read_bytes() and card.figures["auc"] > 0.7
    assert card.performance.startswith("Possibly optimistic AUC") and card.figures["optimistic"]
    assert predict(load_model(card.path, Run()), unseen.image, outline, Run()).score == said.score


@pytest.mark.slow
def test_an_onnx_network_gives_features_or_says_what_is_wrong_with_it(labelled):
    features = drop_in(
        "a", 'input = "roi"\nfeatures = { step = "onnx", file = "n.onnx" }\nclassify = "lda"'
    )
    drop_in("b", 'input = "roi"\nnetwork = { step = "onnx", file = "n.onnx" }')
    brightness_network(features.with_name("n.onnx"), 5)
    assert evaluate(opened(labelled), find_recipe("a"), "abnormality", Run()).figures["auc"] > 0.7
    with pytest.raises(UserError, match=r"gives 5 numbers.*benign, malignant"):
        evaluate(opened(labelled), find_recipe("b"), "malignancy", Run())
    features.with_name("n.onnx").write_text("not a network")
    with pytest.raises(UserError, match=r"n\.onnx: is not a network"):
        evaluate(opened(labelled), find_recipe("a"), "abnormality", Run())
