"""A stage of a recipe: a step, with a value for each of its parameters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mammoviewer.errors import UserError
from mammoviewer.imaging.header import VIEWS
from mammoviewer.methods.parameters import resolve
from mammoviewer.models import own_code
from mammoviewer.models.steps.own import ONNX, PYTHON, STUDY, TORCH, TUNE, WEIGHTS
from mammoviewer.models.steps.registry import step_named
from mammoviewer.models.steps.step import STEP_SIZE, Step


@dataclass(frozen=True)
class Choice:
    """A step with a value for each of its parameters."""

    step: Step
    values: Mapping[str, Any]

    @staticmethod
    def of(stage: str, table: Any) -> "Choice":
        """From a step's name, or from a table with `step` and parameters."""
        given = dict(table) if isinstance(table, Mapping) else {"step": table}
        try:
            step = step_named(stage, given.pop("step", None))
            declared = {parameter.name for parameter in step.parameters}
            free = {k: v for k, v in given.items() if step.open_parameters and k not in declared}
            checked = resolve(step.parameters, {k: v for k, v in given.items() if k not in free})
            for key, value in free.items():
                items = value if isinstance(value, list) else [value]
                if not all(isinstance(item, bool | int | float | str) for item in items):
                    raise UserError(f"{key} must be a number, text, true, false or a list of them")
            _check_own(step, checked)
        except UserError as error:
            raise UserError(f"[{stage}] {error}") from error
        if step.finds_parameters:
            checked = {key: value for key, value in checked.items() if key in given}
        return Choice(step, checked | free)

    @property
    def arguments(self) -> dict[str, Any]:
        """The values under the names that the step's code has for them."""
        values = self.undeclared if self.step.name == PYTHON else self.values
        return {"step" if key == STEP_SIZE else key: value for key, value in values.items()}

    @property
    def undeclared(self) -> dict[str, Any]:
        declared = {parameter.name for parameter in self.step.parameters}
        return {key: value for key, value in self.values.items() if key not in declared}

    @property
    def files(self) -> dict[str, str]:
        """The files that it names, by key."""
        return {key: self.values[key] for key in self.step.files if self.values.get(key)}

    @property
    def is_own_network(self) -> bool:
        return self.step.name in (ONNX, TORCH)

    @property
    def pretrained(self) -> bool:
        """It is a whole model that runs without training."""
        if self.step.stage == "network" and self.step.name == TORCH:
            return bool(self.values[WEIGHTS]) and not self.values[TUNE]
        if self.step.stage == "network" and self.step.name == PYTHON:
            return self.values["pretrained"]
        return self.step.pretrained

    def to_table(self) -> dict[str, Any]:
        return {"step": self.step.name, **self.values}


def views_in(text: str) -> tuple[str, ...]:
    """Such as `RCC` and `LMLO`, from `R-CC, l-mlo`."""
    return tuple(re.findall(r"[^\s,]+", text.upper().replace("-", "")))


def _check_own(step: Step, values: Mapping[str, Any]) -> None:
    if step.name == ONNX and not values["file"]:
        raise UserError("file is missing, but must name an .onnx file")
    if step.name in (TORCH, PYTHON) and not values["file"].endswith(own_code.SUFFIX):
        raise UserError(f"file is {values['file']!r}, but must name a {own_code.SUFFIX} file")
    if step.name == STUDY:
        views = views_in(values["views"])
        known = {side + view for side in "RL" for view in VIEWS}
        if not views or not known >= set(views) or len(set(views)) < len(views):
            raise UserError(f"views is {values['views']!r}, but must be such as 'RCC LCC'")
