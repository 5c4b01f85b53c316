"""Outlines and marks for the rows of a table."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np

from mammoviewer.errors import Refusal, UserError
from mammoviewer.exchange.columns import Prompt
from mammoviewer.files import writing
from mammoviewer.findings.outline import Outline
from mammoviewer.findings.prediction import Prediction
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.batch import each_prompt
from mammoviewer.models.predict import Model, predict
from mammoviewer.models.run import Run

OUTLINE_COLUMNS = ("image", "mask", "reason")
MARK_COLUMNS = ("image", "x", "y", "score", "radius", "reason")

Outliner = Callable[[Mammogram, Outline, Run], Outline]
"""From a box or a point to the outline of the mass there."""


def model_outliner(model: Model) -> Outliner:
    def outliner(image: Mammogram, prompt: Outline, run: Run) -> Outline:
        if not (outlines := predict(model, image, prompt, run).outlines):
            raise Refusal(f"{model.card.name} gave no outline.")
        return outlines[0]

    return outliner


def mask_paths(prompts: Sequence[Prompt], folder: Path) -> list[Path]:
    """`<image stem>.png`. Later rows with the same stem get -2, -3 and so on."""
    stems = [prompt.path.stem if prompt.path else "" for prompt in prompts]
    reserved, paths = {stem.casefold() for stem in stems}, []
    used: set[str] = set()
    for stem in stems:
        name, number = stem, 1
        while name.casefold() in used or (number > 1 and name.casefold() in reserved):
            number += 1
            name = f"{stem}-{number}"
        used.add(name.casefold())
        paths.append(folder / f"{name}.png")
    images = {prompt.path.resolve() for prompt in prompts if prompt.path}
    if clash := next((path for path in paths if path.resolve() in images), None):
        raise UserError(f"{clash}: is one of the images, and would be overwritten by its mask")
    return paths


def outline_table(
    outliner: Outliner, prompts: Sequence[Prompt], kind: str, paths: Sequence[Path], run: Run
) -> list[dict[str, Any]]:
    """Write each row's mask. That of a refused row is empty."""

    def work(prompt: Prompt, image: Mammogram, share: Run) -> tuple[np.ndarray, str]:
        try:
            return outliner(image, _asked(prompt, kind), share).mask(image.shape), ""
        except Refusal as refusal:
            return np.zeros(image.shape, bool), str(refusal)

    rows = []
    for path, (prompt, result, reason) in zip(paths, each_prompt(prompts, run, work), strict=True):
        if result is not None:
            mask, reason = result
            with writing(path) as scratch:
                scratch.write_bytes(imagecodecs.png_encode(mask * np.uint8(255), level=1))
        rows.append({"image": prompt.image, "mask": path.name if result else "", "reason": reason})
    return rows


def _asked(prompt: Prompt, kind: str) -> Outline:
    if kind == "box" and prompt.box:
        return Outline.box(*prompt.box)
    if kind == "click" and prompt.click:
        return Outline.point(*prompt.click)
    raise Refusal(f"The row has no {kind}.")


def detect_table(
    model: Model, prompts: Sequence[Prompt], least: float, run: Run
) -> list[dict[str, Any]]:
    """An image that several rows name is searched once."""
    images = list({prompt.image: prompt for prompt in prompts}.values())
    results = each_prompt(images, run, lambda _, image, share: predict(model, image, None, share))
    return [
        row
        for prompt, said, reason in results
        for row in mark_rows(prompt.image, said, reason, least)
    ]


def mark_rows(
    image: str, said: Prediction | None, reason: str, least: float
) -> list[dict[str, Any]]:
    """A row a mark, best first; or one row with the reason why there is no result."""
    if said is None:
        return [{"image": image, "reason": reason}]
    return [
        {"image": image, "score": round(mark.score, 5)}
        | {name: round(getattr(mark, name), 1) for name in ("x", "y", "radius")}
        for mark in said.marks
        if mark.score >= least
    ]
