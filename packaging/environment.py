"""Makes the checkout's virtual environment. Needs nothing but Python 3.9 or later."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import installed
import systems
import torch_build
from qt_libraries import install_qt_libraries
from uv_tool import IMPATIENT, Uv, say

ROOT = Path(__file__).resolve().parents[1]
VENV = Path(os.environ.get("MAMMOVIEWER_VENV") or ROOT / ".venv").absolute()
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
DOWNLOADS = VENV / "downloads"
"""Kept until a set-up ends well, so that the next try need not fetch them again."""
STAMP = VENV / "installed"
"""The digest of what was installed, and then the extras."""
UNFINISHED = "unfinished"
MANUAL_STAMP = VENV / "manual-built"

CONSTRAINTS = (ROOT / "constraints.txt").read_text("utf-8")
PINS = dict(re.findall(r"^([\w-]+)==([\w.]+)$", CONSTRAINTS, re.MULTILINE))
# Everything that an environment's folder holds. A folder with more is the user's.
_OURS = {
    *("bin", "scripts", "lib", "lib64", "include", "share", "etc", "pyvenv.cfg", ".gitignore"),
    *(".lock", ".ds_store", "cachedir.tag", "created", "torch-build"),
    *(DOWNLOADS.name, STAMP.name, MANUAL_STAMP.name),
}


def prepare(extra: str = "") -> None:
    """Install the project, with an extra if one is named, unless that has been done."""
    if sys.version_info < (3, 9):  # noqa: UP036 (this script runs before anything is installed)
        sys.exit(f"MammoViewer needs Python {systems.PYTHONS[0]} or later.")
    if refusal := systems.refusal():
        sys.exit(refusal)
    install_qt_libraries()
    try:
        _set_up(extra)
    except KeyboardInterrupt:
        sys.exit("\nThe set-up was stopped. Run the same command to go on from here.")
    except OSError as error:
        sys.exit(f"The set-up in {VENV} failed: {error}")


def _set_up(extra: str) -> None:
    recipe = _digest(ROOT / "pyproject.toml", ROOT / "constraints.txt")
    done, *had = _read(STAMP).split() or [""]
    extras = sorted({*had, extra} - {""})
    complete = done == recipe and extras == sorted(had) and _has_python()
    if not complete:
        say(f"Setting up in {VENV}. The first time takes a few minutes.")
        if done in ("", UNFINISHED):
            installed.forget_incomplete(VENV)
        _make_environment()
    manual = _digest(ROOT / "mkdocs.yml", *sorted((ROOT / "docs").rglob("*")))
    has_manual = _read(MANUAL_STAMP) == manual and (ROOT / "resources/manual").exists()
    build = torch_build.wanted_build(VENV)
    if complete and has_manual and build == torch_build.installed_build(VENV):
        return

    uv = Uv(PYTHON, ROOT, DOWNLOADS)
    if torch_build.must_be_fetched(build, VENV, PINS):
        say(f"Looking for PyTorch's {build} build.")
        found = torch_build.can_be_fetched(build, uv, PINS)
        if found:
            complete = False
            STAMP.write_text(" ".join([UNFINISHED, *extras]))
        if not (found and torch_build.install(build, uv, VENV, PINS)):
            _tell_of_fallback(build)
    if not (complete and torch_build.installed_build(VENV)):
        say("Installing the libraries and building the manual.")
        STAMP.write_text(" ".join([UNFINISHED, *extras]))
        rebuild = [] if has_manual else ["--reinstall-package", "mammoviewer"]
        if not _install_project(uv, extras, *rebuild):
            sys.exit("The set-up failed for the reason above. Run the same command to try again.")
        say("Preparing the first start.")
        _succeeds(PYTHON, ROOT / "packaging/warm_up.py", "all" if "test" in extras else "used")
        STAMP.write_text(" ".join([recipe, *extras]))
    elif not has_manual:
        say("Building the manual again, since its pages have changed.")
        if not _install_project(uv, extras, "--reinstall-package", "mammoviewer", **IMPATIENT):
            say("The manual could not be built. The next start tries again.")
            return
    MANUAL_STAMP.write_text(manual)
    shutil.rmtree(DOWNLOADS, ignore_errors=True)


def _install_project(uv: Uv, extras: list[str], *arguments: str, **variables: str) -> bool:
    project = ["--editable", f".[{','.join(extras)}]" if extras else "."]
    pins = ["--constraints", "-", "--build-constraints", "constraints.txt"]
    constraints = torch_build.constraints_for(torch_build.installed_build(VENV), CONSTRAINTS)
    return uv.install(*project, *pins, *arguments, text=constraints, **variables).returncode == 0


def _tell_of_fallback(build: str) -> None:
    default = torch_build.default_build()
    present = torch_build.installed_build(VENV)
    instead = f"its {present} build stays" if present else f"its default build, {default}, is used"
    say(f"PyTorch's {build} build could not be fetched, so {instead}.")
    if (VENV / "torch-build").exists():
        say("Each start tries again, until you run one with MAMMOVIEWER_TORCH=default.")
    else:
        say("It works as well, but takes 5 GB more.")


def _make_environment() -> None:
    """See that the environment has pip, uv and a Python that fits."""
    if not (_has_python() and _has_pip()):
        _create(sys.executable)
    _install_uv()
    if not _succeeds(PYTHON, systems.__file__):
        _create(_fitting_python())
        _install_uv()


def _create(python: str) -> None:
    if VENV.exists() and {path.name.lower() for path in VENV.iterdir()} - _OURS:
        sys.exit(f"{VENV} holds other files. Move them, or name a new folder in MAMMOVIEWER_VENV.")
    if subprocess.call([python, "-m", "venv", "--clear", VENV], stdout=sys.stderr):
        sys.exit("Python cannot make an environment. On Debian: sudo apt install python3-venv")


def _install_uv() -> None:
    if installed.versions(VENV, "uv").get("uv") != PINS["uv"]:
        pip = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check"]
        if subprocess.call([*pip, "--only-binary=uv", f"uv=={PINS['uv']}"], stdout=sys.stderr):
            sys.exit("The set-up cannot fetch uv, its installer; pip's message above says why.")


def _fitting_python() -> str:
    """A Python that this computer has, or else one that uv fetches."""
    uv = Uv(PYTHON, ROOT, DOWNLOADS)

    def find(version: str) -> str:
        request = systems.python_request(version)
        return uv.run(
            "python", "find", "--system", "--no-project", request, quiet=True
        ).stdout.strip()

    say("MammoViewer's libraries are not made for this Python, so it will use another.")
    found = next(filter(None, map(find, reversed(systems.PYTHONS))), None)
    if not found:
        request = systems.python_request(systems.FETCHED_PYTHON)
        uv.run("python", "install", "--no-bin", "--no-registry", request)
        found = find(systems.FETCHED_PYTHON)
    return found or sys.exit(
        f"No Python could be fetched. Install a 64-bit Python {systems.FETCHED_PYTHON}, "
        "and run the same command again."
    )


def _has_python() -> bool:
    """Whether the environment's Python is there, and the one that it was made from."""
    home = re.search(r"^home = (.+)$", _read(VENV / "pyvenv.cfg"), re.MULTILINE)
    return PYTHON.exists() and (home is None or Path(home[1]).exists())


def _has_pip() -> bool:
    return "pip" in installed.versions(VENV, "pip") or _succeeds(PYTHON, "-m", "ensurepip")


def _succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def _read(path: Path) -> str:
    return path.read_text("utf-8") if path.exists() else ""


def _digest(*paths: Path) -> str:
    contents = (path.read_bytes() for path in paths if path.is_file())
    return hashlib.sha256(bytes(ROOT) + b"".join(contents)).hexdigest()


def run(*arguments: str, folder: Path | None = None) -> None:
    """Run the environment's Python, and exit as it does."""
    command = [str(PYTHON), *arguments]
    if folder:
        os.chdir(folder)
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)
