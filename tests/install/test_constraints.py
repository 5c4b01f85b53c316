"""The constraints give wheels for each system and Python that docs/install.md names.

uv reads only the packages' metadata, from the index that pip uses here.
"""

import os
import re
import sys
import tomllib
from pathlib import Path

import pytest
import systems
from environment import CONSTRAINTS, ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from uv_tool import Uv

from tests.needs import lacking

PLATFORMS = {
    "Linux": "x86_64-manylinux_{}_{}".format(*systems.OLDEST_GLIBC["x86_64"]),
    "Windows": "x86_64-pc-windows-msvc",
    "macOS": "aarch64-apple-darwin",
}
PINS = [Requirement(line) for line in CONSTRAINTS.splitlines() if not line.startswith("#")]


@pytest.fixture(scope="module")
def resolve(tmp_path_factory):
    # The workers share one cache, so that each package is asked for once.
    base = tmp_path_factory.getbasetemp()
    cache = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "uv-cache"
    uv = Uv(Path(sys.executable), ROOT, cache)
    build = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["build-system"]["requires"]

    def resolve(platform, python):
        run = uv.run(
            *("pip", "compile", "pyproject.toml", "-", "--all-extras", "-c", "constraints.txt"),
            *("--only-binary=:all:", "--no-header", "--no-annotate", "--python", sys.executable),
            *("--python-platform", platform, "--python-version", python),
            text="\n".join(build),
            quiet=True,
            MACOSX_DEPLOYMENT_TARGET=f"{systems.OLDEST_MACOS}.0",
        )
        if "Failed to fetch" in run.stderr:
            lacking("index", f"the package index cannot be reached: {run.stderr}")
        assert run.returncode == 0, run.stderr
        return run.stdout.split()

    return resolve


@pytest.mark.slow
@pytest.mark.parametrize("python", systems.PYTHONS)
@pytest.mark.parametrize("system", PLATFORMS)
def test_every_library_has_a_wheel_and_a_pin(resolve, system, python):
    chosen = resolve(PLATFORMS[system], python)
    pinned = {f"{canonicalize_name(pin.name)}{pin.specifier}" for pin in PINS}
    assert any(line.startswith("torch==") for line in chosen)
    # A mirror may offer a build such as 2.14.1+cpu.
    assert {line.partition("+")[0] for line in chosen} <= pinned


def test_the_docs_name_these_systems_and_pythons():
    page = (ROOT / "docs/install.md").read_text("utf-8")
    assert f"Python {systems.PYTHONS[0]} to {systems.PYTHONS[-1]}" in page
    assert set(re.findall(r"Python (3\.\d+)", page)) <= set(systems.PYTHONS)
    assert f"macOS {systems.OLDEST_MACOS} or later" in page
    assert "glibc {}.{} or later".format(*systems.OLDEST_GLIBC["x86_64"]) in page
