"""OpenMP itself says whether its threads spin, when torch loads it."""

import os
import subprocess
import sys

import cv2
import pytest

from mammoviewer.imaging.phantom import draw_phantom

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="GNU OpenMP")]

WORKER = """
from mammoviewer.jobs.worker import Worker
from mammoviewer.models.library import find_model
from mammoviewer.progress import silent
Worker().call("mammoviewer.models.jobs:load", [find_model("mass-outliner")], silent, None, bool)
"""
COMMAND = ["-m", "mammoviewer", "detect", "a.png", "-o", "out.csv"]


@pytest.mark.parametrize("arguments", [["-c", WORKER], COMMAND], ids=["window", "command"])
@pytest.mark.parametrize(("own", "sleeps"), [({}, True), ({"OMP_WAIT_POLICY": "ACTIVE"}, False)])
def test_threads_sleep_unless_the_user_says_otherwise(arguments, own, sleeps, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), (draw_phantom().image.overview * 255).astype("uint8"))
    others = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    environment = others | own | {"OMP_DISPLAY_ENV": "verbose"}
    said = subprocess.run(
        [sys.executable, *arguments],
        env=environment,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    ).stderr
    assert "GOMP_SPINCOUNT" in said
    assert ("GOMP_SPINCOUNT = '0'" in said) == sleeps
