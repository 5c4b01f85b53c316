"""What the queue holds and in which order, and what each answer makes of the truth."""

import json
from dataclasses import replace

import numpy as np
import pytest

import mammoviewer as mv
from mammoviewer.api.reviewing import review_queue
from mammoviewer.cli.run import run_command
from mammoviewer.curation.audit.labels import against_truth
from mammoviewer.curation.review.answers import (
    ReviewAnswer,
    edit_for,
    store_verdict,
    withdraw_verdict,
)
from mammoviewer.curation.review.certainty import beyond
from mammoviewer.curation.review.queue import queue_of, read_queue
from mammoviewer.curation.review.suggestions import Subject, reviewed_reading
from mammoviewer.domain.finding import Basis, Kind, Origin, Pathology
from mammoviewer.domain.model_stamp import ModelStamp
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.domain.reading import Status
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.errors import UserError
from mammoviewer.exchange.outgoing import dataset
from mammoviewer.imaging.arrays import Box
from mammoviewer.models import labelled
from mammoviewer.models.tasks import task_named
from mammoviewer.models.tasks.detect import DETECT
from mammoviewer.models.tasks.task import Input, Selection
from mammoviewer.project.store import Project
from mammoviewer.project.verdicts import ReviewVerdict, Verdicts
from mammoviewer.teaching import quiz
from tests.project.samples import ANN, BOB, TRUTH, add_record, box, read
from tests.suggested import classify, detect, store

ACCEPTED, CORRECTED, REJECTED, SKIPPED = ReviewVerdict
MALIGNANT = {"benign": 0.3, "malignant": 0.7}
NORMAL = {"normal": 0.8, "abnormal": 0.2}


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        for number in range(1, 5):
            add_record(project, f"{number}.png", patient_id=f"p{number}")
        yield project


def waiting(project):
    return [(each.image_id, each.words) for each in queue_of(project).suggestions()]


def answer(project, verdict, label=""):
    """Ann answers the first suggestion."""
    asked = queue_of(project).suggestions()[0]
    given = ReviewAnswer(asked, verdict, label or asked.label, asked.mark and asked.mark.ring(1))
    for image_id in given.image_ids:
        reading = reviewed_reading(project.readings.truth(image_id))
        reading = reading or project.readings.get(image_id, ANN)
        if edit := edit_for(project, given, reading):
            project.readings.apply(reading, edit, ANN.name)
    store_verdict(project, given, ANN.id, ANN.name)
    return given


def truth(project, image_id=1):
    return project.readings.truth(image_id).so_far().reading


def test_certainty_is_measured_from_the_cut_off():
    assert [beyond(score, 0.2) for score in (0, 0.1, 0.2, 0.6, 1)] == pytest.approx(
        [1, 0.5, 0, 0.5, 1]
    )


def test_the_least_certain_image_comes_first_and_keeps_its_suggestions_together(project):
    detect(project, 1, (100, 100, 0.6))
    detect(project, 2, (100, 100, 0.99), (300, 300, 0.21), (500, 500, 0.01))
    detect(project, 3, (100, 100, 0.16))
    detect(project, 4)
    rows = review_queue(project.path)
    assert [(row["image_id"], row["score"]) for row in rows] == [
        *((2, 0.21), (2, 0.99), (2, None), (3, 0.16), (3, None), (1, 0.6), (1, None), (4, None))
    ]
    assert not any(project.readings.of_images(range(1, 5)).values())
    answer(project, SKIPPED)
    assert queue_of(project).image_ids() == [3, 1, 2, 4]


def test_an_accepted_mark_records_its_model_and_only_the_last_answer_finishes(project):
    detect(project, 1, (100, 100, 0.6))
    answer(project, ACCEPTED)
    (found,) = truth(project).findings
    assert (found.kind, found.origin, found.method) == (Kind.MASS, Origin.MODEL, "finder")
    assert found.saw_model and not truth(project).summary.finished
    assert waiting(project) == [(1, "No other lesion")]
    answer(project, ACCEPTED)
    assert truth(project).summary.finished and not truth(project).summary.clear
    assert waiting(project) == []


