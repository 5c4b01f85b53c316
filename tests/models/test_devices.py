import functools
import hashlib
import http.server
import threading
import warnings

import numpy as np
import pytest
import torch

from mammoviewer.errors import Cancelled, UserError
from mammoviewer.methods.classify import pair_search
from mammoviewer.methods.networks import gpu as gpu_module
from mammoviewer.methods.networks.backbones import FINAL_LAYERS, feature_maps
from mammoviewer.methods.networks.pixel_classifiers import PixelClassifier
from mammoviewer.models import backbones, devices
from mammoviewer.models.backbones import BACKBONES, Backbone, DownloadNeeded, backbone_file
from mammoviewer.models.devices import Device
from mammoviewer.models.library import find_recipe
from mammoviewer.models.pipeline import deep_features
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.run import Run
from mammoviewer.models.settings import ModelSettings
from mammoviewer.models.train import train
from tests.models.labelled import quick
from tests.projects import opened


@pytest.fixture(autouse=True)
def untried():
    devices.tried.cache_clear()
    devices._say_once.cache_clear()
    yield
    devices.tried.cache_clear()


@pytest.fixture
def gpu(monkeypatch):
    """Every run is given a card. PyTorch itself knows of none."""
    monkeypatch.setattr(devices, "choose_device", lambda wanted: wanted.replace("auto", "cuda"))
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: None)


