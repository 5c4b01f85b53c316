"""Running trained models on an image, a study, or many images."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from numpy.typing import ArrayLike

from mammoviewer.api.arguments import AnyPath, as_path, one_of
from mammoviewer.api.boundary import public
from mammoviewer.api.images import Image
from mammoviewer.api.names import ImageKey, cell, image_meant
from mammoviewer.api.outlines import as_outline, given_shape
from mammoviewer.api.projects import OpenProject, store_of
from mammoviewer.api.rows import Row
from mammoviewer.domain import study_result
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.patient import is_placeholder
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.study import Study
from mammoviewer.errors import UserError
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.stack import read_frame
from mammoviewer.jobs.workers import with_workers
from mammoviewer.models import assessing, batch, predict, result_tables, sources
from mammoviewer.models.library import card_of, default_model, find_model, takes_study, warning_of
from mammoviewer.models.listed_rows import outline_rows
from mammoviewer.models.map_files import writing_maps
from mammoviewer.models.masses.baselines import BASELINES
from mammoviewer.models.request import Request, predict_alone, scored
from mammoviewer.models.result_tables import Answer, MarkRows, MaskFolder, Rows
from mammoviewer.models.run import Run
from mammoviewer.models.settings import DEVICES
from mammoviewer.models.study_views import StudyView, predict_views
from mammoviewer.models.tasks import Input, Output
from mammoviewer.models.unfinished import NOT_KEPT, UnfinishedRun, resuming
from mammoviewer.output import OutputFile, OutputFolder, Replacing
from mammoviewer.progress import Progress, silent
from mammoviewer.project.pack_rules import require_models_allowed
from mammoviewer.project.schema import PROJECT_SUFFIX

AnyImage = Image | Mammogram | ImageRecord | AnyPath


@public
def load_model(
    name_or_path: AnyPath,
    *,
    device: str | None = None,
    allow_download: bool = False,
    occlusion: bool = False,
    progress: Progress = silent,
) -> "TrainedModel":
    """Load a shipped model or one of your own by its name, or a `.mvmodel` file.

    `device` is `auto`, `cpu`, `cuda` or `mps`; the default is the saved setting. A model whose
    backbone is not on this machine loads only with `allow_download`. `progress(share, text)` is
    called during long work. With `occlusion`, each of a classifier's results has an occlusion map
    in place of its own `maps`.
    """
    path = find_model(str(as_path(name_or_path)))
    return TrainedModel(path, checked_run(device, allow_download, progress), occlusion).load()


def checked_run(
    device: str | None, allow_download: bool, progress: Progress, scheduler: str = ""
) -> Run:
    wanted = one_of("the device", device, DEVICES) if device else ""
    return Run.checked(
        progress, device=wanted, may_download=allow_download, elsewhere=bool(scheduler)
    )


class TrainedModel:
    """A model that is ready to predict. `load_model` makes one.

    Its `card` has its `name`, `task`, `classes`, `input`, `performance`, `figures` and `limits`.
    A `source` is an image, a folder, a table or a project. A project stores the results, and a
    later run skips what the same model has judged.
    """

    def __init__(self, path: Path, run: Run, occlusion: bool = False) -> None:
        self.path, self.card, self._run = path, card_of(path), run
        self._occlusion = occlusion

    def __repr__(self) -> str:
        return f"<TrainedModel {self.card.name}, {self.card.task}>"

    def load(self) -> "TrainedModel":
        """Read the weights now, instead of at first use."""
        _ = self._model
        return self

    @cached_property
    def _model(self) -> predict.Model:
        model = predict.load_model(self.path, self._run)
        for note in model.notes:
            self._run.note(note)
        return model.with_occlusion() if self._occlusion else model

    @public
    def predict(
        self,
        image: AnyImage | Study | Sequence[AnyImage] | ImageKey,
        *,
        box: ArrayLike | None = None,
        point: ArrayLike | None = None,
        outline: Outline | ArrayLike | None = None,
        kind: str = "",
        project: OpenProject | None = None,
    ) -> Prediction:
        """Judge an image, or the region that one of `box`, `point` and `outline` gives.

        image: an `Image`, a path, or one of a study's images. A study model takes a `Study`
            or a list of images.
        box: `(x0, y0, x1, y1)` in stored pixels, where x is the column.
        point: `(x, y)`.
        outline: an `Outline`, or a polygon's `(x, y)` vertices.
        kind: the type of finding, if known. A model refuses types that it has not learned.
        project: the open project to read `image` from, which may then be an id or a row. A
            finding's row also gives the region, the frame and the kind. A model that compares
            views then sees the image's study too.

        The result has `score`, `label`, `probabilities`, `outlines`, `marks`, `maps`, `features`
        and `notes`, as far as the model gives them. A whole-image model ignores the region.
        Raises `Refusal`, a `UserError`, for what the model cannot judge.
        """
        region, run = _region(box=box, point=point, outline=outline), replace(self._run, notes=[])
        if project is not None and not isinstance(project, OpenProject):
            raise UserError(f"project must be an open project, not {type(project).__name__}")
        if project and cell(image, "finding_id"):
            region = region or project.outline(cast(Row, image))
            kind = kind or cell(image, "finding")
        views = image.images if isinstance(image, Study) else image
        several = isinstance(views, list | tuple) and not hasattr(views, "_fields")
        given: Any = views if several else [views]
        if self.card.task == study_result.TASK:
            if several:
                found = [each[-1] for each in assessing.assess(views_of(given, project), run)]
                return max(found, key=lambda each: each.score or 0)
        elif self.card.input is Input.STUDY:
            return predict.predict_study(self._model, [_mammogram(v, project) for v in given], run)
        if several:
            raise UserError(
                f"{self.card.name} judges one image at a time, not a study or a list; "
                "predict_views takes those"
            )
        if project and takes_study(self.card):
            return self._predict_in_study(project, given[0], run)
        if self.card.task == study_result.TASK:
            (view,) = views_of(given)
            return scored(assessing.assess([view], run)[0][-1], view.header)
        known = Kind(one_of("kind", kind or Kind.UNSPECIFIED, Kind))
        return predict_alone(self._model, _mammogram(views, project), region, run, known)

    def _predict_in_study(self, project: OpenProject, image: ImageKey, run: Run) -> Prediction:
        frame = project.read_image(image).mammogram.frame
        with store_of(project) as store:
            require_models_allowed(store)
            record = image_meant(store, image)
            request = Request(record, frame, study=store.studies.of(record).images)
        results = request.answer(self._model, ImageRecord.load, run)
        own = [stored.prediction for stored in results if stored.image_id == record.id]
        return scored(own[-1], record.header)

    @public
    def predict_views(self, study: Study | Sequence[AnyImage]) -> list[Answer]:
        """Give `(names, prediction, reason)` for each view of a study, or of a list of images.

        A model that compares views, as the shipped detector does, judges each in the light of the
        others. `names["view"]` is such as `RCC`. For a view that is left out, `prediction` is None.
        """
        if self.card.input is not Input.IMAGE or self.card.task == study_result.TASK:
            raise UserError(f"{self.card.name} does not judge view by view; use predict")
        views = views_of(study)
        (answers,) = predict_views([self._model], views, replace(self._run, notes=[]))
        return [
            Answer({"view": view.header.label}, *((None, a) if isinstance(a, str) else (a, "")))
            for view, a in zip(views, answers, strict=True)
        ]

    @public
    def predict_all(
        self, source: AnyPath, *, reader: str = "", workers: int = 0, scheduler: str = ""
    ) -> Iterator[Answer]:
        """Yield `(names, prediction, reason)` for each row, image or finding of a source.

        `names["image"]` says which. Where the model refuses, `prediction` is None. In a project,
        a region model judges the findings of `reader`, or else the truth's. `workers` is a number
        of local Dask processes to compute on, and `scheduler` the address of a Dask cluster.
        """
        with opened_source(source) as opened, with_workers(self._run, workers, scheduler) as run:
            yield from batch.predict_all(self._model, opened, run, reader=reader)

    def write_scores(
        self,
        source: AnyPath,
        output: AnyPath,
        *,
        box: ArrayLike | None = None,
        maps: AnyPath | None = None,
        overwrite: bool = False,
        workers: int = 0,
        scheduler: str = "",
    ) -> Rows:
        """Write the table of the `predict` command, and return its rows.

        `box` is for one image. `maps` is a folder for each result's maps.
        """
        with self._prepared(source, output, result_tables.is_scores_table, overwrite) as prepared:
            opened, file, unfinished = prepared
            if region := _region(box=box):
                if not isinstance(opened, list) or len(opened) != 1:
                    raise UserError(f"{source}: a box goes with one image")
                opened = [replace(opened[0], box=region.bounds)]
            if self._occlusion and not maps and isinstance(opened, list):
                raise UserError("occlusion maps need a folder (--maps DIR), or a project to be in")
            kept = NOT_KEPT if maps else unfinished  # It holds no maps.
            answers = self._answers(opened, file, kept, workers, scheduler)
            if maps:
                answers = writing_maps(answers, as_path(maps), overwrite=overwrite)
            rows = result_tables.score_rows(answers)
            if warning := warning_of(self.card):
                rows = [row | {"warning": warning} if "model" in row else row for row in rows]
            result_tables.write_scores(file, rows)
        return rows

    def write_marks(
        self,
        source: AnyPath,
        output: AnyPath,
        *,
        min_score: float = 0,
        overwrite: bool = False,
        workers: int = 0,
        scheduler: str = "",
    ) -> MarkRows:
        """Write the table of the `detect` command, a row for each mark, and return its rows."""
        card = self.card
        if card.output is not Output.MARKS:
            raise UserError(f"{card.name}: is a model for {card.task}, and makes no marks")
        with self._prepared(source, output, result_tables.is_marks_table, overwrite) as prepared:
            opened, file, unfinished = prepared
            if isinstance(opened, list):  # An image that several rows name is searched once.
                opened = list({(row.image, row.path, row.facts): row for row in opened}.values())
            answers = self._answers(opened, file, unfinished, workers, scheduler)
            rows = result_tables.mark_rows(answers, min_score, card.cut_off)
            result_tables.write_marks(file, rows)
        return rows

    @contextmanager
    def _prepared(
        self, source: AnyPath, output: AnyPath, is_ours: Callable[[Path], bool], overwrite: bool
    ) -> Iterator[tuple[sources.Source, OutputFile, UnfinishedRun]]:
        """The output is checked before any work is done."""
        with opened_source(source) as opened:
            inputs = sources.inputs_of(as_path(source), opened)
            allowed = Replacing(is_ours, [self.path], inputs, overwrite=overwrite)
            file = OutputFile(as_path(output), allowed)
            with resuming(file.path, self._run) as unfinished:
                yield opened, file, unfinished

    def _answers(
        self,
        source: sources.Source,
        file: OutputFile,
        unfinished: UnfinishedRun,
        workers: int,
        scheduler: str,
    ) -> Iterator[Answer]:
        model, folder = self._model, file.path.parent
        with with_workers(self._run, workers, scheduler) as run:
            yield from batch.predict_all(model, source, run, folder=folder, unfinished=unfinished)


def write_outlines(
    table: AnyPath,
    folder: AnyPath,
    *,
    prompt: str,
    method: str = "",
    overwrite: bool = False,
    run: Run | None = None,
    workers: int = 0,
    scheduler: str = "",
) -> Rows:
    """Write the masks and the table of the `outline` command, and return the table's rows.

    `prompt` is `box` or `click`: the columns to start from. `method` is a model, `ellipse` or a
    threshold; the default is the shipped outliner.
    """
    path, gesture, run = as_path(table), one_of("prompt", prompt, ("box", "click")), run or Run()
    prompts = sources.prompts_in(path, os.fspath(table))
    usable = [row for row in prompts if row.path]
    if usable and not any(getattr(row, gesture) for row in usable):
        columns = "box_x0, box_y0, box_x1, box_y1" if gesture == "box" else "click_x, click_y"
        raise UserError(f"{table}: no row has a {gesture} ({columns})")
    inputs = sources.inputs_of(path, prompts)
    allowed = Replacing(result_tables.is_outlining, inputs, overwrite=overwrite)
    output = OutputFolder(as_path(folder), allowed)
    masks = MaskFolder(output, prompts)
    with output.staged(), resuming(output.folder, run) as unfinished:
        for file in masks.files:
            allowed.check(file)
        outliner, name = _outliner(method, run)
        with with_workers(run, workers, scheduler) as spread:
            outline_rows(outliner, name, prompts, gesture, masks, spread, unfinished)
        masks.finish()
    return masks.rows


def _outliner(method: str, run: Run) -> tuple[predict.Outliner, str]:
    if method in BASELINES:
        return BASELINES[method], method
    try:
        path = find_model(method) if method else default_model("outline")
    except UserError as error:
        raise UserError(f"{error}; or {', '.join(BASELINES)}") from error
    model = predict.load_model(path, run)
    return predict.model_outliner(model), model.digest


@contextmanager
def opened_source(source: AnyPath) -> Iterator[sources.Source]:
    path = as_path(source)
    if path.suffix.lower() != PROJECT_SUFFIX:
        yield sources.prompts_in(path, os.fspath(source))
        return
    with store_of(path) as store:
        require_models_allowed(store)
        yield store


def views_of(study: Any, project: OpenProject | None = None) -> list[StudyView]:
    """A project's images are read when their turn comes, so a missing one stops no other."""
    images = study.images if isinstance(study, Study) else study
    if not isinstance(images, list | tuple) or not images:
        raise UserError("a study is needed, or a list of its images")
    views = []
    for image in images:
        if isinstance(image, ImageRecord):
            views.append(StudyView(image.header, image.load))
        else:
            read = _mammogram(image, project)
            views.append(StudyView(read.header, partial(_mammogram, read, None)))
    ids = {view.header.patient_id for view in views if not is_placeholder(view.header.patient_id)}
    if len(ids) > 1 and not isinstance(study, Study):
        raise UserError("these images are of different patients, so they are not one study")
    return views


def _mammogram(image: Any, project: OpenProject | None) -> Mammogram:
    match image:
        case Image():
            return image.mammogram
        case Mammogram():
            return image
        case _ if project:
            return project.read_image(image).mammogram
        case ImageRecord():
            return image.load()
        case str() | os.PathLike():
            return read_frame(as_path(image))
    given = type(image).__name__
    raise UserError(f"a model takes an Image, a path, or with project= a row; not {given}")


def _region(**shapes: object) -> Outline | None:
    given = given_shape(**shapes)
    region = as_outline(*given) if given else None
    if region and shapes["box"] is not None and not region.bounds.width * region.bounds.height:
        raise UserError("the box is empty; it takes two opposite corners: x0, y0, x1, y1")
    return region
