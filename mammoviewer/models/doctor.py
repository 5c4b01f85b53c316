"""Examining this installation: versions, device, decoders, folders and the shipped models."""

import os
import platform
from importlib import import_module
from pathlib import Path

import torch

from mammoviewer import __version__, locations
from mammoviewer.errors import UserError
from mammoviewer.files import scratch_folder
from mammoviewer.imaging.dicom.decoders import decoders_work
from mammoviewer.models.device_check import check_models
from mammoviewer.models.devices import GPUS, tried
from mammoviewer.models.diagnosis import Diagnosis
from mammoviewer.models.run import Run
from mammoviewer.models.settings import ModelSettings
from mammoviewer.project.database import SQLITE_VERSION

_LIBRARIES = {
    "PySide6": "PySide6",
    "pydicom": "pydicom",
    "imagecodecs": "imagecodecs",
    "NumPy": "numpy",
    "OpenCV": "cv2",
    "scikit-learn": "sklearn",
    "PyTorch": "torch",
    "ONNX Runtime": "onnxruntime",
    "Dask": "distributed",
}


def examine(run: Run) -> Diagnosis:
    """Tries the run's device, or if it names none any GPU, whatever the user's setting is."""
    run.progress(0, "Looking at the installation")
    tried.cache_clear()  # A card that was busy may be free now.
    wanted, damage = run.device.wanted or "auto", ""
    try:
        settings = ModelSettings.load()
    except UserError as error:
        settings, damage = ModelSettings(), str(error)
    gpus = {name: tried(name) for name in GPUS if wanted in ("auto", name)}
    gpu = next((name for name, each in gpus.items() if each.works), "cpu")
    fault = next((each.fault for each in gpus.values() if each.fault), "")
    named = settings.device if wanted == "auto" else wanted
    if not fault and named in GPUS and not tried(named).works:
        fault = f"{named} was asked for, but there is none"
    device = {
        "Setting": damage or settings.device,
        "CPU": f"{platform.machine()}, {os.cpu_count()} cores, {torch.get_num_threads()} threads",
        "PyTorch's build": _build(),
        "GPU": f"cannot be used: {fault}" if fault else _gpu_in_words(gpu) if gpus else "not tried",
    }
    decoders = decoders_work()
    folders = {
        "Projects and models": locations.data_folder(),
        "Settings": locations.config_folder(),
        "Cache": locations.cache_folder(),
    }
    closed = [name for name, folder in folders.items() if not _writable(folder)]
    folders |= {"Backbones": settings.weights_folder, "Shipped files": locations.resources()}
    models = list(check_models(gpu, run))
    return Diagnosis(
        _versions(),
        device,
        {name: "works" if works else "does not work" for name, works in decoders.items()},
        {n: f"{path}" + " (cannot be written to)" * (n in closed) for n, path in folders.items()},
        models,
        faults=[
            *["the settings file"] * bool(damage),
            *["the GPU"] * bool(fault),
            *(f"the {name} decoder" for name, works in decoders.items() if not works),
            *(f"the folder for {name.lower()}" for name in closed),
            *(check.model for check in models if check.failed),
        ],
    )


def _versions() -> dict[str, str]:
    own = {
        "MammoViewer": __version__,
        "System": platform.platform(),
        "Python": platform.python_version(),
        "SQLite": SQLITE_VERSION,
    }
    return own | {title: _version(module) for title, module in _LIBRARIES.items()}


def _version(module: str) -> str:
    """From the module itself, as the bundle holds no package metadata."""
    try:
        return str(import_module(module).__version__)
    except ImportError as error:
        return "not installed" if error.name == module else f"cannot be loaded: {error}"


def _gpu_in_words(name: str) -> str:
    if name == "cuda":
        card = torch.cuda.get_device_properties(torch.cuda.current_device())
        return f"{card.name}, {card.total_memory / 2**30:.0f} GB"
    if name == "mps":
        return "Apple's, through Metal"
    return "none was found"


def _build() -> str:
    if torch.version.cuda:
        return f"for NVIDIA cards, with CUDA {torch.version.cuda}"
    return "for Apple's graphics" if torch.backends.mps.is_built() else "without NVIDIA's CUDA"


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Windows' `tempfile` tries names without end in a folder that it may not write to.
        with scratch_folder(folder, "."):
            return True
    except OSError:
        return False
