"""Makes the checkout's virtual environment. Needs nothing but Python itself."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = Path(os.environ.get("MAMMOVIEWER_VENV") or ROOT / ".venv").absolute()
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# Each library that Qt needs of a Linux system, with its package under apt and under dnf.
QT_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
}


def prepare(extra: str = "") -> None:
    """Install the project, with an extra if one is named, unless that has been done."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this script runs before anything is installed)
        sys.exit("MammoViewer needs Python 3.11 or later.")
    install_qt_libraries()
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    state = hashlib.sha256(bytes(ROOT) + recipe).hexdigest()
    stamp = VENV / "installed"
    done = stamp.read_text().split() if stamp.exists() else []
    if done[:1] == [state] and (not extra or extra in done):
        return
    print(f"Setting up in {VENV}. The first time takes a few minutes and up to 7 GB.", flush=True)
    if not (VENV / "created").exists():
        if subprocess.call([sys.executable, "-m", "venv", VENV]):
            sys.exit("Python cannot make an environment. On Debian: sudo apt install python3-venv")
        (VENV / "created").touch()
    target = f"{ROOT}[{extra}]" if extra else str(ROOT)
    install = ["install", "--quiet", "--disable-pip-version-check", "-c", ROOT / "constraints.txt"]
    if subprocess.call([PYTHON, "-m", "pip", *install, "-e", target]):
        sys.exit("The installation failed; pip's message above says why.")
    stamp.write_text(f"{state} {extra}")


def missing_qt_libraries() -> list[str]:
    import ctypes

    missing = []
    for name in QT_LIBRARIES if sys.platform == "linux" else ():
        try:
            ctypes.CDLL(name)
        except OSError:
            missing.append(name)
    return missing


def install_qt_libraries() -> None:
    """As root, install what Qt lacks; otherwise stop with the line to run."""
    missing = missing_qt_libraries()
    if not missing:
        return
    manager = next(filter(shutil.which, ("apt-get", "dnf")), None)
    if manager is None:
        sys.exit("Qt needs these libraries from your distribution: " + " ".join(missing))
    packages = sorted({QT_LIBRARIES[name][manager == "dnf"] for name in missing})
    commands = [["apt-get", "update"]] if manager == "apt-get" else []
    commands.append([manager, "install", "-y", *packages])
    if os.geteuid() != 0 or any(subprocess.call(command) for command in commands):
        line = " && ".join("sudo " + " ".join(command) for command in commands)
        sys.exit(f"Qt needs system libraries. Run this line, then try again:\n\n    {line}\n")


def run(*arguments: str, folder: Path | None = None) -> None:
    """Run the environment's Python, and exit as it does."""
    command = [str(PYTHON), *arguments]
    if folder:
        os.chdir(folder)
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)
