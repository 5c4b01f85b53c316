"""What the window asks of the model process. Each function takes plain values and `progress`."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Map, Prediction
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.backbones import BACKBONES, fetch_backbones
from mammoviewer.models.batch import predict_project
from mammoviewer.models.evaluation.combinations import evaluate_combinations
from mammoviewer.models.evaluation.protocols import evaluate
from mammoviewer.models.evaluation.result import Evaluation
from mammoviewer.models.learner import check_recipe
from mammoviewer.models.model_file import Card
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Device, Run
from mammoviewer.models.train import train
from mammoviewer.progress import Progress


@functools.lru_cache(maxsize=2)
def loaded_image(record: ImageRecord, frame: int) -> Mammogram:
    return record.load(frame)


def predict_image(
    model: Path,
    record: ImageRecord,
    frame: int,
    finding: Finding | None,
    *,
    progress: Progress,
    emit: Callable[[Map], None] | None = None,
) -> Prediction:
    run = Run(progress, show=emit)
    progress(0, "Loading the model")
    loaded, image = load_model(model, run), loaded_image(record, frame)
    outline, kind = (finding.outline, finding.kind) if finding else (None, Kind.UNSPECIFIED)
    return predict(loaded, image, outline, run, kind)


def predict_images(
    project: Path, model: Path, image_ids: Sequence[int] | None, reader: str, *, progress: Progress
) -> tuple[list[dict[str, Any]], list[str]]:
    run = Run(progress)
    return predict_project(project, load_model(model, run), image_ids, run, reader), run.notes


def train_model(
    project: Path,
    recipe: Recipe,
    task: str,
    target: Path,
    options: dict[str, Any],
    *,
    progress: Progress,
) -> Card:
    return train(project, recipe, task, target, Run(progress), **options)


def evaluate_recipe(
    project: Path, recipe: Recipe, task: str, options: dict[str, Any], *, progress: Progress
) -> Evaluation:
    return evaluate(project, recipe, task, Run(progress), **options)


def compare_combinations(
    project: Path, task: str, options: dict[str, Any], *, progress: Progress
) -> list[dict[str, Any]]:
    return evaluate_combinations(project, task, Run(progress), **options)


def check(recipe: Recipe, *, progress: Progress) -> None:
    check_recipe(recipe)


def fetch(names: Sequence[str], *, progress: Progress) -> list[str]:
    return fetch_backbones(list(names or BACKBONES), Run(progress, may_download=True))


def device_in_use(*, progress: Progress) -> str:
    return Device().name
