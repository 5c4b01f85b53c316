"""Training on a project's own columns, classes and attributes, and breakdowns by a column."""

import json
from dataclasses import replace

import pytest
from sklearn.metrics import roc_auc_score

import mammoviewer as mv
from mammoviewer.domain.finding import Finding, Kind, Origin
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.domain.reading import NOBODY, Edit, Reading, Role, Status, Summary
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.errors import UserError
from mammoviewer.models.labelled import gather
from mammoviewer.models.tasks import Input, task_named
from mammoviewer.models.tasks.task import Selection
from mammoviewer.project.store import Project
from tests.models.labelled import PATIENTS, patient_number, set_column
from tests.projects import opened


def cases(path, task, input=Input.IMAGE):
    with Project(path) as project:
        return gather(project, task_named(task), Selection(input))


def edit_truth(path, edit_of):
    with Project(path) as project:
        for record in project.images.all():
            reading = project.readings.truth(record.id).reading
            project.readings.apply(reading, edit_of(record, reading))


def is_dense(record):
    return patient_number(record) % 4 > 1


@pytest.mark.parametrize(
    ("no", "yes"), [("0", "1"), ("No", "Yes"), ("FALSE", "TRUE"), ("normal", "abnormal")]
)
def test_yes_is_the_positive_class(editable, no, yes):
    set_column(editable, "Dense", lambda record: yes if is_dense(record) else no)
    result = mv.evaluate(editable, "texture-image", "column:dense")
    assert result.figures["classes"] == [no, yes]
    truth = [case.truth == yes for case in result.cases]
    found = [case.called == yes for case in result.cases if case.truth == yes]
    assert sum(truth) == PATIENTS and result.figures["auc"] > 0.9
    assert result.figures["sensitivity"] == pytest.approx(sum(found) / PATIENTS)


def test_spellings_are_one_class_and_rare_or_missing_values_none(editable):
    values = ["GE", "ge", "GE", " GE", "Siemens", "Siemens", "SIEMENS", "NA", "NA", "NA", "Dr Who"]
    set_column(editable, "make", lambda record: [*values, ""][patient_number(record)])
    data = cases(editable, "column:make")
    assert data.classes == ("GE", "Siemens") and len(data.examples) == 14
    assert data.left_out == {
        "without this label": 8,
        "with a value that fewer than 3 patients have": 2,
    }


def test_unread_images_train_on_a_column_and_the_model_goes_elsewhere(editable, tmp_path, command):
    table = editable.with_name("own.csv")
    rows = (
        f"{r.path.name},{r.split},{int(is_dense(r))},Name{patient_number(r)}"
        for r in opened(editable).images.all()
    )
    table.write_text("\n".join(("image,split,heavy,referrer", *rows)))
    own, model = tmp_path / "own.mvproj", tmp_path / "m.mvmodel"
    assert command("import", table, "--project", own)[0] == 0
    options = ("--project", own, "--task", "column:heavy", "--split", "train", "-o", model)
    assert command("train", "texture-image", *options)[0] == 0
    with Project(own) as project:
        truths = [project.readings.truth(record.id).reading for record in project.images.all()]
    assert all(truth is None or truth.status is Status.UNREAD for truth in truths)
    assert b"Name1" not in model.read_bytes() and b"Secret" not in model.read_bytes()
    prediction = mv.load_model(model).predict(mv.read_image(editable.with_name("Secret10L.dcm")))
    assert prediction.label == "1" and prediction.score > 0.5

    set_column(editable, "thick", lambda record: "yes" if is_dense(record) else "no")
    options = ("--project", editable, "--task", "column:thick", "--json")
    figures = json.loads(command("evaluate", "--model", model, *options)[1])
    assert (figures["patients"], figures["auc"], figures["optimistic"]) == (4, 1, False)


