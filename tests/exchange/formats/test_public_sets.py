"""The public sets in the layouts in which they download, with drawn images and made-up rows."""

import json

import numpy as np
import openpyxl
import pytest

from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.project.store import Project

VINDR = (
    "study_id,series_id,image_id,laterality,view_position,height,width,breast_birads,breast_density"
)


def truth(lab):
    """By the last two parts of each image's path."""
    with Project(lab.project) as project:
        found = {}
        for record in project.images.all():
            readings = project.readings.of_image(record.id)
            assert len(readings) < 2
            found["/".join(record.path.parts[-2:])] = readings[0] if readings else None
        return found


def said(reading):
    findings = reading.findings if reading else ()
    return sorted((f.kind, f.pathology, f.outline and tuple(f.outline.bounds)) for f in findings)


def workbook(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.fixture
def vindr(lab):
    for name in ("s1/aa", "s1/bb", "s1/cc"):
        lab.image(f"images/{name}.png")
    rows = [
        "s1,r,aa,L,CC,800,1000,BI-RADS 5,DENSITY C",
        "s1,r,bb,L,MLO,800,1000,BI-RADS 5,DENSITY C",
        "s1,r,cc,R,CC,800,1000,BI-RADS 1,DENSITY B",
        "s2,r,gone,R,CC,800,1000,BI-RADS 1,DENSITY B",
    ]
    lab.text(
        "breast-level_annotations.csv",
        "\n".join([f"{VINDR},split", *(f"{r},training" for r in rows)]),
    )
    found = ["\"['Suspicious Calcification', 'Mass']\",BI-RADS 5,100,200,300,400"] + 3 * [
        "['No Finding'],,,,,"
    ]
    lines = (f"{row},{finding},training" for row, finding in zip(rows, found, strict=True))
    head = f"{VINDR},finding_categories,finding_birads,xmin,ymin,xmax,ymax,split"
    lab.text("finding_annotations.csv", "\n".join([head, *lines]))
    lab.text(
        "metadata.csv",
        "SOP Instance UID,Series Instance UID,SOP Instance UID,Window Center & Width Explanation,"
        "Manufacturer\naa,r,aa,,SIEMENS",
    )


@pytest.mark.parametrize("name", ["", "finding_annotations.csv", "breast-level_annotations.csv"])
def test_vindrs_two_tables_are_one_truth_on_resized_copies(lab, vindr, name):
    assert lab.load(lab.folder / name).readers == ["VinDr-Mammo"]
    boxed, other_view, healthy = (truth(lab)[f"s1/{n}.png"] for n in ("aa", "bb", "cc"))
    assert said(boxed) == [("mass", "unknown", (10, 20, 30, 40))]
    assert boxed.findings[0].descriptors["associated"] == "Suspicious Calcification"
    assert (other_view.status, other_view.summary.assessment) == ("unread", "5")
    assert (healthy.status, healthy.summary.density) == ("clear", "B")
    record = lab.records()["aa.png"]
    assert (record.split, record.header.patient_id, record.header.label) == ("train", "s1", "LCC")
    assert len(lab.problems) == 2 and "1 of its 4 rows" in lab.problems[0]
    with Project(lab.project) as project:
        assert project.own_columns.of(record.id).image["Manufacturer"] == "SIEMENS"
    again = lab.load()
    assert (again.new_findings, again.relabelled, again.removed_findings) == (0, 0, 0)


@pytest.mark.parametrize("layout", ["train_images/{}/{}.png", "{}_{}.png", "png/{1}.png"])
def test_rsna_has_a_finding_only_for_a_cancer(lab, layout):
    files = [lab.image(layout.format(p, f"{p}00123456")) for p in (71, 72, 73)]
    lab.load(
        lab.text(
            "train.csv",
            "site_id,patient_id,image_id,laterality,view,age,cancer,biopsy,BIRADS,density\n"
            "1,71,7100123456,L,CC,70.0,1,1,0.0,B\n2,72,7200123456,L,CC,55.0,0,0,,\n"
            "1,73,7300123456,R,MLO,60.0,0,0,1.0,C",
        )
    )
    cancer, unknown, negative = (lab.readings().get(file.name) for file in files)
    assert said(cancer) == [("unspecified", "malignant", None)]
    assert (cancer.findings[0].basis, unknown, negative.status) == ("biopsy", None, "clear")
    with Project(lab.project) as project:
        assert project.own_columns.of(2).image == {
            "site_id": "2", "age": "55", "cancer": "0", "biopsy": "0"
        }  # fmt: skip


def phantom(patient, side="L"):
    return phantom_dataset(draw_phantom(shape=(60, 50), side=side).image, patient=patient)


@pytest.mark.parametrize("whole_folder", [False, True])
def test_cmmds_rows_reach_each_breast_and_no_other(lab, whole_folder):
    for patient, sides in (("D1-1", "LR"), ("D1-11", "LR")):
        for side in sides:
            path = lab.path(f"manifest-16/CMMD/{patient}/{side}.dcm")
            phantom(patient, side).save_as(path, enforce_file_format=True)
    rows = [
        ["ID1", "LeftRight", "Age", "number", "abnormality", "classification", "subtype"],
        ["D1-1", "L", 44, 2, "both", "Malignant", "Luminal B"],
        ["D1-1", "R", 44, 2, "mass", "Benign", None],
        ["D1-11", "R", 50, 2, "calcification", "Benign", None],
    ]
    table = workbook(lab.path("CMMD_clinicaldata_revision.xlsx"), {"Sheet1": rows})
    lab.load(lab.folder if whole_folder else table)
    assert {name: said(reading) for name, reading in truth(lab).items() if reading} == {
        "D1-1/L.dcm": [("calcification", "malignant", None), ("mass", "malignant", None)],
        "D1-1/R.dcm": [("mass", "benign", None)],
        "D1-11/R.dcm": [("calcification", "benign", None)],
    }


@pytest.mark.parametrize("name", ["", "tables/EMBED_OpenData_clinical.csv"])
def test_embeds_pathology_reaches_the_boxes_of_its_study_and_side(lab, name):
    rows = ["empi_anon,acc_anon,anon_dicom_path,ImageLateralityFinal,ViewPosition,ROI_coords"]
    for study, side, boxes in (
        ("1", "L", '"((48, 20, 72, 50),)"'),
        ("1", "R", "()"),
        ("2", "L", "()"),
    ):
        path = f"cohort_1/9001/{study}/{side}.png"
        lab.image(f"images/{path}")
        rows.append(f"9001,{study}00,/mnt/NAS2/mammo/anon_dicom/{path},{side},CC,{boxes}")
    lab.text("tables/EMBED_OpenData_metadata.csv", "\n".join(rows))
    lab.text(
        "tables/EMBED_OpenData_clinical.csv",
        "empi_anon,acc_anon,tissueden,asses,side,bside,path_severity\n"
        "9001,100,3.0,S,L,L,0.0\n9001,100,3.0,N,R,,\n9001,200,2.0,N,,,",
    )
    lab.load(lab.folder / name)
    found = truth(lab)
    assert said(found["1/L.png"]) == [("unspecified", "malignant", (20, 48, 50, 72))]
    assert (found["1/L.png"].summary.assessment, found["1/L.png"].summary.density) == ("4", "C")
    assert found["1/R.png"].status == found["2/L.png"].status == "clear" and not lab.problems


def stack(lab, name, chest_wall):
    pixels = np.zeros((5, 60, 50), np.uint16)
    pixels[:, :, :30] = 700 + len(name) + sum(name.encode())
    dataset = phantom("DBT-P00001")
    dataset.NumberOfFrames = 5
    dataset.PixelData = (pixels if chest_wall == "left" else pixels[..., ::-1]).tobytes()
    dataset.save_as(lab.path(name), enforce_file_format=True)


@pytest.mark.parametrize("name", ["", "BCS-DBT-boxes-train-v2.csv"])
def test_duke_boxes_lie_on_their_slice_and_are_turned_with_their_volume(lab, name):
    key, study = (
        "PatientID,StudyUID,View",
        "Breast-Cancer-Screening-DBT/DBT-P00001/01-01-2000-DBT-S00001-MAMMO-1",
    )
    paths = [f"{key},descriptive_path,classic_path"]
    for number, (view, wall) in enumerate((("lcc", "left"), ("lcc1", "left"), ("rcc", "left"))):
        stack(lab, f"manifest-1/{study}/{number}.000000-NA-77/1-1.dcm", wall)
        paths.append(f"DBT-P00001,DBT-S00001,{view},{study}/{number}.000000-77/1-1.dcm,x/y/1-1.dcm")
    lab.text("BCS-DBT-file-paths-train-v2.csv", "\n".join(paths))
    lab.text(
        "BCS-DBT-labels-train-v2.csv",
        f"{key},Normal,Actionable,Benign,Cancer\nDBT-P00001,DBT-S00001,lcc,0,0,0,1\n"
        "DBT-P00001,DBT-S00001,lcc1,1,0,0,0\nDBT-P00001,DBT-S00001,rcc,0,0,1,0",
    )
    lab.text(
        "BCS-DBT-boxes-train-v2.csv",
        f"{key},Subject,Slice,X,Y,Width,Height,Class,AD,VolumeSlices\n"
        "DBT-P00001,DBT-S00001,lcc,0,3,5,10,20,15,cancer,0,5\n"
        "DBT-P00001,DBT-S00001,rcc,0,1,30,10,15,20,benign,1,5",
    )
    lab.load(lab.folder / name)
    cancer, repeat, turned = (truth(lab)[f"{n}.000000-NA-77/1-1.dcm"] for n in range(3))
    assert said(cancer) == [("mass", "malignant", (5, 10, 25, 25))]
    assert said(turned) == [("distortion", "benign", (5, 30, 20, 50))]
    assert (cancer.findings[0].frame, turned.findings[0].frame, repeat.status) == (3, 1, "clear")
    assert {record.split for record in lab.records().values()} == {"train"} and not lab.problems


@pytest.mark.parametrize(
    "name", ["", "Radiology-manual-annotations.xlsx", "Radiology_hand_drawn_segmentations_v2.csv"]
)
def test_cdd_cesms_outlines_take_the_workbooks_pathology(lab, name):
    for number, image in enumerate(("P1_L_DM_CC", "P1_R_DM_CC ", "P2_L_DM_CC")):
        lab.image(
            f"PKG - CDD-CESM/CDD-CESM/Low energy images of CDD-CESM/{image}.jpg", (80 + number, 100)
        )
    head = ["Image_name", "Patient_ID", "Side", "Breast density (ACR)", "BIRADS", "Findings"]
    rows = [
        [*head, "View", "Pathology Classification/ Follow up"],
        ["P1_L_DM_CC ", 1, "L", "C", "5$2", "Irregular mass", "CC", "Malignant"],
        ["P1_R_DM_CC", 1, "R", "_", 1, "Normal", "CC", "Normal"],
        ["P2_L_DM_CC", 2, "L", "B", 2, "Scar", "CC", "Benign"],
    ]
    sheets = {"all": rows, "mass_description": [["Image_name", "Mass shape"], ["P1_L_DM_CC", "x"]]}
    workbook(lab.path("Radiology-manual-annotations.xlsx"), sheets)
    shape = json.dumps({"name": "circle", "cx": 30, "cy": 40, "r": 8}).replace('"', '""')
    lab.text(
        "Radiology_hand_drawn_segmentations_v2.csv",
        "#filename,file_size,file_attributes,region_count,region_id,region_shape_attributes,"
        f'region_attributes\nP1_L_DM_CC.jpg,1,{{}},1,0,"{shape}",{{}}',
    )
    assert lab.load(lab.folder / name).readers == ["CDD-CESM"]
    cancer, normal, benign = lab.readings().values()
    assert said(cancer) == [("unspecified", "malignant", (22, 32, 38, 48))]
    assert (cancer.summary.assessment, normal.status, normal.summary.density) == ("5", "clear", "")
    assert said(benign) == [("unspecified", "benign", None)]
    assert list(lab.staged.skipped["sheet"]) == [
        "mass_description in Radiology-manual-annotations.xlsx"
    ]
    assert not lab.staged.unread
