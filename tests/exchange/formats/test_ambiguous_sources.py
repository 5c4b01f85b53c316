import numpy as np
import pytest

from mammoviewer.errors import UserError
from tests.projects import opened


def labelme(name, flags=(), shapes=()):
    boxes = [{"label": s, "shape_type": "rectangle", "points": [[5, 5], [30, 30]]} for s in shapes]
    return {"imagePath": name, "flags": dict.fromkeys(flags, True), "shapes": boxes}


def test_a_table_that_comes_with_images_reaches_no_other_sites_patient(lab):
    for site, patients, pathology in (("a", "12", "benign"), ("b", "1", "malignant")):
        for patient in patients:
            lab.image(f"{site}/{patient}_LCC.png")
        lab.text(f"{site}/t.csv", f"patient,side,pathology\n1,L,{pathology}\n2,L,{pathology}\n")
        lab.load(lab.folder / site)
    project = opened(lab.project)
    said = {
        (record.path.parent.name, record.name): [
            finding.pathology
            for r in project.readings.of_image(record.id)
            for finding in r.findings
        ]
        for record in project.images.all()
    }
    assert said == {
        ("a", "1_LCC.png"): ["benign"],
        ("a", "2_LCC.png"): ["benign"],
        ("b", "1_LCC.png"): ["malignant"],
    }


def test_a_tag_that_is_not_normal_never_leaves_an_image_clear(lab):
    given = {"a": (["malignant"], []), "b": (["malignant"], ["mass"]), "c": (["blurred"], [])}
    for name, (flags, shapes) in (given | {"d": ([], []), "e": (["normal"], ["mass"])}).items():
        lab.image(f"{name}.png")
        lab.json(f"{name}.json", labelme(f"{name}.png", flags, shapes))
    lab.load(empty_is_clear=True)
    (a,), (b,) = lab.findings("a.png"), lab.findings("b.png")
    assert (a.outline, a.pathology, b.kind, b.pathology) == (None, "malignant", "mass", "malignant")
    clear = {name for name, reading in lab.readings().items() if reading.status == "clear"}
    assert clear == {"d.png"} and "e.json: is tagged normal and has a finding" in lab.problems[0]


def test_two_raters_folders_are_not_made_one_reading(lab):
    lab.image("images/a.png")
    lab.mask("masks/ann/a.png", (10, 10, 40, 40))
    lab.mask("masks/bob/a.png", (50, 50, 70, 70))
    assert lab.load(into=lab.root / "apart.mvproj").findings == 2
    lab.mask("masks/bob/a.png", (12, 10, 42, 41))
    with pytest.raises(UserError, match=r"outline the same finding of a\.png"):
        lab.load()
    assert not lab.project.exists()


def test_monai_labels_uncorrected_folder_is_named_and_not_used(lab):
    import SimpleITK as itk

    lab.image("a.png")
    for folder, left in (("original", 10), ("final", 14)):
        mask = np.zeros((80, 100), np.uint8)
        mask[10:30, left:40] = 1
        itk.WriteImage(itk.GetImageFromArray(mask), lab.path(f"labels/{folder}/a.nii.gz"))
    lab.load()
    assert [f.outline.bounds.x0 for f in lab.findings("a.png")] == [14]
    assert list(lab.staged.skipped["file"]) == ["labels/original/a.nii.gz"]


@pytest.mark.parametrize(
    "labels", [{"background": 0, "mass": 1, "pectoral": 2}, {"1": "mass", "2": "pectoral"}]
)
def test_nnunet(lab, labels):
    lab.image("imagesTr/case_001_0000.png")
    values = np.zeros((80, 100), np.uint8)
    values[10:30, 40:60], values[:20, :10] = 1, 2
    lab.picture("labelsTr/case_001.png", values)
    lab.json("dataset.json", {"labels": labels, "file_ending": ".png"})
    assert lab.load().images == 1
    found = {f.kind: tuple(f.outline.bounds) for f in lab.findings("case_001_0000.png")}
    assert found == {"mass": (40, 10, 60, 30), "anatomy": (0, 0, 10, 20)}


def test_a_box_beside_an_angle_is_refused_unless_that_column_is_left_out(lab):
    lab.image("a.png")
    table = lab.text("t.csv", "image,x0,y0,x1,y1,angle\na.png,5,5,30,20,30\n")
    assert lab.load(table).findings == 0 and "its box is turned" in lab.problems[0]
    assert lab.load(table, columns={"rotation": ""}).findings == 1


def test_a_class_that_qupath_ignores_is_no_finding(lab):
    lab.image("a.png")
    lab.json("a.json", labelme("a.png", shapes=["Region*", "mass"]))
    assert lab.load().findings == 1
    assert list(lab.staged.skipped["attribute"]) == ["shapes labelled Region*"]
