"""What an import says that it has not used, and tables in other encodings."""

import openpyxl
import pytest

import mammoviewer as mv
from mammoviewer.errors import UserError


def test_a_folder_with_annotations_that_are_not_read_says_so(lab, capsys):
    lab.image("a.png"), lab.text("README.md", "x"), lab.text(".DS_Store", "x")
    lab.text("marks/a.xyz", "1 2 3")
    assert lab.run("import", lab.folder) == 0
    out, err = capsys.readouterr()
    assert out.endswith("; 1 file that may hold annotations was not read\n")
    assert err == "Not used, 2 files: README.md, marks/a.xyz\n"


def test_many_files_are_grouped_and_python_has_them_all(lab):
    lab.image("a.png"), lab.text("z.mat", "x")
    names = [f"marks/{number:03}.xyz" for number in range(100)]
    for name in names:
        lab.text(name, "x")
    result = mv.import_data(lab.folder, lab.project)
    assert result.notes == ["Not used, 101 files: 100 .xyz files such as marks/000.xyz, z.mat"]
    assert result.unused == {"file": ["z.mat", *names]}


def test_hidden_sheets_and_empty_columns_are_named(lab):
    lab.image("a.png")
    book = openpyxl.Workbook()
    book.active.append(["image", "grade", "age"]), book.active.append(["a.png", None, 50])
    book.create_sheet("Old").sheet_state = "hidden"
    book.save(lab.path("t.xlsx"))
    assert mv.import_data(lab.folder, lab.project).unused == {
        "sheet": ["Old in t.xlsx"],
        "column": ["grade (empty)"],
    }


@pytest.mark.parametrize("whole_folder", [False, True])
def test_excels_unicode_text_reads(lab, whole_folder):
    lab.image("Müller.png")
    lab.path("t.txt").write_text("image\tpathology\r\nMüller.png\tbenign\r\n", encoding="utf-16")
    lab.load(lab.folder if whole_folder else lab.path("t.txt"))
    assert lab.findings("Müller.png")[0].pathology == "benign"


def test_a_code_page_must_be_named(lab, capsys):
    lab.image("Müller.png")
    lab.path("t.csv").write_text("image;pathology\nMüller.png;benign", encoding="cp1252")
    with pytest.raises(UserError, match=r'not UTF-8.*encoding="NAME"'):
        mv.import_data(lab.path("t.csv"), lab.project)
    assert lab.run("import", lab.folder) == 1
    assert "--encoding NAME" in capsys.readouterr().err and not lab.project.exists()
    assert lab.run("import", lab.folder, "--format", "images", "--dry-run") == 0
    assert lab.run("import", lab.folder, "--encoding", "western") == 1
    assert lab.run("import", lab.folder, "--encoding", "cp1252") == 0
    assert lab.findings("Müller.png")[0].pathology == "benign"


@pytest.mark.parametrize(
    ("column", "cell", "spacing"),
    [
        ("spacing", r"0.07\0.07", (0.07, 0.07)),
        ("Pixel Spacing", "[0.07, 0.1]", (0.07, 0.1)),
        ("spacing", "0,07 x 0,1 mm", (0.07, 0.1)),
        ("spacing_mm", "70 µm", (0.07, 0.07)),
        ("spacing", "70um", (0.07, 0.07)),
        ("Pixel size (µm)", "70", (0.07, 0.07)),
    ],
)
def test_spacings_in_pairs_and_in_microns(lab, column, cell, spacing):
    lab.image("a.png")
    lab.load(lab.text("t.csv", f'image,{column}\na.png,"{cell}"'))
    given = lab.records()["a.png"].header.spacing
    assert (given.row, given.column) == pytest.approx(spacing)
