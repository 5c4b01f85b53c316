"""Own columns and own classes in the store and its lists."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mammoviewer.domain.finding import Kind, Pathology
from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.domain.reading import Reader, Role
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.domain.visibility import Visibility
from mammoviewer.errors import Cancelled, UserError
from mammoviewer.project import backups, long_write
from mammoviewer.project.purge import purge
from mammoviewer.project.store import Project
from mammoviewer.project.study_list import StudyListing
from mammoviewer.project.study_query import WorklistQuery
from mammoviewer.project.worklist import Listing, Order, Query
from tests.project.samples import ANN, BOB, add_record, box, read

CELLS = (
    OwnCells({"site": "Leeds", "age": "61", "seen": "2024-01-31", "HRT": "Yes"}),
    OwnCells({"Site": "leeds", "age": "9.5", "seen": "2023-12-01 10:30", "HRT": "false"}),
    OwnCells({"site": "Åre", "age": "100"}, {"a": {"size>1": "5"}, "b": {"size>1": "30"}}),
    OwnCells({"site": "", "size>1": "12"}),
)


@pytest.fixture
def project(tmp_path):
    """Images 1 and 3 are one study."""
    with Project(tmp_path / "p.mvproj", create=True) as project:
        for number, (cells, patient) in enumerate(zip(CELLS, "ABAC", strict=True)):
            image_id = add_record(project, f"{number}.png", patient_id=patient, study_uid=patient)
            project.own_columns.put(image_id, cells)
        yield project


def types(project):
    return {column.name: column.type for column in project.own_columns.all()}


def ids(project, *tests, visibility=None, **query):
    cells = tuple(map(project.own_columns.filter_from, tests))
    return Listing(project, Query(cells=cells, **query), visibility).ids.tolist()


def test_a_columns_type_follows_its_cells(project):
    expected = {"site": "text", "age": "number", "seen": "date", "HRT": "yes or no"}
    assert types(project) == expected | {"size>1": "number"}
    for odd in ("90+", "007", "12345678901234567", "1e999", "2024-02-30"):
        project.own_columns.put(4, OwnCells({"age": odd, "seen": odd}))
        assert (types(project)["age"], types(project)["seen"]) == ("text", "text")
    project.own_columns.put(4, OwnCells())
    assert types(project).items() >= expected.items()


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        (["SITE = LEEDS"], [1, 2]),
        (["site=åre"], [3]),
        (["site!=leeds"], [3, 4]),
        (["site="], [4]),
        (["site!="], [1, 2, 3]),
        (["age>=10", "age<100"], [1]),
        (["age=61.0"], [1]),
        (["seen<=2023-12-01"], [2]),
        (["hrt=no"], [2]),
        (["size>1>20"], [3]),
        (["site=' OR 1 --"], []),
    ],
)
def test_filters_compare_by_type(project, tests, expected):
    assert ids(project, *tests) == expected


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ("sight=a", "no column sight; its own columns: site, age"),
        ("age", "is no filter"),
        ("age>old", "age takes a number"),
        ("age>", "age takes a number"),
        ("seen>31.1.2024", "seen takes a date"),
        ("site>a", "site holds text"),
    ],
)
def test_a_filter_that_makes_no_sense_is_refused(project, test, cause):
    with pytest.raises(UserError, match=cause):
        ids(project, test)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.integers(-12, 12), min_size=1, max_size=12), st.booleans())
def test_sorting_agrees_with_python(tmp_path_factory, numbers, reverse):
    values = dict(enumerate([0, *numbers], 1))
    path = tmp_path_factory.mktemp("sorting") / "p.mvproj"
    with Project(path, create=True) as project:
        with project.transaction():
            for number, value in values.items():
                cells = OwnCells({"n": "" if value is None else str(value)})
                project.own_columns.put(add_record(project, str(number)), cells)
        filled = sorted(
            (i for i in values if values[i] is not None), key=values.get, reverse=reverse
        )
        found = ids(project, sort_column=project.own_columns.named("n"), reverse=reverse)
    assert found == filled + [i for i in values if values[i] is None]


def test_a_study_passes_and_ranks_by_its_foremost_image(project):
    def studies(**query):
        return StudyListing(project, WorklistQuery(**query)).ids.tolist()

    size, own = project.own_columns.named("size>1"), project.own_columns
    assert studies(sort_column=size) == studies(sort_column=size, reverse=True) == [1, 4, 2]
    assert studies(sort_column=own.named("age")) == [2, 1, 4]
    assert studies(images=Query(cells=(own.filter_from("age=100"),))) == [1]
    (row,) = StudyListing(project, WorklistQuery()).rows([1])
    assert row.cells["site"] == ["Leeds", "Åre"]


@pytest.mark.parametrize(
    "mode",
    [
        Visibility(ANN, blind=True),
        Visibility(ANN, presenting=True),
        Visibility(Reader("quiz", "Quiz", Role.LEARNER)),
    ],
)
def test_no_mode_lets_a_search_a_filter_or_an_order_reveal_cells(project, mode):
    read(project, 1, ANN)
    assert ids(project, text="EED") == [1, 2] and ids(project, text="61") == [1]
    assert (
        ids(project, text="eed", visibility=mode) == ids(project, text="61", visibility=mode) == []
    )
    age = project.own_columns.named("age")
    assert ids(project, "site=leeds", sort_column=age, visibility=mode) == [1, 2, 3, 4]
    assert [row.cells for row in Listing(project, Query(), mode).rows([1])] == [{}]


def test_a_deleted_column_leaves_the_others(project):
    project.own_columns.remove("SITE")
    project.own_columns.remove("size>1")
    assert list(types(project)) == ["age", "seen", "HRT"] and ids(project, text="leeds") == []
    assert project.own_columns.of(3) == OwnCells({"age": "100"})


def test_a_cancelled_deletion_keeps_the_column(project, monkeypatch):
    def cancel_late(share, text):
        if share > 0.5:
            raise Cancelled

    monkeypatch.setattr(long_write, "STEP_SECONDS", 0)
    monkeypatch.setattr("mammoviewer.project.own_columns._BATCH", 1)
    with pytest.raises(Cancelled):
        project.own_columns.remove("site", cancel_late)
    assert ids(project, "site=leeds") == ids(project, text="leeds") == [1, 2]


def test_a_cancelled_long_write_takes_its_cells_back(project, monkeypatch):
    monkeypatch.setattr(long_write, "STEP_SECONDS", 0)
    monkeypatch.setattr(long_write, "PAUSE_SECONDS", 0)
    before = types(project), project.own_columns.of_images(range(1, 6))
    with pytest.raises(Cancelled), project.long_write.steps() as checkpoint:
        for image_id in (1, add_record(project, "new.png")):
            project.own_columns.put(image_id, OwnCells({"age": "old", "scanner": "Hologic"}))
        checkpoint()
        assert ids(project, "scanner=hologic") == [1, 5]
        raise Cancelled
    assert (types(project), project.own_columns.of_images(range(1, 6))) == before
    assert ids(project) == [1, 2, 3, 4] and ids(project, text="hologic") == []


def test_a_purge_leaves_no_cell_in_the_project_or_its_backups(project):
    project.own_columns.put(2, OwnCells({"kin": "zyxwv"}))
    files = project.path, backups.back_up(project.path)
    assert all(b"zyx" in file.read_bytes() for file in files)
    purge(project.path, "B")
    assert not any(part in file.read_bytes() for file in files for part in (b"zyx", b"xwv"))
    assert "kin" not in types(project)


def test_the_filter_by_class_follows_the_scheme(project):
    own = LabelClass("Cyst"), LabelClass("Star", Kind.MASS), LabelClass("Muscle", Kind.ANATOMY)
    project.labels.put(scheme := project.labels.scheme().joined(*own))
    read(project, 1, ANN, box(0, kind=Kind.OTHER, label="Cyst", pathology=Pathology.BENIGN))
    read(project, 2, BOB, box(0, label="Star"))
    read(project, 3, ANN, box(0), box(200, kind=Kind.ANATOMY, label="Muscle"))
    read(project, 4, ANN, box(0, kind=Kind.ANATOMY, label="Muscle"), finished=False)
    found = [ids(project, kind=name) for name in ("Cyst", "Star", "mass", "other", "Muscle")]
    assert found == [[1], [2], [2, 3], [], [3, 4]]
    assert ids(project, marked=True) == [1, 2, 3] and ids(project, order=Order.KIND) == [3, 1, 2, 4]
    assert ids(project, kind="Cyst", pathology=Pathology.MALIGNANT) == []
    assert ids(project, kind="Star", reader=ANN) == []
    assert ids(project, kind="Star", visibility=Visibility(ANN, blind=True)) == []
    rows = Listing(project, Query()).rows([1, 3, 4])
    assert [row.kinds for row in rows] == [("Cyst",), ("mass",), ()]
    cyst = scheme.named("Cyst")
    project.labels.put(scheme.changed(cyst, cyst.renamed("Oil cyst")))
    assert ids(project, kind="Oil cyst") == ids(project, text="oil") == [1]
