"""Users' networks for every task. Where there is a GPU, the known answers are asked of it too."""

import csv
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from scipy.special import logit

import mammoviewer as mv
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.prediction import Map
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.header import Orientation
from mammoviewer.models.devices import Device
from mammoviewer.models.own_networks.inputs import Preparation
from mammoviewer.models.own_networks.onnx_network import OnnxNetwork
from mammoviewer.models.own_networks.torch_network import TorchLearner
from mammoviewer.models.predict import load_model, predict, predict_study
from mammoviewer.models.recipe import read_recipe
from mammoviewer.models.run import Run
from tests.models import known_networks
from tests.models.own_files import known_recipe, spotted, write_recipe

CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
)
EXAMPLE = Path(__file__).parents[2] / "examples" / "four-views"


@pytest.fixture(params=["cpu", CUDA])
def device(request):
    return request.param


@pytest.fixture(params=["onnx", "torch"])
def step(request):
    return request.param


@pytest.fixture
def known(tmp_path, step, device):
    """Loads a known network, and gives its `predict`, which also checks the device."""
    on_gpu = step == "torch" or "CUDAExecutionProvider" in onnxruntime.get_available_providers()

    def load(*arguments, **keys):
        model = mv.load_model(known_recipe(tmp_path, step, *arguments, **keys), device=device)

        def judge(*given, **region):
            prediction = model.predict(*given, **region)
            assert prediction.device == (device if on_gpu else "cpu")
            return prediction

        return judge

    return load


def hot_box(shown, hot=None):
    """The bounds of a map's hot part, in stored pixels."""
    rows, columns = np.nonzero(shown.values > 0.5 if hot is None else hot)
    scale = np.divide((shown.box.width, shown.box.height), shown.values.shape[::-1])
    corners = np.array([[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]])
    return tuple((corners * scale + shown.box[:2]).ravel())


def turned(image, box):
    """The same picture, stored on its side."""
    orientation = Orientation(transpose=True)
    header = replace(image.header, rows=420, columns=600, orientation=orientation)
    pixels = np.ascontiguousarray(image.pixels.T)
    return replace(image, header=header, pixels=pixels), (box.y0, box.x0, box.y1, box.x1)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"fit": "pad", "mirror": "right"},
        {"fit": "centre", "crop": "none", "mirror": "none", "background": "kept"},
    ],
)
def test_maps_and_marks_land_on_the_white_square(known, keys):
    for name, unit in (("Coarse", "image"), ("Boxes", {"step": "image", "mm_per_pixel": 0.5})):
        judge = known(name, "detect", unit, **keys)
        for image, box in (spotted("L"), spotted("R"), turned(*spotted("R"))):
            found = judge(image)
            (mark,) = found.marks
            assert (mark.x, mark.y) == pytest.approx(np.add(box[:2], 20), abs=3)
            assert mark.radius == pytest.approx(20, abs=5) and mark.kind is Kind.MASS
            edges = hot_box(found.maps[0]) if found.maps else mark.outline.bounds
            assert edges == pytest.approx(box, abs=8)


def test_yolos_overlapping_boxes_become_one_mark(known):
    image, box = spotted("R")
    (mark,) = known("Yolo", "calcifications", "image", boxes="yolo", fit="centre")(image).marks
    assert mark.outline.bounds == pytest.approx(box, abs=5)
    assert (mark.score, mark.kind) == (pytest.approx(0.8), Kind.CALCIFICATION)


@pytest.mark.parametrize("unit", ["roi", "image", {"step": "window", "size_mm": 40}])
def test_an_outline_follows_the_square_from_a_box_or_a_click(known, unit):
    (image, box), judge = spotted("R"), known("Mask", "outline", unit, fit="pad")
    for region in ({"box": box.grown(12, 6)}, {"point": (box.x0 + 15, box.y0 + 25)}):
        assert judge(image, **region).outlines[0].bounds == pytest.approx(box, abs=4)
    assert judge(spotted("R", spot=False)[0], box=box).outlines == ()


