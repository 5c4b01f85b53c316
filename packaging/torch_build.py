"""Chooses PyTorch's build for this computer, and installs it.

uv's `--torch-backend=auto` goes by the driver alone. It gives an old card a build that has dropped
it, and a computer with Intel graphics a large build that MammoViewer does not use. So the card
is asked here, and uv is told the answer.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import installed
from uv_tool import IMPATIENT, Uv, say

PACKAGES = ("torch", "torchvision")
CUDA_LIBRARIES = ("nvidia-", "cuda-", "triton")
"""How the names begin of the packages that differ between the CUDA builds."""


class Card(NamedTuple):
    capability: float
    driver: int
    name: str


class CudaBuild(NamedTuple):
    capabilities: tuple[float, float]
    oldest_driver: int


# From PyTorch's support matrix for 2.14 and NVIDIA's release notes, the newest build first.
CUDA_BUILDS = {
    "cu130": CudaBuild((7.5, float("inf")), 580),
    "cu126": CudaBuild((5.0, 9.0), 528 if sys.platform == "win32" else 525),
}


def default_build() -> str:
    """The build on the ordinary package index. On a Mac it also uses Apple's graphics."""
    return "cu130" if sys.platform == "linux" else "cpu"


def best_card() -> Card | None:
    tool = shutil.which("nvidia-smi")
    if tool is None:
        return None
    command = [tool, "--query-gpu=compute_cap,driver_version,name", "--format=csv,noheader"]
    try:
        lines = subprocess.check_output(command, text=True, errors="replace", timeout=30)
        rows = (line.split(", ", 2) for line in lines.strip().splitlines())
        return max(
            Card(float(able), int(driver.split(".")[0]), name) for able, driver, name in rows
        )
    except (OSError, subprocess.SubprocessError, ValueError):
        return None


def build_for(card: Card | None) -> str:
    for name, ((lowest, highest), driver) in CUDA_BUILDS.items():
        if card and lowest <= card.capability <= highest and card.driver >= driver:
            return name
    return "cpu"


def installed_build(venv: Path) -> str | None:
    version = installed.versions(venv, "torch").get("torch")
    return version and (version.partition("+")[2] or default_build())


def wanted_build(venv: Path) -> str:
    """The build that the user has asked for, or else the one for the card."""
    choices = ("auto", "default", "cpu", *(() if sys.platform == "darwin" else CUDA_BUILDS))
    asked = os.environ.get("MAMMOVIEWER_TORCH", "").strip().lower()
    if asked and asked not in choices:
        sys.exit(f"MAMMOVIEWER_TORCH is {asked}, but must be one of {', '.join(choices)}.")
    kept = venv / "torch-build"
    if not asked and kept.exists() and kept.read_text() in choices:
        return kept.read_text()
    if asked in ("", "auto"):
        card, present = best_card(), installed_build(venv)
        build = build_for(card)
        if build == "cpu":
            kept.unlink(missing_ok=True)
            if card and not present:
                say(f"PyTorch has no build for the {card.name} with driver {card.driver}.")
            # A CUDA build stays, since a cluster's other computers may use it.
            return present or build
    else:
        build = default_build() if asked == "default" else asked
    kept.write_text(build)
    return build


def must_be_fetched(build: str, venv: Path, pins: dict[str, str]) -> bool:
    """Whether the build needs a step of its own. The default one comes with the other libraries."""
    if build == default_build():
        return installed_build(venv) not in (None, build)
    found = installed.versions(venv, "torch*")
    return any(found.get(name) != f"{pins[name]}+{build}" for name in PACKAGES)


def _arguments(build: str, pins: dict[str, str]) -> list[str]:
    label = "" if build == default_build() else f"+{build}"
    arguments = ["--no-deps", "--reinstall", *(f"{name}=={pins[name]}{label}" for name in PACKAGES)]
    if label and not os.environ.get("MAMMOVIEWER_TORCH_INDEX"):
        arguments.append(f"--torch-backend={build}")
    return arguments


def _variables(build: str) -> dict[str, str]:
    mirror = os.environ.get("MAMMOVIEWER_TORCH_INDEX")
    if mirror and build != default_build():
        return {"UV_DEFAULT_INDEX": f"{mirror.rstrip('/')}/{build}"}
    return {}


def can_be_fetched(build: str, uv: Uv, pins: dict[str, str]) -> bool:
    """Ask the build's index, and give it only a few seconds."""
    options = _variables(build) | IMPATIENT
    return uv.install("--dry-run", *_arguments(build, pins), quiet=True, **options).returncode == 0


def install(build: str, uv: Uv, venv: Path, pins: dict[str, str]) -> bool:
    """Install the build alone; what it needs comes with the project's other libraries."""
    replaced = installed_build(venv) not in (None, build)
    if uv.install(*_arguments(build, pins), **_variables(build)).returncode:
        return False
    # Two builds' libraries have different names but the same files.
    stale = [name for name in installed.versions(venv) if name.startswith(CUDA_LIBRARIES)]
    if replaced and stale:
        uv.uninstall(*stale)
    return True


def constraints_for(build: str | None, constraints: str) -> str:
    """The constraints pin the default build's CUDA libraries; another build names its own."""
    if build in (None, default_build()):
        return constraints
    lines = constraints.splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith(CUDA_LIBRARIES))
