"""A name in someone's table means one file, or is refused."""

import os
import shutil

import pytest

from mammoviewer.errors import UserError
from mammoviewer.exchange.columns import read_prompts
from mammoviewer.imaging.errors import ImageError
from mammoviewer.project.relink import relink
from tests.projects import opened

HEADER = "image,patient_id,pathology\n"


def refused(lab, source, cause="not found|no image of that name", **options):
    with pytest.raises(UserError, match=cause):
        lab.load(source, **options)
    return not lab.readings()


@pytest.mark.parametrize(
    ("own", "table", "name", "patient"),
    [
        ("case01/IM0001.dcm", "case02", "IM0001.dcm", "TC0002"),
        ("case01/IM0001.dcm", "case02", "IM0001.dcm", ""),
        ("case01/IM0001.dcm", "case02", "im0001", ""),
        ("case01/IM0001.dcm", "case01", "../case02/IM0001.dcm", "TC0002"),
        ("case01/IM0001.dcm", "case01", "..\\case02\\IM0001.dcm", ""),
        ("case01/IM0001.dcm", "case01", "D:\\old\\case02\\IM0001.dcm", ""),
        ("case01/IM0001.dcm", "", "case02/IM0001.dcm", ""),
        ("case01/IM0001.dcm", "", "IM0001.dcm", "TC0002"),
        ("case01/images/IM0001.dcm", "case02", "images/IM0001.dcm", ""),
        ("case01/study/IM0001.dcm", "", "/old/case02/study/IM0001.dcm", ""),
        ("case01/study/IM0001.dcm", "case02", "study/IM0001.dcm", ""),
        ("smith/LCC.dcm", "jones", "LCC.dcm", ""),
        ("smith/breast.dcm", "jones", "breast.dcm", "TC0002"),
        ("smith/breast.dcm", "smith", "../jones/breast.dcm", ""),
        ("smith/breast_left.dcm", "jones", "breast_left.dcm", ""),
        ("smith/Image (1).dcm", "jones", "Image (1).dcm", ""),
        ("patientA/breast.dcm", "patientB", "breast.dcm", ""),
        ("2019/IM0001.dcm", "2021", "IM0001.dcm", "TC0001"),
        ("train/17b.dcm", "", "test/17b.dcm", ""),
    ],
)
def test_an_absent_file_is_not_taken_for_its_namesake(lab, own, table, name, patient):
    lab.load(lab.dicom(own, "TC0001"))
    source = lab.text(f"{table}/truth.csv".lstrip("/"), f"{HEADER}{name},{patient},malignant")
    assert refused(lab, source)
    assert [record.header.patient_id for record in lab.records().values()] == ["TC0001"]
    assert [prompt.path for prompt in read_prompts(source)] == [None]


@pytest.mark.parametrize(
    ("own", "table", "name", "patient"),
    [
        ("case01/IM0001.dcm", "case01", "IM0001.dcm", ""),
        ("case01/IM0001.dcm", "", "IM0001.dcm", ""),
        ("case01/IM0001.dcm", "case02", "../case01/IM0001.dcm", ""),
        ("case01/IM0001.dcm", "", "E:\\data\\case01\\IM0001.dcm", ""),
        ("case01/IM0001.dcm", "sheets", "IM0001.dcm", "tc0001"),
        ("case01/IM0001.dcm", "sheets", "case01/IM0001.dcm", "P7"),
        ("case01/images/IM0001.dcm", "case01/labels", "IM0001.dcm", ""),
        ("films/mdb028.dcm", "sheets", "mdb028.dcm", ""),
        ("films/1.2.840.113619.2.66.dcm", "", "1.2.840.113619.2.66", "P7"),
        ("images/a.dcm", "", "a.dcm", "P7"),
        ("a.dcm", "", "/home/someone/Desktop/work/a.dcm", ""),
        ("a.dcm", "", "images/a.dcm", ""),
    ],
)
def test_a_name_that_can_mean_only_one_file_is_found(lab, own, table, name, patient):
    lab.load(path := lab.dicom(own, "TC0001"))
    lab.load(lab.text(f"{table}/truth.csv".lstrip("/"), f"{HEADER}{name},{patient},malignant"))
    assert lab.findings(path.name)[0].pathology == "malignant" and not lab.problems


def test_the_patient_tells_namesakes_apart(lab):
    for number in (1, 2):
        lab.dicom(f"case0{number}/IM0001.dcm", f"TC000{number}")
    rows = "IM0001.dcm,TC0003,malignant\nIM0001.dcm,TC0002,benign\nIM0001.dcm,,normal"
    lab.load(lab.text("truth.csv", HEADER + rows))
    assert lab.records()["IM0001.dcm"].path.parent.name == "case02"
    assert [finding.pathology for finding in lab.findings("IM0001.dcm")] == ["benign"]
    assert ["several patients" in problem for problem in lab.problems] == [True, True]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("scan.png,P1,malignant\nscan.png,P2,benign", "is listed for several patients"),
        ("/x/ann/scan7.png,,malignant\n/x/eve/scan7.png,,benign", "not found"),
    ],
)
def test_one_file_is_not_given_to_two_patients(lab, rows, cause):
    lab.load(lab.image("scan.png")), lab.load(lab.image("scan7.png"))
    assert refused(lab, lab.text("truth.csv", HEADER + rows), cause)