def test_a_map_of_classes_is_in_the_tasks_order_and_one_plane_is_a_heat_map(known):
    image, box = spotted("R")
    order = {"classes": ["mass", "calcification", "unmarked"]}
    (shown,) = known("ThreeClasses", "pixels", "image", top=order)(image).maps
    assert shown.classes == ("unmarked", "calcification", "mass")
    assert hot_box(shown, shown.values == 2) == pytest.approx(box, abs=4)
    (shown,) = known("Mask", "pixels", "image")(image).maps
    assert not shown.classes and hot_box(shown) == pytest.approx(box, abs=4)


def test_a_classifier_scores_a_region_and_draws_its_second_output(known):
    image, box = spotted("R")
    found = known("Share", "malignancy", {"step": "roi", "margin": 0.2}, heat_map=True)
    said = found(image, box=box.grown(80))
    assert logit(said.score) == pytest.approx(100 * 0.2**2 - 1, abs=0.5)
    assert hot_box(said.maps[0]) == pytest.approx(box, abs=2)
    order = {"classes": ["malignant", "benign"]}
    reverse = known("Share", "malignancy", "roi", top=order)(image, box=box.grown(80))
    assert reverse.score == pytest.approx(1 - said.score) and reverse.label == "benign"
    own = known("Share", "column:cancer", "image", top={"classes": [0, 1]})
    assert own(spotted(spot=False)[0]).probabilities["1"] == pytest.approx(1 / (1 + np.e))


def test_a_window_slides_and_draws_a_map(known):
    image, box = spotted("R")
    said = known("Share", "abnormality", "window", shapes=[(1, 1, 32, 32)])(image)
    assert said.outlines[0].bounds.centre == pytest.approx(box.centre, abs=20)
    assert hot_box(said.maps[0]) == pytest.approx(box.grown(22), abs=15)


@pytest.mark.parametrize(
    ("name", "layout", "shapes"),
    [
        ("Views", "axis", [(1, 4, 1, 96, 64)]),
        ("Views", "channels", [(1, 4, 96, 64)]),
        ("Views", "batch", [(4, 1, 96, 64)]),
        ("FourInputs", "inputs", [(1, 1, 96, 64)] * 4),
    ],
)
def test_a_study_network_gets_each_view_in_its_place(known, step, name, layout, shapes):
    unit = {"step": "study", "views": "L-CC, R-CC, L-MLO, R-MLO"}
    unit |= {"layout": layout} if step == "torch" else {}
    judge = known(name, "study-abnormality", unit, shapes, heat_map=True, crop="none")
    views = [("R", "MLO"), ("L", "CC"), ("R", "CC"), ("L", "MLO")]
    gains = []
    for marked in range(4):
        study = [spotted(*view, spot=index == marked) for index, view in enumerate(views)]
        said = judge([image for image, _ in study])
        gains.append(logit(said.score) + 1)
        assert said.details["view"] == marked
        shown = said.maps[said.details["map_views"].index(marked)]
        assert hot_box(shown) == pytest.approx(study[marked][1], abs=9)
    assert np.divide(gains, gains[1]) == pytest.approx([4, 1, 2, 3], rel=0.05)


def test_a_missing_view_is_refused_or_stood_in_for_as_the_recipe_says(tmp_path):
    study = [spotted("R", "CC")[0], *(spotted(s, "MLO", spot=False)[0] for s in "RL")]

    def judged(**rule):
        unit, shapes = {"step": "study", **rule}, [(96, 64)]
        path = known_recipe(tmp_path, "torch", "Views", "study-abnormality", unit, shapes)
        return mv.load_model(path).predict(study)

    with pytest.raises(mv.Refusal, match="no LCC view"):
        judged()
    blank, other = judged(missing="blank"), judged(missing="other-side")
    assert "blank image stood in" in blank.notes[0] and "RCC view stood in" in other.notes[0]
    assert logit(other.score) + 1 == pytest.approx(3 * (logit(blank.score) + 1), rel=1e-3)


