"""The tables of scores, marks, breasts and outlines that a run over many images writes."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark, Prediction, suspicion
from mammoviewer.domain.study_result import DENSE_SHARE
from mammoviewer.exchange.columns import IMAGE_KEY, SOURCE_PATH, Prompt
from mammoviewer.exchange.own_files import MASK, is_our_png, is_our_table
from mammoviewer.exchange.png import write_png
from mammoviewer.exchange.row_names import names_of_prompt
from mammoviewer.exchange.table import write_table
from mammoviewer.output import OutputFile, OutputFolder

Rows = list[dict[str, Any]]
STUDY_NUMBER = "study_number"
"""Among an answer's names, for a model that takes a study: the same for a study's images."""
_NAMES = (IMAGE_KEY, SOURCE_PATH)
_SCORE_COLUMNS = ("image", "score", "label", "reason", "model")
_MARK_COLUMNS = ("image", "x", "y", "score", "radius", "reason")
_MARK_DETAILS = ("shown", "pair", "count", "extent_mm")
_SCORE_DETAILS = ("suspicion", DENSE_SHARE, "warning", "image_id", "finding_id", STUDY_NUMBER)
_BREAST_COLUMNS = ("patient", "study", "side", "suspicion", "density", "reason")
_BREAST_DETAILS = (DENSE_SHARE, "basis", "images")
_OUTLINE_COLUMNS = ("image", "mask", "reason")
_OUTLINES = "outlines.csv"

is_marks_table = is_our_table(_MARK_COLUMNS, (*_MARK_DETAILS, *_NAMES).__contains__)
is_scores_table = is_our_table(
    _SCORE_COLUMNS, lambda name: name.startswith("p_") or name in (*_SCORE_DETAILS, *_NAMES)
)
is_breasts_table = is_our_table((*_BREAST_COLUMNS, *_BREAST_DETAILS))


class Answer(NamedTuple):
    """A model's prediction for one row, image or finding, or the reason why there is none."""

    names: dict[str, Any]
    """The cells that say what it is about: `image`, and in a project `image_id`, `finding_id`."""
    prediction: Prediction | None
    reason: str = ""


def score_rows(answers: Iterable[Answer]) -> Rows:
    return [
        names | (_score_cells(prediction) if prediction else {"reason": reason})
        for names, prediction, reason in answers
    ]


def suspicion_of(row: dict[str, Any]) -> float | None:
    """What a row of scores is ranked by."""
    return row.get("suspicion", row.get("score"))


def write_scores(output: OutputFile, rows: Rows) -> None:
    columns = dict.fromkeys((*_SCORE_COLUMNS, *(name for row in rows for name in row)))
    with output.staged() as scratch:
        write_table(scratch, sorted(columns, key=_NAMES.__contains__), rows)


class MarkRows(Rows):
    """Rows of marks. An image that was searched may have none."""

    searched = 0


def mark_rows(answers: Iterable[Answer], least: float, cut_off: float) -> MarkRows:
    """A row for each mark that scores at least `least`, best first, or one with the reason."""
    rows = MarkRows()
    pairs: dict[tuple[object, int], int] = {}
    for names, prediction, reason in answers:
        rows.searched += prediction is not None
        if prediction is None:
            rows.append(names | {"reason": reason})
        for mark in prediction.marks if prediction else ():
            if mark.score >= least:
                cells = _mark_cells(mark) | {"shown": int(mark.score >= cut_off)}
                if mark.pair:  # A study counts its own pairs, and the table all.
                    lesion = names.get(STUDY_NUMBER), mark.pair
                    cells["pair"] = pairs.setdefault(lesion, len(pairs) + 1)
                rows.append(names | cells)
    return rows


def write_marks(output: OutputFile, rows: Rows) -> None:
    with output.staged() as scratch:
        write_table(scratch, (*_MARK_COLUMNS, *_MARK_DETAILS, *_NAMES), rows)


def write_breasts(output: OutputFile, rows: Rows) -> None:
    with output.staged() as scratch:
        write_table(scratch, (*_BREAST_COLUMNS, *_BREAST_DETAILS), rows)


def summary(rows: Rows, verb: str) -> str:
    """Such as `3 scored; 1 refused, the first because: This image is blank.`"""
    reasons = [row["reason"] for row in rows if row.get("reason")]
    refused = f"; {len(reasons)} refused, the first because: {reasons[0]}" if reasons else ""
    return f"{len(rows) - len(reasons)} {verb}{refused}"


def is_outlining(path: Path) -> bool:
    """An earlier table of outlines, or one of its masks that nobody has edited."""
    table = is_our_table(_OUTLINE_COLUMNS, _NAMES.__contains__)
    return table(path) if path.name == _OUTLINES else is_our_png(MASK)(path)


class MaskFolder:
    """A mask for each row of a table, and `outlines.csv`, in a folder that is being staged."""

    def __init__(self, output: OutputFolder, prompts: Sequence[Prompt]) -> None:
        self._output, self._names = output, _mask_names(prompts)
        self.rows: Rows = []

    @property
    def files(self) -> list[Path]:
        """Those that it is going to write."""
        return [self._output.folder / name for name in (_OUTLINES, *self._names) if name]

    def add(
        self,
        prompt: Prompt,
        digest: str,
        shape: tuple[int, int] | None,
        outline: Outline | None,
        reason: str,
    ) -> None:
        """Stage the next row. Without the `shape` of its image it has no mask."""
        name = self._names[len(self.rows)] if shape else ""
        if shape:
            mask = outline.mask(shape) if outline else np.zeros(shape, bool)
            write_png(self._output.scratch / name, mask, MASK)
        names = names_of_prompt(prompt, self._output.folder, digest)
        self.rows.append(names | {"mask": name, "reason": reason})

    def finish(self) -> None:
        write_table(self._output.scratch / _OUTLINES, (*_OUTLINE_COLUMNS, *_NAMES), self.rows)
        self._output.move_in(Path(_OUTLINES))


def _mark_cells(mark: Mark) -> dict[str, Any]:
    cells: dict[str, Any] = {name: round(getattr(mark, name), 1) for name in ("x", "y", "radius")}
    if mark.particles:
        cells["count"] = len(mark.particles)
    if mark.extent_mm is not None:
        cells["extent_mm"] = round(mark.extent_mm, 1)
    return cells | {"score": round(mark.score, 5)}


def _score_cells(prediction: Prediction) -> dict[str, Any]:
    cells = {"score": prediction.score, "label": prediction.label, "model": prediction.model}
    cells |= {f"p_{name}": value for name, value in prediction.probabilities.items()}
    if len(prediction.probabilities) > 2:
        cells["suspicion"] = suspicion(prediction.score, prediction.probabilities)
    if DENSE_SHARE in prediction.details:
        cells[DENSE_SHARE] = prediction.details[DENSE_SHARE]
    return cells


def _mask_names(prompts: Sequence[Prompt]) -> list[str]:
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
