"""Importing an edited source again, and the words and sheets of a table."""

import shutil
import tracemalloc
from dataclasses import replace

import openpyxl
import pytest

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange import terms
from mammoviewer.exchange.table import read_table
from mammoviewer.exchange.text import FormatError, read_json
from mammoviewer.project.store import Project

HEADER = "image,pathology,density,reader"
ROWS = {"a": "a.png,malignant,c,", "b": "b.png,normal,,", "c": "c.png,benign,,"}


def table(lab, *rows):
    return lab.load(lab.text("t.csv", "\n".join((HEADER, *rows))))


def statuses(lab):
    return "".join(reading.status[0] for _, reading in sorted(lab.readings().items()))


@pytest.fixture
def imported(lab):
    for name in "abcdef":
        lab.image(f"{name}.png")
    table(lab, *ROWS.values())
    return lab


@pytest.mark.parametrize(
    ("rows", "left"),
    [
        ([ROWS["b"], ROWS["c"]], "ucf"),
        ([ROWS["a"], ROWS["c"], ",Total"], "fuf"),
        (["a.png,,,", ROWS["b"], "gone.png,benign,,"], "ucu"),
        ([], "uuu"),
    ],
)
def test_what_a_table_no_longer_says_is_taken_back(imported, rows, left):
    assert table(imported, *rows).withdrawn == left.count("u")
    assert statuses(imported) == left
    assert imported.readings()["a.png"].summary.density == "c" * (left[0] == "f")
    table(imported, *ROWS.values())
    assert statuses(imported) == "fcf"


@pytest.mark.parametrize("reader", ["", "Imported truth"])
def test_a_table_that_has_moved_with_its_images_is_still_that_table(imported, reader):
    imported.folder = imported.folder.rename(imported.root / "moved")
    edited = imported.text("t.csv", f"{HEADER}\na.png,normal,,\nb.png,normal,,")
    assert imported.load(edited, reader=reader).readers == ["Imported truth"]
    assert statuses(imported) == "ccu"


def test_a_second_raters_copy_of_the_folder_is_another_table(imported):
    imported.folder = shutil.copytree(imported.folder, imported.root / "second")
    assert table(imported, "a.png,normal,,").readers == ["Imported truth 2"]
    with Project(imported.project) as project:
        assert [reading.status for reading in project.readings.of_image(1)] == ["findings", "clear"]


def test_a_row_that_fails_takes_nothing_back(imported):
    imported.path("a.png").rename(imported.path("renamed.png"))
    table(imported, ROWS["a"], "b.png,normal,,,slipped", ROWS["c"])
    assert statuses(imported) == "fcf" and len(imported.problems) == 2


def test_a_new_batch_under_the_old_name_takes_nothing_back(imported):
    for _ in range(2):
        table(imported, "d.png,benign,,", "e.png,normal,,")
        assert statuses(imported) == "fcffc"


def test_another_readers_import_of_the_same_file_takes_nothing_back(imported):
    imported.load(imported.text("t.csv", "image,pathology\nc.png,benign"), reader="Second")
    assert imported.readings()["a.png"].findings


def test_a_named_readers_last_row_and_an_emptied_shape_list_are_taken_back(lab):
    lab.image("a.png"), lab.image("b.png"), lab.image("c.png")
    table(lab, "a.png,malignant,,Ann", "b.png,benign,,Bob")
    table(lab, "b.png,benign,,Bob")
    for shapes in ([{"label": "mass", "points": [[5, 5]], "shape_type": "point"}], []):
        lab.load(lab.json("c.json", {"imagePath": "c.png", "shapes": shapes}))
    assert statuses(lab) == "ufu"


@pytest.mark.parametrize(
    ("term", "kind"),
    {
        "no mass": "other",
        "non-mass": "other",
        "Non-mass enhancement": "other",
        "mass-like artefact": "other",
        "no calcification": "other",
        "non-calcified": "other",
        "pseudomass": "other",
        "mass?": "other",
        "massive oedema": "other",
        "asymptomatic": "other",
        "mass and calcification": "other",
        "MASS": "mass",
        "Spiculated mass": "mass",
        "mass_2": "mass",
        "['Mass']": "mass",
        "CIRC": "mass",
        "Micro-calcifications": "calcification",
        "Suspicious Calcification": "calcification",
        "Cluster": "calcification",
        "ArchitecturalDistortion": "distortion",
        "Focal Asymmetry": "asymmetry",
        "Assymetry": "asymmetry",
    }.items(),
)
def test_a_type_is_a_whole_term(term, kind):
    for finding in (terms.labelled(term), terms.from_label(term)):
        assert finding.kind == kind
        assert kind != "other" or finding.descriptors == {"given_type": term}


