"""What the window asks of the model process. Each function takes plain values and `progress`."""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map
from mammoviewer.domain.study import Study
from mammoviewer.errors import Refusal
from mammoviewer.exchange.listed_images import read_record
from mammoviewer.models.backbones import BACKBONES, fetch_backbones
from mammoviewer.models.batch import assess_all, predict_all
from mammoviewer.models.canvases import canvas_of
from mammoviewer.models.devices import Device, fallback_notice
from mammoviewer.models.diagnosis import Diagnosis
from mammoviewer.models.evaluation.combinations import evaluate_combinations
from mammoviewer.models.evaluation.protocols import evaluate
from mammoviewer.models.evaluation.result import Evaluation
from mammoviewer.models.evaluation.trained import evaluate_model
from mammoviewer.models.examples import Example
from mammoviewer.models.factory import check_recipe
from mammoviewer.models.library import find_recipe
from mammoviewer.models.model_file import Card
from mammoviewer.models.predict import load_model, model_outliner
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.refusals import check_image
from mammoviewer.models.request import Request, assess_study, holds_assessment
from mammoviewer.models.result_tables import Rows, score_rows
from mammoviewer.models.run import Run
from mammoviewer.models.settings import ModelSettings
from mammoviewer.models.similar import SimilarCase, similar_cases
from mammoviewer.models.train import train
from mammoviewer.models.trust import TrustNeeded
from mammoviewer.progress import Progress
from mammoviewer.project.predictions import StoredPrediction, background_results
from mammoviewer.project.store import Project

_read = functools.lru_cache(maxsize=2)(ImageRecord.load)


def predict_image(
    model: Path,
    record: ImageRecord,
    frame: int,
    finding: Finding | None,
    study: tuple[ImageRecord, ...] = (),
    held: Sequence[StoredPrediction] = (),
    occlusion: bool = False,
    *,
    progress: Progress,
    emit: Callable[[Map], None] | None = None,
) -> list[StoredPrediction]:
    """Answer a Request. The window stores the results.

    `held` are this model's background results, which are the answer if they still hold.
    """
    run = Run(progress, show=None if study else emit)
    progress(0, "Loading the model")
    request, loaded = Request(record, frame, finding, study), load_model(model, run)
    loaded = loaded.with_occlusion() if occlusion else loaded
    signature = request.signature(loaded)
    held = [stored for stored in held if signature and stored.signature == signature]
    if any(stored.image_id == record.id for stored in held):
        return [stored.asked_for() for stored in held]
    return request.answer(loaded, _read, run)


def assess(project: Project, study: Study, *, progress: Progress) -> list[StoredPrediction]:
    """The study's result for the window to store, or nothing if the stored one holds."""
    run = Run(progress)
    progress(0, "Loading the models")
    stored = background_results(project.database, study.images, maps=False)
    if stored and holds_assessment(project, study, run):
        return []
    return assess_study(study.images, read_record, run)


def assess_ahead(project: Project, study: Study, *, progress: Progress) -> list[StoredPrediction]:
    """As `assess`, on half of the threads, so that the window keeps cores of its own."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // 2, 1))
    try:
        return assess(project, study, progress=progress)
    finally:
        torch.set_num_threads(threads)


def assess_studies(project: Project, image_ids: Sequence[int], *, progress: Progress) -> Rows:
    """Store the results of these images' studies. One without any suspicion gets a `reason`."""
    rows: Rows = []
    for assessment in assess_all(project, Run(progress), image_ids=image_ids):
        study, breasts = assessment.study, assessment.result.breasts
        first = study.images[0]
        rows.append({"image": study.patient.id or first.name, "image_id": first.id})
        if all(breast.suspicion is None for breast in breasts):
            rows[-1]["reason"] = breasts[0].reason
    return rows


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


def load(model: Path, *, progress: Progress) -> None:
    load_model(model, Run(progress))


def warm_up(model: Path, record: ImageRecord, frame: int, *, progress: Progress) -> None:
    """Load the model and the image, so that the first outline is as quick as later ones."""
    with suppress(TrustNeeded):  # The user is asked when they outline.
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


def evaluate_trained(
    project: Project, model: Path, task: str, options: dict[str, Any], *, progress: Progress
) -> Evaluation:
    return evaluate_model(project, model, task, Run(progress), **options)


def compare_combinations(
    project: Project, task: str, options: dict[str, Any], *, progress: Progress
) -> list[dict[str, Any]]:
    return evaluate_combinations(project, task, Run(progress), **options)


def check(recipe: Recipe, *, progress: Progress) -> None:
    check_recipe(recipe)


def recipe_digest(name: str, *, progress: Progress) -> str:
    return find_recipe(name).digest


def fetch(names: Sequence[str], *, progress: Progress) -> list[str]:
    return fetch_backbones(list(names or BACKBONES), Run(progress, may_download=True))


def device_in_use(*, progress: Progress) -> tuple[str, str]:
    """Its name, and what to tell the user if the CPU stands in for a GPU."""
    name = Device().name
    stands_in = name == "cpu" and ModelSettings.load().device == "auto"
    return name, fallback_notice() if stands_in else ""


def doctor(*, progress: Progress) -> Diagnosis:
    from mammoviewer.models.doctor import examine

    return examine(Run(progress))
