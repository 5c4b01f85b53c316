"""The libraries that Qt needs of a Linux system."""

import ctypes
import os
import shutil
import subprocess
import sys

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


def missing_qt_libraries() -> list[str]:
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


if __name__ == "__main__":
    install_qt_libraries()
