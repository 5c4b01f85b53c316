"""Tasks own their truth and their metrics, whoever wrote the learner."""

import importlib
import sys
from dataclasses import replace

import numpy as np
import pytest

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.domain.reading import Edit, Summary
from mammoviewer.errors import Refusal, UserError
from mammoviewer.models import tasks
from mammoviewer.models.evaluation.protocols import evaluate
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.factory import learner_for
from mammoviewer.models.learner import Learner, Outcome
from mammoviewer.models.library import all_models, all_recipes, find_recipe
from mammoviewer.models.model_file import read_model
from mammoviewer.models.recipe import parse_recipe
from mammoviewer.models.run import Run
from mammoviewer.models.steps import registry
from mammoviewer.models.steps.step import Step
from mammoviewer.models.tasks import TASKS, Input, Output
from mammoviewer.models.train import train
from mammoviewer.project.store import Project
from tests.models.labelled import PATIENTS, clear_left_breasts
from tests.projects import opened

STUDY = "study-abnormality"


def test_a_card_says_what_its_model_takes_and_gives():
    found = {card.name: (card.input, card.output) for card in all_models()[0]}
    assert found["fuzzy-masses"] == found["ant-cuckoo-windows"] == (Input.REGION, Output.CLASS)
    assert found["hanman-1r-pca"] == (Input.IMAGE, Output.CLASS)
    assert found["mass-outliner"] == (Input.REGION, Output.OUTLINE)
    assert found["mass-detector"] == (Input.IMAGE, Output.MARKS)
    assert found["rank-r"] == (Input.IMAGE, Output.MAP)


def test_a_file_in_the_package_adds_a_task(tmp_path, monkeypatch):
    (tmp_path / "extra.py").write_text(
        "from mammoviewer.models.tasks.classes import ClassTask\n"
        "TASKS = (ClassTask('many', 'Many', ('one', 'many'), 'a finding'),)\n"
    )
    monkeypatch.setattr(tasks, "__path__", [*tasks.__path__, str(tmp_path)])
    importlib.invalidate_caches()
    assert [task.name for task in tasks._discovered()] == [*TASKS, "many"]
    del sys.modules["mammoviewer.models.tasks.extra"]


def test_only_whole_image_recipes_offer_the_study_task():
    for recipe in all_recipes()[0]:
        assert (STUDY in recipe.tasks) == (recipe.unit == "image" and "classify" in recipe.stages)


@pytest.fixture
def studies(editable):
    """Twelve studies of two views. The first six are normal."""
    clear_left_breasts(editable, range(6))
    return editable


def unread(path, *image_ids):
    with Project(path) as project:
        for image_id in image_ids:
            reading = project.readings.truth(image_id).reading
            project.readings.apply(reading, Edit("Unread", summary=Summary()))


def test_a_study_with_an_unread_view_is_never_normal(studies):
    unread(studies, 2, 3, 4, 24)
    data = Trial.of(opened(studies), find_recipe("texture-image"), STUDY, Run()).data
    assert data.left_out == {"with an unread view": 1, "unread": 1}
    assert [case.label for case in data.examples] == ["normal"] * 4 + ["abnormal"] * 6
    last = data.examples[-1]
    assert [(view.record.id, view.label) for view in last.views] == [(23, "abnormal"), (24, "")]
    assert [view.record.id for view in last.training_parts] == [23]


