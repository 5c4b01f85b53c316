"""Running one model over a source: an image, a folder, a table or a project."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from mammoviewer.domain import study_result
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.study import Study
from mammoviewer.errors import Refusal, UserError
from mammoviewer.exchange.columns import Prompt, read_prompts
from mammoviewer.exchange.file_names import is_mask, is_picture
from mammoviewer.exchange.own_files import is_derived
from mammoviewer.exchange.row_names import names_of_images, names_of_prompt
from mammoviewer.imaging.errors import ImageError, NotAnImage
from mammoviewer.imaging.read import FileGroup, files_under, read_header
from mammoviewer.imaging.signatures import is_dicomdir
from mammoviewer.imaging.stack import SliceStack, open_image, read_frame
from mammoviewer.models.library import takes_study
from mammoviewer.models.predict import Model, Outliner, needs_region, predict
from mammoviewer.models.request import ReadImage, Request, assess_study, holds_assessment
from mammoviewer.models.result_tables import Answer, MaskFolder
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import Input
from mammoviewer.project.headers import update_headers
from mammoviewer.project.predictions import StoredPrediction, predictions_of, store_prediction
from mammoviewer.project.store import Project, files_of

T = TypeVar("T")
Source = list[Prompt] | Project
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


class Assessment(NamedTuple):
    """A study, with its result and that result's parts for each of its images."""

    study: Study
    results: list[StoredPrediction]


def prompts_in(path: Path, name: str) -> list[Prompt]:
    """A row for each line of a table or each image of a folder; or one image, called `name`.

    A single image must be readable, while a bad image among many is only refused.
    """
    if path.is_dir() or is_dicomdir(path):
        folder = path if path.is_dir() else path.parent
        files = _one_for_each_stack(
            [file for file in files_under([path]) if _is_mammogram_file(file)]
        )
        if not files:
            raise UserError(f"{path}: holds no image")
        return [Prompt(file.relative_to(folder).as_posix(), file) for file in files]
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return read_prompts(path)
    try:
        read_header(path)
    except NotAnImage as error:
        raise UserError(f"{error}, nor a table ({', '.join(_TABLE_SUFFIXES)})") from error
    return [Prompt(name, path)]


def inputs_of(path: Path, source: Source) -> Iterable[Path]:
    """The files that no output may replace."""
    if isinstance(source, Project):
        return files_of(path)
    return [path, *(prompt.path for prompt in source if prompt.path)]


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
    if isinstance(source, Project):
        return _predict_images(model, source, image_ids, reader, run)
    if model.card.input is Input.STUDY:
        raise UserError(f"{model.card.name}: judges studies, so import the images into a project")
    return _predict_rows(model, source, folder, run)


def assess_all(
    source: Project, run: Run, *, image_ids: Sequence[int] | None = None
) -> Iterator[Assessment]:
    """Yield each study's result. `image_ids` chooses studies by their images, in that order.

    A project stores each result as it comes, and gives back one that still holds.
    """
    update_headers(source)
    for study, share in run.each(_studies_of(source, image_ids), "Study"):
        if not holds_assessment(source, study, share):
            _store(source, assess_study(study.images, ImageRecord.load, share))
        stored = (each for image_id in study.image_ids for each in predictions_of(source, image_id))
        names = study_result.MODEL, *study_result.PARTS
        yield Assessment(study, [each for each in stored if each.prediction.model in names])


def _studies_of(project: Project, image_ids: Sequence[int] | None) -> list[Study]:
    if image_ids is None:
        return project.studies.all()
    place = {image_id: index for index, image_id in enumerate(dict.fromkeys(image_ids))}
    studies = project.studies.of_images(image_ids)
    return sorted(studies, key=lambda s: min(place[i] for i in s.image_ids if i in place))


def _store(project: Project, results: Iterable[StoredPrediction]) -> None:
    with project.transaction():
        for stored in results:
            store_prediction(project, stored)


