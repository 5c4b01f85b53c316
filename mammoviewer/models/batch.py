"""One model over many cases: the rows of a table, or the images of a project."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction, suspicion
from mammoviewer.errors import Refusal, UserError
from mammoviewer.exchange.columns import IMAGE_KEY, SOURCE_PATH, Prompt, read_prompts
from mammoviewer.exchange.own_files import is_our_table
from mammoviewer.exchange.row_names import names_of_images, names_of_prompt
from mammoviewer.exchange.table import write_table
from mammoviewer.imaging.errors import ImageError, NotAnImage
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.read import read_header, read_mammogram
from mammoviewer.models.predict import Model, predict
from mammoviewer.models.run import Run
from mammoviewer.output import OutputFile
from mammoviewer.project.predictions import StoredPrediction, kinds_for, store_prediction
from mammoviewer.project.store import Project

T = TypeVar("T")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
_SCORE_COLUMNS = ("image", "score", "label", "reason", "model")
is_scores_table = is_our_table(
    _SCORE_COLUMNS,
    lambda name: (
        name.startswith("p_")
        or name in ("suspicion", "image_id", "finding_id", IMAGE_KEY, SOURCE_PATH)
    ),
)


def prompts_in(source: str) -> list[Prompt]:
    """The rows of a table, or one row for an image, which must then be readable."""
    path = Path(source)
    try:
        if path.suffix.lower() not in _TABLE_SUFFIXES:
            read_header(path)
            return [Prompt(source, path)]
    except NotAnImage as error:
        raise UserError(f"{error}, nor a table ({', '.join(_TABLE_SUFFIXES)})") from error
    return read_prompts(path)


def inputs_of(source: Path, prompts: Sequence[Prompt]) -> list[Path]:
    return [source, *(prompt.path for prompt in prompts if prompt.path)]


def each_prompt(
    prompts: Sequence[Prompt], run: Run, work: Callable[[Prompt, Mammogram, Run], T]
) -> Iterator[tuple[Prompt, T | None, str]]:
    """Each row with its result, or with None and the reason. One bad row stops no other."""
    held: tuple[Path, Mammogram] | None = None
    for index, prompt in enumerate(prompts):
        share = run.part(index / len(prompts), (index + 1) / len(prompts))
        share = share.titled(f"Row {index + 1} of {len(prompts)}")
        share.progress(0, "Reading")
        if prompt.path is None:
            yield prompt, None, prompt.problem
            continue
        try:
            if held is None or held[0] != prompt.path:
                held = prompt.path, read_mammogram(prompt.path)
            yield prompt, work(prompt, held[1], share), ""
        except (Refusal, ImageError) as error:
            yield prompt, None, str(error).removeprefix(f"{prompt.path}: ")


def predict_table(
    model: Model, prompts: Sequence[Prompt], folder: Path, run: Run
) -> list[dict[str, Any]]:
    """The rows of a table that is to lie in `folder`."""

    def work(prompt: Prompt, image: Mammogram, share: Run) -> Prediction:
        outline = Outline.box(*prompt.box) if prompt.box else None
        if outline is None and prompt.click and model.card.recipe.unit == "window":
            outline = Outline.point(*prompt.click)
        return predict(model, image, outline, share)

    return [
        names_of_prompt(prompt, folder) | _cells(said, reason)
        for prompt, said, reason in each_prompt(prompts, run, work)
    ]


def predict_project(
    path: Path, model: Model, image_ids: Sequence[int] | None, run: Run, reader: str = ""
) -> list[dict[str, Any]]:
    """Judge each image (None for all) or its findings, and store the results as they come."""
    rows = []
    with Project(path) as project:
        chosen = project.readers.named(reader) if reader else None
        every = project.images.all()
        records = every if image_ids is None else project.images.many(image_ids)
        names = names_of_images(every)
        for index, record in enumerate(records):
            share = run.part(index / len(records), (index + 1) / len(records))
            share = share.titled(f"Image {index + 1} of {len(records)}")
            share.progress(0, "Reading")
            readings = project.readings.truth(record.id, chosen).readings
            findings = [f for reading in readings for f in reading.findings if f.outline]
            whole = model.card.recipe.unit == "image" or not findings
            for finding in [None] if whole else findings:
                row: dict[str, Any] = names[record.id] | {"image_id": record.id}
                row["finding_id"] = finding.id if finding else ""
                try:
                    if finding is None and model.card.recipe.unit == "roi":
                        raise Refusal("It has no outlined finding to judge.")
                    image = record.load(finding.frame if finding else None)
                    region = (finding.outline, share, finding.kind) if finding else (None, share)
                    said = predict(model, image, *region)
                except (Refusal, ImageError) as error:
                    rows.append(row | _cells(None, str(error).removeprefix(f"{record.path}: ")))
                    continue
                kinds = kinds_for(finding.kind, model.card.kinds) if finding else ()
                stored = StoredPrediction(
                    record.id, said, row["finding_id"], region[0], image.frame, kinds=kinds
                )
                store_prediction(project, stored)
                rows.append(row | _cells(said, ""))
    return rows


def _cells(said: Prediction | None, reason: str) -> dict[str, Any]:
    if said is None:
        return {"reason": reason}
    classes: dict[str, Any] = {f"p_{name}": value for name, value in said.probabilities.items()}
    if len(classes) > 2:
        classes["suspicion"] = suspicion(said.score, said.probabilities)
    return {"score": said.score, "label": said.label, "model": said.model} | classes


def write_scores(output: OutputFile, rows: Sequence[dict[str, Any]]) -> None:
    columns = dict.fromkeys((*_SCORE_COLUMNS, *(name for row in rows for name in row)))
    with output.staged() as scratch:
        write_table(scratch, sorted(columns, key=(IMAGE_KEY, SOURCE_PATH).__contains__), rows)