@pytest.mark.parametrize(
    "term", ["cancer free", "history of cancer", "probably benign", "malignant?", "pre-malignant"]
)
def test_a_pathology_is_a_whole_term(term):
    assert terms.from_label(term).pathology == terms.labelled("", term).pathology == "unknown"


@pytest.mark.parametrize("term", ["No mass", "negative", "not a mass", "mass ruled out"])
def test_a_row_that_only_denies_is_no_finding(lab, term):
    lab.image("a.png"), lab.image("b.png")
    lab.load(lab.text("t.csv", f"image,finding,density,birads\na.png,{term},b,\nb.png,{term},,1"))
    (problem,) = lab.problems
    assert statuses(lab) == "uc" and term in problem


def workbook(lab, sheets, prepare=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    prepare(book)
    book.save(lab.path("t.xlsx"))
    for name in "abc":
        lab.image(f"{name}.png")
    return lab.load(lab.path("t.xlsx"))


def test_every_sheet_that_names_images_is_imported(lab):
    workbook(
        lab,
        {
            "About": [["Made", "in 2024"]],
            "Site 1": [["image", "pathology"], ["a.png", "benign"]],
            "Site 2": [["Title"], ["Diagnosis", "File name"], ["malignant", "b.png"], ["M", "x"]],
        },
    )
    assert [lab.findings(f"{name}.png")[0].pathology for name in "ab"] == ["benign", "malignant"]
    assert list(lab.staged.skipped["sheet"]) == ["About in t.xlsx"]
    assert lab.problems[0].startswith('t.xlsx, sheet "Site 2", row 4')


def test_sheets_about_the_same_findings_are_readers_and_not_twice_the_findings(lab):
    head = ["image", "finding", "x", "y"]
    sheets = {
        "Ann": [head, ["a.png", "mass", 1, 1]],
        "Calcifications": [head, ["a.png", "calcification", 50, 50]],
        "Bob": [head, ["a.png", "asymmetry", 2, 2], ["a.png", "mass", 9, 9]],
    }
    assert workbook(lab, sheets).readers == ["Imported truth", "Imported truth (Bob)"]
    with Project(lab.project) as project:
        assert [len(reading.findings) for reading in project.readings.of_image(1)] == [2, 2]


@pytest.mark.parametrize(
    ("number_format", "shown"),
    [("0000", "0012"), ('"P-"000', "P-012"), ("00\\-000", "00-012"), ("General", "12")],
)
def test_a_cell_reads_as_the_sheet_shows_it(lab, number_format, shown):
    def prepare(book):
        sheet = book["S"]
        sheet.merge_cells("A1:C1"), sheet.merge_cells("A3:A4")
        sheet["A3"].number_format = number_format

    rows = [["Title"], ["patient", "image"], [12, "a.png"], [None, "b.png"], [None, "c.png"]]
    workbook(lab, {"S": rows}, prepare)
    assert [r.header.patient_id for r in lab.records().values()] == [shown, shown, ""]


@pytest.mark.slow
def test_a_table_takes_little_more_memory_than_its_file(lab):
    path = lab.text("t.csv", "image,x,y,note\n" + "a.png,10,20,é\n" * 50_000)
    tracemalloc.start()
    rows = sum(1 for _ in read_table(path, ["image"]).rows({}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 50_000 and peak < 2 * path.stat().st_size


@pytest.mark.parametrize(
    ("name", "start", "unit", "times", "cause"),
    [
        ("t.csv", "image\n", "a\n", 1_100_000, "1,048,576 rows"),
        ("t.csv", "image\n", '"a\n",', 300_000, "row 2 is longer"),
        ("t.json", "[", "[{}],", 4_100_000, "1.2 GB of memory"),
    ],
)
def test_a_file_that_would_fill_the_memory_is_refused(lab, name, start, unit, times, cause):
    with pytest.raises(FormatError, match=cause):
        (read_json if name == "t.json" else read_table)(lab.text(name, start + unit * times))


def test_scrubbing_takes_names_and_leaves_labels(lab):
    said = {"density": "low", "grade": "Low", "ward": "Mrs Low, bed 2"}
    finding = Finding(Outline.box(1, 1, 9, 9), descriptors=said, note="Ring Mrs Low")
    lab.read(lab.dicom("a.dcm", "Low"), finding, reader="Dr Low")
    lab.read(lab.dicom("b.dcm", "High"), replace(finding, descriptors={"grade": "Low"}))
    row = lab.rows(lab.export("csv", notes=True) / "findings.csv")[0]
    assert (row["mass_density"], row["descriptor:grade"], row["read_by"]) == (
        "low",
        "Low",
        "Dr Low",
    )
    assert (row["descriptor:ward"], row["note"]) == ("Mrs [removed], bed 2", "Ring Mrs [removed]")
