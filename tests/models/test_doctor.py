import json
from dataclasses import replace
from functools import cache

import imagecodecs
import numpy as np
import pytest
import torch

from mammoviewer import __version__, locations
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.imaging.arrays import Box
from mammoviewer.models import device_check, doctor, study_views
from mammoviewer.models.assessing import assessing_models
from mammoviewer.models.device_check import compare, phantom_views
from mammoviewer.models.devices import Device, Gpu
from mammoviewer.models.library import find_model
from mammoviewer.models.run import Run

RESULT = Prediction(
    "m",
    "detect",
    0.5,
    marks=(Mark(1, 2, 0.5, 3),),
    maps=(Map("", Box(0, 0, 2, 2), np.zeros((2, 2))),),
)


@pytest.mark.slow
def test_doctor_runs_every_shipped_model(command, hub_cache):
    status, out, _ = command("doctor", "--json", "--device", "cpu")
    found = json.loads(out)
    assert (status, found["faults"]) == (0, [])
    assert found["versions"]["MammoViewer"] == __version__
    assert found["versions"]["PyTorch"] == torch.__version__
    assert set(found["decoders"].values()) == {"works"}
    assert found["folders"]["Cache"] == str(locations.cache_folder())
    times = {check["model"]: check["cpu_seconds"] for check in found["models"]}
    assert set(times) == {path.stem for path in locations.resources().glob("models/*.mvmodel")}
    assert [name for name, seconds in times.items() if not seconds] == ["hanman-1r-pca"]


def test_doctor_names_each_thing_that_is_broken(command, monkeypatch, tmp_path):
    def broken(*_):
        raise OSError("a library is missing")

    (tmp_path / "file").touch()
    monkeypatch.setattr(locations, "cache_folder", lambda: tmp_path / "file" / "cache")
    monkeypatch.setattr(imagecodecs, "jpegls_decode", lambda _: np.zeros((64, 64)))
    monkeypatch.setattr(device_check, "model_paths", lambda: {"rank-r": find_model("rank-r")})
    monkeypatch.setattr(device_check, "load_model", broken)
    monkeypatch.setattr(device_check, "_SHAPE", (128, 104))
    monkeypatch.setattr(doctor, "tried", cache(lambda _: Gpu(False, "it is busy")))
    status, out, _ = command("doctor")
    assert status == 1 and "cannot be used: it is busy" in out and "a library is missing" in out
    assert out.endswith("the GPU, the JPEG-LS decoder, the folder for cache, rank-r.\n")


@pytest.mark.parametrize(
    "saved, options, said, fault",
    [
        ('device = "cu\n', [], "mend the file, or delete it", "the settings file"),
        ('device = "cuda"', [], "cuda was asked for, but there is none", "the GPU"),
        ("", ["--device", "cuda"], "cuda was asked for, but there is none", "the GPU"),
    ],
)
def test_doctor_reports_a_setting_that_would_stop_the_models(
    command, monkeypatch, saved, options, said, fault
):
    monkeypatch.setattr(doctor, "check_models", lambda *_: [])
    monkeypatch.setattr(doctor, "tried", cache(lambda name: Gpu(False)))
    locations.config_folder().mkdir(parents=True, exist_ok=True)
    (locations.config_folder() / "models.toml").write_text(saved)
    status, out, _ = command("doctor", *options)
    assert status == 1 and said in out and out.endswith(f"attention: {fault}.\n")


@pytest.mark.parametrize(
    "change, difference, failed",
    [
        ({"score": 0.50001}, 1e-5, False),
        ({"score": 0.51}, 0.01, True),
        ({"marks": (Mark(1, 2, 0.25, 3),)}, 0.25, True),
        ({"marks": ()}, 1, True),
        ({"maps": (Map("", Box(0, 0, 2, 2), np.eye(2) / 8),)}, 0.125, True),
        ({"maps": (Map("", Box(0, 0, 2, 2), np.full((2, 2), np.nan)),)}, np.nan, True),
    ],
)
def test_a_gpu_that_gives_another_result_fails(change, difference, failed):
    def work(run):
        run.device.used = run.device.wanted
        return [RESULT, RESULT if run.device.wanted == "cpu" else replace(RESULT, **change)]

    check = compare("m", work, "cuda", Run())
    assert check.difference == pytest.approx(difference, nan_ok=True) and check.failed == failed


def test_a_gpu_that_left_the_work_to_the_cpu_does_not_pass_for_equal():
    def work(run):
        run.device.used = "cpu"
        return [RESULT]

    check = compare("m", work, "cuda", Run())
    assert check.failed and check.difference is None


@pytest.mark.slow
def test_views_that_run_side_by_side_keep_each_models_answer_in_its_place():
    run = Run(device=Device("cpu"))
    models = list(assessing_models(run).values())[:3]
    views = [
        study_views.StudyView(p.image.header, lambda p=p: p.image)
        for p in phantom_views((1024, 832))
    ]
    for answers in study_views._side_by_side(models, views[:3], run):
        assert [answer.model for answer in answers] == [model.card.name for model in models]
