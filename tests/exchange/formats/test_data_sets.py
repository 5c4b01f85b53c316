"""mini-MIAS, CBIS-DDSM, INbreast and DDSM, from their real truth files."""

import plistlib
import shutil
from collections import Counter

import numpy as np
import pytest

from mammoviewer.domain.geometry import to_geometry


@pytest.mark.slow
def test_mini_mias_as_it_is(lab, data):
    outcome = lab.load(data / "mini-mias")
    assert (outcome.images, outcome.findings, outcome.clear) == (322, 123, 207)
    readings, records = lab.readings(), lab.records()
    unplaced = [n for n, r in readings.items() if any(f.outline is None for f in r.findings)]
    assert unplaced == ["mdb059.png", "mdb216.png", "mdb233.png", "mdb245.png"]
    assert {f.pathology for f in readings["mdb144.png"].findings} == {"benign", "malignant"}
    right, left = records["mdb001.png"].header, records["mdb002.png"].header
    assert (right.label, left.label, left.spacing.row) == ("RMLO", "LMLO", 0.2)
    assert right.patient_id == left.patient_id != records["mdb003.png"].header.patient_id
    assert not lab.problems


def test_mini_mias_counts_rows_from_the_bottom_also_under_its_prose(lab, data):
    lab.load(data / "formats" / "mini-mias-pgm")
    (finding,) = lab.findings("mdb028.pgm")
    assert finding.outline.bounds.centre == (338.5, 709.5) and finding.outline.bounds.width == 112
    assert (finding.kind, finding.descriptors) == ("mass", {"margin": "circumscribed"})
    (row,) = lab.rows(lab.export("csv") / "findings.csv")
    assert (row["image"], row["y0"], row["pathology"]) == ("mdb028", "653.5", "malignant")


@pytest.mark.parametrize(
    "text",
    [
        "REFNUM BG CLASS SEVERITY X Y RADIUS\r\nmdb002 F SPIC M 10 23 4\r\nmdb001 D NORM \r\n",
        ",REFNUM,BG,CLASS,SEVERITY,X,Y,RADIUS\n0,mdb002,F,SPIC,M,10.0,23.0,4.0\n1,mdb001,D,NORM,,,,",
        '\ufeffTitle\n"MDB002";"f";"spic";"m";10,0;23;4\nmdb001;D;NORM;NA',
    ],
)
def test_mini_mias_as_users_have_it(lab, text):
    lab.image("mdb001.png", (1024, 1024)), lab.image("mdb002.png", (1024, 1024))
    lab.load(lab.text("truth.csv", text))
    assert lab.boxes("mdb002.png") == [(6.5, 996.5, 14.5, 1004.5)]
    assert lab.readings()["mdb001.png"].status == "clear"


def test_mini_mias_refuses_a_resized_film(lab):
    lab.image("mdb001.png", (512, 512))
    lab.load(lab.text("Info.txt", "mdb001 F CIRC B 1 2 3"))
    assert "is 512 x 512" in lab.problems[0] and not lab.readings()


@pytest.mark.parametrize("layout", ["retriever", "series"])
@pytest.mark.parametrize(
    "table", ["mass_case_description_test_set", "calc_case_description_test_set"]
)
def test_cbis_finds_its_files_whatever_they_are_called(lab, data, layout, table):
    source = shutil.copyfile(
        data / "formats" / "cbis-ddsm-csv" / f"{table}.csv", lab.path("csv/table.csv")
    )
    rows = lab.rows(source)

    def folder(given):
        case, _, series, _ = given.strip().split("/")
        return f"jpeg/{series}" if layout == "series" else f"CBIS/{case}/08-29-2017/1.0-ROI-18515"

    for number, row in enumerate(rows[:2]):
        lab.image(f"{folder(row['image file path'])}/film{number}.png")
        roi = folder(row["ROI mask file path"])
        lab.mask(f"{roi}/1-{1 + number}.png", (10 + number, 20, 30, 40))
        lab.image(f"{roi}/1-{2 - number}.png", (20, 20))
    assert lab.load().images == 2 and lab.staged.title == "CBIS-DDSM"
    assert [lab.boxes(f"film{n}.png") for n in (0, 1)] == [[(10, 20, 30, 40)], [(11, 20, 30, 40)]]
    assert len(lab.problems) == len(rows) - 2
    record, reading = lab.records()["film1.png"], lab.readings()["film1.png"]
    assert (record.header.patient_id, record.split) == (rows[1]["patient_id"], "test")
    mass = table.startswith("mass")
    assert (record.header.label, reading.summary.density) == ("LMLO", "4" if mass else "2")
    expected = ("margin", "SPICULATED") if mass else ("morphology", "PUNCTATE-PLEOMORPHIC")
    assert expected in reading.findings[0].descriptors.items()


