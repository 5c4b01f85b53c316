"""What the window asks of the model process. Each function takes plain values and `progress`."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map
from mammoviewer.errors import Refusal
from mammoviewer.models.backbones import BACKBONES, fetch_backbones
from mammoviewer.models.batch import predict_all
from mammoviewer.models.canvases import canvas_of
from mammoviewer.models.evaluation.combinations import evaluate_combinations
from mammoviewer.models.evaluation.protocols import evaluate
from mammoviewer.models.evaluation.result import Evaluation
from mammoviewer.models.examples import Example
from mammoviewer.models.factory import check_recipe
from mammoviewer.models.model_file import Card
from mammoviewer.models.predict import load_model, model_outliner
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.refusals import check_image
from mammoviewer.models.request import Request
from mammoviewer.models.result_tables import Rows, score_rows
from mammoviewer.models.run import Device, Run
from mammoviewer.models.similar import SimilarCase, similar_cases
from mammoviewer.models.train import train
from mammoviewer.progress import Progress
from mammoviewer.project.predictions import StoredPrediction
from mammoviewer.project.store import Project

_read = functools.lru_cache(maxsize=2)(ImageRecord.load)


def predict_image(
    model: Path,
    record: ImageRecord,
    frame: int,
    finding: Finding | None,
    study: tuple[ImageRecord, ...] = (),
    *,
    progress: Progress,
    emit: Callable[[Map], None] | None = None,
) -> list[StoredPrediction]:
    """Answer a Request. The window stores the results."""
    run = Run(progress, show=None if study else emit)
    progress(0, "Loading the model")
    return Request(record, frame, finding, study).answer(load_model(model, run), _read, run)


def predict_images(
    project: Project,
    model: Path,
    image_ids: Sequence[int] | None,
    reader: str,
    *,
    progress: Progress,
) -> tuple[Rows, list[str]]:
    run = Run(progress)
    answers = predict_all(load_model(model, run), project, run, image_ids=image_ids, reader=reader)
    return score_rows(answers), run.notes


def warm_up(model: Path, record: ImageRecord, frame: int, *, progress: Progress) -> None:
    """Load the model and the image, so that the first outline is as quick as later ones."""
    load_model(model, Run(progress))
    canvas_of(_read(record, frame))


def outline(
    model: Path, record: ImageRecord, frame: int, prompt: Outline, *, progress: Progress
) -> Outline:
    run = Run(progress)
    return model_outliner(load_model(model, run))(_read(record, frame), prompt, run)


def correct(
    model: Path,
    record: ImageRecord,
    frame: int,
    current: Outline,
    click: tuple[float, float],
    adding: bool,
    *,
    progress: Progress,
) -> Outline:
    run, image = Run(progress), _read(record, frame)
    corrected = getattr(load_model(model, run).learner, "corrected", None)
    if corrected is None:
        raise Refusal(f"{model.stem} cannot correct an outline.")
    check_image(image, region=True)
    return corrected(image, current, click, adding, run)


def find_similar(
    project: Project,
    model: Path,
    record: ImageRecord,
    finding: Finding,
    *,
    progress: Progress,
    emit: Callable[[list[SimilarCase]], None],
) -> list[SimilarCase]:
    run, asked = Run(progress), Example(record, (), finding=finding)
    best: list[SimilarCase] = []
    for best in similar_cases(project, load_model(model, run), asked, run):
        emit(best)
    return best


def train_model(
    project: Project,
    recipe: Recipe,
    task: str,
    target: Path,
    options: dict[str, Any],
    *,
    progress: Progress,
) -> Card:
    return train(project, recipe, task, target, Run(progress), **options)


def evaluate_recipe(
    project: Project, recipe: Recipe, task: str, options: dict[str, Any], *, progress: Progress
) -> Evaluation:
    return evaluate(project, recipe, task, Run(progress), **options)


def compare_combinations(
    project: Project, task: str, options: dict[str, Any], *, progress: Progress
) -> list[dict[str, Any]]:
    return evaluate_combinations(project, task, Run(progress), **options)


def check(recipe: Recipe, *, progress: Progress) -> None:
    check_recipe(recipe)


def fetch(names: Sequence[str], *, progress: Progress) -> list[str]:
    return fetch_backbones(list(names or BACKBONES), Run(progress, may_download=True))


def device_in_use(*, progress: Progress) -> str:
    return Device().name