def test_greys_are_scaled_repeated_and_padded_as_declared(tmp_path):
    def tensor(**keys):
        network = {"step": "onnx", "file": "n.onnx", "size": 300, "crop": "none", **keys}
        recipe = read_recipe(write_recipe(tmp_path, input="image", network=network))
        preparation = Preparation(recipe.stages["network"].values)
        return preparation.tensors([preparation.of_image(recipe, spotted()[0], None).greys])[0]

    padded = tensor(fit="pad", white=255, mean=100, std=50)
    assert padded.shape == (1, 1, 300, 300) and (padded[..., 210:] == -2).all()
    assert padded[0, 0, 115, 60] == pytest.approx(3.1, abs=1e-4)
    colours = tensor(channels=3, normalise="imagenet")[0, :, 115, 86]
    assert colours == pytest.approx([0.515 / 0.229, 0.544 / 0.224, 0.594 / 0.225], abs=1e-4)


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize("listed", [[], ["CUDAExecutionProvider"]])
def test_onnx_says_when_the_cpu_did_the_gpus_work(tmp_path, monkeypatch, listed):
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("the provider works here")
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: listed)
    model = load_model(known_recipe(tmp_path, "onnx", "Share", "abnormality", "image"), Run())
    said = predict(model, spotted()[0], None, Run(device=Device("cuda", "cuda")))
    assert said.device == "cpu" and "the CPU ran the network" in said.notes[0]


def test_an_occlusion_map_finds_what_the_score_rests_on(tmp_path, step):
    image, box = spotted("R")
    path = known_recipe(tmp_path, step, "Share", "abnormality", "image")
    model = load_model(path, Run())
    plain, said = (predict(each, image, None, Run()) for each in (model, model.with_occlusion()))
    assert said.score == plain.score and not plain.maps
    (shown,) = said.maps
    hottest = hot_box(shown, shown.values == 1)
    assert np.reshape(hottest, (2, 2)).mean(0) == pytest.approx(box.centre, abs=20)
    assert (shown.values > 0.01).mean() < 0.25
    clear = predict(model.with_occlusion(), spotted(spot=False)[0], None, Run())
    assert not clear.maps[0].values.any() and "no single part" in clear.notes[0]


@pytest.mark.slow
def test_a_study_gets_an_occlusion_map_for_each_view(tmp_path):
    path = known_recipe(tmp_path, "torch", "Views", "study-abnormality", "study", [(48, 32)])
    views = [
        spotted(side, view, (side, view) == ("L", "MLO"))[0]
        for side in "LR"
        for view in ("CC", "MLO")
    ]
    said = predict_study(load_model(path, Run()).with_occlusion(), views, Run())
    assert said.details["map_views"] == [0, 1, 2, 3]
    assert [shown.values.max() for shown in said.maps] == [0, 1, 0, 0]


@pytest.mark.slow
def test_external_data_is_read_packed_and_counts_as_the_network(tmp_path, labelled, monkeypatch):
    torch.manual_seed(0)
    layers = (torch.nn.Flatten(), torch.nn.Linear(32 * 32, 2))
    module, file = torch.nn.Sequential(*layers).eval(), tmp_path / "net.onnx"
    torch.onnx.export(module, (torch.zeros(1, 1, 32, 32),), file)
    data = file.with_name("net.onnx.data")
    assert data.stat().st_size >= 8192
    network = {"step": "onnx", "file": "net.onnx"}
    path = write_recipe(tmp_path, tasks=["abnormality"], input="image", network=network)
    image, first = spotted()[0], load_model(path, Run())
    score = predict(first, image, None, Run()).score
    card = mv.train(labelled, path, "abnormality", tmp_path / "packed.mvmodel")

    data.write_bytes(bytes(data.stat().st_size))
    second = load_model(path, Run())
    assert second.digest != first.digest and predict(second, image, None, Run()).score != score
    data.unlink()
    with pytest.raises(mv.UserError, match=r"net\.onnx\.data, which does not exist"):
        mv.load_model(path)
    assert mv.load_model(card.path).predict(image).score == score

    data.write_bytes(bytes(10_000))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mv.UserError, match="is not a network"):  # As in a model file.
        OnnxNetwork(file.read_bytes(), network)

    graph = onnx.load(file, load_external_data=False)
    for entry in (e for tensor in graph.graph.initializer for e in tensor.external_data):
        entry.value = "../elsewhere.data" if entry.key == "location" else entry.value
    file.write_bytes(graph.SerializeToString())
    with pytest.raises(mv.UserError, match="must lie in its own folder"):
        mv.load_model(path)


