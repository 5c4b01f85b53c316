"""No command destroys a user's file, and what one writes imports back onto the right images."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mammoviewer.errors import UserError
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.output import OutputFolder, Replacing
from mammoviewer.project.store import Project

pytestmark = pytest.mark.slow

PATIENTS = ("Adams", "Baker", "Clark", "Davis")
OUTLINE = ("outline", "t.csv", "--prompt", "box", "--method", "ellipse", "-o")
EXPORT = ("export", "--project", "p.mvproj", "--images", "-o", "out", "--format")


@pytest.fixture
def run(run_in_folder):
    """In a folder with four patients' IM0001.png, a table of their boxes, and its project."""
    rows = ["image,patient,pathology,x0,y0,x1,y1"]
    for number, name in enumerate(PATIENTS):
        Path(name).mkdir()
        values = draw_phantom(side="L", shape=(320, 260), seed=number).image.values()
        Image.fromarray(np.uint8(values * 255)).save(f"{name}/IM0001.png")
        rows.append(f"{name}/IM0001.png,{name},malignant,{20 + number},140,70,190")
    Path("t.csv").write_text("\n".join(rows))
    run_in_folder("import", "t.csv", "--project", "p.mvproj")
    return run_in_folder


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def left_edges(project, reader):
    """By the image's folder."""
    with Project(Path(project)) as opened:
        who = opened.readers.named(reader)
        return {
            image.path.parent.name: round(finding.outline.bounds.x0)
            for image in opened.images.all()
            for finding in opened.readings.get(image.id, who).findings
        }


EDGES = {name: 20 + number for number, name in enumerate(PATIENTS)}
TABLE_COMMANDS = {
    "predict": ("predict", "t.csv", "--model", "fuzzy-masses", "-o"),
    "detect": ("detect", "t.csv", "-o"),
    "detect a project": ("detect", "p.mvproj", "-o"),
    "evaluate": ("evaluate", "fuzzy-masses", "--project=p.mvproj", "--task=malignancy", "--report"),
    "train": ("train", "fuzzy-masses", "--project=p.mvproj", "--task=malignancy", "-o"),
    "combinations": ("combinations", "--project", "p.mvproj", "-o"),
    "report": ("report", "--project", "p.mvproj", "--study", "Adams", "-o"),
    "key": (*EXPORT, "csv", "--key"),
}


@pytest.mark.parametrize("name", TABLE_COMMANDS)
def test_no_command_replaces_a_project_an_input_or_a_users_file(run, name):
    command = TABLE_COMMANDS[name]
    Path("notes.csv").write_text("image,score\nmine,1")
    os.link("Baker/IM0001.png", "link.png")
    Path("copy.db").write_bytes(Path("p.mvproj").read_bytes())
    before = contents()
    assert "--overwrite" in run(*command, "notes.csv", status=1)
    for target in ("p.mvproj", "copy.db", "Clark/../Adams/IM0001.png", "link.png"):
        assert "never overwritten" in run(*command, target, "--overwrite", status=1)
    assert contents() == before


def test_a_table_replaces_only_its_own_kind(run):
    predict = TABLE_COMMANDS["predict"]
    for _ in range(2):
        run(*predict, "scores.csv")
    run("detect", "t.csv", "-o", "scores.csv", status=1)
    assert "is an input" in run(*predict, "t.csv", "--overwrite", status=1)
    Path("scores.csv").write_text(Path("scores.csv").read_text().replace("\n", ",checked\n"))
    run(*predict, "scores.csv", status=1)
    run(*predict, "scores.csv", "--overwrite")
    assert "checked" not in Path("scores.csv").read_text()


def test_a_rendering_replaces_only_a_rendering(run):
    for name in PATIENTS[:2]:
        run("render", f"{name}/IM0001.png", "-o", "shown.png")
    assert "--overwrite" in run("render", "shown.png", "-o", "Clark/IM0001.png", status=1)
    assert "is an input" in run("render", "shown.png", "-o", "shown.png", "--overwrite", status=1)
    Image.open("shown.png").verify()


def test_masks_replace_only_unedited_masks_of_ours(run):
    for _ in range(2):
        run(*OUTLINE, "m")
    data = bytearray(Path("m/IM0001-3.png").read_bytes())
    data[-20] ^= 1
    Path("m/IM0001-3.png").write_bytes(data)
    Path("truth").mkdir()
    Image.new("L", (260, 320)).save("truth/IM0001-4.png")
    before = contents()
    assert "IM0001-3.png: already exists" in run(*OUTLINE, "m", status=1)
    assert "IM0001-4.png: already exists" in run(*OUTLINE, "truth", status=1)
    assert "is an input" in run(*OUTLINE, "Adams", "--overwrite", status=1)
    assert contents() == before
    run(*OUTLINE, "truth", "--overwrite")
    assert np.asarray(Image.open("truth/IM0001-4.png")).any()