def outline_all(
    outliner: Outliner, prompts: list[Prompt], gesture: str, masks: MaskFolder, run: Run
) -> None:
    """Outline each row's `box` or `click`. A refused row gets an empty mask."""
    read = functools.lru_cache(1)(read_frame)

    def trace(prompt: Prompt, share: Run) -> Outline:
        image = read(prompt.path)
        if gesture == "box" and prompt.box:
            return outliner(image, Outline.box(*prompt.box), share)
        if gesture == "click" and prompt.click:
            return outliner(image, Outline.point(*prompt.click), share)
        raise Refusal(f"The row has no {gesture}.")

    for prompt, share in run.each(prompts, "Row"):
        if prompt.path is None:
            masks.add(prompt, None, None, prompt.problem)
            continue
        image, reason = _attempt(prompt.path, read, prompt.path)
        outline, reason = _attempt(prompt.path, trace, prompt, share) if image else (None, reason)
        masks.add(prompt, image.shape if image else None, outline, reason)


def _predict_rows(model: Model, prompts: list[Prompt], folder: Path, run: Run) -> Iterator[Answer]:
    read = functools.lru_cache(1)(read_frame)

    def judge(prompt: Prompt, share: Run) -> Prediction:
        outline = Outline.box(*prompt.box) if prompt.box else None
        if outline is None and prompt.click and not needs_region(model.card):
            outline = Outline.point(*prompt.click)
        return predict(model, read(prompt.path), outline, share)

    for prompt, share in run.each(prompts, "Row"):
        names = names_of_prompt(prompt, folder)
        if prompt.path is None:
            yield Answer(names, None, prompt.problem)
        else:
            yield Answer(names, *_attempt(prompt.path, judge, prompt, share))


def _predict_images(
    model: Model, project: Project, image_ids: Sequence[int] | None, reader: str, run: Run
) -> Iterator[Answer]:
    card, chosen = model.card, project.readers.named(reader) if reader else None
    update_headers(project)
    every, read = project.images.all(), functools.lru_cache(1)(ImageRecord.load)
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
            outcome = _attempt(record.path, _stored_or_new, model, project, request, read, share)
            yield Answer(names[record.id] | ids, *outcome)


def _stored_or_new(
    model: Model, project: Project, request: Request, read: ReadImage, run: Run
) -> Prediction:
    if request.finding is None and needs_region(model.card):
        raise Refusal("It has no outlined finding to judge.")
    wanted = model.card.name, request.finding_id, request.signature(model)
    for stored in predictions_of(project, request.record.id) if model.digest else ():
        if (stored.prediction.model, stored.finding_id, stored.signature) == wanted:
            return stored.prediction
    results = request.answer(model, read, run)
    _store(project, results)
    return [stored.prediction for stored in results if stored.image_id == request.record.id][-1]


def _attempt(path: Path, work: Callable[..., T], *arguments: object) -> tuple[T | None, str]:
    """The result, or None and the reason, so that one bad image stops no other."""
    try:
        return work(*arguments), ""
    except (Refusal, ImageError) as error:
        return None, str(error).removeprefix(f"{path}: ")


def _one_for_each_stack(files: list[Path]) -> list[Path]:
    """The files, with the middle slice alone standing for a stack of single files."""
    standing: dict[Path, Path] = {}
    among = FileGroup()
    for file in files:
        with suppress(ImageError):
            if file not in standing and isinstance(image := open_image(file, among), SliceStack):
                standing |= dict.fromkeys(image.paths, image.paths[image.header.middle_frame])
        standing.setdefault(file, file)
    return list(dict.fromkeys(standing.values()))


def _is_mammogram_file(path: Path) -> bool:
    """Whether a file is a mammogram. A damaged one counts, so that it is reported."""
    if is_mask(path) or is_derived(path):
        return False
    try:
        return bool(path.suffix and is_picture(path)) or read_header(path) is not None
    except ImageError as error:
        return not isinstance(error, NotAnImage)
