"""What the set-up decides, on stand-ins for other computers."""

import os
import platform
import subprocess
import sys
import sysconfig

import pytest
import systems
import torch_build
from uv_tool import pip_settings, uv_variables

ARM = "Darwin Kernel Version 23.6.0: root:xnu-10063.141.2~1/RELEASE_ARM64_T6000"
INTEL = "Darwin Kernel Version 24.1.0: root:xnu-11215.41.3~2/RELEASE_X86_64"


@pytest.fixture
def computer(monkeypatch):
    def become(system, cards="", **facts):
        monkeypatch.setattr(sys, "platform", system)
        monkeypatch.delenv("MAMMOVIEWER_TORCH", raising=False)
        monkeypatch.setattr(torch_build.shutil, "which", lambda name: name if cards else None)
        monkeypatch.setattr(subprocess, "check_output", lambda *_, **__: cards)
        for name, value in facts.items():
            monkeypatch.setattr(platform, name, lambda value=value: value)

    return become


@pytest.mark.parametrize(
    ("cards", "build"),
    [
        ("", "cpu"),
        ("8.6, 581.29, NVIDIA GeForce RTX 3060\r\n", "cu130"),
        ("7.5, 580.65.06, Tesla T4\n", "cu130"),
        ("9.0, 550.54.15, NVIDIA H100, PCIe\n", "cu126"),
        ("6.1, 581.29, Quadro P2000\n", "cu126"),
        ("7.0, 580.65.06, Tesla V100\n", "cu126"),
        ("12.0, 572.16, NVIDIA GeForce RTX 5080\n", "cpu"),
        ("12.0, 581.29, NVIDIA GeForce RTX 5080\n", "cu130"),
        ("8.6, 516.94, NVIDIA GeForce RTX 3060\n", "cpu"),
        ("3.5, 470.256.02, Tesla K40\n", "cpu"),
        ("6.1, 581.29, Quadro P400\n8.9, 581.29, NVIDIA RTX 4000 Ada\n", "cu130"),
        ("[N/A], 581.29, Unknown\n", "cpu"),
        ("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", "cpu"),
    ],
)
@pytest.mark.parametrize("system", ["win32", "linux"])
def test_the_build_suits_both_the_card_and_its_driver(computer, tmp_path, system, cards, build):
    computer(system, cards)
    assert torch_build.wanted_build(tmp_path) == build


def test_windows_asks_pytorchs_index_only_for_a_card_even_one_fitted_later(computer, tmp_path):
    pins = {"torch": "2.14.1", "torchvision": "0.29.1"}

    def fetches():
        return torch_build.must_be_fetched(torch_build.wanted_build(tmp_path), tmp_path, pins)

    computer("win32")
    assert not fetches()
    (tmp_path / "Lib/site-packages/torch-2.14.1.dist-info").mkdir(parents=True)
    assert torch_build.installed_build(tmp_path) == "cpu" and not fetches()
    computer("win32", "8.6, 581.29, NVIDIA GeForce RTX 3060")
    assert fetches() and fetches()


def test_a_mac_takes_the_default_build_and_refuses_a_cuda_one(computer, tmp_path, monkeypatch):
    computer("darwin")
    assert not torch_build.must_be_fetched(torch_build.wanted_build(tmp_path), tmp_path, {})
    monkeypatch.setenv("MAMMOVIEWER_TORCH", "cu130")
    with pytest.raises(SystemExit, match=r"must be one of auto, default, cpu\."):
        torch_build.wanted_build(tmp_path)


@pytest.mark.parametrize(
    ("system", "facts", "cause"),
    [
        ("darwin", {"version": INTEL, "release": "24.1.0"}, "Intel Mac"),
        ("darwin", {"version": ARM, "release": "22.6.0"}, "macOS 14 or later"),
        ("darwin", {"version": ARM, "release": "23.6.0", "machine": "x86_64"}, None),
        ("darwin", {"version": ARM, "release": "25.0.0"}, None),
        ("linux", {"machine": "x86_64", "libc_ver": ("glibc", "2.28")}, "has glibc 2.28"),
        ("linux", {"machine": "x86_64", "libc_ver": ("", "")}, "glibc 2.34 or later"),
        ("linux", {"machine": "x86_64", "libc_ver": ("glibc", "2.34")}, None),
        ("linux", {"machine": "armv7l"}, "armv7l"),
        ("win32", {}, None),
    ],
)
def test_a_system_without_the_libraries_is_told_the_cause(computer, system, facts, cause):
    computer(system, **facts)
    assert systems.refusal() is None if cause is None else cause in systems.refusal()


@pytest.mark.parametrize(
    ("system", "version", "machine", "fits"),
    [
        ("linux", "3.9.18", "x86_64", False),
        ("linux", "3.14.0", "x86_64", True),
        ("win32", "3.15.1", "win-amd64", False),
        ("win32", "3.13.1", "win-amd64", True),
        ("win32", "3.13.1", "win32", False),
        ("win32", "3.13.1", "win-arm64", False),
        ("darwin", "3.12.1", "x86_64", False),
        ("darwin", "3.12.1", "arm64", True),
    ],
)
def test_which_pythons_fit(computer, monkeypatch, system, version, machine, fits):
    sysconfig.get_config_vars()  # These are loaded once, by the real system's name.
    computer(system, machine=machine, python_version_tuple=tuple(version.split(".")))
    monkeypatch.setattr(sysconfig, "get_platform", lambda: machine)
    assert systems.python_fits() == fits


def test_uv_is_given_the_mirror_that_pip_would_use(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = http://127.0.0.1/global\ntimeout = 60.5\n"
        "trusted-host =\n  127.0.0.1\n  localhost\nfind-links = /global\n"
        "[install]\nindex-url = http://me:p=ss@127.0.0.1/install\n"
        "[download]\nproxy = http://127.0.0.1:1\n"
    )
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_FIND_LINKS", "/one /two")
    variables = uv_variables(pip_settings(sys.executable))
    assert variables["UV_DEFAULT_INDEX"] == "http://me:p=ss@127.0.0.1/install"
    assert variables["UV_FIND_LINKS"] == "/one,/two"
    assert variables["UV_INSECURE_HOST"] == "127.0.0.1 localhost"
    assert variables["UV_HTTP_TIMEOUT"] == "60"
    assert variables.get("ALL_PROXY") != "http://127.0.0.1:1"
