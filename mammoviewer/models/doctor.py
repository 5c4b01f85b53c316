"""Examining this installation: versions, device, decoders, folders and the shipped models."""

import os
import platform
import uuid
from importlib import import_module
from pathlib import Path

import torch

from mammoviewer import __version__, locations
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
    wanted, settings = run.device.wanted or "auto", ModelSettings.load()
    gpus = {name: tried(name) for name in GPUS if wanted in ("auto", name)}
    gpu = next((name for name, each in gpus.items() if each.works), "cpu")
    fault = next((each.fault for each in gpus.values() if each.fault), "")
    device = {
        "Setting": settings.device,
        "CPU": f"{platform.machine()}, {os.cpu_count()} cores, {torch.get_num_threads()} threads",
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
    built_for_one = torch.backends.cuda.is_built() or torch.backends.mps.is_built()
    return "none was found" if built_for_one else "none, as this PyTorch is built for the CPU"


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Windows' `tempfile` tries names without end in a folder that it may not write to.
        (trial := folder / f".{uuid.uuid4().hex}").touch()
        trial.unlink()
    except OSError:
        return False
    return True
