"""Labels of a patient, a study, a breast or an image, and several tables as one truth."""

import pytest

from mammoviewer.errors import UserError
from mammoviewer.project.store import Project

VIEWS = ("LCC", "LMLO", "RCC")


@pytest.fixture
def two_women(lab):
    for patient in ("P1", "P11"):
        for view in VIEWS:
            lab.image(f"{patient}/{patient}_{view}.png")


def pathologies(lab):
    readings = lab.readings().items()
    return {name[:-4]: [f.pathology for f in r.findings] or r.status for name, r in readings}


def cells(lab, name):
    with Project(lab.project) as project:
        return project.own_columns.of(lab.records()[name].id).image


def test_a_breasts_row_reaches_its_views_and_no_other_patients(lab, two_women):
    lab.text("t.csv", "patient,side,pathology\nP1,left,malignant\nP11,R,normal\nP2,L,benign")
    lab.load()
    assert pathologies(lab) == {
        "P1_LCC": ["malignant"],
        "P1_LMLO": ["malignant"],
        "P11_RCC": "clear",
    }
    assert lab.problems == ['t.csv, row 4: no image of patient "P2", side "L" was found']


def test_a_patients_cancer_is_put_on_neither_breast(lab, two_women):
    lab.load(lab.text("t.csv", "patient,pathology,age\nP1,malignant,60\nP11,normal,50"))
    assert pathologies(lab) == {f"P11_{view}": "clear" for view in VIEWS}
    assert cells(lab, "P1_RCC.png") == {"age": "60", "pathology": "malignant"}
    assert any("either breast" in note for note in lab.staged.notes)


def test_rows_reach_the_projects_images_by_study_or_date(lab):
    rows = [f"{lab.image(f'{n}.png').name},P1,L,s{n},202{n}-01-31" for n in range(3)]
    lab.load(lab.text("t.csv", "\n".join(["image,patient,side,study,date", *rows])))
    elsewhere = lab.root / "tables"
    elsewhere.mkdir()
    (elsewhere / "t.csv").write_text(
        "patient,study,date,side,diagnosis\nP1,s0,,L,normal\nP1,,31.01.2022,L,malignant\n"
        "P1,,,L,benign\nP2,s1,,L,benign"
    )
    lab.load(elsewhere / "t.csv")
    assert pathologies(lab) == {"0": "clear", "2": ["malignant"]} and len(lab.problems) == 1


def test_an_id_that_a_data_frame_has_made_a_decimal_still_fits(lab):
    lab.image("7/LCC.png"), lab.image("007/RCC.png")
    lab.load(lab.text("t.csv", "patient,pathology\n7.0,normal"))
    assert pathologies(lab) == {"LCC": "clear"}


def test_a_table_whose_image_column_is_not_known_says_so(lab):
    lab.image("a.png")
    with pytest.raises(UserError, match=r'no column called image.*patient "P1"'):
        lab.load(lab.text("t.csv", "Bild,patient,pathology\na.png,P1,benign"))


def test_a_study_that_several_patients_have_is_refused(lab):
    lab.image("a.png"), lab.image("b.png")
    lab.load(lab.text("t.csv", "image,patient,study\na.png,P1,1\nb.png,P2,1"))
    with pytest.raises(UserError, match="several patients"):
        lab.load(lab.text("u.csv", "study,density\n1,c"))


@pytest.mark.parametrize(
    ("table", "options", "result"),
    [
        ("image,cancer\na.png,1", {}, ["malignant"]),
        ("image,cancer\na.png,0", {}, None),
        ("image,cancer\na.png,0", {"columns": {"malignant": "cancer"}}, None),
        ("image,cancer\na.png,0", {"empty_is_clear": True}, "clear"),
        ("image,cancer,finding\na.png,1,No Finding", {}, ["malignant"]),
        ("image,malignant,birads\na.png,0,1", {}, "clear"),
        ("image,finding,birads\na.png,No Finding,BI-RADS 5", {}, "unread"),
        ("image,finding,birads\na.png,No Finding,2", {}, "clear"),
        ("image,birads\na.png,1\na.png,4a", {}, "unread"),
    ],
)
def test_what_a_row_without_a_lesion_means(lab, table, options, result):
    lab.image("a.png")
    lab.load(lab.text("t.csv", table), **options)
    assert pathologies(lab).get("a") == result


