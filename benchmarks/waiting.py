"""How long a reader waits for D and for F12, on four views that have no stored result.

The model process runs as it is, and then as in release 0.4: at low priority, with spinning threads.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from statistics import median

from benchmarks import gui_harness as gui
from benchmarks.timing import duration, print_table
from mammoviewer.domain.study import STANDARD_VIEWS
from mammoviewer.gui.panels.models.study_display import StudyDisplay
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.jobs.worker import Worker

KEYS = {"D": "assist.detect", "F12": "assist.study"}
QUIET, AHEAD = "Quiet", "The study is being computed in the background"
BUSY = {"One core busy": 1, "Every core busy": os.cpu_count()}
USUAL_SPINS = "300000"
"""GNU OpenMP's default, which overrules the wait policy."""


@contextmanager
def busy_cores(cores):
    command = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(command) for _ in range(cores)]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


def new_studies(app, folder, images):
    """Opens a study of a new patient each time that it is advanced."""
    for number in count():
        patient = f"P{number:03}"
        paths = [gui.save(i, folder / f"{patient}-{n}.dcm", patient) for n, i in enumerate(images)]
        app.opener.open(paths)
        gui.rest(app)
        yield


def waited(app, key, machine):
    display, background = app.session.findChild(StudyDisplay), app.commands["assist.background"]

    def answered():
        assert not app.window.banner.texts, app.window.banner.texts
        return display.shown if key == "F12" else app.predictions.results(app.session.active)

    if machine == AHEAD:
        background.trigger()
        gui.wait(lambda: any(job.lane == "background" and job.share for job in app.jobs.active))
    with busy_cores(BUSY.get(machine, 0)):
        start = time.perf_counter()
        app.commands[KEYS[key]].trigger()
        gui.wait(answered)
        spent = time.perf_counter() - start
    if machine == AHEAD:
        background.trigger()
    gui.rest(app)
    return spent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--views", type=int, default=4, help="fewer make a quick trial")
    args = parser.parse_args()
    mass = [Lesion("spiculated", 0.5, 0.1, 12)]
    images = [
        draw_phantom(side=view[0], view=view[1:], lesions=mass, shape=gui.SHAPE).image
        for view in STANDARD_VIEWS[: args.views]
    ]
    times = {(machine, key): [] for machine in (QUIET, *BUSY, AHEAD) for key in KEYS}
    with gui.scratch_home() as folder, gui.window(folder) as app:
        studies = new_studies(app, folder, images)
        for low_priority in (False, True):
            if low_priority:
                os.environ["GOMP_SPINCOUNT"] = USUAL_SPINS
            app.jobs._quick.stop()
            app.jobs._quick = Worker(low_priority=low_priority)
            app.catalogue.warm_up()
            for (machine, key), cells in times.items():
                rounds = zip(range(args.rounds), studies, strict=False)
                cells.append(duration(median(waited(app, key, machine) for _ in rounds)))
    header = ["Machine", "Key", "Wait", "At low priority, with spinning threads"]
    print_table(header, [[*case, *cells] for case, cells in times.items()])


if __name__ == "__main__":
    main()
