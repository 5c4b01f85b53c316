"""The API's page and its example run as they are written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import mammoviewer as mv

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "python-api.md").read_text("utf-8")


def test_the_page_lists_every_public_name():
    assert [name for name in mv.__all__ if f"`{name}`" not in PAGE] == []


@pytest.mark.slow
def test_the_pages_code_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        exec(block, names)
    assert names["findings"].margin.tolist() == ["spiculated"]
    assert (names["result"].images, names["result"].findings) == (1, 1)
    assert 0 <= names["prediction"].score <= 1
    assert names["tensors"].shape == (4, 1, 64, 64) and (tmp_path / "own.mvmodel").is_file()


@pytest.mark.slow
def test_the_example_runs(tmp_path):
    command = [sys.executable, ROOT / "examples" / "workflow.py", tmp_path]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert (lines[0], lines[-1]) == ("4 studies", "Exported 4 images with 2 findings")
    assert re.fullmatch(r"P1 malignant contrast 0\.\d\d score [01]\.\d\d", lines[2])
    assert (tmp_path / "coco" / "annotations.json").is_file()
