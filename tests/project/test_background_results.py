"""A study's result is kept beside what someone asked a model for, and has its own column."""

from dataclasses import replace
from pathlib import Path

import pytest

from mammoviewer.domain import study_result
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.model_stamp import ModelStamp
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.visibility import Visibility
from mammoviewer.imaging.header import Header
from mammoviewer.project.predictions import (
    StoredPrediction,
    background_results,
    every_prediction,
    predictions_of,
    remove_prediction,
    store_assessment,
    store_prediction,
)
from mammoviewer.project.store import Project
from mammoviewer.project.study_list import StudyListing
from mammoviewer.project.study_query import StudyOrder, WorklistQuery
from mammoviewer.project.worklist import Listing, Query
from tests.project.samples import ANN, read


def add(project, patient, side, view="CC"):
    header = Header(9, 9, patient_id=patient, study_uid=f"1.{ord(patient)}", side=side, view=view)
    name = patient + side + view
    return project.images.add(ImageRecord(name, Path(f"/scans/{name}.dcm"), 1, 1, header))


def assess(project, patient, right, left, parts=(study_result.MASSES, study_result.DENSITY)):
    images = project.images.of_patient(patient)
    digests, results = tuple(record.digest for record in images), []
    for record, score in zip(images, (right, left), strict=True):
        said = [Prediction(name, "detect", 0.99) for name in parts]
        said.append(Prediction(study_result.MODEL, study_result.TASK, score))
        said = map(ModelStamp(asked=False).on, said)
        results += [StoredPrediction(record.id, each, study=digests) for each in said]
    store_assessment(project, results)
    return images


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        for patient in "ABC":
            for side in "RL":
                add(project, patient, side)
        yield project


def ranked(project, visibility=None, **query):
    listing = StudyListing(project, WorklistQuery(order=StudyOrder.SUSPICION, **query), visibility)
    return [(row.study.patient.id, row.suspicion) for row in listing.rows(listing.ids.tolist())]


def test_studies_rank_by_their_more_suspicious_breast_until_they_change(project):
    assess(project, "B", 0.1, 0.7)
    assess(project, "C", 0.4, None)
    assert ranked(project) == [("B", 0.7), ("C", 0.4), ("A", None)]
    assert ranked(project, reverse=True) == [("C", 0.4), ("B", 0.7), ("A", None)]
    assert project.scores.models() == []
    add(project, "B", "R", "MLO")
    assert ranked(project) == [("C", 0.4), ("A", None), ("B", None)]


def test_a_blind_reader_must_have_finished_both_breasts(project):
    right, left = assess(project, "B", 0.7, 0.1)
    blind = Visibility(ANN, blind=True)
    read(project, right.id, ANN)
    assert ranked(project, blind) == [("A", None), ("B", None), ("C", None)]
    read(project, left.id, ANN)
    assert ranked(project, blind)[0] == ("B", 0.7)


def test_neither_kind_of_result_replaces_the_other(project):
    own = StoredPrediction(1, Prediction(study_result.MASSES, "detect", 0.3), time="2020")
    store_prediction(project, own)
    images = assess(project, "A", 0.5, 0.5)

    def masses(found):
        return [s.prediction.score for s in found if s.prediction.model == study_result.MASSES]

    assert masses(every_prediction(project.database, 1)) == [0.3, 0.99]
    assert masses(predictions_of(project, 1)) == [0.99]
    assert [
        row.score for row in Listing(project, Query(model=study_result.MASSES)).rows([1, 2])
    ] == [0.3, None]
    store_prediction(project, replace(own, time="2999"))
    assert masses(predictions_of(project, 1)) == [0.3]
    remove_prediction(project, own)
    assert masses(background_results(project.database, images)) == [0.99, 0.99]
    assess(project, "A", 0.5, 0.5, parts=())
    assert masses(every_prediction(project.database, 1)) == []