def test_a_half_reviewed_image_is_neither_exported_nor_learned_from(project):
    def taken():
        cases = labelled.gather(project, DETECT, Selection(Input.IMAGE))
        export = dataset.gather(project, dataset.ExportOptions("csv"))
        return len(cases.examples), len(export.written), len(cases.unsettled), len(export.left_out)

    detect(project, 1, (100, 100, 0.3), (300, 300, 0.9))
    answer(project, ACCEPTED)
    assert taken() == (0, 0, 1, 1)
    answer(project, ACCEPTED)
    answer(project, ACCEPTED)
    assert taken() == (1, 1, 0, 0)


def test_a_half_reviewed_image_has_no_truth_in_the_api_the_quiz_or_the_audit(project):
    def problems():
        readings = project.readings.of_image(1)
        return [each.rule for each in against_truth(project.readings.truth(1), readings)]

    detect(project, 1, (100, 100, 0.3))
    answer(project, ACCEPTED)
    with mv.open_project(project.path) as opened:
        assert opened.images()[0]["status"] == "disputed" and problems() == ["unsettled"]
        with pytest.warns(UserWarning, match="review is not finished; finish it"):
            assert opened.findings() == []
        with pytest.raises(UserError, match="review is not finished; finish it"):
            opened.mask(1, reader=ANN.name)
        with pytest.raises(UserError, match="no case that a quiz could mark"):
            quiz.start(project, "Lea", ANN, 5)
        assert len(opened.findings(all_readers=True)) == 1
        answer(project, ACCEPTED)
        assert len(opened.findings()) == 1 and opened.mask(1).any() and problems() == []
        assert len(quiz.start(project, "Lea", ANN, 5).cases) == 1


def test_a_skipped_suggestion_that_is_answered_later_names_the_last_model(project):
    verdicts = Verdicts(project.database)
    verdicts.put(1, "mark/a", SKIPPED, "first", ANN.name)
    verdicts.put(2, "mark/b", REJECTED, "second", ANN.name)
    assert verdicts.last_model() == "second"
    verdicts.put(1, "mark/a", ACCEPTED, "first", ANN.name)
    assert verdicts.last_model() == "first"


def test_a_background_result_is_suggested_only_for_its_named_model(project):
    marks = (Mark(100, 100, 0.6, 15),)
    unasked = ModelStamp(asked=False).on(Prediction("finder", "detect", marks=marks))
    store(project, 1, unasked)
    assert waiting(project) == [] and queue_of(project, "finder").size == 2
    detect(project, 2, (200, 200, 0.7))
    store(project, 2, unasked)
    assert queue_of(project).suggestions()[0].mark.x == 200


def test_a_class_that_is_a_digit_has_that_key(project):
    classify(project, 1, "column:grade", {"0": 0.2, "2": 0.5, "4a": 0.2, "4b": 0.1})
    (asked,) = queue_of(project).suggestions()
    assert asked.class_keys == {"0": "0", "2": "2", "4a": "1", "4b": "3"}
    answer(project, ACCEPTED)
    task = replace(task_named("column:grade"), classes=("0", "2"))
    (case,) = labelled.gather(project, task, Selection(Input.IMAGE)).examples
    assert case.label == "2" and case.saw_model


def test_a_rejected_mark_leaves_the_image_unread_and_stays_rejected(project):
    detect(project, 1, (100, 100, 0.6))
    rejected = answer(project, REJECTED)
    detect(project, 1, (104, 103, 0.7))
    assert truth(project) is None and waiting(project) == [(1, "No lesion")]
    withdraw_verdict(project, rejected, ANN.id)
    assert waiting(project) == [(1, "Mass"), (1, "No other lesion")]
    answer(project, REJECTED)
    answer(project, ACCEPTED)
    assert truth(project).status is Status.CLEAR and truth(project).summary.saw_model


