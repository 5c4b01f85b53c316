"""Requests to a model that compares views."""

# ruff: noqa: F811

from dataclasses import replace

import pytest

from mammoviewer.domain import study_result
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.study_result import MASSES
from mammoviewer.errors import Refusal
from mammoviewer.exchange.columns import Prompt, RowFacts
from mammoviewer.imaging.header import ImageKind
from mammoviewer.models.batch import predict_all
from mammoviewer.models.listed_rows import outline_rows
from mammoviewer.models.request import Request, assess_study
from mammoviewer.models.result_tables import MaskFolder
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import Input
from mammoviewer.models.unfinished import NOT_KEPT
from mammoviewer.output import OutputFolder, Replacing
from tests.archive import write_study
from tests.stand_ins import stand_ins  # noqa: F401


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """RCC, LCC, RMLO and LMLO."""
    paths = write_study(tmp_path_factory.mktemp("study"))
    return tuple(replace(ImageRecord.of_file(path), id=n) for n, path in enumerate(paths, 1))


def changed(record, **header):
    return replace(record, header=replace(record.header, **header))


def answer(model, record, study):
    return Request(record, 0, study=study).answer(model, ImageRecord.load, Run())


def test_each_view_gets_the_result_and_signature_of_a_study_run(stand_ins, study):
    def facts(results):
        own = (each for each in results if each.prediction.model == MASSES)
        return [(each.key, each.signature, each.study, each.prediction.marks) for each in own]

    asked = answer(stand_ins[MASSES], study[1], study)
    assert [each.prediction.score for each in asked] == [0.1, 0.8, 0.1, 0.8]
    assert facts(asked) == facts(assess_study(study, ImageRecord.load, Run()))
    assert (
        asked[0].signature == Request(study[3], 0, study=study).signature(stand_ins[MASSES]) != ""
    )


def test_a_superseded_image_is_searched_alone(stand_ins, study):
    generated = replace(changed(study[1], kind=ImageKind.GENERATED), id=5)
    (alone,) = answer(stand_ins[MASSES], generated, (*study, generated))
    assert (alone.image_id, alone.study, alone.prediction.score) == (5, (), 0.4)
    others = answer(stand_ins[MASSES], study[1], (*study, generated))
    assert [each.image_id for each in others] == [1, 2, 3, 4]


def test_a_refused_image_costs_no_search_of_the_others(stand_ins, study):
    raw = changed(study[0], for_processing=True)
    with pytest.raises(Refusal, match="FOR PROCESSING"):
        answer(stand_ins[MASSES], raw, (raw, *study[1:]))
    assert stand_ins[MASSES].learner.seen == []


def test_asking_for_the_suspicion_assesses_the_study_once(stand_ins, study, monkeypatch):
    masses = stand_ins[MASSES]
    monkeypatch.setattr(type(masses.card), "input", Input.IMAGE)
    model = replace(masses, card=replace(masses.card, task=study_result.TASK))
    rows = [Prompt(record.name, record.path) for record in study]
    answers = list(predict_all(model, rows, Run()))
    assert [each.prediction.score for each in answers] == [0.6, 0.8, 0.6, 0.8]
    assert len(masses.learner.seen) == 4


def test_a_rows_side_and_view_reach_the_outliner(study, tmp_path):
    seen = []
    rows = [Prompt("a", study[0].path, click=(9, 9), facts=RowFacts(side="L", view="ML"))]
    output = OutputFolder(tmp_path, Replacing())
    with output.staged():
        masks = MaskFolder(output, rows)
        outline_rows(
            lambda image, *_: seen.append(image.header.label),
            "",
            rows,
            "click",
            masks,
            Run(),
            NOT_KEPT,
        )
    assert seen == ["LML"]
