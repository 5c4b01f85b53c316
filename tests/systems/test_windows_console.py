"""Commands on Windows' pipes and shells, and under pythonw."""

import io
import os
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from types import SimpleNamespace

import pytest

from mammoviewer.__main__ import main
from mammoviewer.cli.parser import Parser, command_modules
from mammoviewer.jobs import priority
from mammoviewer.models.library import model_paths


@pytest.fixture
def printed(monkeypatch):
    """Runs a command whose output is a cp1252 pipe, as Windows makes it, and gives the bytes."""

    def command(*arguments):
        pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", "surrogateescape")
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", pipe)
            try:
                assert main(arguments) == 0
            except SystemExit as stop:
                assert stop.code == 0
        pipe.flush()
        return pipe.buffer.getvalue()

    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    return command


def test_piped_output_is_whole_and_utf_8(printed, capsys):
    for arguments in (("recipes", "--steps"), *(("models", name) for name in model_paths())):
        assert main(arguments) == 0
        assert printed(*arguments).decode().splitlines() == capsys.readouterr().out.splitlines()
    with pytest.raises(UnicodeEncodeError):
        printed("recipes", "--steps").decode().encode("cp1252")
    for name in command_modules():
        assert printed(name, "--help").startswith(b"usage")


def test_an_encoding_that_was_asked_for_is_kept():
    result = subprocess.run(
        [sys.executable, "-m", "mammoviewer", "recipes", "--steps"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        timeout=200,
    )
    assert result.returncode == 0 and "\\u" in result.stdout.decode("cp1252"), result.stderr


def test_commands_work_without_streams(run, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("stdin", "stdout", "stderr"):
            patch.setattr(sys, name, None)
        assert main(["worklist", "--project", "p.mvproj"]) == 0
        assert main(["export", "--project", "p.mvproj", "--format", "csv", "-o", "out"]) == 0
        assert main(["worklist", "--project", "absent.mvproj"]) == 1
    assert Path("out/images.csv").is_file()


def test_wildcards_are_expanded_where_the_shell_leaves_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.dcm", "a.dcm", "[a].dcm", "._a.dcm"):
        Path(name).touch()
    parser = Parser()
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--name")
    monkeypatch.setattr(sys, "platform", "win32")
    given = ["?.dcm", "[a].dcm", "*.png", "--name", "a*"]
    wanted = Namespace(paths=list(map(Path, ("a.dcm", "b.dcm", "[a].dcm", "*.png"))), name="a*")
    assert parser.parse_args(given) == parser.parse_intermixed_args(given) == wanted


def test_the_background_process_asks_windows_for_a_priority_below_normal(monkeypatch):
    calls = []
    kernel = SimpleNamespace(SetPriorityClass=lambda *given: calls.append(given))
    monkeypatch.setattr(priority.ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    priority.lower()
    ((handle, level),) = calls
    # GetCurrentProcess gives -1 at a pointer's width, and BELOW_NORMAL_PRIORITY_CLASS is 0x4000.
    assert (handle.value, level) == (2 * sys.maxsize + 1, 0x4000)
