"""Running one model, or the study's result, over a source."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, TypeVar

from mammoviewer.domain import study_result
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.study import Study
from mammoviewer.errors import Refusal, UserError
from mammoviewer.exchange.columns import Prompt
from mammoviewer.exchange.listed_images import (
    ListedImage,
    list_images,
    read_listed,
    read_record,
    studies_among,
)
from mammoviewer.exchange.row_names import names_of_images, names_of_prompt
from mammoviewer.imaging.errors import ImageError
from mammoviewer.models.library import takes_study
from mammoviewer.models.predict import Model, Outliner, needs_region, predict
from mammoviewer.models.request import Request, assess_study, holds_assessment, result_among, scored
from mammoviewer.models.result_tables import STUDY_NUMBER, Answer, MaskFolder
from mammoviewer.models.run import Run
from mammoviewer.models.sources import Source
from mammoviewer.models.tasks import Input
from mammoviewer.models.waiting_results import WaitingResults
from mammoviewer.project.headers import update_headers
from mammoviewer.project.predictions import (
    StoredPrediction,
    background_results,
    every_prediction,
    store_assessment,
    store_prediction,
)
from mammoviewer.project.store import Project
from mammoviewer.words import counted

T = TypeVar("T")
_HEADERS = 0.03
"""The share of a run that goes to reading headers."""
_MOST_WAITING_BYTES = 16_000_000


class Assessment(NamedTuple):
    """A study, with its result and that result's parts for each of its images."""

    study: Study
    results: list[StoredPrediction]
    listed: Sequence[ListedImage] = ()
    """The images' rows, unless the source is a project."""

    @property
    def result(self) -> study_result.StudyResult:
        return result_among(stored.prediction for stored in self.results)


def predict_all(
    model: Model,
    source: Source,
    run: Run,
    *,
    folder: Path = Path(),
    image_ids: Sequence[int] | None = None,
    reader: str = "",
) -> Iterator[Answer]:
    """Yield a prediction or a refusal for each row, or for each image or finding of a project.

    A project stores each result as it comes, and gives it back when the same model is asked the
    same again, so a stopped run resumes. `image_ids` chooses among its images, and `reader` whose
    findings are judged. `folder` is where a table of the answers is to lie.
    """
    card = model.card
    if isinstance(source, Project):
        return _predict_requests(model, _requests_in(source, model, image_ids, reader, run), source)
    if card.input is Input.STUDY and card.task != study_result.TASK:
        raise UserError(f"{card.name}: judges studies, so import the images into a project")
    if takes_study(card):
        answers = _predict_requests(model, _requests_for(source, folder, run), None)
    else:
        answers = _predict_rows(model, source, folder, run)
    return _with_warnings(answers, source, run)


def assess_all(
    source: Source, run: Run, *, image_ids: Sequence[int] | None = None
) -> Iterator[Assessment]:
    """Yield each study's result.

    A project stores each as it comes, and gives back one that still holds, so a stopped run
    resumes. `image_ids` chooses its studies by their images, in that order.
    """
    if isinstance(source, Project):
        update_headers(source)
        for study, share in run.each(_studies_of(source, image_ids), "Study"):
            yield Assessment(study, _assessed(source, study, share))
        return
    images = list_images(source, run.part(0, _HEADERS).progress)
    for study, share in run.part(_HEADERS, 1).each(studies_among(images), "Study"):
        listed = [images[record.id - 1] for record in study.images]
        yield Assessment(study, assess_study(study.images, read_record, share), listed)


def outline_all(
    outliner: Outliner, prompts: list[Prompt], gesture: str, masks: MaskFolder, run: Run
) -> None:
    """Outline each row's `box` or `click`. A refused row gets an empty mask."""
    read = functools.lru_cache(1)(read_listed)

    def trace(prompt: Prompt, share: Run) -> Outline:
        image = read(prompt.path, prompt.facts)
        if gesture == "box" and prompt.box:
            return outliner(image, Outline.box(*prompt.box), share)
        if gesture == "click" and prompt.click:
            return outliner(image, Outline.point(*prompt.click), share)
        raise Refusal(f"The row has no {gesture}.")

    for prompt, share in _with_warnings(run.each(prompts, "Row"), prompts, run):
        if prompt.path is None:
            masks.add(prompt, None, None, prompt.problem)
            continue
        image, reason = _attempt(prompt.path, read, prompt.path, prompt.facts)
        outline, reason = _attempt(prompt.path, trace, prompt, share) if image else (None, reason)
        masks.add(prompt, image.shape if image else None, outline, reason)


def _predict_rows(model: Model, prompts: list[Prompt], folder: Path, run: Run) -> Iterator[Answer]:
    read = functools.lru_cache(1)(read_listed)

    def judge(prompt: Prompt, share: Run) -> Prediction:
        outline = Outline.box(*prompt.box) if prompt.box else None
        if outline is None and prompt.click and not needs_region(model.card):
            outline = Outline.point(*prompt.click)
        return predict(model, read(prompt.path, prompt.facts), outline, share)

    for prompt, share in run.each(prompts, "Row"):
        names = names_of_prompt(prompt, folder)
        if prompt.path is None:
            yield Answer(names, None, prompt.problem)
        else:
            yield Answer(names, *_attempt(prompt.path, judge, prompt, share))