@pytest.fixture
def card(monkeypatch):
    """A card that PyTorch lists, and that passes the probe."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(gpu_module, "probe", lambda device: None)


def full(*_, **__):
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


def test_the_saved_setting_holds_unless_a_command_overrides_it(card):
    assert Device().name == "cuda"
    ModelSettings(device="cpu").save()
    assert (Device().name, Device("auto").name) == ("cpu", "cuda")
    with pytest.raises(UserError, match="mps is not available"):
        _ = Device("mps").name


@pytest.mark.parametrize(
    "message, cause",
    [
        ("CUDA error: no kernel image is available for execution on the device", "not support"),
        ("CUDA error: CUDA-capable device(s) is/are busy or unavailable", "another program"),
        ("CUDA error: out of memory\nFor debugging consider passing", "fill its memory"),
        (
            "cuDNN error: CUDNN_STATUS_NOT_INITIALIZED\nMore",
            "(cuDNN error: CUDNN_STATUS_NOT_INITIALIZED)",
        ),
    ],
)
def test_a_listed_card_that_cannot_compute_gives_way_to_the_cpu_and_that_is_said_once(
    card, monkeypatch, caplog, message, cause
):
    def probe(device):
        raise RuntimeError(message)

    monkeypatch.setattr(gpu_module, "probe", probe)
    assert [Run().on_device(lambda device, _: device) for _ in range(3)] == ["cpu"] * 3
    (said,) = caplog.messages
    assert cause in said and "on the CPU" in said
    with pytest.raises(UserError, match="cuda does not work"):
        Run.checked(device="cuda")


def test_a_driver_that_is_too_old_is_named_and_a_machine_without_a_card_hears_nothing(
    card, monkeypatch, caplog
):
    def old():
        text = "CUDA initialization: The NVIDIA driver on your system is too old (found 11040)."
        warnings.warn(text, stacklevel=1)
        return False

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert Device().name == "cpu" and not caplog.messages
    devices.tried.cache_clear()
    monkeypatch.setattr(torch.cuda, "is_available", old)
    assert Device().name == "cpu" and "driver is too old" in caplog.text


def test_the_probe_computes_on_the_device():
    gpu_module.probe("cpu")
    with pytest.raises(RuntimeError):
        gpu_module.probe("meta")  # It takes every operation, and holds no numbers.


def test_an_operation_that_the_gpu_lacks_is_left_to_the_cpu(gpu):
    def work(device, _):
        if device != "cpu":
            raise NotImplementedError("The operator 'aten::x' is not implemented. If you want")
        return device

    run = Run()
    assert run.on_device(work) == run.device.used == "cpu"
    assert run.notes == [
        "The GPU failed (The operator 'aten::x' is not implemented), so the CPU did the work."
    ]


def test_tf32_is_off_on_the_gpu_whatever_the_users_script_has_set(gpu):
    def uses_tf32(*_):
        return torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.fp32_precision == "tf32"

    products = torch.backends.cuda.matmul
    usual, products.fp32_precision = products.fp32_precision, "tf32"
    try:
        assert (Run().on_device(uses_tf32), uses_tf32()) == ((False, False), (True, True))
    finally:
        products.fp32_precision = usual


def test_a_full_gpu_gets_smaller_batches_and_says_so(gpu):
    run, tried = Run(), []

    def work(device, batch):
        tried.append((device, batch))
        return full() if batch > 8 else device

    assert run.on_device(work, 32) == run.on_device(work, 32) == "cuda"
    assert [batch for _, batch in tried] == [32, 16, 8, 8] and "smaller batches" in run.notes[0]


def test_another_error_is_not_taken_for_a_full_gpu(gpu):
    with pytest.raises(RuntimeError, match="size mismatch"):
        Run().on_device(lambda *_: (_ for _ in ()).throw(RuntimeError("size mismatch")), 8)


def only_on_the_cpu(monkeypatch, owner, name, device_of):
    real, asked = getattr(owner, name), []

    def guarded(*arguments, **options):
        asked.append(device_of(*arguments, **options))
        return (real if asked[-1] == "cpu" else full)(*arguments, **options)

    monkeypatch.setattr(owner, name, guarded)
    return asked


@pytest.mark.parametrize("part", ["backbone", "hanman", "rank-r"])
@pytest.mark.slow
def test_the_device_reaches_each_part_and_a_full_gpu_leaves_the_work_to_the_cpu(
    part, gpu, labelled, unseen, tmp_path, monkeypatch, small_backbones
):
    name, task, guarded = {
        "backbone": ("hanman-1r", "density", (deep_features, "feature_maps", lambda *a: a[3])),
        "hanman": (
            "texture-image",
            "density",
            (pair_search, "least_transforms", lambda *a, **o: o["device"]),
        ),
        "rank-r": ("rank-r", "pixels", (PixelClassifier, "_untrained", lambda self: self.device)),
    }[part]
    recipe = quick(find_recipe(name))
    recipe = recipe.with_step("classify", "hanman") if part == "hanman" else recipe
    asked = only_on_the_cpu(monkeypatch, *guarded)
    card = train(opened(labelled), recipe, task, tmp_path / "m", Run(), split="train")
    assert asked[0] == "cuda" and card.figures["device"] == "cpu"
    assert any("the CPU did the work" in note for note in card.figures["notes"])
    model = load_model(card.path, Run())
    fallen, direct = (
        predict(model, unseen.image, None, Run(device=Device(d))) for d in ("cuda", "cpu")
    )
    assert fallen.score == direct.score and "the CPU did the work" in fallen.notes[-1]


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A backbone on a loopback server, with the requests that were made for it."""
    content, requests = b"weights" * 400_000, []
    name = f"net-{hashlib.sha256(content).hexdigest()[:8]}.pth"
    (tmp_path / name).write_bytes(content)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    handler = functools.partial(Handler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        address = f"http://127.0.0.1:{server.server_port}/{name}"
        monkeypatch.setitem(BACKBONES, "alexnet", Backbone("AlexNet", 3, address))
        yield tmp_path / name, requests
        server.shutdown()


@pytest.mark.slow
def test_nothing_is_downloaded_without_a_yes_or_twice(served, labelled, command):
    source, requests = served
    status, _, error = command("evaluate", "hanman-2a", "--project", labelled, "--task", "density")
    assert status == 1 and "--yes" in error and str(ModelSettings.load().weights_folder) in error
    assert not requests
    assert backbones.fetch_backbones(["alexnet"], Run(may_download=True)) == []
    assert backbone_file("alexnet", Run()).read_bytes() == source.read_bytes()
    assert len(requests) == 1


def test_a_backbone_in_hugging_faces_cache_needs_no_download(hub_cache):
    from huggingface_hub import try_to_load_from_cache

    assert backbones.missing_backbones(["resnet18"]) == ["resnet18"]
    snapshot = hub_cache / "models--timm--resnet18.a1_in1k" / "snapshots" / ("0" * 40)
    snapshot.mkdir(parents=True)
    (snapshot / "model.safetensors").touch()
    source = BACKBONES["resnet18"].source
    theirs = try_to_load_from_cache(source, "model.safetensors", hub_cache, snapshot.name)
    assert str(backbone_file("resnet18", Run())) == theirs


def test_a_cancelled_or_wrong_download_leaves_nothing(served):
    def cancel(done, text):
        if done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        backbone_file("alexnet", Run(cancel, may_download=True))
    served[0].write_bytes(b"a sign-in page")
    with pytest.raises(UserError, match="WrongChecksum"):
        backbone_file("alexnet", Run(may_download=True))
    assert not list(ModelSettings.load().weights_folder.iterdir())
    with pytest.raises(DownloadNeeded):
        backbone_file("alexnet", Run())


@pytest.mark.parametrize("name", ["alexnet", "googlenet", "resnet18"])
@pytest.mark.slow
def test_a_backbone_loads_from_the_weights_folder_and_never_at_random(name, tmp_path):
    import timm
    from safetensors.torch import save_file
    from torchvision import models

    ModelSettings(weights=str(tmp_path)).save()
    network = {
        "alexnet": models.alexnet,
        "googlenet": lambda: models.googlenet(transform_input=True, init_weights=False),
        "resnet18": lambda: timm.create_model("resnet18"),
    }[name]()
    path = tmp_path / BACKBONES[name].file_name
    save = save_file if BACKBONES[name].on_hub else torch.save
    save(dict(list(network.state_dict().items())[:3]), path)
    with pytest.raises(UserError, match="does not hold the weights"):
        deep_features.load_network(name, path)
    save(network.state_dict(), path)
    loaded = deep_features.load_network(name, backbone_file(name, Run()))
    image = np.random.default_rng(0).random((1, 96, 96))
    ours, theirs = (feature_maps(each, image, FINAL_LAYERS[name]) for each in (loaded, network))
    assert np.array_equal(ours, theirs) and ours.any()
    path.unlink()