def test_cbis_keeps_the_label_of_a_mask_of_another_size(lab, data):
    source = data / "formats" / "cbis-ddsm-csv" / "mass_case_description_test_set.csv"
    lab.image("Mass-Test_P_00016_LEFT_CC/x/film.png")
    lab.mask("Mass-Test_P_00016_LEFT_CC_1/x/1-2.png", (9, 9, 18, 18), (72, 90))
    lab.image("Mass-Test_P_00016_LEFT_CC_1/x/1-1.png", (20, 20))
    lab.load(source, images=lab.folder)
    assert "is 90 x 72, and its image 100 x 80" in lab.problems[0]
    assert [(f.outline, f.pathology) for f in lab.findings("film.png")] == [(None, "malignant")]
    lab.load(source, images=lab.folder, resample_masks=True)
    assert lab.boxes("film.png") == [pytest.approx((10, 10, 20, 20))]


@pytest.mark.slow
def test_inbreast_table_and_outline(lab, data):
    source = data / "formats" / "inbreast"
    numbers = [line.split(";")[5] for line in (source / "INbreast.csv").read_text().splitlines()]
    for number in numbers[1:]:
        lab.image(f"{number}_p{number[:5]}_MG_R_CC_ANON.png", (4, 4))
    lab.image("22580192_mask.png")
    lab.load(source / "INbreast.csv", images=lab.folder)
    readings = lab.readings()
    assert len(readings) == 410 and not lab.problems
    assert Counter(r.status for r in readings.values())["clear"] == 67
    assert Counter(r.summary.assessment for r in readings.values())["4a"] == 13
    assert Counter(r.summary.density for r in readings.values())[""] == 1
    name = "22580192_p22580_MG_R_CC_ANON.png"
    (mass,) = readings[name].findings
    assert mass.kind == "mass" and lab.records()[name].header.patient_id == "p22580"
    assert to_geometry(mass.outline).area * 0.007**2 == pytest.approx(1.53, abs=0.02)


@pytest.mark.parametrize("format", ["csv", "coco", "masks", "yolo", "crops"])
def test_an_inbreast_point_stays_a_point_and_survives_export(lab, format):
    rois = [
        {"Name": "Calcification", "Type": 19, "Point_px": ["(12.250000, 30.750000)"]},
        {"Name": "Assymetry", "Type": 15, "Point_px": ["(50.0, 50.0)", "(53.0, 50.0)"]},
        {"Name": "Unnamed", "Type": 14, "Point_px": ["(1, 1)", "(9, 9)"]},
    ]
    lab.path("AllXML/123.xml").write_bytes(plistlib.dumps({"Images": [{"ROIs": rois}]}))
    lab.image("AllDICOMs/123_p_MG_L_CC_ANON.png")
    lab.load(lab.path("AllXML"))
    point, line = lab.findings("123_p_MG_L_CC_ANON.png")
    assert (point.outline.shape, line.kind) == ("point", "asymmetry")
    assert line.outline.bounds == (49.5, 49.5, 53.5, 50.5) and "not a region" in lab.problems[0]
    out = lab.export(format)
    if format == "yolo":
        first = next(out.rglob("img-*.txt")).read_text().split()[1:5]
        assert np.multiply([*map(float, first)], (100, 80) * 2) == pytest.approx((12.5, 30.5, 1, 1))
    elif format == "crops":
        assert len(list(out.glob("crops/*/*.png"))) == 2
    else:
        again = lab.root / "again.mvproj"
        lab.load(out, into=again, images=lab.folder)
        (reading,) = lab.readings(again).values()
        assert reading.findings[0].outline == point.outline


@pytest.fixture
def ddsm(lab, data):
    for file in (data / "formats" / "ddsm-overlay").iterdir():
        shutil.copyfile(file, lab.path(file.name))
    lab.image("D_4000_1.LEFT_CC.LJPEG.png", (5296, 2566))
    lab.image("D_4000_1.LEFT_MLO.png", (2693, 1418))
    lab.image("D_4000_1.RIGHT_CC.png")


def test_ddsm_chain_codes(lab, ddsm):
    lab.load()
    reading = lab.readings()["D_4000_1.LEFT_CC.LJPEG.png"]
    (mass,) = reading.findings
    # It starts at column 1414, row 2832, with four steps down and then four to the left.
    corners = [[1414.5, 2832.5], [1414.5, 2836.5], [1410.5, 2836.5]]
    assert mass.outline.parts[0][0][:3].tolist() == corners
    assert (mass.pathology, mass.descriptors["shape"]) == ("benign", "LOBULATED")
    assert reading.summary.density == "3"
    assert lab.records()["D_4000_1.LEFT_CC.LJPEG.png"].header.spacing.row == 0.0435
    assert lab.readings()["D_4000_1.RIGHT_CC.png"].status == "clear"
    assert "is 2836 x 5386, and its image 1418 x 2693" in " ".join(lab.staged.notes)
    assert "RIGHT_MLO" in lab.problems[0]
    assert lab.findings("D_4000_1.LEFT_MLO.png")[0].outline.parts[0][0][0, 0] == 1102.5 / 2


def test_a_cut_off_ddsm_overlay_gives_no_partial_outline(lab, ddsm):
    overlay = lab.path("D_4000_1.LEFT_CC.OVERLAY")
    overlay.write_bytes(overlay.read_bytes()[:2000])
    lab.load(overlay)
    assert "cut off" in lab.problems[0] and not lab.findings("D_4000_1.LEFT_CC.LJPEG.png")
