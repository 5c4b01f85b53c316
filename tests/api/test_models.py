"""Models through the public API."""

import csv
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest

from mammoviewer.api.images import read_image
from mammoviewer.api.models import load_model
from mammoviewer.api.projects import open_project
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit
from mammoviewer.errors import Refusal, UserError
from mammoviewer.models import backbones, request
from mammoviewer.models.library import find_model
from mammoviewer.models.model_file import Card
from mammoviewer.models.tasks import Input
from mammoviewer.project.predictions import predictions_of, remove_prediction
from mammoviewer.project.store import Project

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def mass(labelled):
    """An image's path, and the box round its mass."""
    with Project(labelled) as project:
        bounds = project.readings.truth(1).readings[0].findings[0].outline.bounds
        return project.images.get(1).path, tuple(round(edge) for edge in bounds.grown(6))


@pytest.fixture
def calls(monkeypatch):
    """The sides of the images that a batch run has really judged."""
    sides, predict = [], request.predict

    def counted(model, image, *rest):
        sides.append(image.header.side)
        return predict(model, image, *rest)

    monkeypatch.setattr(request, "predict", counted)
    return sides


def test_every_spelling_of_an_image_and_a_box_gives_the_commands_score(mass, tmp_path):
    (path, box), model = mass, load_model("mass-malignancy", device="cpu")
    image = read_image(path)
    boxes = (box, list(box), [*map(float, box)], np.array(box), tuple(np.float32(box)))
    scores = {model.predict(image, box=each).score for each in boxes}
    scores |= {model.predict(each, box=box).score for each in (path, str(path), image.mammogram)}
    scores.add(model.predict(image, outline=Outline.box(*box)).score)
    (row,) = model.write_scores(path, tmp_path / "one.csv", box=box)
    assert scores == {row["score"]} and 0 < row["score"] < 1
    assert (model.card.name, model.card.task) == ("mass-malignancy", "malignancy")


def test_a_point_and_a_polygon_are_regions_too(mass):
    path, (x0, y0, x1, y1) = mass
    outliner = load_model(find_model("mass-outliner"))
    (traced,) = outliner.predict(path, point=((x0 + x1) / 2, (y0 + y1) / 2)).outlines
    assert np.allclose(traced.bounds, (x0 + 6, y0 + 6, x1 - 6, y1 - 6), atol=5)
    assert outliner.predict(path, outline=[(x0, y0), (x1, y0), (x1, y1), (x0, y1)]).outlines


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"box": (1, 2, 3)}, "four numbers"),
        ({"box": "abcd"}, "four numbers"),
        ({"box": (1, 2, 3, np.nan)}, "four numbers"),
        ({"box": (5, 5, 5, 90)}, "empty"),
        ({"point": 3}, "two numbers"),
        ({"outline": [(1, 2), (3, 4)]}, "three or more"),
        ({"outline": 7}, "three or more"),
        ({"box": (1, 2, 3, 4), "point": (1, 2)}, "only one"),
        ({"box": (5000, 5000, 5100, 5100)}, "outside the image"),
        ({"box": (10, 150, 60, 200), "kind": "calcification"}, "knows only: mass"),
        ({"kind": "lump"}, "must be one of"),
        ({}, "Give it a box"),
    ],
)
def test_a_wrong_region_is_explained(mass, arguments, words):
    with pytest.raises(UserError, match=words):
        load_model("fuzzy-masses").predict(mass[0], **arguments)


def test_a_wrong_name_device_or_image_is_explained(mass, monkeypatch):
    monkeypatch.setattr(backbones, "local_file", lambda name: None)
    for mistake, words in (
        (lambda: load_model("mass-malignant"), "valid: .*mass-malignancy"),
        (lambda: load_model("fuzzy-masses", device="gpu"), "must be one of auto"),
        (lambda: load_model("hanman-1r-pca"), "downloaded.*allow_download=True"),
        (lambda: load_model("fuzzy-masses").predict(np.zeros((9, 9))), "not ndarray"),
        (lambda: load_model("fuzzy-masses").predict([mass[0]]), "one image at a time"),
    ):
        with pytest.raises(UserError, match=words):
            mistake()


