import re
import subprocess
import sys
from pathlib import Path

import pytest

CASES = {
    "images": 400,
    "tables": 100,
    "truth": 150,
    "annotations": 100,
    "objects": 60,
    "recipes": 300,
    "models": 30,
    "packs": 40,
}


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
@pytest.mark.parametrize("target", CASES)
@pytest.mark.slow
def test_damaged_files_are_read_or_refused_within_memory_and_time(target):
    command = [sys.executable, "-m", "tests.fuzz", target, "--cases", str(CASES[target])]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert re.search(r"[1-9]\d* read, [1-9]\d* refused, 0 faults", run.stdout)
