"""The case list's scores follow the findings that they are about."""

from dataclasses import replace

import pytest

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark, Prediction, suspicion
from mammoviewer.domain.reading import Edit
from mammoviewer.project.database import StoreError
from mammoviewer.project.history import restoring
from mammoviewer.project.predictions import (
    KIND,
    StoredPrediction,
    every_prediction,
    kinds_for,
    predictions_of,
    record_of,
    remove_prediction,
    store_prediction,
)
from mammoviewer.project.rejected_marks import RejectedMarks
from mammoviewer.project.reports import Reports
from mammoviewer.project.results import current_results
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Order, Query
from tests.project.samples import ANN, BOB, add_record, box, read

MASS = box(0)
TRACING = Outline.polygon([(10, 110), (90, 120), (50, 190)])


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        for name in "abc":
            add_record(project, name)
        yield project


def judge(project, finding, value, **fields):
    said = Prediction("m", "malignancy", value, outlines=(TRACING,))
    store_prediction(project, StoredPrediction(1, said, finding.id, finding.outline, **fields))


def edit(project, **parts):
    project.readings.apply(project.readings.get(1, ANN), Edit("Edit", **parts))


def listed(project):
    return Listing(project, Query(model="m")).rows([1])[0].score


@pytest.mark.parametrize(
    "change",
    [
        {"put": (replace(MASS, kind=Kind.CALCIFICATION),)},
        {"put": (replace(MASS, outline=MASS.outline.moved(1, 0)),)},
        {"put": (replace(MASS, outline=None),)},
        {"put": (replace(MASS, frame=3),)},
        {"remove": (MASS.id,)},
    ],
)
def test_a_score_goes_with_its_finding_and_comes_back_with_it(project, change):
    other = box(300)
    read(project, 1, ANN, MASS, other)
    judge(project, MASS, 0.9)
    judge(project, other, 0.2)
    assert listed(project) == 0.9
    edit(project, **change)
    reading = project.readings.get(1, ANN)
    assert listed(project) == 0.2
    assert not len(Listing(project, Query(model="m", least_score=0.5)))
    assert [s.finding_id for s in current_results(project.database, reading)] == [other.id]
    project.readings.apply(reading, restoring(reading, project.history.of(reading)[0]))
    assert listed(project) == 0.9


def test_a_note_the_models_own_outline_and_another_readers_edit_leave_it(project):
    read(project, 1, ANN, MASS)
    judge(project, MASS, 0.9)
    edit(project, put=(replace(MASS, note="firm", outline=TRACING),))
    read(project, 1, BOB, replace(MASS, kind=Kind.OTHER))
    assert listed(project) == 0.9


def test_only_a_finished_round_displaces_the_scored_one(project):
    read(project, 1, ANN, MASS)
    judge(project, MASS, 0.9)
    read(project, 1, ANN, round=2, finished=False)
    assert listed(project) == 0.9
    read(project, 1, ANN, round=2)
    assert listed(project) is None


@pytest.mark.parametrize(
    ("known", "kind", "expected"),
    [(["mass"], Kind.MASS, 0.9), (["mass"], Kind.ASYMMETRY, None), ([], Kind.ASYMMETRY, 0.9)],
)
def test_an_untyped_finding_may_get_a_type_that_the_model_knows(project, known, kind, expected):
    untyped = box(0, kind=Kind.UNSPECIFIED)
    read(project, 1, ANN, untyped)
    judge(project, untyped, 0.9, kinds=kinds_for(untyped.kind, known))
    edit(project, put=(replace(untyped, kind=kind),))
    assert listed(project) == expected


def test_a_result_of_format_1_is_judged_by_the_findings_history(project):
    reading = project.readings.get(1, ANN)
    project.readings.apply(reading, Edit("Draw", (MASS,)), time="2020-01-01T00:00:00.000+00:00")
    edit(project, put=(replace(MASS, kind=Kind.CALCIFICATION),))
    said, time = Prediction("m", "malignancy", 0.9), "2020-01-02T00:00:00.000+00:00"
    stored = StoredPrediction(1, said, MASS.id, MASS.outline, time=time)
    old = {name: value for name, value in record_of(stored).items() if name != "kinds"}
    with project.database.changing(1):
        project.records.put(KIND, stored.key, old, image_id=1)
    assert listed(project) is None
    edit(project, put=(MASS,))
    assert listed(project) == 0.9


