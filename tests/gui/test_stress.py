"""A seeded random walk of real gestures. MAMMOVIEWER_GESTURES=10000 gives the long one."""

import os
import random
import shutil
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest

import mammoviewer as mv
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.domain.study_result import CALCIFICATIONS
from mammoviewer.gui.panels.report import deciding
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.project.store import Project
from mammoviewer.teaching.demo import add_demo
from tests.archive import write_study
from tests.calcified import calcified
from tests.gui.walk import CALCIFIED, CLASS_KEYS, Walk
from tests.imaging.files import write_stack
from tests.project.own_labels import SCHEME
from tests.suggested import classify, detect

pytestmark = pytest.mark.slow

GESTURES = int(os.environ.get("MAMMOVIEWER_GESTURES", "300"))
SEED = int(os.environ.get("MAMMOVIEWER_SEED", "0"))
IN_ONE_PROJECT = 1000
"""By then most studies are signed, and most suggestions answered."""
STORED = {
    "revisions": "revisions WHERE author = 'Me'",
    "signatures": "records WHERE kind = 'report' AND json_extract(data, '$.finished') != ''",
    "taken back": "records, json_each(data, '$.withdrawn') WHERE kind = 'report'",
    "review answers": "records WHERE kind = 'review'",
    "links": "revisions WHERE action LIKE 'Link%'",
    "landmarks": "records WHERE kind = 'landmarks'",
    "own classes": "revisions WHERE json_extract(data, '$.label') != ''",
    "clusters": f"revisions WHERE json_extract(data, '$.method') = '{CALCIFICATIONS}'",
}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """The demo, a stack, a cluster, and unread studies with suggestions."""
    folder = tmp_path_factory.mktemp("walk")
    add_demo(path := folder / "start.mvproj", shape=(320, 260))
    phantom_dataset(calcified()).save_as(folder / CALCIFIED, enforce_file_format=True)
    with mv.open_project(path) as project:
        project.add_images(write_stack(folder / "stack.dcm", range(5)), folder / CALCIFIED)
        unread = project.add_images(*(write_study(folder, f"Garnet{n}") for n in range(3)))
    keys = dict(zip(("cyst", "fibroadenoma", "nipple"), CLASS_KEYS.split(), strict=True))
    with Project(path) as project:
        classes = (replace(each, key=keys.get(each.name, "")) for each in SCHEME.classes)
        project.labels.put(LabelScheme(tuple(classes)))
        for image_id in unread:
            outline = Outline.ellipse(140, 180, 170, 210)
            detect(project, image_id, Mark(155, 195, image_id / 50, 15, outline=outline))
            classify(project, image_id, "density", {"a": 0.1, "b": 0.6, "c": 0.3})
    return path


@pytest.fixture(scope="module")
def reached():
    return Counter()


@pytest.mark.parametrize("done", range(0, GESTURES, IN_ONE_PROJECT))
def test_a_random_walk_keeps_the_store_equal_to_the_screen(
    done, start, reached, launch, monkeypatch
):
    monkeypatch.setattr(deciding, "DOUBLE_PRESS_SECONDS", 0)
    path = shutil.copyfile(start, start.with_name(f"{done}.mvproj"))
    walk = Walk(partial(launch, path), random.Random(f"{SEED}/{done}"), reached)
    walk.ui.app.settings.setValue(f"signature/{walk.ui.session.reader.id}", "Dr Lee")
    for _ in range(min(IN_ONE_PROJECT, GESTURES - done)):
        walk.step()
        walk.check()
        reached["gestures"] += 1
    walk.close_in_mid_job()
    walk.check_nothing_lost()
    for name, rows in STORED.items():
        reached[name] += walk.ui.session.project.database.value(f"SELECT count(*) FROM {rows}")
    print("So far:", ", ".join(f"{count} {what}" for what, count in sorted(reached.items())))
    assert reached["revisions"] > reached["gestures"] / 20 and reached["closes in mid-job"]
    assert reached["presenting"] and reached["blind"]
    assert all(reached.values()) or reached["gestures"] < 3 * IN_ONE_PROJECT