def test_a_review_of_an_imported_truth_adds_to_it_and_replaces_no_label(project):
    bare = box(50, origin=Origin.IMPORTED, descriptors={"shape": "oval"})
    proven = box(400, pathology=Pathology.BENIGN, basis=Basis.BIOPSY, origin=Origin.IMPORTED)
    read(project, 1, TRUTH, bare, proven, density="b")
    for finding in (bare, proven):
        classify(project, 1, "malignancy", MALIGNANT, finding)
    classify(project, 1, "density", {"a": 0.9, "b": 0.1})
    detect(project, 1, (100, 150, 0.9), (700, 700, 0.9))
    assert waiting(project) == [(1, "Mass"), (1, "Malignant")]
    answer(project, ACCEPTED)
    answer(project, ACCEPTED)
    scored, kept, added = truth(project).findings
    said = {"pathology": Pathology.MALIGNANT, "basis": Basis.OPINION, "saw_model": True}
    assert (scored, kept, added.method) == (replace(bare, **said), proven, "finder")
    assert truth(project).summary.density == "b" and waiting(project) == []
    last = project.history.of(truth(project))
    assert ("Ann", "Review of judge: accepted") in {(each.author, each.action) for each in last}


def test_an_image_is_not_called_clear_against_an_imported_assessment(project):
    read(project, 1, TRUTH, clear=False, finished=False, assessment="5")
    classify(project, 1, "abnormality", NORMAL)
    with pytest.raises(UserError, match="imported BI-RADS"):
        answer(project, ACCEPTED)
    answer(project, CORRECTED, "abnormal")
    (lesion,) = truth(project).findings
    assert (lesion.outline, truth(project).summary.assessment) == (None, "5")


def test_a_pathology_for_an_unread_image_becomes_a_finding_with_no_place(project):
    classify(project, 1, "malignancy", MALIGNANT)
    classify(project, 2, "column:side", {"L": 0.6, "R": 0.4})
    answer(project, ACCEPTED)
    (lesion,) = truth(project).findings
    assert (lesion.outline, lesion.pathology, lesion.method) == (None, "malignant", "judge")
    assert waiting(project) == []


def test_an_image_in_doubt_is_left_out_and_counted(project):
    read(project, 1, ANN, finished=False)
    read(project, 1, BOB, box(50), finished=False)
    detect(project, 1, (500, 500, 0.9))
    assert queue_of(project).words() == (
        "0 suggestions on 0 images to review. 1 image must be settled first."
    )


def test_a_mark_inside_anatomy_is_still_open(project):
    read(project, 1, TRUTH, box(50, kind=Kind.ANATOMY))
    detect(project, 1, (100, 150, 0.9))
    assert waiting(project)[0] == (1, "Mass")
    answer(project, ACCEPTED)
    assert sorted(f.kind for f in truth(project).findings) == [Kind.ANATOMY, Kind.MASS]


@pytest.mark.parametrize(
    ("task", "name", "kind", "label", "descriptors"),
    [
        ("lesion-type", "spiculated mass", Kind.MASS, "", {"margin": "spiculated"}),
        ("lesion-type", "distortion", Kind.DISTORTION, "", {}),
        ("class", "cyst", Kind.MASS, "cyst", {}),
        ("attribute:wall", "thin", Kind.UNSPECIFIED, "", {"wall": "thin"}),
    ],
)
def test_a_class_describes_its_finding(project, task, name, kind, label, descriptors):
    project.labels.put(project.labels.scheme().joined(LabelClass("cyst", Kind.MASS)))
    read(project, 1, ANN, finding := box(50, kind=Kind.UNSPECIFIED))
    classify(project, 1, task, {name: 0.9, "asymmetry": 0.1}, finding)
    answer(project, ACCEPTED)
    (found,) = truth(project).findings
    assert (found.kind, found.label, found.descriptors) == (kind, label, descriptors)


