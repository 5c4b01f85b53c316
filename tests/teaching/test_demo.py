"""The demo's folder, and what its studies show."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.landmarks import Certainty, find_landmarks
from mammoviewer.domain.location import place_of, position_of
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.project.store import Project
from mammoviewer.teaching import demo

SMALL = 384, 312
STORED_DEMO = Path(__file__).parents[1] / "project/stored/format-1.sqlite"
CURRENT, PRIOR, *OTHERS = demo.demo_studies()


@pytest.fixture(autouse=True)
def small_images(monkeypatch):
    monkeypatch.setattr(demo, "draw_phantom", lambda **kw: draw_phantom(**kw | {"shape": SMALL}))


def truth_of(path):
    with Project(path) as project:
        return {
            record.name: (
                record.split,
                (reading := project.readings.of_image(record.id)[0]).status,
                reading.summary.density,
                [(f.kind, f.pathology, *map(round, f.outline.bounds)) for f in reading.findings],
            )
            for record in project.images.all()
        }


@pytest.mark.parametrize(
    ("study", "side", "quadrant"),
    [
        (CURRENT, "R", "upper outer"),
        (OTHERS[0], "L", "lower inner"),
        (OTHERS[1], "L", "upper outer"),
    ],
)
def test_a_lesion_lies_as_far_from_the_nipple_in_both_views(study, side, quadrant):
    places = []
    for view in ("CC", "MLO"):
        phantom = study.draw(side + view)
        landmarks = find_landmarks(phantom.image)
        assert landmarks.nipple_is is landmarks.wall_is is Certainty.FOUND
        places.append(place_of(phantom.rings[0].mean(axis=0), landmarks, phantom.image.header))
    assert places[0].distance == pytest.approx(places[1].distance, abs=3)
    assert position_of(places)["quadrant"] == quadrant


def test_a_womans_other_side_and_her_prior_are_more_like_her_than_another_woman_is():
    own, mirrored = CURRENT.draw("LMLO").image.values(), CURRENT.draw("RMLO").image.values()
    alike = mirrored[:, ::-1], PRIOR.draw("LMLO").image.values()
    others = [study.draw("LMLO").image.values() for study in OTHERS]
    differences = [np.abs(own - each).mean() for each in (*alike, *others)]
    assert min(differences) > 0 and max(differences[:2]) < min(differences[2:])


@pytest.mark.slow
def test_the_table_imports_as_the_projects_truth(command, tmp_path):
    status, out, _ = command("demo", tmp_path / "new/demo", "--patients", 8)
    assert status == 0 and "36 images" in out
    folder = shutil.move(tmp_path / "new/demo", tmp_path / "moved")
    assert command("import", folder / "boxes.csv", "--project", tmp_path / "p.mvproj")[0] == 0
    truth = truth_of(folder / "demo.mvproj")
    assert truth_of(tmp_path / "p.mvproj") == truth
    kinds = {(split, found[0][1]) for split, _, _, found in truth.values() if found}
    assert kinds == {(s, p) for s in ("train", "test") for p in ("benign", "malignant")}


@pytest.mark.slow
def test_drawing_again_adds_what_is_missing_and_keeps_the_users_work(command, tmp_path):
    table, lost = tmp_path / "boxes.csv", tmp_path / CURRENT.file("RCC")
    command("demo", tmp_path)
    with Project(tmp_path / "demo.mvproj") as project:
        reading = project.readings.get(1, project.readers.person("Ann"))
        project.readings.apply(reading, Edit("Mark", (Finding(Outline.box(1, 2, 30, 40)),)))
        before = project.readings.of_images(range(1, 21))
    lost.unlink()
    assert command("demo", tmp_path, "--patients", 5)[0] == 0
    assert lost.exists() and len(list(csv.DictReader(table.read_text().splitlines()))) == 24
    with Project(tmp_path / "demo.mvproj") as project:
        assert project.images.count() == 24 and project.readings.of_images(range(1, 21)) == before

    table.write_text(edited := table.read_text().replace("malignant", "benign"))
    status, _, err = command("demo", tmp_path, "--patients", 6)
    assert status and "boxes.csv: already exists" in err and table.read_text() == edited
    assert len(list(tmp_path.glob("phantoms/*"))) == 24
    assert command("demo", tmp_path, "--overwrite")[0] == 0 and "malignant" in table.read_text()


def test_the_project_of_an_earlier_demo_is_not_mixed_with_the_new_studies(command, tmp_path):
    shutil.copy(STORED_DEMO, tmp_path / "demo.mvproj")
    status, _, err = command("demo", tmp_path)
    assert status and "demo.mvproj: holds an earlier release's demo" in err
    with Project(tmp_path / "demo.mvproj") as project:
        assert project.images.count() == 20 and not (tmp_path / "phantoms").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["file"], "is a file"), (["new", "--patients", 3], "4 to 200"), (["file/new"], "file")],
)
def test_a_mistake_gets_one_line(command, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    status, out, err = command("demo", *arguments)
    assert status and not out and cause in err and err.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
