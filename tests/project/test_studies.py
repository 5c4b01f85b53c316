"""Which images are one study and one patient, and that the tables follow every change."""

from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.report import Report
from mammoviewer.exchange.incoming.importing import import_source, stage_source, store_staged
from mammoviewer.project import grouping, study_index
from mammoviewer.project.groups import image_groups
from mammoviewer.project.purge import purge
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from tests.archive import write_study
from tests.imaging.files import item
from tests.project.samples import ANN, BOB, add_record, read
from tests.project.test_long_write import write_table


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        project.database.run("PRAGMA synchronous = OFF")
        yield project


@pytest.fixture
def few(monkeypatch):
    """More than four images make an id or a UID a placeholder."""
    for module in (grouping, study_index):
        monkeypatch.setattr(module, "MOST_IMAGES", 4)


def visit(project, year, issuer="", name="Doe Jane", patient_id="P1"):
    number = project.images.count()
    header = {"study_uid": f"1.{number}", "study_date": year and f"{year}-01-01"}
    header |= {"patient_id": patient_id, "patient_issuer": issuer, "patient_name": name}
    return add_record(project, f"{number}.dcm", **header)


def study(project, image_id):
    return project.studies.of(project.images.get(image_id))


def priors(project, image_id):
    return [prior.image_ids[0] for prior in project.studies.priors(study(project, image_id))]


def grouped(project):
    return [each.image_ids for each in project.studies.all()]


@pytest.mark.parametrize(
    ("earlier", "later", "same"),
    [
        (("A", "DOE^JANE^^"), ("A", "Doe Jane"), True),
        (("", "MU\u0308LLER"), ("", "Müller"), True),
        (("", "Doe"), ("A", "Doe"), True),
        (("A", ""), ("A", "Doe"), True),
        (("A", "Doe"), ("B", "Doe"), False),
        (("A", "Doe"), ("A", "Roe"), False),
        (("", "Doe"), ("", "Roe"), False),
        (("", "Doe^Ann"), ("", "Doe^Ann^M"), True),
        (("", "Doe^A."), ("", "DOE, ANN"), True),
        (("", "Gonçalves^Inês"), ("", "GONCALVES^INES"), True),
        (("", "Müller^Jørgen"), ("", "MUELLER^JOERGEN"), True),
        (("", "O'Brien-Łoś^Ann Marie"), ("", "OBRIEN LOS^ANNMARIE"), True),
        (("", "Doe^Ann"), ("", "Doe^Anna"), False),
        (("", "Doe^Ann"), ("", "Do^Ann"), False),
        (("", "Doe^Ann^M"), ("", "Doe^Ann^K"), False),
        (("", "Doe^Ann"), ("", "Roe^Ann"), False),
        (("", "Case^1"), ("", "Case^12"), False),
        (("", "王^小"), ("", "王^小明"), False),
        (("", "タナカ^カナ"), ("", "タナカ^ガナ"), False),
    ],
)
def test_an_id_is_one_patient_unless_issuer_or_name_differ(project, earlier, later, same):
    first, second = visit(project, 2020, *earlier), visit(project, 2024, *later)
    old, new = study(project, first), study(project, second)
    assert priors(project, second) == [first] * same and priors(project, first) == []
    one_id = same or earlier[0] == later[0]
    assert (old.patient == new.patient, project.studies.is_latest(old)) == (same, not one_id)
    assert project.studies.priors(new, any_name=True) == (old,) * one_id
    assert project.studies.others_with_id(new.patient) == [old.patient] * (not same)
    assert len(set(image_groups(project).values())) == 1


def test_an_image_without_an_issuer_is_not_given_to_one_of_two(project):
    unknown, a = visit(project, 2019), visit(project, 2020, "A")
    assert priors(project, a) == [unknown]
    b = visit(project, 2021, "B")
    assert priors(project, a) == priors(project, b) == []
    assert [p.issuer for p in project.studies.others_with_id(study(project, b).patient)] == [
        "",
        "A",
    ]
    project.images.remove(b)
    assert priors(project, a) == [unknown] and study(project, unknown).patient.issuer == "A"


