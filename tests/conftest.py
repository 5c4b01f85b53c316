import os
from pathlib import Path

import pytest
from hypothesis import settings

from mammoviewer.__main__ import main
from tests.needs import lacking
from tests.projects import still_open

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "WINDIR" in os.environ:  # There Qt's offscreen platform finds no font by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
if "PYTEST_XDIST_WORKER" in os.environ:
    # Each core has a worker already, and spinning threads would slow all of them severalfold.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real mammograms beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        lacking("data", f"{folder} is absent")
    return folder


@pytest.fixture(autouse=True)
def close_projects():
    with still_open:
        yield


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """Keeps fixtures of wide scope out of the real user's folders."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAMMOVIEWER_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MAMMOVIEWER_HOME", str(folder))
    return folder


@pytest.fixture
def command(capsys):
    """Runs the command line, and gives its exit status, stdout and stderr."""

    def run(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run


@pytest.fixture
def run_in_folder(command, tmp_path, monkeypatch, capsys):
    """Runs commands in `tmp_path`, requires their exit status, and gives all that they print."""

    def run(*arguments, status=0):
        capsys.readouterr()
        found, out, error = command(*arguments)
        assert found == status, error
        return out + error

    monkeypatch.chdir(tmp_path)
    return run
