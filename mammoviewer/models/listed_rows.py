"""Work on the rows of a table or a folder, each taken alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import Refusal
from mammoviewer.exchange.columns import Prompt, RowFacts
from mammoviewer.exchange.listed_images import ListedImage, list_image, read_listed
from mammoviewer.exchange.row_names import names_of_prompt
from mammoviewer.files import absolute
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.predict import Model, Outliner, needs_region, predict
from mammoviewer.models.result_tables import Answer, MaskFolder
from mammoviewer.models.run import Run
from mammoviewer.models.unfinished import NOT_KEPT, UnfinishedRun
from mammoviewer.words import counted

T = TypeVar("T")
HEADERS = 0.03
"""The share of a run that goes to reading headers."""
_HEADERS_A_PIECE = 16


def list_images(prompts: Sequence[Prompt], run: Run) -> list[ListedImage]:
    """The image of each row. Rows that say the same of one file share it."""
    keys = [(prompt.path or number, prompt.facts) for number, prompt in enumerate(prompts, 1)]
    first = sorted(dict(zip(keys[::-1], range(len(keys), 0, -1), strict=True)).values())

    def started(numbers: list[int]) -> Callable[[Run], list[ListedImage]]:
        rows = [(_absolute(prompts[number - 1]), number) for number in numbers]
        return run.workers.start(partial(_listed, rows), [p.path for p, _ in rows if p.path])

    pieces = (
        started(first[i : i + _HEADERS_A_PIECE]) for i in range(0, len(first), _HEADERS_A_PIECE)
    )
    known: dict[object, ListedImage] = {}
    for pending in run.workers.ahead(pieces):
        run.progress(
            len(known) / len(first), f"Reading header {len(known) + 1:,} of {len(first):,}"
        )
        for image in pending(run.quiet):
            index = image.record.id - 1
            known[keys[index]] = image._replace(prompt=prompts[index])
    return [known[key] for key in keys]


def predict_rows(
    model: Model, prompts: Sequence[Prompt], folder: Path, run: Run, unfinished: UnfinishedRun
) -> Iterator[Answer]:
    work = partial(_judge, model, unfinished is NOT_KEPT)
    for prompt, image, prediction, reason in _each_row(
        work, model.digest, prompts, run, unfinished
    ):
        yield Answer(names_of_prompt(prompt, folder, image.digest), prediction, reason)


def outline_rows(
    outliner: Outliner,
    name: str,
    prompts: Sequence[Prompt],
    gesture: str,
    masks: MaskFolder,
    run: Run,
    unfinished: UnfinishedRun,
) -> None:
    """Outline each row's `box` or `click`. A refused row gets an empty mask.

    `name` tells the outliner from any other, or is empty if it may change unnoticed.
    """
    work, asked = partial(_trace, outliner, gesture), name and f"{name} {gesture}"
    for prompt, image, traced, reason in _each_row(work, asked, prompts, run, unfinished):
        shape, outline, reason = traced or (None, None, reason)
        masks.add(prompt, image.digest, shape, outline, reason)
    note_warnings(prompts, run)


def note_warnings(prompts: Sequence[Prompt], run: Run) -> None:
    """Call it last, as a prediction repeats all earlier notes."""
    if warnings := [prompt.warning for prompt in prompts if prompt.warning]:
        more = f" (and so in {counted(len(warnings) - 1, 'more row')})" * (len(warnings) > 1)
        run.note(warnings[0] + more)


def attempt(path: Path, work: Callable[..., T], *arguments: object) -> tuple[T | None, str]:
    """The result, or None and the reason, so that one bad image stops no other."""
    try:
        return work(*arguments), ""
    except (Refusal, ImageError) as error:
        return None, str(error).removeprefix(f"{path}: ")


def _each_row(
    work: Callable[[Prompt, Mammogram, Run], T],
    asked: str,
    prompts: Sequence[Prompt],
    run: Run,
    unfinished: UnfinishedRun,
) -> Iterator[tuple[Prompt, ListedImage, T | None, str]]:
    def started(prompt: Prompt, image: ListedImage) -> Callable[[Run], T] | None:
        if prompt.path is None:
            return None
        record, digest = image.record, image.digest
        question = asked and digest and (asked, digest, record.header, prompt.box, prompt.click)
        piece = partial(_on_row, work, _absolute(prompt), digest)
        return unfinished.start(run.workers, question, piece, record.files)

    rows = list(zip(prompts, list_images(prompts, run.part(0, HEADERS)), strict=True))
    turns = ((row, started(*row), share) for row, share in run.part(HEADERS, 1).each(rows, "Row"))
    try:
        for (prompt, image), pending, share in run.workers.ahead(turns):
            if prompt.path and pending:
                yield prompt, image, *attempt(absolute(prompt.path), pending, share)
            else:
                yield prompt, image, None, prompt.problem
    finally:
        _read.cache_clear()


def _absolute(prompt: Prompt) -> Prompt:
    """A worker has a working folder of its own."""
    return replace(prompt, path=prompt.path and absolute(prompt.path))


def _listed(rows: Sequence[tuple[Prompt, int]], run: Run) -> list[ListedImage]:
    return [list_image(*row) for row in rows]


@lru_cache(maxsize=1)
def _read(path: Path, facts: RowFacts, digest: str) -> Mammogram:
    return read_listed(path, facts)


def _on_row(
    work: Callable[[Prompt, Mammogram, Run], T], prompt: Prompt, digest: str, run: Run
) -> T:
    return work(prompt, _read(prompt.path, prompt.facts, digest), run)


def _judge(model: Model, maps: bool, prompt: Prompt, image: Mammogram, run: Run) -> Prediction:
    outline = Outline.box(*prompt.box) if prompt.box else None
    if outline is None and prompt.click and not needs_region(model.card):
        outline = Outline.point(*prompt.click)
    prediction = predict(model, image, outline, run)
    return prediction if maps else replace(prediction, maps=())


def _trace(
    outliner: Outliner, gesture: str, prompt: Prompt, image: Mammogram, run: Run
) -> tuple[tuple[int, int], Outline | None, str]:
    try:
        if gesture == "box" and prompt.box:
            return image.shape, outliner(image, Outline.box(*prompt.box), run), ""
        if gesture == "click" and prompt.click:
            return image.shape, outliner(image, Outline.point(*prompt.click), run), ""
    except Refusal as refusal:
        return image.shape, None, str(refusal)
    return image.shape, None, f"The row has no {gesture}."