def test_a_folder_has_a_row_for_each_image_and_none_for_other_files(mass, tmp_path):
    folder = tmp_path / "images"
    (folder / "sub").mkdir(parents=True)
    shutil.copy(mass[0], folder / "sub" / "IM0001")
    cv2.imwrite(str(folder / "a_mask.png"), np.zeros((64, 64), np.uint8))
    (folder / "broken.png").write_bytes(b"not a picture")
    (folder / "README").write_text("About these images")
    load_model("mass-detector").write_marks(folder, tmp_path / "marks.csv")
    with (tmp_path / "marks.csv").open() as file:
        broken, best, *rest = csv.DictReader(file)
    assert broken["image"] == "broken.png" and broken["reason"]
    assert {row["image"] for row in (best, *rest)} == {"sub/IM0001"}
    x0, y0, x1, y1 = mass[1]
    assert x0 < float(best["x"]) < x1 and y0 < float(best["y"]) < y1


def test_a_project_is_judged_again_only_where_something_has_changed(editable, calls):
    model = load_model("fourier-svm")
    first = [
        answer.prediction and answer.prediction.score for answer in model.predict_all(editable)
    ]
    assert len(calls) == 12 and first.count(None) == 12
    with Project(editable) as project:
        (reading,) = project.readings.of_image(1)
        moved = replace(reading.findings[0], outline=reading.findings[0].outline.moved(3, 0))
        project.readings.apply(reading, Edit("Move", (moved,)))
        record = project.images.get(3)
        project.images.update(replace(record, header=replace(record.header, spacing=None)))
    again = [
        answer.prediction and answer.prediction.score for answer in model.predict_all(editable)
    ]
    assert len(calls) == 14 and again[4:] == first[4:] and again[0] != first[0]


def test_a_study_model_judges_a_study_once_and_stores_it_with_each_view(editable, monkeypatch):
    monkeypatch.setattr(Card, "input", Input.STUDY)
    model = load_model("mass-detector")
    with Project(editable) as project:
        for record in project.images.all()[2:]:
            project.images.remove(record.id)
        (study,) = project.studies.all()
    direct = model.predict(study)
    assert (
        direct.score == max(direct.details["view_scores"]) == model.predict(study.images[0]).score
    )
    assert [answer.prediction.score for answer in model.predict_all(editable)] == [direct.score] * 2
    with Project(editable) as project:
        (left,), (right,) = (predictions_of(project, image_id) for image_id in study.image_ids)
    assert left.prediction.marks and not right.prediction.marks and not right.prediction.maps
    (table := editable.with_name("views.csv")).write_text(
        "image,study\n" + "".join(f"{record.path},1\n" for record in study.images)
    )
    assert [answer.prediction.score for answer in model.predict_all(table)] == [direct.score] * 2
    with pytest.raises(Refusal, match="no image"):
        model.predict([])
    with Project(editable) as project:
        remove_prediction(project, left)
    study.images[1].path.unlink()
    reasons = {answer.reason for answer in model.predict_all(editable)}
    assert reasons == {"The study's RCC view does not exist."}


def test_a_findings_row_is_judged_as_its_project_has_it(editable):
    model = load_model("mass-malignancy")
    stored = next(model.predict_all(editable))
    with open_project(editable) as project:
        row = project.findings()[0]
        for each in (row, stored.names, next(pd.DataFrame([row]).itertuples())):
            assert model.predict(each, project=project).score == stored.prediction.score
        direct = model.predict(project.read_image(row), outline=project.outline(row))
    assert direct.score == stored.prediction.score
    with pytest.raises(UserError, match="with project= a row"):
        model.predict(row)
