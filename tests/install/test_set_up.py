"""`start.py` with the real pip and uv, on a tiny project and indexes on loopback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import installed
import pytest

from tests.install.index import TORCH, TORCHVISION, UV, Index, write_indexes

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the default build is Linux's"),
]

PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BACKEND = """
import pathlib, shutil, tempfile
from wheels import write_wheel

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    shutil.copytree("docs", "resources/manual", dirs_exist_ok=True)
    needs = ["torch", "torchvision", "pytest; extra == 'test'\\nProvides-Extra: test"]
    files = {"mammoviewer.py": b"import torch; print(torch.version)"}
    with tempfile.TemporaryDirectory() as folder:
        write_wheel(pathlib.Path(folder), "mammoviewer", "1", needs, files)
        (wheel,) = pathlib.Path(folder).glob("*/*.whl")
        return pathlib.Path(shutil.copy(wheel, wheel_directory)).name
"""


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    write_indexes(folder)
    return folder


@pytest.fixture
def index(wheels):
    with Index(wheels) as index:
        yield index
    assert index.elsewhere == []


class Checkout:
    def __init__(self, folder, index):
        self.root = folder / "Jane Doe" / "mammö viewer"
        self.venv, self.tools = self.root / ".venv", folder / "tools"
        here = Path(__file__).parent
        shutil.copytree(here.parents[1] / "packaging", self.root / "packaging")
        shutil.copy(here / "wheels.py", self.root)
        self.write("backend.py", BACKEND)
        self.write("pyproject.toml", PROJECT)
        self.write("docs/index.md", "First")
        pins = f"cuda-toolkit==13.0\ntorch=={TORCH}\ntorchvision=={TORCHVISION}\nuv=={UV}\n"
        self.write("constraints.txt", pins)
        self.tools.mkdir()
        self.variables = {
            "PATH": str(self.tools),
            "HOME": str(folder),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{index.url}/simple",
            "MAMMOVIEWER_TORCH_INDEX": f"{index.url}/torch",
            "UV_PYTHON_INSTALL_MIRROR": f"{index.url}/pythons",
            "UV_ASTRAL_MIRROR_URL": f"{index.url}/astral",
            "HTTPS_PROXY": index.url,
            "UV_NO_SYSTEM_CONFIG": "1",
            "UV_HTTP_RETRIES": "0",
        }

    def write(self, name, text):
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(text)

    def fit_card(self, line):
        (self.tools / "nvidia-smi").write_text(f"#!/bin/sh\necho '{line}'\n")
        (self.tools / "nvidia-smi").chmod(0o755)

    def start(self, fails=False, **variables):
        command = [sys.executable, self.root / "packaging/start.py"]
        variables = self.variables | variables
        run = subprocess.run(command, cwd=self.tools, env=variables, capture_output=True, text=True)
        assert bool(run.returncode) == fails and "Traceback" not in run.stderr, run.stderr
        return run.stdout.strip(), run.stderr

    def libraries(self):
        found = installed.versions(self.venv)
        return {name: found[name] for name in found if name.startswith(("cuda", "nvidia"))}


@pytest.fixture
def checkout(tmp_path, index):
    return Checkout(tmp_path, index)


def test_a_computer_without_a_card_gets_the_cpu_build_and_then_starts_offline(checkout, index):
    torch, progress = checkout.start()
    assert torch == f"{TORCH}+cpu" and "Installing the libraries" in progress
    assert checkout.libraries() == {} and not (checkout.venv / "downloads").exists()
    index.asked.clear()
    assert checkout.start() == (torch, "") and index.asked == []

    checkout.write("docs/index.md", "Second")
    checkout.start()
    assert (checkout.root / "resources/manual/index.md").read_text() == "Second"
    checkout.write("docs/index.md", "Third")
    checkout.write("backend.py", "raise SystemExit(1)")
    assert "The manual could not be built" in checkout.start()[1]


def test_an_old_card_gets_its_build_at_the_first_start_that_reaches_the_index(checkout, index):
    checkout.fit_card("6.1, 580.95.05, NVIDIA GeForce GTX 1080")
    index.faults["/torch"] = 503
    for _ in range(2):
        torch, said = checkout.start()
        assert torch == TORCH and "cu126 build could not be fetched" in said
    assert checkout.libraries() == {"cuda-toolkit": "13.0", "nvidia-cudnn-cu13": "9"}

    index.faults.clear()
    assert checkout.start()[0] == f"{TORCH}+cu126"
    assert checkout.libraries() == {"cuda-toolkit": "12.6"}

    assert checkout.start(MAMMOVIEWER_TORCH="cpu")[0] == f"{TORCH}+cpu"
    assert checkout.start() == (f"{TORCH}+cpu", "") and checkout.libraries() == {}
    assert checkout.start(MAMMOVIEWER_TORCH="default")[0] == TORCH


def test_an_index_that_never_answers_is_given_up_and_not_asked_again(checkout, index):
    index.faults["/torch"] = "silence"
    torch, said = checkout.start(PIP_DEFAULT_TIMEOUT="9999", UV_HTTP_RETRIES="99")
    assert torch == TORCH and "its default build, cu130, is used" in said
    assert checkout.start() == (TORCH, "")


def test_without_a_mirror_uv_is_asked_for_its_own_index_of_the_build(checkout):
    del checkout.variables["MAMMOVIEWER_TORCH_INDEX"]
    # Offline, uv touches no network, and logs the address that it would have asked.
    said = checkout.start(fails=True, UV_OFFLINE="1")[1]
    assert "cpu build could not be fetched" in said

    probe = (
        "import environment as e, torch_build as t; uv = e.Uv(e.PYTHON, e.ROOT, e.DOWNLOADS);"
        "uv.install('-v', *t._arguments('cu126', e.PINS))"
    )
    run = subprocess.run(
        [sys.executable, "-c", probe],
        cwd=checkout.root / "packaging",
        env=checkout.variables | {"UV_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert "/whl/cu126/torch" in run.stderr


def test_a_broken_off_set_up_is_finished_and_half_written_packages_are_mended(checkout, index):
    index.faults["/simple/cuda-toolkit/cuda"] = 500
    checkout.fit_card("6.1, 580.95.05, NVIDIA GeForce GTX 1080")
    assert "Run the same command to try again" in checkout.start(fails=True)[1]
    (module,) = checkout.venv.glob("lib/*/site-packages/torch.py")
    module.unlink()
    module.write_text("vers")
    index.faults.clear()
    assert checkout.start()[0] == f"{TORCH}+cu126"


def test_an_earlier_environment_keeps_its_build_its_extra_and_the_users_packages(checkout, index):
    subprocess.run([sys.executable, "-m", "venv", checkout.venv], check=True)
    pip = [checkout.venv / "bin/python", "-m", "pip", "install", "torchvision"]
    subprocess.run(pip, env=checkout.variables, check=True, capture_output=True)
    checkout.write(".venv/created", "")
    checkout.write(".venv/installed", f"{'0' * 64} test")
    (site,) = checkout.venv.glob("lib/*/site-packages")
    (site / "my_steps.py").touch()
    index.asked.clear()

    assert checkout.start()[0] == TORCH
    assert "pytest" in installed.versions(checkout.venv) and (site / "my_steps.py").exists()
    assert not [path for path in index.asked if path.startswith("/torch")]


def test_a_python_that_does_not_fit_is_replaced(checkout, index):
    systems = checkout.root / "packaging/systems.py"
    verdict = "sys.exit(not python_fits())"
    systems.write_text(systems.read_text().replace(verdict, "sys.exit(1)"))
    said = checkout.start(fails=True, UV_PYTHON_PREFERENCE="only-managed")[1]
    assert "No Python could be fetched. Install a 64-bit Python 3.13" in said
    assert any(path.startswith("/pythons/") and "cpython-3.13" in path for path in index.asked)

    checkout.write(".venv/lib/old", "")
    (checkout.tools / "python3").symlink_to(Path(sys.executable).resolve())
    assert checkout.start()[0] == f"{TORCH}+cpu" and not (checkout.venv / "lib/old").exists()


def test_a_folder_with_the_users_files_is_never_cleared(checkout):
    said = checkout.start(fails=True, MAMMOVIEWER_VENV=str(checkout.root / "docs"))[1]
    assert "holds other files" in said
    assert [path.name for path in (checkout.root / "docs").iterdir()] == ["index.md"]