def _with_warnings(items: Iterable[T], prompts: Sequence[Prompt], run: Run) -> Iterator[T]:
    """The note comes last, as a prediction repeats all earlier ones."""
    yield from items
    if warnings := [prompt.warning for prompt in prompts if prompt.warning]:
        more = f" (and so in {counted(len(warnings) - 1, 'more row')})" * (len(warnings) > 1)
        run.note(warnings[0] + more)


class _Turn(NamedTuple):
    """A request, with the cells that name it and its share of the run."""

    names: dict[str, Any]
    request: Request
    run: Run
    problem: str = ""


def _requests_for(prompts: list[Prompt], folder: Path, run: Run) -> Iterator[_Turn]:
    images = list_images(prompts, run.part(0, _HEADERS).progress)
    study_of = {record.id: s.images for s in studies_among(images) for record in s.images}
    rows = list(zip(prompts, images, strict=True))
    for (prompt, image), share in run.part(_HEADERS, 1).each(rows, "Row"):
        study = study_of[image.record.id]
        names = names_of_prompt(prompt, folder) | {STUDY_NUMBER: study[0].id}
        problem = image.problem.removeprefix(f"{prompt.image}: ")
        yield _Turn(names, Request(image.record, image.frame, study=study), share, problem)


def _requests_in(
    project: Project, model: Model, image_ids: Sequence[int] | None, reader: str, run: Run
) -> Iterator[_Turn]:
    card, chosen = model.card, project.readers.named(reader) if reader else None
    update_headers(project)
    every = project.images.all()
    records = every if image_ids is None else project.images.many(image_ids)
    names = names_of_images(every)
    for record, share in run.each(records, "Image"):
        findings: list[Finding] = []
        if card.input is Input.REGION:
            readings = project.readings.truth(record.id, chosen).readings
            findings = [f for reading in readings for f in reading.findings if f.outline]
        study = project.studies.of(record).images if takes_study(card) else ()
        whole = Request(record, record.header.middle_frame, study=study)
        for request in [Request(record, f.frame, f) for f in findings] or [whole]:
            ids = {"image_id": record.id, "finding_id": request.finding_id}
            ids |= {STUDY_NUMBER: study[0].id} if study else {}
            lacking = request.finding is None and needs_region(card)
            problem = "It has no outlined finding to judge." * lacking
            yield _Turn(names[record.id] | ids, request, share, problem)


def _predict_requests(
    model: Model, turns: Iterable[_Turn], project: Project | None
) -> Iterator[Answer]:
    read = functools.lru_cache(1)(read_record)

    def answer(request: Request, run: Run) -> Prediction:
        own = request.record.id
        if known := waiting.take(own) or (project and _held(project, model, request)):
            return scored(known, request.record.header)
        results = request.answer(model, read, run)
        if project:
            _store(project, results)
        by_image = {stored.image_id: stored for stored in results}  # A study's result comes last.
        for image_id, stored in by_image.items():
            if stored.study and not (project and stored.signature):
                waiting.put(image_id, stored.prediction)
        return scored(waiting.take(own) or by_image[own].prediction, request.record.header)

    with SpooledTemporaryFile(_MOST_WAITING_BYTES) as file:
        waiting = WaitingResults(file)
        for names, request, run, problem in turns:
            if problem:
                yield Answer(names, None, problem)
            else:
                yield Answer(names, *_attempt(request.record.path, answer, request, run))


def _held(project: Project, model: Model, request: Request) -> Prediction | None:
    """The stored answer. A part of the study's result is stored again, as asked for."""
    wanted = model.card.name, request.finding_id, request.signature(model)
    held = every_prediction(project.database, request.record.id) if wanted[-1] else []
    for stored in sorted(held, key=lambda each: each.background):
        if (stored.prediction.model, stored.finding_id, stored.signature) == wanted:
            if stored.background and model.card.task != study_result.TASK:
                store_prediction(project, stored.asked_for())
            return stored.prediction
    return None


def _assessed(project: Project, study: Study, run: Run) -> list[StoredPrediction]:
    if holds_assessment(project, study, run):
        return background_results(project.database, study.images)
    results = assess_study(study.images, read_record, run)
    store_assessment(project, results)
    return results


def _studies_of(project: Project, image_ids: Sequence[int] | None) -> list[Study]:
    if image_ids is None:
        return project.studies.all()
    place = {image_id: index for index, image_id in enumerate(dict.fromkeys(image_ids))}
    studies = project.studies.of_images(image_ids)
    return sorted(studies, key=lambda s: min(place[i] for i in s.image_ids if i in place))


def _store(project: Project, results: Sequence[StoredPrediction]) -> None:
    if results[0].background:
        store_assessment(project, results)
        return
    with project.transaction():
        for stored in results:
            store_prediction(project, stored)


def _attempt(path: Path, work: Callable[..., T], *arguments: object) -> tuple[T | None, str]:
    """The result, or None and the reason, so that one bad image stops no other."""
    try:
        return work(*arguments), ""
    except (Refusal, ImageError) as error:
        return None, str(error).removeprefix(f"{path}: ")