@pytest.mark.parametrize(
    ("body", "task", "words"),
    [
        ("return x.sum() * float('nan')", "abnormality", r"net\.py: its output holds NaN"),
        ("return x[0, 0, 0, :5]", "abnormality", "gives 5 numbers.*normal, abnormal"),
        ("return x[0, 0, 0, :5]", "detect", "gives 5, but a detector gives"),
        ("return x[0, 0, 0, :5]", "pixels", "gives 5, but needs a map"),
        ("return 'text'", "abnormality", "gives no tensor"),
        ("return x @ torch.ones(3, 3)", "abnormality", r"net\.py, line 4: RuntimeError"),
        ("raise SystemExit(3)", "abnormality", r"net\.py, line 4: SystemExit"),
    ],
)
def test_a_wrong_network_gets_one_line(tmp_path, body, task, words):
    code = tmp_path / "net.py"
    code.write_text(
        f"import torch\nclass build(torch.nn.Module):\n  def forward(self, x):\n    {body}\n"
    )
    mv.trust(code)
    torch.save({}, tmp_path / "net.pt")
    network = {"step": "torch", "file": "net.py", "weights": "net.pt"}
    model = mv.load_model(write_recipe(tmp_path, tasks=[task], input="image", network=network))
    with pytest.raises(mv.UserError, match=words) as raised:
        model.predict(spotted()[0])
    assert "\n" not in str(raised.value)


def test_weights_that_would_run_code_or_do_not_fit_are_refused(tmp_path):
    path = known_recipe(tmp_path, "torch", "Share", "abnormality", "image")
    torch.save(known_networks.Share(), tmp_path / "net.pt")
    with pytest.raises(mv.UserError, match=r"net\.pt: holds more than tensors"):
        mv.load_model(path)
    torch.save({"other": torch.ones(1)}, tmp_path / "net.pt")
    with pytest.raises(mv.UserError, match=r"net\.pt: does not fit net\.py.*gain"):
        mv.load_model(path)
    for state in ({"module.gain": 0.0}, {"model.gain": 0.0, "loss.weight": 2.0}):
        tensors = {name: torch.tensor(value) for name, value in state.items()}
        torch.save({"epoch": 3, "state_dict": tensors}, tmp_path / "net.pt")
        assert logit(mv.load_model(path).predict(spotted()[0]).score) == pytest.approx(-1)


def test_the_commands_run_own_networks(tmp_path, command, step, device):
    (image, box), file = spotted("R"), tmp_path / "a.dcm"
    phantom_dataset(image).save_as(file, enforce_file_format=True)
    marks, options = tmp_path / "marks.csv", ("--device", device)
    path = known_recipe(tmp_path / "d", step, "Boxes", "detect", "image", cut_off=0.9)
    assert command("detect", file, "--model", path, "-o", marks, *options)[0] == 0
    row = dict(zip(*(line.split(",") for line in marks.read_text().splitlines()), strict=True))
    assert (float(row["x"]), float(row["y"])) == pytest.approx(box.centre, abs=3)
    assert (row["score"], row["shown"]) == ("0.8", "0")

    (table := tmp_path / "rows.csv").write_text("image,click_x,click_y\na.dcm,290,220\n")
    path, masks = known_recipe(tmp_path / "o", step, "Mask", "outline", "roi"), tmp_path / "masks"
    assert (
        command("outline", table, "--prompt=click", "--method", path, "-o", masks, *options)[0] == 0
    )
    mask = mv.read_image(masks / "a.png").mammogram.pixels > 0
    assert mask[box.slices].sum() == mask.sum() > 0.85 * 40 * 40


def test_predict_writes_an_occlusion_map_and_says_where_it_lies(tmp_path, command):
    (image, box), file, maps = spotted("R"), tmp_path / "a.dcm", tmp_path / "maps"
    phantom_dataset(image).save_as(file, enforce_file_format=True)
    path = known_recipe(tmp_path, "onnx", "Share", "malignancy", "roi", [(1, 1, 64, 64)])
    region = (box.x0 - 10, box.y0 - 10, box.x1 + 70, box.y1 + 70)
    options = ("--box", *region, "--occlusion", "--maps", maps, "-o", tmp_path / "a.csv")
    assert command("predict", file, "--model", path, *options)[0] == 0
    (row,) = csv.DictReader((maps / "maps.csv").read_text().splitlines())
    greys = mv.read_image(maps / row["map"]).mammogram.pixels
    shown = Map("", Box(*(float(row[edge]) for edge in Box._fields)), greys / 255)
    assert shown.box == pytest.approx(region) and hot_box(shown) == pytest.approx(box, abs=10)