def test_a_density_or_a_cell_leaves_the_image_unread(project):
    classify(project, 1, "density", {"a": 0.5, "b": 0.4, "c": 0.1})
    answer(project, CORRECTED, "b")
    assert (truth(project).summary.density, truth(project).status) == ("b", Status.UNREAD)
    project.own_columns.put(2, OwnCells({"Implant": "no", "site": "A"}))
    project.own_columns.put(3, OwnCells({"site": "B"}))
    for image_id in (2, 3):
        classify(project, image_id, "column:implant", {"no": 0.1, "yes": 0.9})
    assert waiting(project) == [(3, "implant: yes")]
    given = answer(project, ACCEPTED)
    assert project.own_columns.of(3).image == {"site": "B", "Implant": "yes"}
    withdraw_verdict(project, given, ANN.id)
    assert project.own_columns.of(3).image == {"site": "B"} and truth(project, 3) is None


@pytest.mark.parametrize(
    ("label", "statuses"), [("normal", ["clear", "clear"]), ("abnormal", [None, "findings"])]
)
def test_a_study_is_asked_about_once(project, label, statuses):
    ids = [add_record(project, side, patient_id="q", study_uid="1", side=side) for side in "LR"]
    digests = tuple(record.digest for record in project.images.many(ids))
    for image_id in ids:
        classify(project, image_id, "study-abnormality", NORMAL, study=digests, details={"view": 1})
    assert waiting(project) == [(ids[1], "Normal study")]
    answer(project, ACCEPTED, label)
    assert [(reading := truth(project, i)) and reading.status for i in ids] == statuses


def test_a_map_suggests_its_regions(project):
    codes = np.zeros((100, 80), np.uint8)
    codes[10:20, 30:50] = 1
    shown = Map("", Box(0, 0, 800, 1000), codes, ("unmarked", "calcification"))
    store(project, 1, Prediction("mapper", "pixels", 0.7, maps=(shown,)))
    region, rest = queue_of(project).suggestions()
    assert (region.mark.kind, rest.subject) == (Kind.CALCIFICATION, Subject.REST)
    assert region.mark.outline.bounds == pytest.approx((300, 100, 500, 200))


def test_an_outline_replaces_a_box_and_keeps_its_labels(project):
    traced = Outline.polygon([(60, 110), (140, 110), (100, 190)])
    boxed = box(50, pathology=Pathology.BENIGN)
    read(project, 1, TRUTH, boxed, drawn := replace(box(400), outline=traced.scaled(2, 2)))
    for finding in (boxed, drawn):
        store(project, 1, Prediction("tracer", "outline", outlines=(traced,)), finding)
    assert waiting(project) == [(1, "Traced outline")]
    answer(project, ACCEPTED)
    found = truth(project).findings[0]
    assert (found.outline, found.pathology, found.method) == (traced, Pathology.BENIGN, "tracer")


def test_later_results_are_read_without_the_earlier(project):
    detect(project, 1)
    queue = read_queue(project, {}, lambda name: "")
    detect(project, 2, (100, 100, 0.3))
    queue.extend(later := read_queue(project, {}, lambda name: "", since=queue.read_to))
    assert (later.image_ids(), queue.image_ids()) == ([2], [2, 1])


def test_the_command_lists_one_models_suggestions(project, capsys):
    detect(project, 1)
    classify(project, 2, "abnormality", NORMAL)
    command = ["--project", str(project.path), "--model"]
    assert run_command("review", [*command, "judge", "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert (row["image_id"], row["suggestion"]) == (2, "Normal")
    assert row["certainty"] == pytest.approx(0.6)
    assert run_command("review", [*command, "finder"]) == 0
    assert capsys.readouterr().out.split()[5:] == ["1.png", "finder", "No", "lesion", "1.00"]
    assert run_command("review", [*command, "other"]) == 1
    assert "has results of: finder, judge" in capsys.readouterr().err
