"""The docs list every public name and command, and the API's example runs."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import mammoviewer as mv
from mammoviewer.cli.parser import command_modules

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "python-api.md").read_text("utf-8")


def test_the_page_lists_every_public_name():
    assert [name for name in mv.__all__ if f"`{name}`" not in PAGE] == []


def test_the_table_of_commands_lists_every_command():
    page = (ROOT / "docs" / "commands.md").read_text("utf-8")
    table = "".join(re.findall(r"^\| \[(.*?)\]", page, re.MULTILINE))
    assert [name for name in command_modules() if f"`{name}`" not in table] == []


@pytest.mark.slow
def test_the_example_runs(tmp_path):
    command = [sys.executable, ROOT / "examples" / "workflow.py", tmp_path]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert (lines[0], lines[-1]) == ("4 studies", "Exported 4 images with 2 findings")
    assert re.fullmatch(r"P1 malignant contrast 0\.\d\d score [01]\.\d\d", lines[2])
    assert (tmp_path / "coco" / "annotations.json").is_file()
