"""The systems and Pythons for which all of MammoViewer's libraries are published."""

from __future__ import annotations

import platform
import sys
import sysconfig

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
FETCHED_PYTHON = "3.13"
OLDEST_MACOS = 14
OLDEST_GLIBC = {"x86_64": (2, 34), "aarch64": (2, 39)}


def refusal() -> str | None:
    """Why MammoViewer cannot be installed on this computer, if it cannot."""
    if sys.platform == "darwin":
        # The kernel names the real processor and system, even to a Python built for older Macs.
        if "ARM64" not in platform.version():
            return "MammoViewer cannot run on an Intel Mac: PyTorch is no longer made for them."
        if int(platform.release().split(".")[0]) - 9 < OLDEST_MACOS:
            return (
                f"MammoViewer needs macOS {OLDEST_MACOS} or later, as PyTorch and Qt do. "
                "This Mac can be updated under Software Update."
            )
    elif sys.platform == "linux":
        oldest = OLDEST_GLIBC.get(platform.machine())
        if oldest is None:
            return f"MammoViewer cannot run on {platform.machine()}: PyTorch is not made for it."
        library, version = platform.libc_ver()
        if library != "glibc" or tuple(map(int, version.split(".")[:2])) < oldest:
            found = f"{library} {version}" if library else "another C library"
            return f"Qt needs glibc {oldest[0]}.{oldest[1]} or later, and this Linux has {found}."
    return None


def python_fits() -> bool:
    """Whether the libraries are published for the Python that is running."""
    if sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        return False
    if sys.platform == "win32" and sysconfig.get_platform() != "win-amd64":
        return False
    if sys.platform == "darwin" and platform.machine() != "arm64":
        return False
    return ".".join(platform.python_version_tuple()[:2]) in PYTHONS


def python_request(version: str) -> str:
    """uv's name for a Python that fits this computer. Windows on Arm runs the x86-64 one."""
    build = {"win32": "-windows-x86_64", "darwin": "-macos-aarch64"}.get(sys.platform, "")
    return f"cpython-{version}{build}"


if __name__ == "__main__":
    sys.exit(not python_fits())