def test_a_folders_tables_and_outlines_become_one_truth(lab, two_women):
    lab.text("boxes.csv", "image,finding,x0,y0,x1,y1\nP1_LCC.png,mass,1,2,30,40\nP1_LMLO.png,none")
    lab.text("biopsies.csv", "patient,side,pathology\nP1,L,malignant")
    lab.text("machines.csv", "image,machine\nP1_LCC.png,GE")
    assert lab.load().readers == ["Imported truth"] and not lab.staged.unread
    assert pathologies(lab) == {"P1_LCC": ["malignant"], "P1_LMLO": ["malignant"]}
    assert (lab.boxes("P1_LCC.png"), lab.boxes("P1_LMLO.png")) == ([(1, 2, 30, 40)], [None])
    assert cells(lab, "P1_LCC.png") == {"machine": "GE"}
    lab.text("biopsies.csv", "patient,side,pathology\nP1,L,benign")
    assert lab.load().readers == ["Imported truth"]
    assert pathologies(lab) == {"P1_LCC": ["benign"], "P1_LMLO": ["benign"]}


def test_a_table_labels_masks_but_no_anatomy(lab):
    lab.image("images/a.png"), lab.mask("masks/a.png", (1, 2, 30, 40))
    lab.text("labels.csv", "image,pathology\na.png,malignant")
    lab.load()
    assert pathologies(lab) == {"a": ["malignant"]} and lab.boxes("a.png") == [(1, 2, 30, 40)]
    lab.image("b/b.png"), lab.text("b/labels.csv", "image,pathology\nb.png,malignant")
    lab.text("b/shapes.csv", "image,label,x0,y0,x1,y1\nb.png,pectoral muscle,1,1,9,9")
    lab.load(lab.path("b"))
    assert {(f.kind, f.pathology) for f in lab.findings("b.png")} == {
        ("anatomy", "unknown"),
        ("unspecified", "malignant"),
    }


def test_tables_of_splits_raters_and_copies(lab):
    for name in "abc":
        lab.image(f"{name}.png")
    lab.text("train.csv", "image,pathology\na.png,benign\nb.png,normal")
    lab.text("test.csv", "image,pathology\nc.png,malignant")
    lab.text("train - Copy.csv", "image,pathology\na.png,benign")
    assert lab.load().readers == ["Imported truth"]
    assert [lab.records()[f"{name}.png"].split for name in "abc"] == ["train", "train", "test"]
    assert list(lab.staged.skipped["file"]) == ["train - Copy.csv"]
    lab.text("zoe.csv", "image,pathology\na.png,malignant")
    assert sorted(lab.load().readers) == ["Imported truth", "Imported truth (zoe)"]


def test_several_types_and_boxes_in_one_row(lab):
    lab.image("a.png")
    row = "a.png,200902,mass+calcification,4c,1 2 30 40;50 50 60 60"
    lab.load(lab.text("t.csv", f"image,date,kinds,birads,mass_boxes\n{row}"))
    assert [f.kind for f in lab.findings("a.png")] == ["mass", "mass", "calcification"]
    assert lab.boxes("a.png") == [(1, 2, 30, 40), (50, 50, 60, 60), None]
    assert lab.readings()["a.png"].summary.assessment == "4c" and not lab.problems


@pytest.mark.parametrize(
    ("columns", "cells", "result"),
    [
        ("x0,y0,x1,y1", ".1,.25,.3,.5", (10, 20, 30, 40)),
        ("cx,cy,w,h", ".2,.375,.2,.25", (10, 20, 30, 40)),
        ("x0,y0,x1,y1,width,height", "20,40,60,80,200,160", (10, 20, 30, 40)),
        ("x0,y0,x1,y1,width,height", "10,20,30,40,20,20", (10, 20, 30, 40)),
        ("x0,y0,x1,y1,image_width,image_height", "20,40,60,80,200,200", "200 x 200"),
        ("x0,y0,x1,y1,rotation", "10,20,30,40,15", "is turned"),
        ("boxes", "10 20 5 5", "is not x0 y0 x1 y1"),
    ],
)
def test_geometry_is_converted_if_that_is_certain(lab, columns, cells, result):
    lab.image("a.png")
    lab.load(lab.text("t.csv", f"image,{columns}\na.png,{cells}"))
    if isinstance(result, str):
        assert result in lab.problems[0] and not lab.readings()
    else:
        assert lab.boxes("a.png") == [pytest.approx(result)]


def test_inbreast_calls_the_oblique_view_ml(lab):
    (
        lab.load(lab.image("20586908_6c613a14b80a8591_MG_R_ML_ANON.png")),
        lab.load(lab.image("R_ML.png")),
    )
    assert [record.header.label for record in lab.records().values()] == ["RMLO", "RML"]
