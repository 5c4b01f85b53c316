"""An imported table's own columns in `worklist`, `columns`, `export` and the Python API."""

import csv
import json

import pytest

import mammoviewer as mv
from mammoviewer.cli.run import run_command
from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.exchange.outgoing.exporters import EXPORTERS
from mammoviewer.project.store import Project
from tests.project.samples import ANN, add_picture, box, breast, read


@pytest.fixture
def path(tmp_path):
    """Image 1 has two findings, 2 has only cells, and 3 has nothing."""
    first = {"site": "=Zyxwv", "Origin": "GP", "dose, net": "-1.50", "HRT": "yes"}
    with Project(tmp_path / "p.mvproj", create=True) as project:
        for n in range(3):
            add_picture(project, tmp_path / "scans" / f"{n}.png", breast(n), patient_id=f"P{n}")
        read(project, 1, ANN, box(10, size=20, id="a"), box(60, size=20, id="b"))
        project.own_columns.put(1, OwnCells(first, {"a": {"mm": "5"}, "b": {"mm": "12"}}))
        project.own_columns.put(2, OwnCells({"site": "York", "dose, net": "-3"}))
    return project.path


@pytest.fixture
def run(path, capsys):
    def command(name, *arguments):
        code = run_command(name, ["--project", str(path), *map(str, arguments)])
        return code, *capsys.readouterr()

    return command


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_worklist_gives_typed_cells(run):
    rows = json.loads(run("worklist", "--json", "--sort", "column:Dose, net")[1])["rows"]
    assert [row["number"] for row in rows] == [2, 1, 3]
    expected = {"site": "=Zyxwv", "Origin": "GP", "dose, net": -1.5, "HRT": True, "mm": [5, 12]}
    assert rows[1]["columns"] == expected and rows[2]["columns"] == dict.fromkeys(expected)
    (study,) = json.loads(run("worklist", "--studies", "--json", "--where", "mm>10")[1])
    assert study["columns"] == expected
    heading, row = run("worklist", "--where", "site=york")[1].splitlines()
    assert (heading.split()[-1], row.split()[-1]) == ("site", "York")


@pytest.mark.parametrize("option", ["--where=x=1", "--sort=x", "--columns=x", "--kind=x"])
def test_an_unknown_name_gets_one_line(run, option):
    code, out, err = run("worklist", option)
    assert code and not out and len(err.splitlines()) == 1


def test_a_column_is_deleted_only_when_agreed(run):
    assert run("columns", "--delete", "SITE")[0] == 1
    assert json.loads(run("columns", "--json")[1])[0] == {
        "name": "site",
        "type": "text",
        "images": 2,
    }
    assert run("columns", "--delete", "SITE", "--yes")[1] == "Deleted site from 2 images\n"
    assert "site" not in run("columns")[1]


def test_the_apis_rows_have_the_cells(path):
    with mv.open_project(path) as project:
        assert project.columns()["HRT"] == "yes or no"
        assert [row["dose, net"] for row in project.images()] == [-1.5, -3, None]
        cells = [(row["mm"], row["column:Origin"], row["origin"]) for row in project.findings()]
        assert cells == [(5, "GP", "drawn"), (12, "GP", "drawn")]
        project.remove_column("mm")
        assert "mm" not in project.findings()[0]


def test_nothing_holds_a_cell_unless_it_is_chosen(run, tmp_path):
    out = tmp_path / "out"
    for format in ("csv", "coco", "yolo"):
        assert (
            run("export", "--format", format, "--identify", "--notes", "-o", out / format)[0] == 0
        )
    assert run("pack", "--reader", "Bo", "--where", "hrt=yes", "-o", out / "pack")[0] == 0
    assert not any(b"zyxwv" in f.read_bytes().lower() for f in out.rglob("*") if f.is_file())


def test_chosen_columns_are_exported_and_import_again(run, tmp_path):
    out, chosen = tmp_path / "out", 'SITE, origin,"dose, net",mm'
    assert run("export", "--format", "csv", "--columns", chosen, "-o", out)[0] == 0
    keys = ("status", "site", "column:Origin", "dose, net", "mm")
    assert [[row[key] for key in keys] for row in table(out / "images.csv")] == [
        ["findings", "'=Zyxwv", "GP", "-1.50", ""],
        ["unread", "York", "", "-3", ""],
    ]
    assert [row["mm"] for row in table(out / "findings.csv")] == ["5", "12"]
    sheet = (out / "datasheet-csv.md").read_text()
    assert "site, Origin" in sheet and "Zyxwv" not in sheet and "HRT" not in sheet
    mv.import_data(out, tmp_path / "again.mvproj", images=tmp_path / "scans")
    with mv.open_project(tmp_path / "again.mvproj") as again:
        assert set(again.columns()) == {"site", "Origin", "dose, net", "mm"}
        rows = [(row["status"], row["site"]) for row in again.images()]
        assert rows == [("findings", "=Zyxwv"), ("unread", "York")]


@pytest.mark.parametrize("format", [name for name, each in EXPORTERS.items() if not each.dicom])
def test_every_research_format_has_the_chosen_columns(run, tmp_path, format):
    out = tmp_path / "out"
    assert run("export", "--format", format, "--columns", '"dose, net",mm', "-o", out)[0] == 0
    row = table(out / ("columns.csv" if format in ("coco", "crops") else "images.csv"))[0]
    assert (row["dose, net"], row["mm"]) == ("-1.50", "")


@pytest.mark.parametrize(("format", "cause"), [("csv", "no column x"), ("dicom-sr", "no place")])
def test_columns_that_cannot_be_exported_are_refused(run, tmp_path, format, cause):
    names = "site,x" if format == "csv" else "site"
    code, _, err = run("export", "--format", format, "--columns", names, "-o", tmp_path / "out")
    assert code and cause in err and len(err.splitlines()) == 1 and not (tmp_path / "out").exists()
