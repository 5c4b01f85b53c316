"""Takes the manual's pictures, by doing its three first sessions in the real window.

Run `python -m scripts.pictures [FOLDER]`. It needs no screen, and stops if a step goes wrong.
"""

import argparse
import os
from contextlib import chdir
from pathlib import Path

from PySide6.QtWidgets import QApplication

from benchmarks.gui_harness import scratch_home
from mammoviewer.__main__ import main as mammoviewer
from mammoviewer.gui.app.garbage_collector import GarbageCollector
from mammoviewer.gui.application import user_settings
from mammoviewer.gui.state.assessor import IN_BACKGROUND
from mammoviewer.gui.widgets import theme
from scripts.picture_window import SIZE, opened

PICTURES = Path(__file__).resolve().parents[1] / "docs" / "pictures"


def first_reading(folder):
    with opened(folder, demo=True) as ui:
        ui.keys("Shift+O")
        ui.take("overview")
        ui.keys("Right", "Right", "Right")
        ui.take("prior")
        ui.keys("Left", "Left", "Left", "F12")
        ui.press("Models")
        ui.take("window")
        ui.keys("F12")
        ui.press("Models")

        ui.keys("S")
        ui.click_lesion(0)
        ui.take("band")
        ui.click_lesion(1)
        ui.keys("V", "Shift+L", "Shift+L", "Ctrl+B", "M", "I", "S", "H", "Esc")
        (mass,) = ui.findings
        assert mass.lesion and mass.descriptors["margin"] == "spiculated"
        ui.take("report")
        ui.keys("Shift+B", "F8", "R")
        ui.type("Demo reader")
        ui.keys("Return")

        ui.keys("PgDown", "F12")
        ui.press("Models")
        ui.take("result")
        ui.keys("PgDown", "Shift+W")
        ui.take("density")
        ui.keys("Shift+W", "Shift+D", "F7", "F10")
        ui.take("worklist")
        ui.keys("F10")


def first_class(folder):
    with opened(folder, demo=True) as ui:
        ui.keys("Ctrl+3", "F5", "PgDown")
        ui.take("presenting")
        ui.keys("Shift+O")
        ui.press("LCC")
        ui.keys("B")
        ui.drag_round_lesion(margin=70)
        ui.keys("Y", "Shift+Y")
        ui.take("preview")
        ui.keys("G")
        ui.take("gallery", ui.dialog)
        ui.keys("Esc", "F6")
        ui.dialog.resize(*SIZE)
        ui.keys("PgDown")
        ui.take("walk-through", ui.dialog)
        ui.keys("Esc")

        ui.menu("Teach", "Quiz")
        ui.press("Start the quiz")
        # The cases come in random order. The picture is of the spiculated mass.
        while ui.document.record.path.name.split("_")[:2] != ["PHANTOM-1", "20260312"]:
            for button in ("1  Negative", "Answer", "Next case"):
                ui.press(button, ui.window.panels["quiz"])
        ui.keys("E")
        ui.drag_round_lesion(margin=0)
        ui.press("5  Highly suggestive of malignancy")
        ui.press("Answer")
        ui.take("quiz")
        ui.press("End the quiz")
        ui.press("Leave the quiz")
        ui.keys("F5")


def first_research(folder):
    assert mammoviewer(["demo", "demo", "--patients", "20"]) == 0
    assert mammoviewer(["import", "demo/boxes.csv", "--project", "study.mvproj"]) == 0
    with opened(folder, Path("study.mvproj")) as ui:
        ui.keys("Ctrl+2", "F4")
        ui.take("contact-sheet", ui.dialog)
        ui.keys("Esc")
        ui.press("RCC")
        ui.press("Correct it")
        ui.click_lesion()
        ui.menu("Models", "Trace the selected finding")
        ui.press("Accept outline")
        ui.take("curate")
        ui.menu("Models", "Evaluate a recipe…")
        ui.press("Evaluate", ui.dialog)
        ui.take("evaluation", ui.dialog)
        ui.keys("Esc")


def main():
    sessions = {"reading": first_reading, "class": first_class, "research": first_research}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=PICTURES)
    parser.add_argument("--only", choices=sessions, help="take one session's pictures")
    args = parser.parse_args()
    folder = args.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    qt = QApplication([])
    theme.apply(qt)
    GarbageCollector(qt)
    for session in [sessions[args.only]] if args.only else sessions.values():
        with scratch_home() as home, chdir(home):
            user_settings().setValue(IN_BACKGROUND, session is first_reading)
            session(folder)


if __name__ == "__main__":
    main()
