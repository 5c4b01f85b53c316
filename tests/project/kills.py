"""Work for a child process that is killed. Each `yield` acknowledges one step to the user."""

import multiprocessing
import os
import sys
import time
from dataclasses import replace

import psutil

import mammoviewer as mv
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.domain.reading import Edit
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.project import long_write, own_columns
from mammoviewer.project.outbox import Outbox
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.project.verdicts import ReviewVerdict
from mammoviewer.reporting.signing import take_back
from tests.project.curated import answering, signed
from tests.project.own_labels import rename
from tests.project.samples import ANN

_API = ("importing", "packs", "exporting", "training")
_PRELOADED = [__name__, "sklearn.ensemble", *(f"mammoviewer.api.{name}" for name in _API)]
"""So that a kill meets the work and not an import."""


def drawing(path):
    with Project(path) as project:
        outbox, digest = Outbox(project), project.images.get(5).digest
        for n in range(6):
            pair = tuple(Finding(Outline.point(n, y), note="x" * 3000) for y in (1, 2))
            assert outbox.submit(digest, project.readings.get(5, ANN), Edit("Add", put=pair))
            yield


def signing(path):
    with Project(path) as project:
        for recalled in ("", "L", "R"):
            signature = signed(project, 9, *recalled)
            yield
            take_back(signature)
            yield
        Reports(project, project.images.many(range(1, 5)), ANN).add_addendum("Ann", "Biopsy", "6")
        yield


def reviewing(path):
    with Project(path) as project:
        for verdict in ("accepted", "accepted", "skipped", "accepted", "rejected"):
            yield from answering(project, ReviewVerdict(verdict))


def labelling(path):
    with Project(path) as project:
        rename(project, "simple cyst", "oil cyst")
        yield
        project.labels.put(scheme := project.labels.scheme().joined(LabelClass("clip")))
        yield
        nipple = scheme.named("nipple")
        project.labels.put(scheme.changed(nipple, replace(nipple, kind=scheme.named("scar").kind)))
        yield
        for image_id in (1, 9):
            project.own_columns.put(image_id, OwnCells({"site": "Leeds", "age": "unknown"}))
            yield
        for name in ("site", "age"):
            project.own_columns.remove(name)
            yield


def importing(path):
    mv.import_data(path.with_name("table.csv"), path)
    yield


def merging(path):
    for name in ("Cem", "Dee"):
        mv.merge_pack(path, path.with_name(name))
        yield


def opening(path):
    Project(path).close()
    yield


def exporting(path):
    mv.export_data(path, path.with_name("out"), "masks", reader="Ann", overwrite=True)
    yield


def packing(path):
    mv.write_pack(path, path.with_name("out"), reader="Eve", images=[1, 2, 3])
    yield


def training(path, description="new"):
    output = path.with_name("out") / "model.mvmodel"
    mv.train(path, "fourier-lda", "malignancy", output, description=description)
    yield


def _child(work, path, home, pipe, in_step, last_change):
    def count(event, _):
        nonlocal changes
        if event in ("os.rename", "os.remove", "os.rmdir"):
            changes += 1
            if changes == last_change:
                psutil.Process().kill()

    os.environ["MAMMOVIEWER_HOME"] = home
    # Long writes commit as often as in a large project.
    long_write.STEP_SECONDS = long_write.PAUSE_SECONDS = 0
    own_columns._BATCH = 4
    seconds, changes = 0.0, 0
    sys.addaudithook(count)
    pipe.send(None)
    began = time.perf_counter()
    for _ in work(path):
        seconds += time.perf_counter() - began
        pipe.send((seconds, changes))
        if in_step:
            pipe.recv()
        began = time.perf_counter()


class Child:
    """A process that has just begun the work. It is killed at the end of a `with` block.

    in_step: it waits for a message after each step.
    last_change: it dies as it is about to move or delete a file for this time.
    """

    def __init__(self, work, path, in_step=False, last_change=None):
        context = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
        context.set_forkserver_preload(_PRELOADED)
        self.pipe, theirs = context.Pipe()
        arguments = work, path, os.environ["MAMMOVIEWER_HOME"], theirs, in_step, last_change
        self.process = context.Process(target=_child, args=arguments)
        self.process.start()
        theirs.close()
        self.pipe.recv()

    def steps(self):
        """For each acknowledged step, the seconds and the changes of files up to it."""
        try:
            while True:
                yield self.pipe.recv()
        except (EOFError, ConnectionError):
            return

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.join()
