"""Outlines and marks for the rows of a table."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import Refusal
from mammoviewer.exchange.columns import IMAGE_KEY, SOURCE_PATH, Prompt
from mammoviewer.exchange.own_files import MASK, is_our_png, is_our_table, stamped_png
from mammoviewer.exchange.row_names import names_of_images, names_of_prompt
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.assist.screening import screen
from mammoviewer.models.batch import each_prompt
from mammoviewer.models.predict import Model, predict
from mammoviewer.models.run import Run
from mammoviewer.output import OutputFolder
from mammoviewer.project.store import Project

OUTLINES = "outlines.csv"
_NAMES = (IMAGE_KEY, SOURCE_PATH)
OUTLINE_COLUMNS = ("image", "mask", "reason", *_NAMES)
MARK_COLUMNS = ("image", "x", "y", "score", "radius", "reason", *_NAMES)
is_marks_table = is_our_table(MARK_COLUMNS[: -len(_NAMES)], _NAMES.__contains__)

Outliner = Callable[[Mammogram, Outline, Run], Outline]
"""From a box or a point to the outline of the mass there."""


def model_outliner(model: Model) -> Outliner:
    def outliner(image: Mammogram, prompt: Outline, run: Run) -> Outline:
        if not (outlines := predict(model, image, prompt, run).outlines):
            raise Refusal(f"{model.card.name} gave no outline.")
        return outlines[0]

    return outliner


def is_outlining(path: Path) -> bool:
    """An earlier table of outlines, or one of its masks that nobody has edited."""
    table = is_our_table(OUTLINE_COLUMNS[: -len(_NAMES)], _NAMES.__contains__)
    return table(path) if path.name == OUTLINES else is_our_png(MASK)(path)


def mask_names(prompts: Sequence[Prompt]) -> list[str]:
    """`<image stem>.png`. Later rows with the same stem get -2, -3 and so on."""
    stems = [prompt.path.stem if prompt.path else "" for prompt in prompts]
    reserved, names = {stem.casefold() for stem in stems}, []
    used: set[str] = set()
    for stem in stems:
        name, number = stem, 1
        while name.casefold() in used or (number > 1 and name.casefold() in reserved):
            number += 1
            name = f"{stem}-{number}"
        used.add(name.casefold())
        names.append(stem and f"{name}.png")
    return names


def outline_table(
    outliner: Outliner,
    prompts: Sequence[Prompt],
    kind: str,
    names: Sequence[str],
    output: OutputFolder,
    run: Run,
) -> list[dict[str, Any]]:
    """Stage each row's mask. That of a refused row is empty."""

    def work(prompt: Prompt, image: Mammogram, share: Run) -> tuple[np.ndarray, str]:
        try:
            return outliner(image, _asked(prompt, kind), share).mask(image.shape), ""
        except Refusal as refusal:
            return np.zeros(image.shape, bool), str(refusal)

    rows = []
    for name, (prompt, result, reason) in zip(names, each_prompt(prompts, run, work), strict=True):
        if result is not None:
            mask, reason = result
            data = imagecodecs.png_encode(mask * np.uint8(255), level=1)
            (output.scratch / name).write_bytes(stamped_png(bytes(data), MASK))
        cells = {"mask": name if result else "", "reason": reason}
        rows.append(names_of_prompt(prompt, output.folder) | cells)
    return rows


def _asked(prompt: Prompt, kind: str) -> Outline:
    if kind == "box" and prompt.box:
        return Outline.box(*prompt.box)
    if kind == "click" and prompt.click:
        return Outline.point(*prompt.click)
    raise Refusal(f"The row has no {kind}.")


def detect_table(
    model: Model, prompts: Sequence[Prompt], least: float, folder: Path, run: Run
) -> list[dict[str, Any]]:
    """An image that several rows name is searched once."""
    images = list({(prompt.image, prompt.path): prompt for prompt in prompts}.values())
    results = each_prompt(images, run, lambda _, image, share: predict(model, image, None, share))
    return [
        row
        for prompt, said, reason in results
        for row in _mark_rows(names_of_prompt(prompt, folder), said, reason, least)
    ]


def detect_project(model: Model, path: Path, least: float, run: Run) -> list[dict[str, Any]]:
    """The project keeps the results too."""
    with Project(path) as project:
        records = project.images.all()
    names = names_of_images(records)
    return [
        row
        for record, said, reason in screen(path, model, list(names), run)
        for row in _mark_rows(names[record.id], said, reason, least)
    ]


def _mark_rows(
    names: dict[str, Any], said: Prediction | None, reason: str, least: float
) -> list[dict[str, Any]]:
    """A row a mark, best first; or one row with the reason why there is no result."""
    if said is None:
        return [names | {"reason": reason}]
    return [
        names
        | {"score": round(mark.score, 5)}
        | {name: round(getattr(mark, name), 1) for name in ("x", "y", "radius")}
        for mark in said.marks
        if mark.score >= least
    ]