@pytest.mark.slow
def test_a_study_is_scored_by_its_most_suspicious_view(studies, tmp_path):
    unread(studies, 24)
    recipe = find_recipe("texture-image")
    with Project(studies) as project:
        for record in project.images.all():
            split = "test" if record.id <= 4 or record.id > 20 else "train"
            project.images.update(replace(record, split=split))
        images = {record.id: record.load() for record in project.images.all()}
    card = train(opened(studies), recipe, STUDY, tmp_path / "m", Run(), split="train")
    tested = evaluate(opened(studies), recipe, STUDY, Run(), protocol="split")
    assert card.input is Input.STUDY and card.data.counts == {"normal": 4, "abnormal": 4}
    assert card.figures == tested.figures and card.figures["n"] == 4

    model = learner_for(recipe, STUDY, card.classes)
    model.load(read_model(card.path)[1], Run())
    for case in tested.cases:
        views = [images[case.image_id], images[case.image_id + 1]]
        scores = [model.predict(view, None, Run()).score for view in views]
        study = model.predict_study(views, Run())
        assert study.score == max(scores) == pytest.approx(case.probabilities["abnormal"])
        assert study.details == {"view": np.argmax(scores), "view_scores": scores}

    colour = replace(views[0], colour=True)
    partial = model.predict_study([colour, views[1]], Run())
    assert partial.details == {"view": 1, "view_scores": [None, scores[1]]}
    assert "LCC was left out" in partial.notes[0]
    with pytest.raises(Refusal, match="colour"):
        model.predict_study([colour], Run())


@pytest.mark.slow
def test_studies_are_evaluated_in_folds_but_by_no_papers_procedure(studies):
    recipe = find_recipe("texture-image")
    for shuffle in (False, True):
        figures = evaluate(opened(studies), recipe, STUDY, Run(), shuffle=shuffle).figures
        assert (figures["n"], figures["patients"]) == (PATIENTS, PATIENTS)
        assert [sum(row) for row in figures["confusion"]] == [6, 6]
    with pytest.raises(UserError, match="no procedure for whole studies"):
        evaluate(
            opened(studies), replace(recipe, paper="hanman-nets"), STUDY, Run(), protocol="paper"
        )


class Oracle(Learner):
    """A plug-in with only `take`, `fit`, `load` and `predict`, which looks the truth up."""

    truth = {}  # noqa: RUF012

    def take(self, example, image, outline, run):
        self.truth[image.pixels.tobytes()] = [finding.outline for finding in example.findings]

    def fit(self, examples, run, start=None):
        assert not any(example.views for example in examples)
        return {}

    def load(self, arrays, run):
        pass

    def predict(self, image, outline, run):
        masses = self.truth[image.pixels.tobytes()]
        if TASKS[self.task].output is Output.CLASS:
            return self.verdict(np.array([0.1, 0.9] if masses else [0.8, 0.2]))
        mask = sum((mass.mask(image.shape) for mass in masses), np.zeros(image.shape, np.uint8))
        marks = [Mark(*mass.bounds.centre, 0.9) for mass in masses]
        marks += [Mark(1, 1, 0.2), Mark(2, 2, 1.0, kind=Kind.CALCIFICATION)]
        return Prediction(
            "oracle",
            self.task,
            outlines=tuple(masses) or (Outline.box(0, 0, 9, 9),),
            maps=(Map("Classes", image.box, mask, self.classes),),
            marks=tuple(marks),
        )

    def outcomes(self, examples, run) -> list[Outcome]:
        raise AssertionError("A learner does not evaluate itself.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("abnormality", {"n": 24, "confusion": [[18, 0], [0, 6]]}),
        (STUDY, {"n": 12, "confusion": [[6, 0], [0, 6]], "log_loss": -np.log(0.72) / 2}),
        ("pixels", {"n": 24, "confusion": [[24 * 80, 0], [0, 6 * 80]]}),
        ("outline", {"n": 6, "dice_from_a_box": 1, "dice_from_a_click": 1}),
        ("detect", {"confusion": [[24, 0], [0, 6]], "share_found_at_one_false_mark": 1}),
    ],
)
def test_any_task_evaluates_a_plug_in_learner(studies, monkeypatch, task, expected):
    step = Step("network", "oracle", "Oracle", f"{__name__}:Oracle", tasks=tuple(TASKS))
    monkeypatch.setattr(registry, "plug_ins", lambda: ([step], []))
    recipe = parse_recipe('input = "image"\nnetwork = "oracle"', "oracle")
    figures = evaluate(opened(studies), recipe, task, Run(), folds=2).figures
    for name, value in expected.items():
        assert figures[name] == (value if name == "confusion" else pytest.approx(value)), name
