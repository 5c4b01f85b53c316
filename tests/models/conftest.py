import shutil

import pytest

from mammoviewer.imaging.phantom import Lesion, draw_phantom
from tests.models.labelled import make_project


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """The path of a project that tests only read."""
    return make_project(tmp_path_factory.mktemp("labelled"))


@pytest.fixture
def editable(labelled, tmp_path):
    """A copy of it, with its images."""
    return shutil.copytree(labelled.parent, tmp_path / "copy") / labelled.name


@pytest.fixture(scope="session")
def unseen():
    return draw_phantom(lesions=[Lesion("spiculated", 0.5, 0.2, 13)], shape=(600, 420), seed=99)


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    """An empty cache of Hugging Face's. The machine's own may hold backbones."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


@pytest.fixture
def small_backbones(monkeypatch, home):
    """One small seeded network under the names of all four backbones."""
    import torch
    from torch import nn

    from mammoviewer.models.backbones import BACKBONES
    from mammoviewer.models.pipeline import deep_features

    torch.manual_seed(0)
    network = nn.Sequential()
    for index, name in enumerate(("features", "layer3", "layer4", "inception5b")):
        layer = nn.Conv2d(8 if index else 3, 8, 3, padding=1)
        network.add_module(name, nn.Sequential(layer, nn.Tanh(), nn.AvgPool2d(2 if index else 4)))
    (home / "data/weights").mkdir(parents=True)
    for name in deep_features.FINAL_LAYERS:
        (home / "data/weights" / BACKBONES[name].file_name).touch()
    monkeypatch.setattr(deep_features, "load_network", lambda name, path: network)