@pytest.mark.parametrize(
    ("cell", "advice"),
    [
        (lambda record: str(40.5 + record.id), "24 different values"),
        (lambda record: f"Name{patient_number(record)}", "12 different values"),
        (lambda record: f"2020-01-0{1 + record.id % 2}", "holds dates"),
    ],
)
def test_amounts_names_and_dates_are_no_classes(editable, cell, advice):
    set_column(editable, "x", cell)
    with pytest.raises(UserError, match=f"{advice}.*a few groups") as error:
        cases(editable, "column:x")
    assert "Name" not in str(error.value)


def test_a_finding_has_its_own_cell_or_else_its_images(editable):
    second = Finding(Outline.box(20, 150, 60, 190), Kind.MASS, id="second")
    edit_truth(editable, lambda record, reading: Edit("Add", (second,) * bool(reading.findings)))
    with Project(editable) as project:
        for record in project.images.all():
            if findings := project.readings.truth(record.id).reading.findings:
                cells = {f.id: {"felt": "no" if f.id == "second" else "yes"} for f in findings}
                project.own_columns.put(
                    record.id, OwnCells({"site": "AB"[is_dense(record)]}, cells)
                )
    felt = cases(editable, "column:felt", Input.REGION).examples
    assert {(e.finding.id == "second", e.label) for e in felt} == {(True, "no"), (False, "yes")}
    assert [e.label for e in cases(editable, "column:felt").examples] == ["yes"] * PATIENTS
    sites = cases(editable, "column:site", Input.REGION).examples
    assert [e.label for e in sites] == ["AB"[is_dense(e.record)] for e in felt]


def test_a_network_of_all_views_gets_studies(editable):
    set_column(editable, "ill", lambda r: str(int(is_dense(r) and r.header.side == "L")))
    studies = cases(editable, "column:ill", Input.STUDY).examples
    assert [(len(e.views), e.label) for e in studies] == [
        (2, str(int(is_dense(e.record)))) for e in studies
    ]
    assert len(studies) == PATIENTS


@pytest.fixture
def with_scheme(editable):
    """Every image has a muscle, and the masses are cysts and tumours with a depth."""
    own = (
        LabelClass("muscle", Kind.ANATOMY),
        *(LabelClass(n, Kind.MASS) for n in ("cyst", "tumour")),
    )
    with Project(editable) as project:
        project.labels.put(project.labels.scheme().joined(*own))

    def edit(record, reading):
        odd = patient_number(record) % 2
        named = (
            replace(f, label=("cyst", "tumour")[odd], descriptors={"Depth": "ab"[odd]})
            for f in reading.findings
        )
        muscle = Finding(Outline.box(100, 180, 140, 220), Kind.ANATOMY, label="muscle")
        return Edit("Label", (*named, muscle))

    edit_truth(editable, edit)
    return editable


def test_anatomy_is_no_lesion_and_own_lesions_count_as_their_type(with_scheme):
    for input in (Input.IMAGE, Input.REGION):
        found = cases(with_scheme, "abnormality", input).examples
        assert [e.label == "abnormal" for e in found] == [
            e.record.header.side == "L" for e in found
        ]
        assert len(found) == 2 * PATIENTS
    masses = cases(with_scheme, "detect").examples
    assert sum(len(task_named("detect").targets(e)) for e in masses) == PATIENTS
    assert len(cases(with_scheme, "malignancy").examples) == PATIENTS


def test_the_schemes_classes_and_attributes_are_tasks(with_scheme, tmp_path):
    card = mv.train(with_scheme, "texture-roi", "class", tmp_path / "m.mvmodel")
    assert card.data.counts == {"cyst": 6, "tumour": 6, "muscle": 24}
    depths = cases(with_scheme, "attribute:depth", Input.REGION).examples
    assert [e.label for e in depths] == ["a", "b"] * 6


def test_an_unsettled_image_is_left_out_and_named_but_not_in_the_files(editable, tmp_path, command):
    with Project(editable) as project:
        other = project.readings.get(1, project.readers.ensure("Bob", Role.PERSON))
        project.readings.apply(other, Edit("Clear", summary=Summary(clear=True)))
    model, report = tmp_path / "m.mvmodel", tmp_path / "r.html"
    options = ("texture-roi", "--project", editable, "--task", "malignancy")
    for name, *more in (("train", "-o", model), ("evaluate", "--report", report)):
        status, out, error = command(name, *options, *more)
        assert status == 0 and "11 cases" in out
        assert "Secret0L.dcm has several readings" in error
    assert b"Secret" not in model.read_bytes() + report.read_bytes()