@pytest.mark.parametrize("source", ["m/outlines.csv", "m"])
@pytest.mark.parametrize("project", ["p.mvproj", "new.mvproj"])
def test_outlines_import_onto_their_images(run, source, project):
    run(*OUTLINE, "m")
    assert "4 images" in run("import", source, "--project", project, "--reader", "Model")
    masks = (Image.open(f"m/IM0001{number}.png") for number in ("", "-2", "-3", "-4"))
    edges = [mask.getbbox()[0] for mask in masks]
    assert left_edges(project, "Model") == dict(zip(PATIENTS, edges, strict=True))
    assert len(set(edges)) == 4


def test_masks_are_never_added_as_mammograms(run):
    run(*OUTLINE, "m")
    Path("m/outlines.csv").write_text("image,mask,reason\nIM0001.png,IM0001.png,")
    run("import", "m/outlines.csv", "--project", "new.mvproj", status=1)
    run("import", "m", "--format", "images", "--project", "new.mvproj", status=1)


def test_a_projects_marks_name_their_patients_files(run):
    run("detect", "p.mvproj", "-o", "results/marks.csv")
    with Path("results/marks.csv").open() as file:
        assert {row["image"] for row in csv.DictReader(file)} == {f"{p}/IM0001.png" for p in EDGES}
    said = run("import", "results/marks.csv", "--project", "p.mvproj")
    assert "4 images (0 new)" in said and "reader: Model results" in said


@pytest.mark.parametrize("identify", [(), ("--identify",)])
@pytest.mark.parametrize(
    ("kind", "source"), [("csv", "out"), ("coco", "out"), ("masks", "out/masks"), ("crops", "out")]
)
def test_an_export_imports_onto_its_own_images(run, kind, source, identify):
    run(*EXPORT, kind, *identify)
    assert "4 images (0 new)" in run("import", source, "--project", "p.mvproj", "--reader", "Back")
    assert left_edges("p.mvproj", "Back") == EDGES


def test_an_export_never_replaces_its_source_images(run):
    Path("out/images").mkdir(parents=True)
    Path("Adams/IM0001.png").rename("out/images/adams.png")
    run("relink", "out", "--project", "p.mvproj")
    before = contents("out")
    assert "is an input" in run(*EXPORT, "csv", "--identify", "--overwrite", status=1)
    assert contents("out") == before


KILLED = """
import os, sys
from mammoviewer.__main__ import main
replace, left = os.replace, [int(sys.argv[1])]
def dying(source, target):
    left[0] -= 1
    if left[0] < 0:
        os._exit(9)
    replace(source, target)
os.replace = dying
main(sys.argv[2:])
"""


def killed(moves, *arguments):
    """The command dies, with no chance to clean up, after so many files have been moved."""
    assert subprocess.call([sys.executable, "-c", KILLED, str(moves), *arguments]) == 9


@pytest.mark.parametrize("moves", [0, 4])
def test_a_killed_export_leaves_no_name_in_the_next(run, moves):
    Path("Adams/IM0001.png").rename("Adams/Adams-Jane.png")
    run("relink", "Adams", "--project", "p.mvproj")
    killed(moves, *EXPORT, "csv", "--identify")
    assert any("Adams" in path.name for path in contents("out"))
    run(*EXPORT, "coco")
    for path, data in contents("out").items():
        assert b"Adams" not in bytes(path) + data and not path.parts[1].startswith(".")


@pytest.mark.parametrize("earlier", [False, True])
def test_a_killed_export_done_again_has_each_image_in_one_split(run, earlier):
    yolo = (*EXPORT, "yolo", "--split")
    if earlier:
        run(*yolo, "50/50")
    killed(8, *yolo, "75/25", "--seed=1", "--overwrite")
    run(*yolo, "25/75", "--seed=2", *["--overwrite"] * earlier)
    for top in ("images", "labels"):
        found = [path.parent.name for path in contents(f"out/{top}")]
        assert sorted(found) == ["test", "test", "test", "train"]


def test_an_edited_label_does_not_stay_in_its_old_split(run):
    run(*EXPORT, "yolo", "--split", "75/25")
    for label in contents("out/labels"):
        label.write_text("edited")
    run(*EXPORT, "yolo", "--split", "25/75", "--overwrite")
    assert len(contents("out/labels")) == 4


def test_a_second_writer_leaves_the_first_ones_files_alone(tmp_path):
    first = OutputFolder(tmp_path / "out", Replacing())
    with first.staged() as scratch:
        (scratch / "a").write_text("a")
        second = OutputFolder(tmp_path / "out", Replacing())
        with pytest.raises(UserError, match="another program"), second.staged():
            pass
        first.move_in(Path("a"))
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a"]
