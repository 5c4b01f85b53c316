"""Our own exports, imported into their own project and into another."""

import pytest

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.project.store import Project

TABLE = """image,label,x0,y0,x1,y1,density,cancer,spacing (mm) note,column:side,grade
a.png,mass,1,2,30,40,c,1,-5,x,2
a.png,nipple,50,50,60,60,c,1,-5,x,3
b.png,normal,,,,,b,0,7,y,
c.png,,,,,,,0,8,z,
"""
COLUMNS = ("cancer", "spacing (mm) note", "side", "grade")


@pytest.fixture(autouse=True)
def project(lab):
    for name in "abc":
        lab.image(f"{name}.png")
    lab.load(lab.text("t.csv", TABLE), reader="Ann")


def content(path):
    with Project(path) as project:
        found = {}
        for record in project.images.all():
            cells, readings = (
                project.own_columns.of(record.id),
                project.readings.of_image(record.id),
            )
            findings = [
                (f.class_name, f.kind, f.outline, cells.of_finding(f.id))
                for reading in readings
                for f in reading.findings
            ]
            found[record.digest] = cells.image, findings, [r.status for r in readings]
        return found, project.labels.scheme()


@pytest.mark.parametrize("format", ["csv", "coco", "masks"])
def test_an_unchanged_export_adds_nothing_to_its_project(lab, format):
    before = content(lab.project)
    outcome = lab.load(lab.export(format, images=True, columns=COLUMNS))
    assert (outcome.readers, outcome.new_images) == ([], 0) and content(lab.project) == before
    assert not any(lab.staged.skipped.values()) and not lab.problems


def test_only_an_edited_image_gets_a_second_reading(lab):
    table = lab.export("csv") / "findings.csv"
    table.write_text(table.read_text().replace("1,2,30,40", "1,2,35,40"))
    lab.load(table)
    with Project(lab.project) as project:
        assert [len(project.readings.of_image(number)) for number in (1, 2)] == [2, 1]


def test_an_edited_own_cell_reaches_the_projects_finding(lab):
    lab.read(lab.image("d.png"), Finding(Outline.box(1, 1, 5, 5), Kind.MASS, id="drawn"))
    table = lab.export("csv", columns=["grade"]) / "findings.csv"
    table.write_text(table.read_text().rstrip() + "9\n")
    assert lab.load(table).readers == []
    with Project(lab.project) as project:
        assert project.own_columns.of(4).findings == {"drawn": {"grade": "9"}}


def test_a_colleagues_export_that_agrees_is_a_second_reader(lab):
    other = lab.root / "other.mvproj"
    lab.load(lab.path("t.csv"), other, reader="Bob")
    assert lab.load(lab.export("csv"), other).readers == ["Imported truth"]


def test_csv_brings_own_columns_and_classes_to_another_project(lab):
    other = lab.root / "other.mvproj"
    lab.load(lab.export("csv", columns=COLUMNS), other, images=lab.folder)
    assert content(other) == content(lab.project)


def test_coco_brings_its_table_of_own_columns(lab):
    other = lab.root / "other.mvproj"
    lab.load(lab.export("coco", images=True, columns=["cancer"]), other)
    assert sorted(cells["cancer"] for cells, *_ in content(other)[0].values()) == ["0", "1"]