def test_pictures_without_an_id_go_by_their_folders(lab):
    for name in ("P1/LCC", "P1/RCC", "P2/RCC"):
        lab.image(f"{name}.png")
    lab.load(lab.text("t.csv", HEADER + "RCC.png,P1,benign\nRCC.png,P2,benign\nLCC.png,P2,benign"))
    assert "LCC.png" not in lab.records() and "another patient's" in lab.problems[0]


@pytest.mark.parametrize("both", [False, True])
@pytest.mark.parametrize("name", ["LCC", "obs"])
def test_a_row_gets_only_its_own_images_mask(lab, both, name):
    lab.image(f"ann/{name}.png"), lab.image(f"eve/{name}.jpg")
    lab.mask(f"ann/{name}_mask.png", (1, 1, 9, 9))
    if both:
        lab.mask(f"eve/{name}_mask.png", (20, 20, 30, 30))
    rows = f"ann/{name}.png,{name}_mask.png\neve/{name}.jpg,{name}_mask.png"
    lab.load(lab.text("t.csv", "image,mask\n" + rows))
    assert lab.boxes(f"{name}.png") == [(1, 1, 9, 9)]
    assert lab.boxes(f"{name}.jpg") == [(20, 20, 30, 30) if both else None]


def test_the_folder_that_the_user_names_is_trusted(lab):
    films = lab.image("films/1.png").parent
    lab.image("films/2.png")
    lab.load(lab.mask("ann/masks/1.png", (1, 1, 9, 9)).parent, images=films)
    lab.load(lab.text("eve/t.csv", HEADER + "C:\\study\\export\\2.png,,benign"), images=films)
    assert lab.readings().keys() == {"1.png", "2.png"}


def test_masks_and_shapes_do_not_reach_another_case(lab):
    lab.load(lab.image("case01/view.png"))
    shape = {"label": "mass", "points": [[1, 1], [9, 9]], "shape_type": "rectangle"}
    coco = {
        "images": [{"id": 1, "file_name": "view.png"}],
        "categories": [{"id": 1, "name": "mass"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 5]}],
    }
    assert refused(lab, lab.json("case02/view.json", {"imagePath": "view.png", "shapes": [shape]}))
    assert refused(lab, lab.json("case03/coco.json", coco))
    assert refused(lab, lab.mask("case04/view_mask.png", (1, 1, 9, 9)))
    lab.load(format="masks")
    assert not lab.readings()


def test_the_import_says_when_a_table_renames_a_dicom_files_patient(lab):
    lab.dicom("a.dcm", "TC0001")
    lab.load(lab.text("truth.csv", HEADER + "a.dcm,P_00001,malignant"))
    (note,) = lab.staged.notes
    assert '"P_00001"' in note and '"TC0001"' in note
    record = lab.records()["a.dcm"]
    assert (record.header.patient_id, record.own_patient_id()) == ("P_00001", "TC0001")


@pytest.fixture
def twins(lab):
    """Two patients' files of one name, size and time. The project has the first."""
    own, other = (lab.dicom(f"case0{n}/IM0001.dcm", f"TC000{n}", seed=0) for n in (1, 2))
    os.utime(other, ns=(own.stat().st_atime_ns, own.stat().st_mtime_ns))
    assert own.stat().st_size == other.stat().st_size
    lab.load(own)
    return own, other


def test_relink_goes_by_content(lab, twins):
    own, other = twins
    moved = own.rename(lab.path("elsewhere/renamed"))
    assert relink(opened(lab.project), other.parent).found == 0
    assert relink(opened(lab.project), lab.folder).found == 1
    assert lab.records()["renamed"].path == moved


def test_a_file_swapped_in_place_is_not_the_image(lab, twins):
    own, other = twins
    record = lab.records()["IM0001.dcm"]
    record.load()
    moved = shutil.copy2(own, lab.path("elsewhere/kept.dcm"))
    shutil.copy2(other, own)
    with pytest.raises(ImageError, match="has changed"):
        record.load()
    lab.load(lab.text("case01/truth.csv", "image,pathology\nIM0001.dcm,malignant"))
    assert lab.readings()["IM0001.dcm"].image_id != record.id
    assert relink(opened(lab.project), moved.parent).found == 1
    assert lab.records()["kept.dcm"].id == record.id
