import pytest

from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.errors import Cancelled
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.project.store import Project


def cells(lab, name):
    with Project(lab.project) as project:
        return project.own_columns.of(lab.records()[name].id)


def test_other_columns_are_kept_in_one_spelling_and_leave_the_image_unread(lab):
    lab.image("a.png"), lab.image("b.png")
    table = (
        "image;Site;dose;code;seen;tag;gap\n"
        "a.png;Köln;1,5;007;31.01.2020;1,5;\nb.png;N/A;2,0;12;01.02.2020;high;"
    )
    lab.load(lab.text("t.csv", table))
    assert cells(lab, "a.png") == OwnCells(
        {"Site": "Köln", "dose": "1.5", "code": "007", "seen": "2020-01-31", "tag": "1,5"}
    )
    assert cells(lab, "b.png").image == {
        "dose": "2",
        "code": "12",
        "seen": "2020-02-01",
        "tag": "high",
    }
    assert not lab.readings()
    assert "Kept as own columns: Site, dose, code, seen, tag" in lab.staged.notes
    assert list(lab.staged.skipped["column"]) == ["gap (empty)"]


def test_cells_that_differ_between_an_images_rows_go_with_their_findings(lab):
    lab.image("a.png")
    lab.load(lab.text("t.csv", "image,x,y,age,grade\na.png,5,5,61,2\na.png,9,9,61,3"))
    first, second = lab.findings("a.png")
    assert cells(lab, "a.png") == OwnCells(
        {"age": "61"}, {first.id: {"grade": "2"}, second.id: {"grade": "3"}}
    )


def test_a_second_import_changes_its_own_cells_and_leaves_another_tables(lab):
    lab.image("a.png")
    lab.load(lab.text("t.csv", "image,age,site,gone\na.png,61,A,x"))
    lab.load(lab.text("u.csv", "image,age,machine\na.png,,GE"))
    assert cells(lab, "a.png").image == {"age": "61", "site": "A", "gone": "x", "machine": "GE"}
    lab.load(lab.text("t.csv", "image,age,site\na.png,62,"))
    assert cells(lab, "a.png").image == {"age": "62", "machine": "GE"}


def test_a_cancelled_import_takes_its_cells_back(lab, monkeypatch):
    monkeypatch.setattr("mammoviewer.project.long_write.STEP_SECONDS", 0)
    lab.image("a.png"), lab.image("b.png")
    lab.load(lab.text("t.csv", "image,age\na.png,61\nb.png,50"))

    def cancel(done, text):
        if text == "Storing" and done == 1:
            raise Cancelled

    with pytest.raises(Cancelled):
        import_source(
            lab.text("t.csv", "image,age\na.png,1\nb.png,2"), lab.project, progress=cancel
        )
    assert cells(lab, "a.png").image == {"age": "61"}
