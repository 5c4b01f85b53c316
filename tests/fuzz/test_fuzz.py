import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fuzz.targets import TARGETS

CASES = {
    "images recipes schemes settings": 200,
    "objects cad_reports presentation discs": 25,
    "tables truth public_sets annotations folders": 35,
    "packs projects rescue_files": 30,
    "models networks": 20,
    "window": 2,
}
"""By the targets that share a process."""


def test_each_target_is_run():
    assert sorted(" ".join(CASES).split()) == sorted(TARGETS)


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
@pytest.mark.parametrize("targets", CASES)
@pytest.mark.slow
def test_damaged_files_are_read_or_refused_within_memory_and_time(targets):
    command = [sys.executable, "-m", "tests.fuzz", *targets.split(), "--cases", str(CASES[targets])]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    for target in targets.split():
        assert re.search(rf"(?m)^{target} [1-9]\d* read, .* 0 faults; [1-9]\d* past", run.stdout)