def test_a_damaged_result_does_not_stop_an_edit(project):
    project.records.put(KIND, "1/0//m", {"version": 1}, image_id=1)
    read(project, 1, ANN, MASS)
    assert project.readings.get(1, ANN).findings == (MASS,) and listed(project) is None


def test_a_damaged_result_or_rejection_is_called_damage(project):
    project.records.put(KIND, "1/0//m", {"version": 1}, image_id=1)
    project.records.put("rejected-marks", "1/0/ann", [[1, "two"]], image_id=1)
    for reader in (every_prediction, RejectedMarks):
        with pytest.raises(StoreError, match="damaged"):
            reader(project.database, 1)


@pytest.mark.parametrize("damage", [{"version": None}, {"finished": "noon"}])
def test_a_damaged_report_is_called_damage(project, damage):
    reports = Reports(project, [project.images.get(1)], ANN)
    key = reports.enter({"impression": "Normal"}).id
    project.records.put("report", key, project.records.get("report", key) | damage, image_id=1)
    with pytest.raises(StoreError, match="damaged"):
        reports.get()


def test_three_classes_are_sorted_and_filtered_by_suspicion(project):
    answers = {1: (0.98, 0.01, 0.01), 2: (0.2, 0.2, 0.6), 3: (0.1, 0.7, 0.2)}
    for image_id, answer in answers.items():
        classes = dict(zip(("normal", "benign", "malignant"), answer, strict=True))
        said = Prediction("m", "severity", max(answer), probabilities=classes)
        store_prediction(project, StoredPrediction(image_id, said))
    listing = Listing(project, Query(model="m", order=Order.SCORE))
    rows = listing.rows(listing.ids.tolist())
    assert [(row.image.id, row.score) for row in rows] == [(2, 0.6), (3, 0.2), (1, 0.01)]
    assert Listing(project, Query(model="m", least_score=0.5)).ids.tolist() == [2]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ({"normal": 0.75, "calcification": 0.125, "distortion": 0.125}, 0.25),
        ({"a": 0.5, "b": 0.25, "c": 0.125, "d": 0.125}, 0.25),
        ({"fatty": 0.75, "glandular": 0.125, "dense": 0.125}, 0.125),
        ({"calcification": 0.5, "distortion": 0.25, "asymmetry": 0.25}, None),
    ],
)
def test_suspicion_in_the_other_tasks_with_many_classes(classes, expected):
    assert suspicion(max(classes.values()), classes) == expected


def test_a_mark_keeps_its_kind_and_one_stored_without_is_a_mass(project):
    marks = (Mark(1, 2, 0.9, 3, Kind.CALCIFICATION), Mark(4, 5, 0.5))
    stored = StoredPrediction(1, Prediction("m", "detect", 0.9, marks=marks))
    record = record_of(stored)
    del record["prediction"]["marks"][1]["kind"]
    project.records.put(KIND, stored.key, record, image_id=1)
    (read_back,) = predictions_of(project, 1)
    assert [mark.kind for mark in read_back.prediction.marks] == [Kind.CALCIFICATION, Kind.MASS]


@pytest.mark.parametrize("change", ["add", "remove", "move", "discard"])
def test_a_studys_result_dies_when_its_images_change(project, change):
    visit = {"patient_id": "p", "study_uid": "1.2"}
    kept, other = (project.images.get(add_record(project, name, **visit)) for name in "de")
    for record in (kept, other):
        stored = StoredPrediction(record.id, Prediction("m", "t", 0.7))
        stored = store_prediction(project, replace(stored, study=(kept.digest, other.digest)))

    def score():
        return Listing(project, Query(model="m")).rows([kept.id])[0].score

    add_record(project, "earlier", patient_id="p", study_uid="1.1")
    assert score() == 0.7 and len(predictions_of(project, kept.id)) == 1
    if change == "add":
        add_record(project, "f", **visit)
    elif change == "remove":
        project.images.remove(other.id)
    elif change == "move":
        project.images.update(replace(other, header=replace(other.header, patient_id="q")))
    else:
        remove_prediction(project, stored)
    assert score() is None and not predictions_of(project, kept.id)