@pytest.mark.parametrize("patient_id", ["", "ANONYMOUS", "n/a", "?"])
def test_a_placeholder_id_gives_no_prior(project, patient_id):
    for year in (2020, 2024):
        visit(project, year, patient_id=patient_id)
    assert priors(project, 2) == [] and grouped(project) == [(1,), (2,)]


def test_an_id_that_too_many_share_is_a_placeholder(project, few):
    for year in range(2020, 2024):
        visit(project, year)
    assert priors(project, 4) == [3, 2, 1]
    visit(project, 2024)
    assert priors(project, 4) == []
    project.images.remove(1)
    assert priors(project, 5) == [4, 3, 2]


def test_a_study_without_a_date_is_no_prior(project):
    for year in (2020, 2024, 2022, ""):
        visit(project, year)
    visit(project, 2018, patient_id="P2")
    latest = [
        each.image_ids[0] for each in project.studies.all() if project.studies.is_latest(each)
    ]
    assert [(first, priors(project, first)) for first in latest] == [(2, [3, 1]), (4, []), (5, [])]
    assert len(project.studies.of_patient(study(project, 4))) == 4


def test_a_name_that_could_be_either_of_two_is_neither(project):
    short, marie = visit(project, 2019, name="Doe^Ann"), visit(project, 2020, name="Doe^Ann^Marie")
    initial = visit(project, 2021, name="Doe^Ann^M")
    assert priors(project, initial) == [marie, short]
    kate = visit(project, 2022, name="Doe^Ann^Kate")
    assert (priors(project, initial), priors(project, kate)) == ([marie], [])


def test_plain_files_are_a_study_by_their_names_and_follow_a_relink(project):
    for name in ("a_RCC.png", "a_LMLO.png", "b_RCC.png", "x.png"):
        add_record(project, name)
    assert grouped(project) == [(1, 2), (3,), (4,)]
    groups = image_groups(project)
    assert groups[1] == groups[2] and len(set(groups.values())) == 3
    project.images.update(replace(project.images.get(2), path=Path("/nowhere/b_LMLO.png")))
    assert grouped(project) == [(1,), (2, 3), (4,)]


def test_a_purge_takes_the_whole_study_and_leaves_no_trace(project):
    visit(project, 2020, "Qzissuer", "Qzname", "Qzid")
    add_record(project, "nameless.dcm", study_uid="1.0")
    kept = visit(project, 2020)
    assert grouped(project) == [(1, 2), (kept,)] and len(project.images.of_patient("Qzid")) == 2
    purge(project.path, "Qzid")
    assert grouped(project) == [(kept,)] and b"qz" not in project.path.read_bytes().lower()


def test_a_transaction_sees_its_own_images_and_a_rollback_forgets_them(project):
    visit(project, 2020)
    with pytest.raises(KeyboardInterrupt), project.transaction():
        assert priors(project, visit(project, 2024)) == [1]
        raise KeyboardInterrupt
    assert grouped(project) == [(1,)] and project.studies.is_latest(study(project, 1))


HEADERS = st.fixed_dictionaries(
    {
        "patient_id": st.sampled_from(["", "P1", "anon", "P2", "P3"]),
        "patient_issuer": st.sampled_from(["", "A", "B"]),
        "patient_name": st.sampled_from(["", "Doe", "DOE", "Roe"]),
        "study_uid": st.sampled_from(["", "1", "2", "3"]),
        "study_date": st.sampled_from(["", "2020-01-01", "2021-01-01"]),
    }
)
CHANGES = st.tuples(
    st.sampled_from(["add", "correct", "move", "remove"]),
    st.integers(0, 99),
    HEADERS,
    st.sampled_from(["", "read", "roll back", "read, roll back"]),
)


