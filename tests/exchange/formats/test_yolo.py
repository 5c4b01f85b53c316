"""YOLO data sets as Ultralytics, Darknet and Roboflow lay them out."""

import numpy as np
import pytest
from PIL import Image

from mammoviewer.errors import UserError

BOX = "0 0.35 0.5 0.3 0.2\n"


def splits(lab):
    return {name: record.split for name, record in lab.records().items()}


@pytest.mark.parametrize("source", ["", "data.yaml"])
@pytest.mark.parametrize(
    ("settings", "image", "label"),
    [
        ("path: /gone\ntrain: images/train\nval: images/val\n", "images/{}/{}", "labels/{}/{}"),
        ("train: ../train/images\nval: ../val/images\n", "{}/images/{}", "{}/labels/{}"),
        ("train: /content/set/images/train\nval: [images/val]\n", "images/{}/{}", "labels/{}/{}"),
    ],
)
def test_ultralytics_layouts_give_classes_and_splits(lab, source, settings, image, label):
    lab.text("data.yaml", settings + "test: images/test\nnames:\n  0: mass\n  1: clip\n")
    for split, name, text in (("train", "a", BOX), ("val", "b", "1 .5 .5 .1 .1"), ("val", "e", "")):
        lab.image(image.format(split, f"{name}.png"))
        lab.text(label.format(split, f"{name}.txt"), text)
    lab.image(image.format("train", "none.png"))
    lab.load(lab.folder / source)
    assert lab.boxes("a.png") == [(20, 32, 50, 48)] and not lab.problems
    assert [lab.findings(name)[0].class_name for name in ("a.png", "b.png")] == ["mass", "clip"]
    held = {"b.png": "validation", "e.png": "validation"}
    assert splits(lab) == {"a.png": "train", "none.png": "train", **held}
    assert list(lab.staged.skipped["split"]) == ["test (images/test was not found)"]
    assert set(lab.readings()) == {"a.png", "b.png"}
    lab.load(lab.folder / source, empty_is_clear=True)
    assert lab.readings()["e.png"].status == "clear" and "none.png" not in lab.readings()


def test_darknet_names_and_lists(lab):
    lab.text("obj.names", "calc\r\nmass\r\n")
    lab.text("train.txt", "data/obj/a.png\n"), lab.text("valid.txt", "data/obj/b.png\n")
    for name in "ab":
        lab.image(f"obj/{name}.png"), lab.text(f"obj/{name}.txt", "\ufeff1" + BOX[1:])
    lab.load()
    assert lab.findings("a.png")[0].kind == "mass"
    assert splits(lab) == {"a.png": "train", "b.png": "validation"}


def test_polygons_oriented_boxes_and_bad_lines(lab):
    lab.image("a.png"), lab.text("classes.txt", "mass\n")
    lines = (
        "0 0.1 0.1 0.5 0.1 0.3 0.5",
        "0 0.5 0.25 0.7 0.5 0.5 0.75 0.3 0.5",
        "0 0.95 0.5 0.2 0.2",
        "0 35 40 30 16",
        "1 0.5 0.5 0.1 0.1",
        "0 0.5 0.5",
    )
    lab.load(lab.text("a.txt", "\n".join(lines)))
    triangle, diamond, _ = lab.findings("a.png")
    assert triangle.outline.parts[0][0].tolist() == [[10, 8], [50, 8], [30, 40]]
    assert diamond.outline.parts[0][0].tolist() == [[50, 20], [70, 40], [50, 60], [30, 40]]
    assert lab.boxes("a.png")[2] == (85, 32, 100, 48)
    causes = ("must be fractions", "not in the list of names", "neither a box nor a polygon")
    assert all(cause in problem for cause, problem in zip(causes, lab.problems, strict=True))


def test_lines_with_a_confidence_are_a_models(lab):
    lab.image("images/a.png")
    lab.text("labels/a.txt", "0 0.35 0.5 0.3 0.2 0.87\n0 0.1 0.1 0.5 0.1 0.3 0.5 0.4\n")
    lab.load()
    reading = lab.readings()["a.png"]
    assert reading.reader.name == "Model results"
    assert [f.descriptors["confidence"] for f in reading.findings] == ["0.87", "0.4"]
    assert lab.boxes("a.png") == [(20, 32, 50, 48), (10, 8, 50, 40)]
    assert reading.findings[0].class_name == "class 0"


def test_key_points_are_named_and_never_taken_for_a_polygon(lab):
    lab.text("data.yaml", "train: images\nkpt_shape: [2, 2]\nnames: [mass]\n")
    lab.image("images/a.png"), lab.text("labels/a.txt", BOX.strip() + " .1 .1 .9 .9")
    lab.load()
    assert lab.boxes("a.png") == [(20, 32, 50, 48)]
    assert "key points" in lab.staged.skipped["attribute"]


def test_images_that_stand_in_for_validation_are_in_no_second_split(lab):
    lab.text("data.yaml", "train: images/train\nval: images/train\nnames: [no, mass]\n")
    lab.image("images/train/a.png"), lab.text("labels/train/a.txt", "1" + BOX[1:])
    lab.load()
    assert splits(lab) == {"a.png": "train"} and not lab.problems


def test_a_source_in_a_folder_called_test_has_no_split(lab):
    lab.image("test/a.png"), lab.text("test/a.txt", BOX)
    lab.load(lab.path("test"))
    assert splits(lab) == {"a.png": ""}


def test_fractions_are_of_the_photograph_as_it_is_shown(lab):
    exif = Image.Exif()
    exif[0x0112] = 6  # Shown turned clockwise, so the top left corner goes to the top right.
    lab.picture("a.jpg", np.zeros((80, 100), np.uint8), exif=exif)
    lab.load(lab.text("a.txt", "0 0.875 0.1 0.25 0.2"))
    assert lab.boxes("a.jpg") == [(0, 0, 20, 20)]


def test_a_damaged_data_file_is_refused(lab):
    lab.image("images/a.png"), lab.text("labels/a.txt", BOX)
    lab.text("data.yaml", "train: images\nnames: [mass\n")
    with pytest.raises(UserError, match=r"data\.yaml: is not sound YAML"):
        lab.load()
