import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoviewer.exchange.columns import read_prompts
from mammoviewer.exchange.table import read_table, safe_cell, write_table
from mammoviewer.exchange.text import FormatError, RowError

CLEAN = "image,box_x0,box_y0,box_x1,box_y1\na.png,1.5,2,1300,40.25\nb.png,5,6,7,8\n"
GERMAN = CLEAN.replace(",", ";").replace("1.5", "1,5").replace("40.25", "40,25")
EXPECTED = [("a.png", (1.5, 2, 1300, 40.25)), ("b.png", (5, 6, 7, 8))]
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1300", "1.300"),
    "thousands commas": CLEAN.replace("1300", '"1,300"'),
    "thousands spaces": GERMAN.replace("1300", "1\xa0300"),
    "tabs": CLEAN.replace(",", "\t"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "letter case": CLEAN.replace("image", " IMAGE").replace("box_x", "Box X"),
    "empty rows": "\n,,,,\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
    "title": "sep=;\nStudy 7, with image, box and pathology\nExported;2024\n\n" + GERMAN,
    "repeated header": CLEAN.replace("b.png", CLEAN.splitlines()[0] + "\nb.png"),
    "other names": CLEAN.replace(CLEAN.splitlines()[0], "File Name,xmin,ymin,xmax,ymax"),
    "corners from 1": CLEAN.replace(CLEAN.splitlines()[0], "image,x1,y1,x2,y2"),
    "width and height": "image,x,y,width,height\na.png,1.5,2,1298.5,38.25\nb.png,5,6,2,2\n",
    "units": CLEAN.replace("1300", "1300 px"),
}


def prompts(lab, table):
    lab.image("a.png"), lab.image("b.png")
    return [(prompt.image, prompt.problem or prompt.box) for prompt in read_prompts(table)]


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_result(lab, way):
    assert prompts(lab, lab.text("t.csv", SAVED[way])) == EXPECTED


@pytest.mark.parametrize("first", [(1.5, 2, 1300, 40.25), ("1,5", "2", "1.300", "40,25")])
def test_a_workbook_is_read_from_the_sheet_with_the_header(lab, first):
    book = openpyxl.Workbook()
    book.active.append(["About", "this", "file"])
    sheet = book.create_sheet()
    header = CLEAN.splitlines()[0].split(",")
    for cells in (["Title"], [], header, ["a.png", *first], ["b.png", 5, 6.0, 7.125, 8]):
        sheet.append([None, *cells])
    book.save(lab.path("t.xlsx"))
    assert prompts(lab, lab.path("t.xlsx")) == [EXPECTED[0], ("b.png", (5, 6, 7.125, 8))]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.png;1,300;2;3;4", "decimals or thousands"),
        ("a.png;1.300;2;3;4", "decimals or thousands"),
        ("a.png;inf;2;3;4", 'x0 is "inf", which is not a number'),
        ("a.png;1e999;2;3;4", "not a number"),
        ("a.png;1;;3;4", "has no y0"),
        ("a.png;1;5;2;3;4", "has 6 cells and the header 5"),
        (";1;2;3;4", "names no image"),
        ("gone.png;1;2;3;4", "was not found"),
    ],
)
def test_a_doubtful_row_keeps_its_line_and_names_the_cause(lab, row, cause):
    first, second = prompts(lab, lab.text("t.csv", f"image;x0;y0;x1;y1\n\n{row}\nb.png;5;6;7;8"))
    assert first[1].startswith("t.csv, row 3: ") and cause in first[1]
    assert second == EXPECTED[1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", "image\nM\xfcller.png".encode("cp1252"), "not UTF-8"),
        ("t.csv", b'image,note\na.png,"open\nb.png,x\n', "quote in row 2 is never closed"),
        ("t.csv", b"image,Image\na.png,b.png", "two columns"),
        ("t.csv", b"scan,result\na.png,malignant", 'no column called image.*"scan, result"'),
        ("t.xlsx", b"PK\x03\x04", "is damaged"),
        ("t.xls", b"\xd0\xcf", "save it as xlsx"),
    ],
)
def test_an_unusable_file_is_named_with_its_cause(lab, name, content, cause):
    lab.path(name).write_bytes(content)
    with pytest.raises(FormatError, match=f"{name}: .*{cause}"):
        read_prompts(lab.path(name))


def test_a_row_of_data_is_not_taken_for_a_header_in_another_language(lab):
    path = lab.text("t.csv", "Studie\nBild;Befund;Seite\na.png;mask;label\nb.png;x;y")
    assert read_table(path, ["mask", "label"]).columns == ("Bild", "Befund", "Seite")


def test_paths_from_other_systems_are_found_but_never_another_patients_file(lab):
    lab.image("scans/a.png"), lab.image("p2/LCC.png")
    names = ("scans\\a.png", "C:\\old\\scans\\a.png", "SCANS/A.PNG", "a", "p1/LCC.png")
    found = read_prompts(lab.text("t.csv", "\n".join(("image", *names))))
    assert [prompt.path for prompt in found] == [lab.path("scans/a.png")] * 4 + [None]


@pytest.mark.slow
@given(st.text("=+-@'\t ,\"\nab1", min_size=1).filter(lambda text: text == text.strip() != "-"))
def test_no_text_becomes_a_formula_and_all_comes_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "formula.csv"
    write_table(path, ["image", "note"], [{"image": "a.png", "note": text}])
    assert safe_cell(text).lstrip()[0] not in "=+-@"
    table = read_table(path, ["image", "note"])
    assert [row.text("note") for row in table.rows({"note": 1})] == [text]


def test_a_negative_number_stays_a_number(lab):
    write_table(lab.path("t.csv"), ["x", "y"], [{"x": -1.5, "y": "-b"}])
    assert lab.path("t.csv").read_text().split() == ["x,y", "-1.5,'-b"]
    (row,) = read_table(lab.path("t.csv")).rows({"x": 0, "y": 1})
    assert row.number("x") == -1.5
    with pytest.raises(RowError):
        row.number("y")