def change(project, action, number, header, then):
    records = project.images.all()
    with suppress(KeyboardInterrupt), project.transaction():
        if action == "add" or len(records) < 8:
            add_record(project, f"{uuid4()}", **header)
            action, records = "move", project.images.all()[-1:]
        record = records[number % len(records)]
        if action == "remove":
            project.images.remove(record.id)
        elif action == "move":
            path = Path(f"/a/{('RCC', 'LCC', 'x')[number % 3]}.png")
            project.images.update(replace(record, path=path))
        else:
            project.images.update(replace(record, header=replace(record.header, **header)))
        if "read" in then:
            project.studies.all()
        if "roll back" in then:
            raise KeyboardInterrupt


@pytest.mark.slow
@settings(max_examples=30, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(CHANGES, min_size=1, max_size=3), min_size=20, max_size=40))
def test_the_tables_equal_ones_built_anew_after_any_change(project, few, transactions):
    database = project.database

    def tables():
        names = ("patients", "studies", "study_images")
        return [database.run(f"SELECT * FROM {name} ORDER BY 1") for name in names]

    for record in project.images.all():
        project.images.remove(record.id)
    for changes in transactions:
        with project.transaction():
            for each in changes:
                change(project, *each)
        kept = tables()
        with project.transaction():
            database.run_script(
                "DROP TABLE study_images;\nDROP TABLE studies;\nDROP TABLE patients;"
            )
            study_index.StudyIndex(database).build()
        assert tables() == kept and len(kept[2]) == project.images.count()


def test_dates_from_a_table_divide_a_patient_into_studies(project, tmp_path):
    staged = stage_source(write_table(tmp_path, (2, 3)), project.path)
    for entry, year in zip(staged.entries.values(), (2024, 2020), strict=True):
        entry.corrections["study_date"] = f"{year}-01-01"
    import_source(tmp_path / "table.csv", project.path)
    assert grouped(project) == [(1, 2)]
    store_staged(staged, project.path)
    assert grouped(project) == [(1,), (2,)] and priors(project, 1) == [2]


@pytest.mark.parametrize("label", ["LCC", "lcc", "L-CC", "l_cc", " L CC"])
def test_a_view_is_found_however_it_is_spelled(project, label):
    for side in "RL":
        add_record(project, side, patient_id="P1", side=side, view="CC")
    assert study(project, 1).view(label).id == 2 and study(project, 1).view("lcc+") is None


def test_a_studys_sides_and_status(project):
    for name, side in (("a", "L"), ("b", "R")):
        add_record(project, name, patient_id="P1", side=side)
    own, empty = study(project, 1), Report("ann", "Ann")
    read(project, 2, BOB)
    ann, bob = (project.readings.of_study(own, reader) for reader in (ANN, BOB))
    assert own.sides == ("R", "L")
    assert (ann.status(empty), bob.status(empty)) == ("unread", "draft")
    assert ann.status(replace(empty, entries={"indication": "Lump"})) == "draft"
    assert ann.status(replace(empty, finished="2026-01-01T00:00:00+00:00")) == "signed"


@pytest.mark.parametrize(
    ("attributes", "issuer"),
    [
        ({"IssuerOfPatientID": "HOSP "}, "HOSP"),
        ({"IssuerOfPatientIDQualifiersSequence": [item(UniversalEntityID="1.2.3")]}, "1.2.3"),
    ],
)
def test_importing_again_fills_in_an_issuer_that_was_not_kept(
    project, tmp_path, attributes, issuer
):
    record = ImageRecord.of_file(write_study(tmp_path / "study", **attributes)[0])
    assert record.header.patient_issuer == issuer
    project.images.add(
        replace(record, header=replace(record.header, patient_issuer="", revision=0))
    )
    import_source(record.path, project.path)
    assert study(project, 1).patient.issuer == issuer


def test_of_two_studies_that_become_one_the_last_signed_report_is_shown(project):
    for number, time in ((1, "12:00:00+02:00"), (2, "11:00:00+00:00"), (3, "")):
        add_record(project, f"{number}.dcm", patient_id="P1", study_uid="1")
        report = Report("ann", "Ann", finished=time and f"2026-01-01T{time}", id=str(number))
        project.records.put("report", report.id, asdict(report) | {"version": 1}, image_id=number)
    assert Reports(project, study(project, 1).images, ANN).get().id == "2"
