"""Install the wheel, and the repository by its git URL, and run the main job from another folder.

The dependencies come from the environment that runs this script.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
ALONE = ["--no-deps", "--no-build-isolation"]


def check(source: str, folder: Path) -> None:
    site, elsewhere = folder / "site", folder / "elsewhere"
    elsewhere.mkdir(parents=True)
    subprocess.run([*PIP, "install", *ALONE, "--target", site, source], check=True)
    environment = os.environ | {
        "PYTHONPATH": str(site),
        "QT_QPA_PLATFORM": "offscreen",
        "MAMMOVIEWER_HOME": str(elsewhere / "home"),
    }

    def run(*command: str | Path) -> str:
        return subprocess.check_output(command, cwd=elsewhere, env=environment, encoding="utf-8")

    used = Path(run(sys.executable, ROOT / "packaging/main_job.py").strip())
    assert used == site / "mammoviewer", used
    assert (used / "resources/manual/index.html").exists()
    shipped = {path.stem for path in (used / "resources/recipes").glob("*.toml")}
    recipes = json.loads(run(site / "bin/mammoviewer", "recipes", "--json"))
    assert shipped and {recipe["name"] for recipe in recipes} == shipped
    run(site / "bin/mammoviewer", "detect", "a.dcm", "-o", "marks.csv")
    print(f"The main job runs from {source}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        subprocess.run([*PIP, "wheel", *ALONE, "-w", folder, ROOT], check=True)
        (wheel,) = folder.glob("*.whl")
        check(str(wheel), folder / "wheel")
        check(f"git+{ROOT.as_uri()}", folder / "git")
