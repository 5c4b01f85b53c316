"""Run the bundle in dist/, or the program that is named, on the demo's studies in an empty folder.

A module or file that PyInstaller has missed shows only when it is used, so this uses each kind.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = {
    "darwin": "MammoViewer.app/Contents/MacOS/mammoviewer",
    "win32": "MammoViewer/mammoviewer.exe",
}
PROJECT = "--project demo/demo.mvproj"
FORMATS = ("coco", "crops", "nrrd", "geojson", "dicom-seg", "dicom-sr")
COMMANDS = [
    "doctor --device cpu",
    "demo demo --patients 12",
    *(f"export {PROJECT} --format {name} -o {name}" for name in FORMATS),
    f"export {PROJECT} --format yolo --images -o yolo",
    "import demo/boxes.csv --project boxes.mvproj",
    f"audit {PROJECT}",
    f"train texture-roi {PROJECT} --task malignancy -o mine.mvmodel",
    f"evaluate --model mine.mvmodel {PROJECT} --report report.html",
]


def check_files(program: Path) -> None:
    inside = program.parents[1] / "Resources" if sys.platform == "darwin" else program.parent
    (resources,) = inside.glob("**/mammoviewer/resources")
    shipped = [path.relative_to(ROOT / "resources") for path in (ROOT / "resources").rglob("*")]
    missing = [name for name in ["manual/index.html", *shipped] if not (resources / name).exists()]
    assert not missing, missing


def check_window(program: Path, home: Path) -> None:
    """The window draws the demo, and its model process stores the first study's result."""
    deadline = time.monotonic() + 600
    with subprocess.Popen([program, "--demo"], cwd=home.parent) as window:
        try:
            while not any(map(has_predictions, home.glob("data/demo*/*.mvproj"))):
                assert window.poll() is None, "the window has closed"
                assert time.monotonic() < deadline, "the window has stored no result"
                time.sleep(2)
        finally:
            window.terminate()
    log = home / "data/errors.log"
    assert not (log.exists() and log.read_text("utf-8")), log.read_text("utf-8")


def has_predictions(project: Path) -> bool:
    with closing(sqlite3.connect(f"{project.as_uri()}?mode=ro", uri=True)) as database:
        try:
            found = database.execute("SELECT 1 FROM records WHERE kind = 'prediction'")
            return bool(found.fetchone())
        except sqlite3.OperationalError:  # The project is still being made.
            return False


def main(program: Path) -> None:
    check_files(program)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home = Path(scratch, "home").resolve()
        os.environ.update(MAMMOVIEWER_HOME=str(home), QT_QPA_PLATFORM="offscreen")
        for command in COMMANDS:
            print(f"$ mammoviewer {command}", flush=True)
            subprocess.run([program, *command.split()], cwd=scratch, check=True)
        check_window(program, home)
    print(f"The commands and the window run from {program}")


if __name__ == "__main__":
    usual = ROOT / "dist" / PROGRAMS.get(sys.platform, "MammoViewer/mammoviewer")
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else usual)
