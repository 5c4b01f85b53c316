"""Running one model, or the study's result, over a source."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from mammoviewer.domain import study_result
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.study import Study
from mammoviewer.exchange.columns import Prompt
from mammoviewer.exchange.listed_images import ListedImage, read_record, studies_among
from mammoviewer.exchange.row_names import names_of_images, names_of_prompt
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.library import takes_study
from mammoviewer.models.listed_rows import (
    HEADERS,
    attempt,
    list_images,
    note_warnings,
    predict_rows,
)
from mammoviewer.models.predict import Model, needs_region
from mammoviewer.models.request import (
    Request,
    assess_study,
    assessment_signature,
    holds_assessment,
    result_among,
    scored,
)
from mammoviewer.models.result_tables import STUDY_NUMBER, Answer
from mammoviewer.models.run import Run
from mammoviewer.models.sources import Source
from mammoviewer.models.tasks import Input
from mammoviewer.models.unfinished import NOT_KEPT, UnfinishedRun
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

_Pending = Callable[[Run], list[StoredPrediction]]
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
    unfinished: UnfinishedRun = NOT_KEPT,
) -> Iterator[Answer]:
    """Yield a prediction or a refusal for each row, or for each image or finding of a project.

    A project stores each result as it comes, and gives it back when the same model is asked the
    same again, so a stopped run resumes. `image_ids` chooses among its images, and `reader` whose
    findings are judged. `folder` is where a table of the answers is to lie. Another source resumes
    through `unfinished`, and its answers then have no maps.
    """
    if isinstance(source, Project):
        turns = _requests_in(source, model, image_ids, reader, run)
        yield from _predict_requests(model, turns, source, run, NOT_KEPT)
        return
    if takes_study(model.card):
        yield from _predict_requests(
            model, _requests_for(source, folder, run), None, run, unfinished
        )
    else:
        yield from predict_rows(model, source, folder, run, unfinished)
    note_warnings(source, run)


def assess_all(
    source: Source,
    run: Run,
    *,
    image_ids: Sequence[int] | None = None,
    unfinished: UnfinishedRun = NOT_KEPT,
) -> Iterator[Assessment]:
    """Yield each study's result. A stopped run resumes as in `predict_all`.

    `image_ids` chooses a project's studies by their images, in that order.
    """
    project, images = source if isinstance(source, Project) else None, []
    if isinstance(source, Project):
        update_headers(source)
        studies, unfinished = _studies_of(source, image_ids), NOT_KEPT
    else:
        images = list_images(source, run.part(0, HEADERS))
        studies, run = studies_among(images), run.part(HEADERS, 1)

    def started(study: Study) -> _Pending | None:
        if project and holds_assessment(project, study, run):
            return None
        work = partial(assess_study, study.images, read_record)
        return _start(work, assessment_signature(study.images, run), study.images, run, unfinished)

    turns = ((study, started(study), share) for study, share in run.each(studies, "Study"))
    for study, pending, share in run.workers.ahead(turns):
        results = pending(share) if pending else []
        if project and pending:
            store_assessment(project, results)
        elif project:
            results = background_results(project.database, study.images)
        yield Assessment(study, results, [images[r.id - 1] for r in study.images if images])


class _Turn(NamedTuple):
    """A request, with the cells that name it and its share of the run."""

    names: dict[str, Any]
    request: Request
    run: Run
    problem: str = ""


def _requests_for(prompts: list[Prompt], folder: Path, run: Run) -> Iterator[_Turn]:
    images = list_images(prompts, run.part(0, HEADERS))
    study_of = {record.id: s.images for s in studies_among(images) for record in s.images}
    rows = list(zip(prompts, images, strict=True))
    for (prompt, image), share in run.part(HEADERS, 1).each(rows, "Row"):
        study = study_of[image.record.id]
        names = names_of_prompt(prompt, folder, image.digest) | {STUDY_NUMBER: study[0].id}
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
            findings = [f for reading in readings for f in reading.lesions if f.outline]
        study = project.studies.of(record).images if takes_study(card) else ()
        whole = Request(record, record.header.middle_frame, study=study)
        for request in [Request(record, f.frame, f) for f in findings] or [whole]:
            ids = {"image_id": record.id, "finding_id": request.finding_id}
            ids |= {STUDY_NUMBER: study[0].id} if study else {}
            lacking = request.finding is None and needs_region(card)
            problem = "It has no outlined finding to judge." * lacking
            yield _Turn(names[record.id] | ids, request, share, problem)


def _predict_requests(
    model: Model,
    turns: Iterable[_Turn],
    project: Project | None,
    run: Run,
    unfinished: UnfinishedRun,
) -> Iterator[Answer]:
    begun: set[int] = set()

    def start(request: Request) -> _Pending:
        work = partial(request.answer, model, _read)
        return _start(
            work, request.signature(model), (request.record, *request.study), run, unfinished
        )

    def started(turn: _Turn) -> _Pending | Prediction | None:
        """Nothing for an image whose answer is to come with another view's."""
        study = turn.request.study_for(model)
        if turn.problem or (study and study[0].id in begun):
            return None
        if project and (held := _held(project, model, turn.request)):
            return held
        begun.update(record.id for record in study[:1])
        return start(turn.request)

    def answer(request: Request, pending: _Pending | Prediction | None, run: Run) -> Prediction:
        own = request.record.id
        pending = (
            pending or waiting.take(own) or (_held(project, model, request) if project else None)
        )
        if isinstance(pending, Prediction):
            return scored(pending, request.record.header)
        results = (pending or start(request))(run)
        if project:
            _store(project, results)
        by_image = {stored.image_id: stored for stored in results}  # A study's result comes last.
        for image_id, stored in by_image.items():
            if stored.study and not (project and stored.signature):
                waiting.put(image_id, stored.prediction)
        return scored(waiting.take(own) or by_image[own].prediction, request.record.header)

    with SpooledTemporaryFile(_MOST_WAITING_BYTES) as file:
        waiting = WaitingResults(file)
        try:
            for turn, pending in run.workers.ahead((turn, started(turn)) for turn in turns):
                names, request, share, problem = turn
                if problem:
                    yield Answer(names, None, problem)
                else:
                    yield Answer(
                        names, *attempt(request.record.path, answer, request, pending, share)
                    )
        finally:
            _read.cache_clear()


@lru_cache(maxsize=1)
def _read(record: ImageRecord, frame: int) -> Mammogram:
    return read_record(record, frame)


def _start(
    work: _Pending,
    signature: str,
    images: Sequence[ImageRecord],
    run: Run,
    unfinished: UnfinishedRun,
) -> _Pending:
    """A result that was made while a view could not be opened has no signature, and is not kept."""
    return unfinished.start(
        run.workers,
        signature and (signature, sorted({record.id for record in images})),
        work if unfinished is NOT_KEPT else partial(_without_maps, work),
        {file for record in images for file in record.files},
        lambda results: all(stored.signature for stored in results),
    )


def _without_maps(work: _Pending, run: Run) -> list[StoredPrediction]:
    return [replace(each, prediction=replace(each.prediction, maps=())) for each in work(run)]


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
