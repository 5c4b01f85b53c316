"""What an export gathers: images with only labels, unsettled ones, and the label scheme."""

from dataclasses import replace

import pytest

from mammoviewer.domain.finding import Kind, Pathology
from mammoviewer.domain.scheme import Attribute, LabelClass
from mammoviewer.errors import UserError
from mammoviewer.exchange.pseudonyms import image_key
from mammoviewer.exchange.scheme_file import FILE_NAME, read_scheme
from mammoviewer.project.store import Project
from tests.project.samples import box

MASS = box(10, 10, 20, pathology=Pathology.MALIGNANT)
MUSCLE = box(50, 10, 20, Kind.ANATOMY, label="muscle")


def test_labels_alone_go_into_the_tables_and_nowhere_else(lab):
    lab.read(lab.image("a.png"), density="c", assessment="3")
    (row,) = lab.rows(lab.export("csv") / "images.csv")
    assert (row["status"], row["density"], row["image_assessment"]) == ("unread", "c", "3")
    assert str(lab.dataset) == "1 image with 0 findings, 1 unread with labels only"
    for format in ("coco", "masks", "yolo", "crops"):
        with pytest.raises(UserError, match="none is read; the format csv"):
            lab.export(format, format)


def test_anatomy_alone_is_never_a_negative_among_lesions(lab):
    lab.read(lab.image("a.png"), MUSCLE)
    assert len(list(lab.export("yolo", "anatomy").rglob("*.txt"))) == 1
    with pytest.raises(UserError, match="negative"):
        lab.export("masks", "masks")
    lab.read(lab.image("b.png"), MASS, MUSCLE)
    assert [f.stem for f in lab.export("yolo", "both", identify=True).rglob("*.txt")] == ["b"]
    out = lab.export("csv")
    assert [row["status"] for row in lab.rows(out / "images.csv")] == ["unread", "findings"]
    assert [row["finding"] for row in lab.rows(out / "findings.csv")] == [
        "muscle",
        "mass",
        "muscle",
    ]
    sheet = (out / "datasheet-csv.md").read_text()
    assert (
        "| all | 2 | 2 | 1 | 0 | 0 | 0 | 1 | 1 |" in sheet and "anatomy and no finding: 2" in sheet
    )


def test_an_unsettled_image_is_left_out_and_named(lab, capsys):
    lab.read(lab.image("agreed.png"), MASS)
    lab.read(lab.image("disputed.png"), MASS)
    lab.read(lab.path("disputed.png"), reader="Bo", clear=True)
    out = lab.root / "out"
    assert lab.run("export", "--format", "csv", "-o", out) == 0
    assert "disputed.png: left out, because it has several readings" in capsys.readouterr().err
    sheet = (out / "datasheet-csv.md").read_text()
    assert f"Left out: {image_key(lab.records()['disputed.png'].digest)}" in sheet
    assert "disputed" not in sheet and len(lab.rows(out / "images.csv")) == 1


def test_images_with_only_labels_move_nobody_to_another_split(lab):
    for number in range(10):
        lab.read(lab.image(f"read{number}.png"), *[MASS] * (number % 2), clear=True)
        lab.read(lab.image(f"dense{number}.png"), density="d")
    splits = {}
    for format in ("masks", "csv"):
        rows = lab.rows(lab.export(format, format, splits=(80, 20)) / "images.csv")
        splits[format] = {row["image"]: row["split"] for row in rows}
    assert splits["masks"].items() < splits["csv"].items()
    assert [list(own.values()).count("test") for own in splits.values()] == [2, 4]


def test_a_class_that_names_a_patient_loses_the_name_and_keeps_its_number(lab):
    lab.read(lab.dicom("a.dcm", "Zyxwv"), replace(MASS, kind=Kind.OTHER, label="Zyxwv lump"))
    lab.read(lab.dicom("b.dcm", "Qmalign"), density="a")
    unused = LabelClass("Qmalign scar", attributes=(Attribute("by", ("Qmalign", "GP")),))
    with Project(lab.project) as project:
        project.labels.put(project.labels.scheme().joined(unused, LabelClass("Oil drop")))
    for format in ("csv", "coco", "yolo"):
        out = lab.export(format, format)
        text = "".join(file.read_text() for file in out.rglob("*") if file.is_file())
        assert "Zyxwv" not in text and "Qmalign" not in text
    names = [each.name for each in read_scheme(out / FILE_NAME).classes[6:]]
    assert names == ["[removed] lump 6", "[removed] scar 7", "Oil drop"]
    assert next(out.rglob("*.txt")).read_text().startswith("6 ")
