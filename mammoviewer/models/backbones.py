"""Pretrained weights: finding them on this machine, and downloading them when the user agrees."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mammoviewer.errors import Cancelled, UserError
from mammoviewer.files import move, scratch_folder, writing
from mammoviewer.models.run import Run
from mammoviewer.models.settings import ModelSettings
from mammoviewer.progress import Progress

_HUB_FILE = "model.safetensors"
_TORCHVISION = "https://download.pytorch.org/models/"


@dataclass(frozen=True)
class Backbone:
    """A pretrained network whose weights can be downloaded."""

    title: str
    megabytes: int
    source: str
    """A Hugging Face repository, or the address of a torchvision file."""

    @property
    def on_hub(self) -> bool:
        return "://" not in self.source

    @property
    def file_name(self) -> str:
        """Its name in the weights folder."""
        return self.source.rpartition("/")[2] + (".safetensors" if self.on_hub else "")

    @property
    def host(self) -> str:
        return "huggingface.co" if self.on_hub else self.source.split("/")[2]


BACKBONES = {
    "resnet18": Backbone("ResNet-18", 47, "timm/resnet18.a1_in1k"),
    "vgg16": Backbone("VGG-16", 553, "timm/vgg16.tv_in1k"),
    "alexnet": Backbone("AlexNet", 244, _TORCHVISION + "alexnet-owt-7be5be79.pth"),
    "googlenet": Backbone("GoogLeNet", 52, _TORCHVISION + "googlenet-1378be20.pth"),
    "efficientnet-b0": Backbone("EfficientNet-B0", 21, "timm/efficientnet_b0.ra_in1k"),
}


class DownloadNeeded(UserError):
    """The user has to agree to a download first."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self.names = tuple(names)

    def __str__(self) -> str:
        files = ", ".join(BACKBONES[name].file_name for name in self.names)
        return (
            f"{download_in_words(self.names)} must be downloaded first: allow it with --yes, "
            f"or put {files} in {ModelSettings.load().weights_folder}"
        )


def download_in_words(names: Iterable[str]) -> str:
    listed = (BACKBONES[name] for name in names)
    return ", ".join(f"{b.title} ({b.megabytes} MB from {b.host})" for b in listed)


def local_file(name: str) -> Path | None:
    """Find a backbone's file in the weights folder or Hugging Face's cache, offline."""
    backbone = BACKBONES[name]
    path = ModelSettings.load().weights_folder / backbone.file_name
    if path.is_file():
        return path
    if backbone.on_hub:
        from huggingface_hub.constants import HF_HUB_CACHE

        repository = Path(HF_HUB_CACHE, "models--" + backbone.source.replace("/", "--"))
        found = repository.glob(f"snapshots/*/{_HUB_FILE}")
        return next((path for path in found if path.is_file()), None)
    return None


def missing_backbones(names: Iterable[str]) -> list[str]:
    return [name for name in names if local_file(name) is None]


def backbone_file(name: str, run: Run) -> Path:
    if path := local_file(name):
        return path
    if not run.may_download:
        raise DownloadNeeded([name])
    return _download(name, run.progress)


def fetch_backbones(names: Sequence[str], run: Run) -> list[str]:
    """Put the backbones in the weights folder, and give a line for each failure."""
    faults = []
    for name, share in run.shares(names):
        try:
            found = backbone_file(name, share)
            target = ModelSettings.load().weights_folder / BACKBONES[name].file_name
            if found != target:
                with writing(target) as scratch:
                    shutil.copyfile(found, scratch)
        except UserError as error:
            faults.append(str(error))
    return faults


def _download(name: str, progress: Progress) -> Path:
    backbone = BACKBONES[name]
    target = ModelSettings.load().weights_folder / backbone.file_name

    def report(size: float) -> None:
        progress(min(size / (backbone.megabytes * 1e6), 1.0), f"Downloading {backbone.title}")

    report(0)
    with writing(target) as scratch:
        try:
            (_from_hub if backbone.on_hub else _from_address)(backbone.source, scratch, report)
        except Cancelled:
            raise
        except Exception as error:  # Each HTTP client has errors of its own.
            raise UserError(
                f"{backbone.title} could not be downloaded from {backbone.host} "
                f"({type(error).__name__}); without a network, put {target.name} in {target.parent}"
            ) from error
    return target


def _from_hub(repository: str, target: Path, report: Callable[[float], None]) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import tqdm

    class Bar(tqdm):
        received = 0.0

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            self.received += n or 0
            report(self.received)

    with scratch_folder(target.parent, ".") as folder:
        fetched = hf_hub_download(repository, _HUB_FILE, local_dir=folder, tqdm_class=Bar)
        move(Path(fetched), target)


def _from_address(address: str, target: Path, report: Callable[[float], None]) -> None:
    from urllib.request import urlopen

    digest = hashlib.sha256()
    with urlopen(address, timeout=30) as response, target.open("wb") as file:
        while chunk := response.read(1 << 20):
            file.write(chunk)
            digest.update(chunk)
            report(file.tell())
    # torchvision ends each file's name with the start of its SHA-256.
    if not digest.hexdigest().startswith(Path(address).stem.rpartition("-")[2]):
        raise WrongChecksum


class WrongChecksum(Exception):
    """The download is not the file that was asked for."""