def test_truth_that_came_from_a_model_is_counted(editable):
    def edit(record, reading):
        if patient_number(record) < 3:
            return Edit("Accept", tuple(replace(f, origin=Origin.MODEL) for f in reading.findings))
        return Edit("See", summary=replace(reading.summary, saw_model=patient_number(record) < 5))

    edit_truth(editable, edit)
    figures = mv.evaluate(editable, "texture-roi", "malignancy").figures
    assert figures["aided"] == {"suggested": 3, "saw_model": 2}
    assert any("3 of 12 cases" in note and "flatters" in note for note in figures["notes"])


def test_a_breakdown_has_each_groups_own_figures_and_names_no_rare_value(editable, tmp_path):
    machines = ["<b>A"] * 6 + ["B"] * 4 + ["Dr Who", ""]
    set_column(editable, "machine", lambda record: machines[patient_number(record)])
    report = tmp_path / "r.html"
    by = ["Machine", "side"]
    result = mv.evaluate(editable, "texture-image", "abnormality", by=by, report=report)
    groups = result.figures["by"]["machine"]
    assert [(g["value"], g["n"], g["patients"]) for g in groups] == [
        ("<b>A", 12, 6),
        ("B", 8, 4),
        ("(rarer values)", 2, 1),
        ("(no single value)", 2, 1),
    ]
    first = [case for case in result.cases if case.image_id <= 12]
    scores = [case.probabilities["abnormal"] for case in first]
    assert groups[0]["auc"] == pytest.approx(
        roc_auc_score([case.truth == "abnormal" for case in first], scores)
    )
    assert groups[0]["few_patients"] and groups[0]["intervals"] and not groups[1]["intervals"]
    assert [g["auc"] for g in result.figures["by"]["side"]] == [None, None]
    page = report.read_text("utf-8")
    assert "&lt;b&gt;A" in page and "Dr Who" not in page + json.dumps(result.figures)


def test_numbered_machines_are_no_amounts(editable):
    machines = ["21"] * 4 + ["49"] * 4 + ["29", "93", "170", "216"]
    set_column(editable, "machine", lambda record: machines[patient_number(record)])
    groups = mv.evaluate(editable, "texture-image", "abnormality", by=["machine"]).figures["by"]
    assert [group["value"] for group in groups["machine"]] == ["21", "49", "(rarer values)"]


def test_amounts_go_by_quarters_dates_by_year_and_names_not_at_all(editable, command):
    set_column(editable, "age", lambda record: str(40 + 2 * patient_number(record)))
    set_column(editable, "seen", lambda record: f"{2020 + is_dense(record)}-03-{record.id:02}")
    set_column(editable, "name", lambda record: f"Name{patient_number(record)}")
    options = ("evaluate", "texture-roi", "--project", editable, "--task", "malignancy")
    by = json.loads(command(*options, "--by", "age", "--by", "seen", "--json")[1])["by"]
    assert [(g["value"], g["n"]) for g in by["age"]] == [
        ("under 46", 3),
        ("46 to under 51", 3),
        ("51 to under 56", 2),
        ("56 or more", 4),
    ]
    assert [(g["value"], g["n"]) for g in by["seen"]] == [("2020", 6), ("2021", 6)]
    status, _, error = command(*options, "--by", "name")
    assert status == 1 and "no value of name is shared" in error


@pytest.mark.parametrize(("kind", "counts"), [("calcification", True), ("unspecified", False)])
def test_a_finding_of_another_type_needs_no_place(kind, counts):
    mass = Finding(Outline.box(0, 0, 9, 9), kind=Kind.MASS)
    reading = Reading(1, NOBODY, findings=(mass, Finding(None, kind=Kind(kind))))
    (case,) = task_named("detect").examples(None, reading, Selection(Input.IMAGE))
    assert case.findings == (mass,) if counts else "has no place" in case