@pytest.mark.slow
def test_a_module_without_weights_is_trained_and_can_be_tuned(tmp_path, labelled, device):
    known_recipe(tmp_path, "torch", "Share", "abnormality", "image")
    network = {"step": "torch", "file": "net.py", "name": "small", "size": 24, "rate": 0.03}
    path = write_recipe(tmp_path, input="image", network=network | {"batch": 8})
    with pytest.raises(mv.UserError, match="`train` makes a model"):
        mv.load_model(path)
    card = mv.train(labelled, path, "density", tmp_path / "a.mvmodel", split="train", device=device)
    assert card.classes == ("a", "d") and card.performance.startswith("Held-out")
    assert card.figures["auc"] > 0.9 and card.figures["device"] == device
    child = mv.train(
        labelled, path, "density", tmp_path / "b.mvmodel", split="train", start_from=card.path
    )
    assert child.ancestors[0].name == "a"


@pytest.mark.slow
@pytest.mark.parametrize("packed", [False, True])
def test_a_module_with_weights_is_fine_tuned_beside_its_parent(tmp_path, labelled, packed):
    """The parent has never learned, and its outputs are not in the task's order."""
    known_recipe(tmp_path, "torch", "Share", "abnormality", "image")
    torch.manual_seed(0)
    torch.save(known_networks.small(2).state_dict(), tmp_path / "net.pt")
    network = {"step": "torch", "file": "net.py", "name": "small", "weights": "net.pt"}
    network |= {"size": 24, "rate": 0.03, "batch": 8}
    top = {"tasks": ["density"], "classes": ["d", "a"], "input": "image"}
    parent = path = write_recipe(tmp_path, **top, network=network)
    learn = partial(mv.train, labelled, path, "density", split="train")
    if packed:
        parent = learn(tmp_path / "parent.mvmodel").path
    child = learn(tmp_path / "child.mvmodel", start_from=parent)
    before = child.figures["comparison"]["figures"]
    assert child.figures["auc"] > 0.9 and child.figures["log_loss"] < before["log_loss"] - 0.1
    assert child.figures["optimistic"] and child.ancestors[0].name == parent.stem
    assert mv.evaluate_model(labelled, child.path, split="test").figures["auc"] > 0.9


def test_fine_tuning_builds_a_pretrained_parent_once(tmp_path, labelled, monkeypatch):
    known_recipe(tmp_path, "torch", "Share", "abnormality", "image")
    torch.save(known_networks.small(2).state_dict(), tmp_path / "net.pt")
    network = {"step": "torch", "file": "net.py", "name": "small", "weights": "net.pt"}
    top = {"tasks": ["density"], "classes": ["d", "a"], "input": "image"}
    path = write_recipe(tmp_path, **top, network=network | {"size": 24, "epochs": 1})
    built, opened = [], TorchLearner.opened
    monkeypatch.setattr(
        TorchLearner, "opened", lambda self: built.append(self.recipe.pretrained) or opened(self)
    )
    target = tmp_path / "child.mvmodel"
    child = mv.train(labelled, path, "density", target, split="train", start_from=path)
    assert "comparison" in child.figures and built.count(True) == 1


def test_an_onnx_network_says_that_it_cannot_learn(tmp_path, labelled):
    path = known_recipe(tmp_path, "onnx", "Share", "abnormality", "image")
    with pytest.raises(mv.UserError, match="cannot learn here"):
        mv.train(labelled, path, "abnormality", tmp_path / "a.mvmodel", start_from=path)


@pytest.mark.slow
def test_the_four_view_example_learns_to_find_a_mass(tmp_path):
    command = [sys.executable, EXAMPLE / "run.py", tmp_path]
    mv.trust(EXAMPLE / "four_views.py")
    figure, abnormal, normal = subprocess.check_output(command, text=True).splitlines()
    assert figure.startswith("Held-out AUC") and normal.startswith("P101 normal")
    assert abnormal.startswith("P100 abnormal") and "hottest view P100-L" in abnormal
