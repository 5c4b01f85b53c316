"""Study dates in tables, and the patients and studies of an export that is imported again."""

from dataclasses import replace

import pytest

from mammoviewer.exchange.dates import DateColumn
from mammoviewer.exchange.pseudonyms import Pseudonyms
from mammoviewer.exchange.text import RowError
from mammoviewer.project.store import Project


@pytest.mark.parametrize(
    "cell",
    [
        *("2020-01-31", "2020/1/31", "20200131", "20200131.0", "2020-01-31 00:00:00"),
        *("2020-01-31T23:30:00+01:00", "31.01.2020", "31.1.20", "31/01/2020", "1/31/20"),
        *("1/31/2020 9:05 AM", "31-Jan-20", "31 January 2020", "Friday, January 31st, 2020"),
        *("2020年1月31日", "31JAN2020"),
    ],
)
def test_a_date_is_read_as_it_is_written(cell):
    assert DateColumn([cell]).iso(cell) == "2020-01-31"


@pytest.mark.parametrize(
    "cell", ["12345", "2020", "31/02/2020", "19-03-12", "Jan 2020", "soon", "2024-01-4294967296"]
)
def test_what_is_no_date_is_refused(cell):
    with pytest.raises(RowError, match="no date"):
        DateColumn([cell]).iso(cell)


@pytest.mark.parametrize(
    ("cell", "day"), [("43861", "2020-01-31"), ("43861.5", "2020-01-31"), ("200902", "2009-02-01")]
)
def test_day_counts_and_months_are_read_unless_the_column_has_other_such_numbers(cell, day):
    assert DateColumn([cell, "2021-03-04"]).iso(cell) == day
    with pytest.raises(RowError, match="no date"):
        DateColumn([cell, "310120"]).iso(cell)


def test_the_column_decides_whether_the_day_comes_first():
    assert DateColumn(["13/02/2020"]).iso("01/02/2020") == "2020-02-01"
    assert DateColumn(["02/13/2020"]).iso("01/02/2020") == "2020-01-02"
    assert DateColumn([]).iso("01.02.2020") == "2020-02-01"
    for others in (["03/03/2020", "2020-02-13"], ["13/02/2020", "02/13/2020"]):
        with pytest.raises(RowError, match="the day or the month could come first"):
            DateColumn(others).iso("01/02/2020")


def studies(path):
    with Project(path) as project:
        every = project.studies.all()
        return sorted((s.date, len(s.images), len(project.studies.priors(s))) for s in every)


def test_dates_give_priors_and_leave_only_with_identify(lab):
    rows = {"a": "31/01/2020", "b": "31/01/2020", "c": "01/02/2022"}
    lines = [f"{lab.image(f'{name}.png').name},P1,{date},normal\n" for name, date in rows.items()]
    lab.load(lab.text("t.csv", "image,patient,Study Date,pathology\n" + "".join(lines)))
    assert studies(lab.project) == [("2020-01-31", 2, 0), ("2022-02-01", 1, 1)]
    for name in ("csv", "coco"):
        lab.load(lab.export(name, name, identify=True), lab.root / f"{name}.mvproj")
        assert studies(lab.root / f"{name}.mvproj") == studies(lab.project)
    out = lab.export("csv")
    assert "date" not in lab.rows(out / "images.csv")[0]
    lab.load(out, lab.root / "plain.mvproj", images=lab.folder)
    assert studies(lab.root / "plain.mvproj") == [("", 1, 0), ("", 2, 0)]


def test_a_doubtful_date_or_a_box_in_fractions_is_named(lab):
    lab.image("a.png")
    lab.load(lab.text("t.csv", "image,date,x,y,width,height\na.png,01/02/2020,.1,.1,.5,.5\n"))
    assert "could come first" in lab.problems[0] and "fractions" in lab.problems[1]


@pytest.mark.parametrize("field", ["patient_issuer", "patient_name"])
def test_patients_who_share_an_id_get_different_pseudonyms(lab, field):
    for name in "abcd":
        lab.read(lab.image(f"{name}.png"), clear=True)
    with Project(lab.project) as project:
        for record, patient, word in zip(project.images.all(), "1112", "XYYZ", strict=True):
            header = replace(record.header, patient_id=patient, **{field: word})
            project.images.update(replace(record, header=header))
        earlier = [Pseudonyms(project).of("pat", patient) for patient in "12"]
    a, b, c, d = (row["patient_id"] for row in lab.rows(lab.export("csv") / "images.csv"))
    assert [a, d] == earlier and b == c and b not in earlier


def test_patients_with_a_placeholder_id_stay_apart_in_an_export(lab):
    for name in "abc":
        lab.read(lab.image(f"{name}.png"), clear=True)
    with Project(lab.project) as project:
        for record, study in zip(project.images.all(), ("1.2.1", "1.2.1", "1.2.2"), strict=True):
            header = replace(record.header, patient_id="ANONYMOUS", study_uid=study)
            project.images.update(replace(record, header=header))
    a, b, c = (row["patient_id"] for row in lab.rows(lab.export("csv") / "images.csv"))
    assert a == b != c
