"""A walk-through: a sequence of stages that share one set of parameter values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mammoviewer.errors import UserError
from mammoviewer.methods.parameters import Parameter, Value
from mammoviewer.progress import Progress, silent
from mammoviewer.teaching.plots import Slide
from mammoviewer.teaching.walkthroughs.breast_image import BreastImage

NO_IMAGE = "Open a mammogram, or File ▸ Open the demo, to see this stage on it."


@dataclass(frozen=True)
class StageInputs:
    """The open image, the project and the parameter values. Index it for a parameter's value."""

    open_image: BreastImage | None
    project: Path | None
    values: Mapping[str, Value]
    defaults: Mapping[str, Value]
    progress: Progress = silent

    def __getitem__(self, name: str) -> Any:
        return self.values[name] if name in self.values else self.defaults[name]

    def chosen(self, parameters: tuple[Parameter, ...]) -> dict[str, Any]:
        """Those of these parameters that the user has set."""
        return {p.name: self.values[p.name] for p in parameters if p.name in self.values}

    @property
    def breast(self) -> BreastImage:
        if self.open_image is None:
            raise UserError(NO_IMAGE)
        return self.open_image


@dataclass(frozen=True)
class MethodStage:
    """One stage of a method: its explanation, its controls and the function that shows it."""

    title: str
    formula: str
    text: str
    show: Callable[[StageInputs], Slide]
    parameters: tuple[Parameter, ...] = ()
    dependent: Mapping[str, tuple[Parameter, ...]] | None = None
    """Further parameters for each choice of the first one."""
    played: str = ""
    """The whole-number parameter that Play steps through."""
    in_worker: bool = False
    """It needs torch or scikit-learn."""
    predicts: bool = False
    """It shows a classifier's prediction for the open image."""

    def controls(self, values: Mapping[str, Value]) -> tuple[Parameter, ...]:
        if not self.dependent:
            return self.parameters
        first = self.parameters[0]
        return self.parameters + self.dependent[str(values.get(first.name, first.default))]

    def settings(self, values: Mapping[str, Value]) -> str:
        """Its parameters' values in words, for a caption."""
        return ", ".join(
            f"{p.name.replace('_', ' ')} {_in_words(values.get(p.name, p.default))}"
            for p in self.controls(values)
        )


@dataclass(frozen=True)
class Walkthrough:
    """The stages of one method or lesson, in order."""

    name: str
    title: str
    credit: str
    stages: tuple[MethodStage, ...]
    needs_image: bool = True

    @property
    def defaults(self) -> dict[str, Value]:
        return {p.name: p.default for stage in self.stages for p in stage.parameters}


def _in_words(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else f"{value:.3g}"
